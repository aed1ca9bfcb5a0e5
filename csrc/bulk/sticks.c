#include "sticks.h"

#include <math.h>

#include "variates.h"

/* Beta(1, later) leaves exp(-E / later). The smaller side is computed, the larger subtracted. */
static crp_break break_undiscounted(crp_twister *twister, double later) {
    double decay = crp_draw_exponential(twister) / later;
    if (decay < 0.125) {
        double taken = -expm1(-decay);
        return (crp_break){taken, 1 - taken};
    }
    double left = exp(-decay);
    return (crp_break){1 - left, left};
}

/* A gamma variate is the result times exp(-decay). Below shape 1 the product could underflow, so
 * the factor is kept apart: Gamma(shape) = Gamma(shape + 1) * exp(-E / shape). */
static double draw_gamma(crp_twister *twister, double shape, double *decay) {
    *decay = shape < 1 ? crp_draw_exponential(twister) / shape : 0;
    return crp_draw_gamma(twister, shape < 1 ? shape + 1 : shape);
}

crp_break crp_stick_break(crp_twister *twister, double discount, double later) {
    if (later <= 0)
        return (crp_break){1, 0};
    if (discount == 0)
        return break_undiscounted(twister, later);
    double taken_decay, left_decay;
    double taken = draw_gamma(twister, 1 - discount, &taken_decay);
    double left = draw_gamma(twister, later, &left_decay);
    if (taken_decay > left_decay)
        taken *= exp(left_decay - taken_decay);
    else if (left_decay > taken_decay)
        left *= exp(taken_decay - left_decay);
    return (crp_break){taken / (taken + left), left / (taken + left)};
}

double crp_stick_fill(const crp_process *process, crp_twister *twister, double *weights, int64_t n,
                      int64_t start, int64_t stop, double remainder) {
    for (int64_t i = start, k = start % n; i < stop; i++, k = k + 1 < n ? k + 1 : 0) {
        if (k == 0)
            remainder = 1;
        crp_break sides = remainder > 0 ? crp_stick_next(process, twister, k + 1) : (crp_break){0};
        weights[i] = remainder * sides.taken;
        remainder *= sides.left;
    }
    return remainder;
}
