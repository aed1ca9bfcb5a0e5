/* Logarithms of rising factorials, (x)_n = x (x + 1) ... (x + n - 1), and of their ratios.
 * A difference of log-gammas cancels when n or the gap between two bases is small beside x, and
 * these do not. Bases are at least 1e-100, and n at most 1e15. For `lane`, see lanes.h. */
#ifndef CRP_LAWS_RISING_H
#define CRP_LAWS_RISING_H

#include "stirling.h"

/* Keeps the part of a ratio that does not depend on n, for the next call of the same function.
 * Start it at zero. */
typedef struct {
    double base, gap, value;
} crp_memo;

/* log (x)_n, for x >= 1 and whole n. */
CRP_INLINE double crp_rising_log(crp_lane lane, double x, double n) {
    return n < 1 ? 0 : n * (crp_log1p(lane, x + (n - 1)) + crp_stirling_excess(lane, x, n));
}

/* log (x)_n / x^n, for x up to infinity and whole n. */
CRP_INLINE double crp_rising_surplus(crp_lane lane, double x, double n) {
    return n < 2 ? 0 : n * (crp_log1p(lane, n / x) + crp_stirling_excess(lane, x, n));
}

/* log [(low + gap)_n / (low)_n] / gap, for gap >= 0. At gap 0 it is the sum of 1 / (low + i).
 * A lane with a memo takes low + n to be large. The memo may be NULL. */
CRP_INLINE double crp_rising_rate(crp_lane lane, crp_memo *memo, double low, double gap, double n) {
    if (!lane && n <= 0)
        return 0;
    /* The log of the ratio is symmetric in the two, and keeps its digits if the gap is the less. */
    double less = crp_pick(lane, gap > n, n, gap), more = crp_pick(lane, gap > n, gap, n);
    crp_memo kept = memo && lane != CRP_LANE_ANY ? *memo : (crp_memo){NAN, NAN, NAN};
    if (!((kept.base == low) & (kept.gap == less)))
        kept.value = lane == CRP_LANE_LARGE && memo ? NAN : crp_stirling_excess(lane, low, less);
    if (!lane && memo && less == gap)
        *memo = (crp_memo){low, less, kept.value};
    double rate =
        crp_log1p(lane, more / (low + less)) +
        (crp_stirling_excess(lane && memo ? CRP_LANE_LARGE : lane, low + more, less) - kept.value);
    return crp_pick(lane, n <= 0, 0, n / more * rate);
}

/* log (top)_n / (bottom)_n. The caller gives top - bottom too, which it knows more precisely. */
CRP_INLINE double crp_rising_ratio(crp_lane lane, crp_memo *memo, double top, double bottom,
                                   double difference, double n) {
    double low = crp_pick(lane, difference < 0, top, bottom);
    return difference * crp_rising_rate(lane, memo, low, fabs(difference), n);
}

/* log [(x - gap)_n (x + gap)_n / (x)_n^2] / -gap^2, for 0 <= gap < x and whole n.
 * At gap 0 it is the sum of 1 / (x + i)^2. */
CRP_INLINE double crp_rising_bend(crp_lane lane, crp_memo *memo, double x, double gap, double n) {
    /* Here the series would converge slowly, and the plain difference loses little. */
    bool wide = (gap > 1) & (gap > x / 10);
    if (!lane && wide) {
        double below = crp_rising_rate(lane, NULL, x - gap, gap, n);
        return (below - crp_rising_rate(lane, NULL, x, gap, n)) / gap;
    }
    crp_memo kept = lane != CRP_LANE_ANY ? *memo : (crp_memo){NAN, NAN, NAN};
    if (!((kept.base == x) & (kept.gap == gap)))
        kept.value = lane == CRP_LANE_LARGE ? NAN : crp_stirling_bend(lane, x, gap);
    if (!lane)
        *memo = (crp_memo){x, gap, kept.value};
    double bend = n / x / (x + n) +
                  (kept.value - crp_stirling_bend(lane ? CRP_LANE_LARGE : lane, x + n, gap));
    return crp_pick(lane, wide, NAN, bend);
}

#endif
