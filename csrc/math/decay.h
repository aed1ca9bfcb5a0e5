/* An exponential function of our own. Unlike the C library's, it vectorises, and gives the same
 * bits on every platform. */
#ifndef CRP_DECAY_H
#define CRP_DECAY_H

#include <stdint.h>

#include "base/cpu.h"

/* The two parts of a whole. Each is accurate, where 1 minus the other would round to 0. */
typedef struct {
    double taken, left;
} crp_break;

/* 1 - exp(-decay) and exp(-decay), for a decay of 0 or more, each to the last bit or two. What is
 * left is flushed to 0 below 1e-307. */
CRP_INLINE crp_break crp_decay(double decay) {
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

#endif
