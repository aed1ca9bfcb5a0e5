/* How many tables the next m customers open. The laws of a whole restaurant are these, seen from
 * just after its first customer.
 *
 * With w the opening weight, x the total weight and d the discount, the opening weight W after m
 * more customers has the moments
 *     E W = w (x + d)_m / (x)_m    and    E W (W + d) = w (w + d) (x + 2d)_m / (x)_m,
 * and (W - w) / d tables have opened. */
#ifndef CRP_LAWS_FUTURE_H
#define CRP_LAWS_FUTURE_H

#include "rising.h"

/* A restaurant with at least one customer, as far as its future depends on it. */
typedef struct {
    double opening; /* the weight of the notional table */
    double joining; /* the weight of all occupied tables */
    double discount;
} crp_present;

static inline double crp_total(const crp_present *now) {
    return now->opening + now->joining;
}

/* The chance that the customer after the next m opens a table. */
double crp_future_discovery(const crp_present *now, crp_memo *memo, double m);

/* The mean number of the next m customers who open a table. */
double crp_future_openers(const crp_present *now, crp_memo *memo, double m);

/* The mean number who do not, precise even where it is tiny beside m. */
double crp_future_joiners(const crp_present *now, crp_memo *memo, double m);

/* The variance of either number. */
double crp_future_variance(const crp_present *now, crp_memo memos[3], double m);

#endif
