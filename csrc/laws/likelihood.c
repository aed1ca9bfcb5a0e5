#include "likelihood.h"

#include "formulas.h"
#include "lanes.h"

typedef struct {
    double customers, tables;
    int64_t largest; /* the index of a largest table */
} summary;

static summary summarise(const int64_t *sizes, const int64_t *counts, int64_t length) {
    summary all = {0, 0, 0};
    for (int64_t i = 0; i < length; i++) {
        double count = counts ? (double)counts[i] : sizes[i] > 0;
        all.customers += count * (double)sizes[i];
        all.tables += count;
        if (sizes[i] > sizes[all.largest])
            all.largest = i;
    }
    return all;
}

/* The log of the product of the weights with which customers join the tables, bar one. */
static double log_joinings(const int64_t *sizes, const int64_t *counts, int64_t length,
                           int64_t barred, double discount) {
    double sum = 0;
    for (int64_t i = 0; i < length; i++) {
        int64_t count = (counts ? counts[i] : 1) - (i == barred);
        if (sizes[i] > 1 && count > 0)
            sum += (double)count * crp_rising_log(1 - discount, (double)(sizes[i] - 1));
    }
    return sum;
}

/* The log chance that the first `largest` customers share a table and the next `openers` each open
 * one, less the log total weights that the `rest` then meet. In this order nothing cancels when
 * the partition is nearly certain: one table, or all singletons. */
static double log_openings(const crp_process *process, double largest, double openers,
                           double rest) {
    double d = process->discount, weight = crp_process_notional(process, 1);
    double together = -weight * crp_rising_rate(&(crp_memo){0}, 1 - d, weight, largest - 1);
    if (openers == 0)
        return together;
    /* The opening weights rise from `least` in steps of |d|, and the totals from `total` by 1. */
    double lowest = d < 0 ? openers : 1, least = crp_process_notional(process, lowest);
    if (least <= 0)
        return -INFINITY;
    double total = weight + (largest - d);
    double first =
        least > total / 2 ? log1p((lowest * d - largest) / total) : log(least) - log(total);
    return together + openers * first + crp_rising_surplus(least / fabs(d), openers) -
           crp_rising_surplus(total, openers) - crp_rising_log(total + openers, rest);
}

crp_status crp_log_prob(const int64_t *sizes, const int64_t *counts, int64_t length,
                        const double *concentrations, const double *discounts, double *values,
                        int64_t count, crp_error *error) {
    summary all = summarise(sizes, counts, length);
    double largest = length ? (double)sizes[all.largest] : 0, openers = all.tables - 1;
    double joinings = 0;
    for (int64_t i = 0; i < count; i++) {
        crp_process process;
        CRP_TRY(crp_law_process(&process, concentrations[i], discounts[i], error));
        if (i == 0 || discounts[i] != discounts[i - 1])
            joinings = log_joinings(sizes, counts, length, all.largest, discounts[i]);
        double rest = all.customers - largest - openers;
        double value = largest ? joinings + log_openings(&process, largest, openers, rest) : 0;
        values[i] = value >= 0 ? 0 : value;
    }
    return CRP_OK;
}

double crp_likelihood_opening(double customers, double tables, double weight, double discount) {
    return (tables - 1) * log(weight) + crp_rising_surplus(weight / fabs(discount), tables - 1) -
           crp_ratio(false, &(crp_memo){0}, weight + (1 - discount), 1, weight - discount,
                     customers - 1);
}

/* The sum of 1 / (weight + i discount) over i below `terms`, and of i times that. */
static void sum_reciprocals(double terms, double weight, double discount, double sums[2]) {
    double step = discount / weight;
    if (terms * step < 1e-4) {
        double pairs = terms * (terms - 1) / 2;
        sums[1] = pairs * (1 - step * ((2 * terms - 1) / 3 - step * pairs)) / weight;
        sums[0] = (terms - discount * sums[1]) / weight;
    } else {
        sums[0] = crp_rising_rate(&(crp_memo){0}, 1 / step, 0, terms) / discount;
        sums[1] = (terms - weight * sums[0]) / discount;
    }
}

double crp_likelihood_opening_by_concentration(double customers, double tables, double weight,
                                               double discount) {
    double sums[2];
    sum_reciprocals(tables - 1, weight, discount, sums);
    return sums[0] - crp_rising_rate(&(crp_memo){0}, weight + (1 - discount), 0, customers - 1);
}

double crp_likelihood_opening_by_discount(double tables, double weight, double discount) {
    double sums[2];
    sum_reciprocals(tables - 1, weight, discount, sums);
    return sums[0] + sums[1];
}

/* The sum over the tables of crp_rising_rate(1 - discount, gap, size - 1). */
static double sum_rates(const int64_t *sizes, const int64_t *counts, int64_t length,
                        double discount, double gap) {
    crp_memo memo = {0};
    double sum = 0;
    for (int64_t i = 0; i < length; i++)
        sum +=
            (double)counts[i] * crp_rising_rate(&memo, 1 - discount, gap, (double)(sizes[i] - 1));
    return sum;
}

double crp_likelihood_joining(const int64_t *sizes, const int64_t *counts, int64_t length,
                              double discount) {
    return discount == 0 ? 0 : -discount * sum_rates(sizes, counts, length, discount, discount);
}

double crp_likelihood_joining_by_discount(const int64_t *sizes, const int64_t *counts,
                                          int64_t length, double discount) {
    return -sum_rates(sizes, counts, length, discount, 0);
}
