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

/* Above this mean NumPy turns from inversion to a rejection sampler, which before version 2.5 makes
 * values more than 20 from the mode too likely, by up to 0.2%. */
enum { LARGEST_INVERTED_MEAN = 30 };

/* A binomial counts the uniforms that fall below p. Drawing the one of a given rank, a beta,
 * settles all those on one side of it (Relles, 1972). With the rank at the mean, the mean that is
 * left is about its square root, so three steps take 1e12 down to where inversion is quick. */
int64_t crp_draw_binomial(crp_twister *twister, int64_t n, double p) {
    if (p > 0.5)
        return n - crp_draw_binomial(twister, n, 1 - p);
    if ((double)n * p <= LARGEST_INVERTED_MEAN) {
        binomial_t setup;
        setup.has_binomial = 0;
        return random_binomial(BITS(twister), p, n, &setup);
    }
    int64_t rank = (int64_t)((double)n * p) + 1;
    double below = crp_draw_gamma(twister, (double)rank);
    double x = below / (below + crp_draw_gamma(twister, (double)(n + 1 - rank)));
    if (x <= p)
        return rank + crp_draw_binomial(twister, n - rank, (p - x) / (1 - x));
    return rank - 1 - crp_draw_binomial(twister, rank - 1, (x - p) / x);
}
