/* Sums over the next customers, for where the closed forms in future.h cancel. */
#include "future.h"

/* What the customer after the next i adds to a sum over the next m. */
typedef double term(const crp_present *now, crp_memo *memo, double i, double m);

static double joining_chance(const crp_present *now, crp_memo *memo, double i, double m) {
    (void)m;
    return (now->joining - now->opening * expm1(crp_future_decay(CRP_ALONE, now, memo, i))) /
           crp_total(now);
}

/* The variance of one customer's choice, times the factor by which later customers amplify it. */
static double variance_share(const crp_present *now, crp_memo *memo, double i, double m) {
    double joins = joining_chance(now, memo, i, m), after = crp_total(now) + i + 1;
    double opens = joins < 0.5 ? 1 - joins : crp_future_discovery(CRP_ALONE, now, memo, i);
    double gap = 2 * now->discount;
    return opens * joins *
           exp(crp_rising_ratio(CRP_ALONE, NULL, after + gap, after, gap, m - 1 - i));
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

double crp_future_sum_joiners(const crp_present *now, crp_memo *memo, double m) {
    return sum_over_customers(joining_chance, now, memo, m);
}

double crp_future_sum_variance(const crp_present *now, crp_memo *memo, double m) {
    return sum_over_customers(variance_share, now, memo, m);
}
