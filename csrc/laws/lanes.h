/* Logarithms and exponentials, for formulas that are written once and compiled in two ways: for one
 * value, and as a lane of a loop that vectorises. A lane makes no call and takes no branch. In
 * return it gives NaN outside the usual range, and the caller tries that value again alone. */
#ifndef CRP_LAWS_LANES_H
#define CRP_LAWS_LANES_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cpu.h"

typedef enum {
    CRP_ALONE,      /* no lane: one value, whatever its range */
    CRP_LANE_LARGE, /* the faster kind, for rising factorials whose bases are large or in a memo */
    CRP_LANE_ANY    /* takes small bases too, and reads no memo */
} crp_lane;

enum { CRP_LAW_LANES = 32 };

typedef union {
    double value;
    uint64_t bits;
} crp_word;

/* `which ? yes : no` with both sides computed. Compilers merge a run of plain conditionals into
 * branches that they then cannot vectorise. */
CRP_INLINE double crp_pick(crp_lane lane, bool which, double yes, double no) {
    if (!lane)
        return which ? yes : no;
    uint64_t mask = -(uint64_t)which;
    return (crp_word){.bits = ((crp_word){yes}.bits & mask) | ((crp_word){no}.bits & ~mask)}.value;
}

/* log(1 + t) = doublings * log(2) + 2 atanh(s), where atanh(s) = s * (1 + series). */
typedef struct {
    double doublings, s, series;
} crp_logarithm;

CRP_INLINE crp_logarithm crp_logarithm_of(double t) {
    /* 1 + t = 2^doublings * (1 + rest), with 1 + rest within a factor sqrt(2) of 1. */
    uint64_t doublings = ((crp_word){(1 + t) * 1.4142135623730951}.bits >> 52) - 1023;
    double scaled = (crp_word){.bits = (crp_word){1 + t}.bits - (doublings << 52)}.value;
    double whole = (crp_word){.bits = (crp_word){0x1p52}.bits + doublings}.value - 0x1p52;
    double rest = whole == 0 ? t : scaled - 1, s = rest / (2 + rest), q = s * s, q2 = q * q;
    double high = (1. / 11 + q * (1. / 13)) + q2 * (1. / 15 + q * (1. / 17) + q2 * (1. / 19));
    double series = (1. / 3 + q * (1. / 5)) + q2 * (1. / 7 + q * (1. / 9)) + q2 * q2 * high;
    return (crp_logarithm){whole + 0 * t, s, q * series};
}

/* log(1 + t), for t >= 0 */
CRP_INLINE double crp_log1p(crp_lane lane, double t) {
    /* log is faster than log1p, and above 0.25 rounding 1 + t loses next to nothing. */
    if (!lane)
        return t > 0.25 ? log(1 + t) : log1p(t);
    crp_logarithm parts = crp_logarithm_of(t);
    return parts.doublings * 0.6931471805599453 + 2 * parts.s * (1 + parts.series);
}

/* log(1 + t) / t - 1, for t >= 0 */
CRP_INLINE double crp_log_shortfall(crp_lane lane, double t) {
    if (!lane && t < 1e-3)
        return t * (-1. / 2 + t * (1. / 3) + t * t * (-1. / 4 + t * (1. / 5 - t * (1. / 6))));
    if (!lane && t > 0.4)
        return log(1 + t) / t - 1;
    crp_logarithm parts = crp_logarithm_of(t);
    return crp_pick(lane, t > 0.4, crp_log1p(CRP_LANE_ANY, t) / t - 1,
                    (1 - parts.s) * parts.series - parts.s);
}

/* log(1 + t) / t, for t >= 0 */
CRP_INLINE double crp_log_per_step(crp_lane lane, double t) {
    return crp_pick(lane, t > 1e-17, crp_log1p(lane, t) / t, 1);
}

/* exp(t) = power * (1 + rest * series), where power is one of 2 and rest is small. */
typedef struct {
    double power, rest, series;
} crp_exponential;

CRP_INLINE crp_exponential crp_exponential_of(double t) {
    crp_word rounded = {t * 1.4426950408889634 + 0x1.8p52};
    double doublings = rounded.value - 0x1.8p52;
    double x = (t - doublings * 0x1.62e42feep-1) - doublings * 0x1.a39ef35793c76p-33;
    double x2 = x * x, x4 = x2 * x2;
    double high = (1. / 362880 + x * (1. / 3628800)) + x2 * (1. / 39916800 + x * (1. / 479001600)) +
                  x4 * (1. / 6227020800);
    double middle = (1. / 120 + x * (1. / 720)) + x2 * (1. / 5040 + x * (1. / 40320));
    double series = (1 + x * (1. / 2)) + x2 * (1. / 6 + x * (1. / 24)) + x4 * (middle + x4 * high);
    double power = (crp_word){.bits = (rounded.bits + 1023) << 52}.value;
    return (crp_exponential){crp_pick(CRP_LANE_ANY, fabs(t) < 700, power, NAN), x, series};
}

CRP_INLINE double crp_exp(crp_lane lane, double t) {
    if (!lane)
        return exp(t);
    crp_exponential parts = crp_exponential_of(t);
    return crp_pick(lane, t < -746, 0, parts.power * (1 + parts.rest * parts.series));
}

/* (exp(t) - 1) / t */
CRP_INLINE double crp_exp_per_step(crp_lane lane, double t) {
    if (!lane && t < -700)
        return -1 / t;
    crp_exponential parts = crp_exponential_of(t);
    double far = (parts.power - 1 + parts.power * parts.rest * parts.series) / t;
    return crp_pick(lane, parts.power == 1, parts.series, far);
}

#endif
