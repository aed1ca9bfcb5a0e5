/* The functions that the closed forms are made of, each in two versions. With `lane` false they are
 * those of libm and rising.h. With it true they have no call or loop, so that a loop over a closed
 * form vectorises; in return they give NaN outside the usual range, and the caller tries again. */
#ifndef CRP_LAWS_LANES_H
#define CRP_LAWS_LANES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../cpu.h"
#include "rising.h"

/* From here on, two terms of Stirling's series leave a relative error below 1e-12. */
#define CRP_LANES_FROM 100

typedef union {
    double value;
    uint64_t bits;
} crp_word;

/* log(1 + t), for finite t >= 0 */
CRP_INLINE double crp_lane_log1p(double t) {
    /* 1 + t = 2^doublings * (1 + rest), with 1 + rest within a factor sqrt(2) of 1. */
    uint64_t doublings = ((crp_word){(1 + t) * 1.4142135623730951}.bits >> 52) - 1023;
    double scaled = (crp_word){.bits = (crp_word){1 + t}.bits - (doublings << 52)}.value;
    double whole = (crp_word){.bits = (crp_word){0x1p52}.bits + doublings}.value - 0x1p52;
    double rest = whole == 0 ? t : scaled - 1, s = rest / (2 + rest), q = s * s, q2 = q * q;
    double atanh = (1 + q * (1. / 3)) + q2 * (1. / 5 + q * (1. / 7)) +
                   q2 * q2 *
                       ((1. / 9 + q * (1. / 11)) + q2 * (1. / 13 + q * (1. / 15)) +
                        q2 * q2 * (1. / 17 + q * (1. / 19)));
    return whole * 0.6931471805599453 + 2 * s * atanh;
}

/* exp(t) = power * (1 + rest * series), where power is one of 2 and rest is small. */
typedef struct {
    double power, rest, series;
} crp_exponential;

CRP_INLINE crp_exponential crp_lane_exponential(double t) {
    crp_word rounded = {t * 1.4426950408889634 + 0x1.8p52};
    double doublings = rounded.value - 0x1.8p52;
    double x = (t - doublings * 0x1.62e42feep-1) - doublings * 0x1.a39ef35793c76p-33;
    double x2 = x * x, x4 = x2 * x2;
    double high = (1. / 362880 + x * (1. / 3628800)) + x2 * (1. / 39916800 + x * (1. / 479001600)) +
                  x4 * (1. / 6227020800);
    double middle = (1. / 120 + x * (1. / 720)) + x2 * (1. / 5040 + x * (1. / 40320));
    double series = (1 + x * (1. / 2)) + x2 * (1. / 6 + x * (1. / 24)) + x4 * (middle + x4 * high);
    double power = (crp_word){.bits = (rounded.bits + 1023) << 52}.value;
    return (crp_exponential){fabs(t) < 700 ? power : NAN, x, series};
}

CRP_INLINE double crp_exp(bool lane, double t) {
    if (!lane)
        return exp(t);
    crp_exponential parts = crp_lane_exponential(t);
    return t < -746 ? 0 : parts.power * (1 + parts.rest * parts.series);
}

/* (exp(t) - 1) / t */
CRP_INLINE double crp_exp_per_step(bool lane, double t) {
    if (!lane && t < -700)
        return -1 / t;
    crp_exponential parts = crp_lane_exponential(t);
    double far = (parts.power - 1 + parts.power * parts.rest * parts.series) / t;
    return parts.power == 1 ? parts.series : far;
}

/* As `excess` in rising.c. */
CRP_INLINE double crp_lane_excess(double z, double h) {
    double u = 1 / z, v = 1 / (z + h), t = h * u;
    double shortfall = t < 1e-3 ? crp_small_shortfall(t) : crp_lane_log1p(t) / t - 1;
    double stirling = u * v * (1. / 12 - (u * u + u * v + v * v) * (1. / 360));
    return z >= CRP_LANES_FROM ? shortfall - (1 + shortfall) * u / 2 - stirling : NAN;
}

/* crp_rising_rate. A lane needs the memo filled already, or NULL to do without. */
CRP_INLINE double crp_rate(bool lane, crp_memo *memo, double low, double gap, double n) {
    if (!lane)
        return crp_rising_rate(memo, low, gap, n);
    double less = gap > n ? n : gap, more = gap > n ? gap : n;
    crp_memo kept = memo ? *memo : (crp_memo){low, less, crp_lane_excess(low, less)};
    double base = kept.low == low && kept.gap == less ? kept.excess : NAN;
    double rate = crp_lane_log1p(more / (low + less)) + (crp_lane_excess(low + more, less) - base);
    return n > 0 ? n / more * rate : NAN;
}

/* log (top)_n / (bottom)_n. The caller gives top - bottom too, which it knows more precisely. */
CRP_INLINE double crp_ratio(bool lane, crp_memo *memo, double top, double bottom, double difference,
                            double n) {
    return difference * crp_rate(lane, memo, difference < 0 ? top : bottom, fabs(difference), n);
}

/* crp_rising_bend. A lane needs the memo filled. */
CRP_INLINE double crp_bend(bool lane, crp_memo *memo, double x, double gap, double n) {
    if (!lane)
        return crp_rising_bend(memo, x, gap, n);
    double v = 1 / (x + n), v2 = v * v, q = gap * gap * v2, kept = memo->excess;
    double far = v * (q * (1. / 6 + q * (1. / 15)) + v * (1. / 2 + q * (1. / 4 + q * (1. / 6))) +
                      v2 * (1. / 6 + q * (1. / 6) - v2 * (1. / 30)));
    bool usual = (memo->low == x) & (memo->gap == gap) & (x + n >= CRP_LANES_FROM * (1 + gap));
    return usual ? n / x * v + (kept - far) : NAN;
}

#endif
