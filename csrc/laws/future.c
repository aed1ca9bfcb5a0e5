#include "future.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* A closed form that is below this share of its terms gives way to a sum of positive terms. */
#define CANCELLED 1e-5

/* (exp(t) - 1) / t */
static double exp_slope(double t) {
    return t == 0 ? 1 : expm1(t) / t;
}

/* log (E W / w) / d */
static double growth_rate(const crp_present *now, crp_memo *memo, double m) {
    double d = now->discount;
    return crp_digamma_difference(memo, crp_total(now) + (d < 0 ? d : 0), fabs(d), m);
}

/* The log of the factor by which the chance of a new table falls over m customers. */
static double log_decay(const crp_present *now, crp_memo *memo, double m) {
    double d = now->discount;
    return (d - 1) * crp_digamma_difference(memo, crp_total(now) + d, 1 - d, m);
}

double crp_future_discovery(const crp_present *now, crp_memo *memo, double m) {
    return now->opening / crp_total(now) * exp(log_decay(now, memo, m));
}

double crp_future_openers(const crp_present *now, crp_memo *memo, double m) {
    double rate = growth_rate(now, memo, m);
    double mean = now->opening * rate * exp_slope(now->discount * rate);
    return mean > m ? m : mean;
}

/* What the customer after the next i adds to a sum over the next m. */
typedef double term(const crp_present *now, crp_memo *memo, double i, double m);

static double joining_chance(const crp_present *now, crp_memo *memo, double i, double m) {
    (void)m;
    return (now->joining - now->opening * expm1(log_decay(now, memo, i))) / crp_total(now);
}

/* The variance of one customer's choice, times the factor by which later customers amplify it. */
static double variance_share(const crp_present *now, crp_memo *memo, double i, double m) {
    double joins = joining_chance(now, memo, i, m), after = crp_total(now) + i + 1;
    double opens = joins < 0.5 ? 1 - joins : crp_future_discovery(now, memo, i);
    double gap = 2 * now->discount;
    return opens * joins * exp(crp_log_rising_ratio(NULL, after + gap, after, gap, m - 1 - i));
}

/* How many customers, from the one after the next i, change the weights by a few per cent. */
static double panel_width(const crp_present *now, double i) {
    return floor(0.03 * (crp_total(now) + i) / (1 + fabs(now->discount)));
}

/* Sums over panels by Gauss's three-point rule for sums, which is exact to degree 5. There are
 * at most some two thousand panels, and more than a few only for a discount above 0.99. */
static double sum_over_customers(term *f, const crp_present *now, crp_memo *memo, double m) {
    double sum = 0;
    for (double i = 0, width; i < m; i += width) {
        width = fmin(panel_width(now, i), m - i);
        if (width < 4) {
            width = 1;
            sum += f(now, memo, i, m);
            continue;
        }
        double middle = i + (width - 1) / 2, spread = (3 * width * width - 7) / 20;
        double offset = sqrt(spread), side = (width * width - 1) / (24 * spread);
        double sides = f(now, memo, middle - offset, m) + f(now, memo, middle + offset, m);
        sum += width * (side * sides + (1 - 2 * side) * f(now, memo, middle, m));
    }
    return sum;
}

double crp_future_joiners(const crp_present *now, crp_memo *memo, double m) {
    double joiners = m - crp_future_openers(now, memo, m);
    return joiners >= CANCELLED * m ? joiners : sum_over_customers(joining_chance, now, memo, m);
}

double crp_future_variance(const crp_present *now, crp_memo memos[3], double m) {
    if (now->opening == 0 || m == 0)
        return 0;
    double d = now->discount, total = crp_total(now), rate = growth_rate(now, memos, m);
    double trigamma = crp_trigamma_difference(memos + 1, total + d, fabs(d), m);
    double weight = now->opening * exp(d * rate), next_rate = rate - d * trigamma;
    double gain = next_rate * exp_slope(d * next_rate);
    double loss = weight * trigamma * exp_slope(-d * d * trigamma);
    /* Beside a vast total the trigamma underflows, and a tiny total is lost in total + d. */
    bool moderate = m * (1 + fabs(d)) > CANCELLED * total && total > CANCELLED;
    if (moderate && gain - loss >= CANCELLED * gain)
        return weight * (gain - loss);
    return sum_over_customers(variance_share, now, memos + 2, m);
}
