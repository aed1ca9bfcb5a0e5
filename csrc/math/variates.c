#include "variates.h"

#include <numpy/random/distributions.h>

static uint64_t give_64_bits(void *twister) {
    uint64_t pair = crp_twister_pair(twister);
    return pair << 32 | pair >> 32;
}

static uint32_t give_32_bits(void *twister) {
    return crp_twister_word(twister);
}

static double give_roll(void *twister) {
    return crp_twister_roll(twister);
}

#define BITS(twister) (&(bitgen_t){twister, give_64_bits, give_32_bits, give_roll, give_64_bits})

double crp_draw_exponential(crp_twister *twister) {
    return random_standard_exponential(BITS(twister));
}

double crp_draw_normal(crp_twister *twister) {
    return random_standard_normal(BITS(twister));
}

double crp_draw_gamma(crp_twister *twister, double shape) {
    return random_standard_gamma(BITS(twister), shape);
}

int64_t crp_draw_binomial(crp_twister *twister, int64_t n, double p) {
    binomial_t setup;
    setup.has_binomial = 0;
    return random_binomial(BITS(twister), p, n, &setup);
}
