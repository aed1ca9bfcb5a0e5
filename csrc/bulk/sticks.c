#include "sticks.h"

#include <math.h>
#include <string.h>

#include "variates.h"

enum { PARTY = 256 };

/* 1 - exp(-decay) and exp(-decay), each to the last bit or two. Unlike calls of expm1 and exp, it
 * has no branch, and vectorises. What is left is flushed to 0 below 1e-307. */
CRP_INLINE crp_break break_at(double decay) {
    const double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;
    double capped = decay < 708 ? decay : 708;
    /* exp(-decay) = 2^-halvings * exp(x), with |x| <= log(2) / 2. Adding 2^52 rounds to a whole
     * number, and leaves it in the low bits. */
    union {
        double value;
        uint64_t bits;
    } power = {capped / (ln2_high + ln2_low) + 0x1p52};
    double halvings = power.value - 0x1p52;
    double x = (halvings * ln2_high - capped) + halvings * ln2_low;
    power.bits = (1023 - power.bits) << 52;
    double series = 0, factorial = 6227020800; /* 13! */
#pragma GCC unroll 13
    for (int k = 13; k > 0; factorial /= k--)
        series = (series + 1 / factorial) * x;
    double scale = decay < 708 ? power.value : 0;
    return (crp_break){(1 - scale) - scale * series, scale + scale * series};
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
    if (discount == 0) /* Beta(1, later) leaves exp(-E / later). */
        return break_at(crp_draw_exponential(twister) / later);
    double taken_decay, left_decay;
    double taken = draw_gamma(twister, 1 - discount, &taken_decay);
    double left = draw_gamma(twister, later, &left_decay);
    if (taken_decay > left_decay)
        taken *= exp(left_decay - taken_decay);
    else if (left_decay > taken_decay)
        left *= exp(taken_decay - left_decay);
    return (crp_break){taken / (taken + left), left / (taken + left)};
}

CRP_INLINE void break_all_body(const double *restrict exponentials, double later,
                               crp_break *restrict sides, int n) {
    for (int i = 0; i < n; i++)
        sides[i] = break_at(exponentials[i] / later);
}
CRP_VECTORISE(break_all, break_all_body,
              (const double *restrict exponentials, double later, crp_break *restrict sides, int n),
              (exponentials, later, sides, n))

/* The breaks of the n sticks after the first `broken`. Without a discount they are all alike. */
static void break_party(const crp_process *process, crp_twister *twister, int64_t broken,
                        crp_break *sides, int n) {
    if (process->discount == 0 && process->concentration > 0) {
        double exponentials[PARTY];
        for (int i = 0; i < n; i++)
            exponentials[i] = crp_draw_exponential(twister);
        break_all(twister->path, exponentials, process->concentration, sides, n);
    } else {
        for (int i = 0; i < n; i++)
            sides[i] = crp_stick_next(process, twister, broken + i + 1);
    }
}

double crp_stick_fill(const crp_process *process, crp_twister *twister, double *weights, int64_t n,
                      int64_t start, int64_t stop, double remainder) {
    for (int64_t broken = start % n; start < stop;) {
        int64_t most = n - broken < stop - start ? n - broken : stop - start;
        int party = most < PARTY ? (int)most : PARTY;
        crp_break sides[PARTY];
        if (broken == 0)
            remainder = 1;
        if (remainder == 0) {
            memset(weights + start, 0, (size_t)party * sizeof *weights);
        } else {
            break_party(process, twister, broken, sides, party);
            for (int i = 0; i < party; i++) {
                weights[start + i] = remainder * sides[i].taken;
                remainder *= sides[i].left;
            }
        }
        start += party;
        broken = broken + party < n ? broken + party : 0;
    }
    return remainder;
}
