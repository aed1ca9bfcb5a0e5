#include "likelihood.h"

#include <math.h>
#include <stddef.h>

#include "rising.h"

double crp_likelihood_opening(double customers, double tables, double weight, double discount) {
    return (tables - 1) * log(weight) +
           crp_log_rising_over_power(weight / fabs(discount), tables - 1) -
           crp_log_rising_ratio(NULL, weight + (1 - discount), 1, weight - discount, customers - 1);
}

/* The sum of 1 / (weight + i discount) over i below `terms`, and of i times that. */
static void sum_reciprocals(double terms, double weight, double discount, double sums[2]) {
    double step = discount / weight;
    /* Where the terms barely differ, the closed form cancels and a Taylor series does not. */
    if (terms * step < 1e-4) {
        double pairs = terms * (terms - 1) / 2;
        sums[1] = pairs * (1 - step * ((2 * terms - 1) / 3 - step * pairs)) / weight;
        sums[0] = (terms - discount * sums[1]) / weight;
    } else {
        sums[0] = crp_digamma_difference(NULL, 1 / step, 0, terms) / discount;
        sums[1] = (terms - weight * sums[0]) / discount;
    }
}

double crp_likelihood_opening_by_concentration(double customers, double tables, double weight,
                                               double discount) {
    double sums[2];
    sum_reciprocals(tables - 1, weight, discount, sums);
    return sums[0] - crp_digamma_difference(NULL, weight + (1 - discount), 0, customers - 1);
}

double crp_likelihood_opening_by_discount(double tables, double weight, double discount) {
    double sums[2];
    sum_reciprocals(tables - 1, weight, discount, sums);
    return sums[0] + sums[1];
}

/* The sum of 1 / (first + i step)^2 over i below `terms`. */
static double sum_inverse_squares(double terms, double first, double step) {
    /* Even 1e15 such steps change no digit of a term, and the step's square could underflow. */
    if (step < 1e-40 * first)
        return terms / (first * first);
    return crp_trigamma_difference(NULL, first / step, 0, terms) / (step * step);
}

double crp_likelihood_information(double customers, double tables, double weight, double discount) {
    return sum_inverse_squares(tables - 1, weight, discount) -
           sum_inverse_squares(customers - 1, weight + (1 - discount), 1);
}

/* The sum over the tables of crp_digamma_difference for (1 - discount, gap, size - 1). */
static double sum_digamma_differences(const int64_t *sizes, const int64_t *counts, int64_t length,
                                      double discount, double gap) {
    crp_memo memo = {0};
    double sum = 0;
    for (int64_t i = 0; i < length; i++)
        sum += (double)counts[i] *
               crp_digamma_difference(&memo, 1 - discount, gap, (double)(sizes[i] - 1));
    return sum;
}

double crp_likelihood_joining(const int64_t *sizes, const int64_t *counts, int64_t length,
                              double discount) {
    return discount == 0
               ? 0
               : -discount * sum_digamma_differences(sizes, counts, length, discount, discount);
}

double crp_likelihood_joining_by_discount(const int64_t *sizes, const int64_t *counts,
                                          int64_t length, double discount) {
    return -sum_digamma_differences(sizes, counts, length, discount, 0);
}
