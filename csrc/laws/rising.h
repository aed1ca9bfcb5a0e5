/* Logarithms of rising factorials, (x)_n = x (x + 1) ... (x + n - 1), and of their ratios.
 * A difference of log-gammas cancels when n or the gap between two bases is small beside x, so
 * these subtract Stirling's series term by term instead. Bases are at least 1e-100, and n at most
 * 1e15. */
#ifndef CRP_LAWS_RISING_H
#define CRP_LAWS_RISING_H

#include <math.h>

/* Keeps the part of a ratio that does not depend on n, for the next call of the same
 * function. Start it at zero. */
typedef struct {
    double low, gap, excess;
} crp_memo;

/* log (x)_n */
double crp_rising_log(double x, double n);

/* log (x)_n / x^n, for x up to infinity and whole n. */
double crp_rising_surplus(double x, double n);

/* log [(low + gap)_n / (low)_n] / gap, for gap >= 0. At gap 0 it is the sum of 1 / (low + i). */
double crp_rising_rate(crp_memo *memo, double low, double gap, double n);

/* log [(x - gap)_n (x + gap)_n / (x)_n^2] / -gap^2, for x >= 1, 0 <= gap < x and whole n.
 * At gap 0 it is the sum of 1 / (x + i)^2. */
double crp_rising_bend(crp_memo *memo, double x, double gap, double n);

/* log(1 + t) / t - 1, for |t| below 1e-3 */
static inline double crp_small_shortfall(double t) {
    return t * (-1. / 2 + t * (1. / 3) + t * t * (-1. / 4 + t * (1. / 5 - t * (1. / 6))));
}

#endif
