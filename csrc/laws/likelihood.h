/* The log probability of a partition, in the two parts that a fit needs. */
#ifndef CRP_LAWS_LIKELIHOOD_H
#define CRP_LAWS_LIKELIHOOD_H

#include <stdint.h>

/* python: begin */
/* Up to a constant, a value is the sum of an opening and a joining part. Leaving the constant out
 * keeps rounding errors in proportion to the tables rather than the customers. `weight` is
 * concentration + discount, from 1e-100 to 1e100, and 0 <= discount < 1. There are
 * counts[i] tables of sizes[i] customers. */
double crp_likelihood_opening(double customers, double tables, double weight, double discount);
double crp_likelihood_joining(const int64_t *sizes, const int64_t *counts, int64_t length,
                              double discount);

/* Their derivatives: by the concentration, and by the discount at a fixed concentration. */
double crp_likelihood_opening_by_concentration(double customers, double tables, double weight,
                                               double discount);
double crp_likelihood_opening_by_discount(double tables, double weight, double discount);
double crp_likelihood_joining_by_discount(const int64_t *sizes, const int64_t *counts,
                                          int64_t length, double discount);

/* Minus the second derivative by the concentration. */
double crp_likelihood_information(double customers, double tables, double weight, double discount);
/* python: end */

#endif
