/* With w the opening weight, x the total weight and d the discount, the opening weight W after m
 * more customers has the moments
 *     E W = w (x + d)_m / (x)_m    and    E W (W + d) = w (w + d) (x + 2d)_m / (x)_m,
 * and (W - w) / d tables have opened. */
#include "future.h"

/* A closed form that is below this share of its terms gives way to a sum of positive terms. */
#define CANCELLED 3e-5

/* (exp(t) - 1) / t */
static inline double exp_per_step(double t) {
    if (fabs(t) < 3e-3)
        return 1 +
               t * (1. / 2 + t * (1. / 6) + t * t * (1. / 24 + t * (1. / 120 + t * (1. / 720))));
    return (fabs(t) > 0.25 ? exp(t) - 1 : expm1(t)) / t;
}

static inline double total(const crp_present *now) {
    return now->opening + now->joining;
}

/* log (E W / w) / d */
static inline double growth_rate(const crp_present *now, crp_memo *memo, double m) {
    double d = now->discount;
    return crp_rising_rate(memo, d < 0 ? total(now) + d : total(now), fabs(d), m);
}

/* The log of the factor by which the chance of a new table falls over m customers. */
static double log_decay(const crp_present *now, crp_memo *memo, double m) {
    double d = now->discount;
    return (d - 1) * crp_rising_rate(memo, total(now) + d, 1 - d, m);
}

double crp_future_discovery(const crp_present *now, crp_memo *memo, double m) {
    return now->opening / total(now) * exp(log_decay(now, memo, m));
}

double crp_future_openers(const crp_present *now, crp_memo *memo, double m) {
    double rate = growth_rate(now, memo, m);
    double mean = now->opening * rate * exp_per_step(now->discount * rate);
    return mean < m ? mean : m;
}

/* What the customer after the next i adds to a sum over the next m. */
typedef double term(const crp_present *now, crp_memo *memo, double i, double m);

static double joining_chance(const crp_present *now, crp_memo *memo, double i, double m) {
    (void)m;
    return (now->joining - now->opening * expm1(log_decay(now, memo, i))) / total(now);
}

/* The variance of one customer's choice, times the factor by which later customers amplify it. */
static double variance_share(const crp_present *now, crp_memo *memo, double i, double m) {
    double joins = joining_chance(now, memo, i, m), after = total(now) + i + 1;
    double opens = joins < 0.5 ? 1 - joins : crp_future_discovery(now, memo, i);
    double gap = 2 * now->discount;
    return opens * joins *
           exp(crp_rising_ratio(&(crp_memo){0}, after + gap, after, gap, m - 1 - i));
}

/* How many customers, from the one after the next i, change the weights by a few per cent. */
static double panel_width(const crp_present *now, double i) {
    return floor(0.03 * (total(now) + i) / (1 + fabs(now->discount)));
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
    /* Beside a vast total the bend underflows, and a tiny total is lost in total + d. */
    if (m > CANCELLED * total(now) / (1 + fabs(now->discount)) && total(now) > CANCELLED) {
        double d = now->discount, rate = growth_rate(now, memos, m);
        double bend = crp_rising_bend(memos + 1, total(now) + d, fabs(d), m);
        double weight = now->opening * exp(d * rate), next_rate = rate - d * bend;
        double gain = next_rate * exp_per_step(d * next_rate);
        double loss = weight * bend * exp_per_step(-d * d * bend);
        if (gain - loss >= CANCELLED * gain)
            return weight * (gain - loss);
    }
    return sum_over_customers(variance_share, now, memos + 2, m);
}
