/* How many tables the next m customers open. The laws of a whole restaurant are these, seen from
 * just after its first customer.
 *
 * With w the opening weight, x the total weight and d the discount, the opening weight W after m
 * more customers has the moments
 *     E W = w (x + d)_m / (x)_m    and    E W (W + d) = w (w + d) (x + 2d)_m / (x)_m,
 * and (W - w) / d tables have opened. For `lane`, see lanes.h. */
#ifndef CRP_LAWS_FUTURE_H
#define CRP_LAWS_FUTURE_H

#include "rising.h"

/* A closed form that is below this share of its terms gives way to a sum of positive terms. */
#define CRP_CANCELLED 1e-5

/* A restaurant with at least one customer, as far as its future depends on it. */
typedef struct {
    double opening; /* the weight of the notional table */
    double joining; /* the weight of all occupied tables */
    double discount;
} crp_present;

/* The number of the next m customers who join a table, and its variance, as sums over them. */
double crp_future_sum_joiners(const crp_present *now, crp_memo *memo, double m);
double crp_future_sum_variance(const crp_present *now, crp_memo *memo, double m);

CRP_INLINE double crp_total(const crp_present *now) {
    return now->opening + now->joining;
}

/* log (E W / w) / d */
CRP_INLINE double crp_future_growth(crp_lane lane, const crp_present *now, crp_memo *memo,
                                    double m) {
    double d = now->discount;
    return crp_rising_rate(lane, memo, crp_total(now) + crp_pick(lane, d < 0, d, 0), fabs(d), m);
}

/* The log of the factor by which the chance of a new table falls over m customers. */
CRP_INLINE double crp_future_decay(crp_lane lane, const crp_present *now, crp_memo *memo,
                                   double m) {
    double d = now->discount;
    return (d - 1) * crp_rising_rate(lane, memo, crp_total(now) + d, 1 - d, m);
}

/* The chance that the customer after the next m opens a table. */
CRP_INLINE double crp_future_discovery(crp_lane lane, const crp_present *now, crp_memo *memo,
                                       double m) {
    return now->opening / crp_total(now) * crp_exp(lane, crp_future_decay(lane, now, memo, m));
}

/* The mean number of the next m customers who open a table. */
CRP_INLINE double crp_future_openers(crp_lane lane, const crp_present *now, crp_memo *memo,
                                     double m) {
    double rate = crp_future_growth(lane, now, memo, m);
    double mean = now->opening * rate * crp_exp_per_step(lane, now->discount * rate);
    return crp_pick(lane, mean > m, m, mean);
}

/* The mean number who do not, precise even where it is tiny beside m. */
CRP_INLINE double crp_future_joiners(const crp_present *now, crp_memo *memo, double m) {
    double joiners = m - crp_future_openers(CRP_ALONE, now, memo, m);
    return joiners >= CRP_CANCELLED * m ? joiners : crp_future_sum_joiners(now, memo, m);
}

/* The variance of either number. */
CRP_INLINE double crp_future_variance(crp_lane lane, const crp_present *now, crp_memo memos[3],
                                      double m) {
    if (!lane && (now->opening == 0 || m == 0))
        return 0;
    double d = now->discount, total = crp_total(now), rate = crp_future_growth(lane, now, memos, m);
    double bend = crp_rising_bend(lane, memos + 1, total + d, fabs(d), m);
    double weight = now->opening * crp_exp(lane, d * rate), next_rate = rate - d * bend;
    double gain = next_rate * crp_exp_per_step(lane, d * next_rate);
    double loss = weight * bend * crp_exp_per_step(lane, -d * d * bend);
    /* Beside a vast total the bend underflows, and a tiny total is lost in total + d. */
    bool moderate = (m * (1 + fabs(d)) > CRP_CANCELLED * total) & (total > CRP_CANCELLED);
    if (moderate & (gain - loss >= CRP_CANCELLED * gain))
        return weight * (gain - loss);
    return lane ? NAN : crp_future_sum_variance(now, memos + 2, m);
}

#endif
