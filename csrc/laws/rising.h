/* Logarithms of rising factorials, (x)_n = x (x + 1) ... (x + n - 1), and of their ratios.
 * A difference of log-gammas cancels when n or the gap between two bases is small beside x, and
 * these do not. Bases are at least 1e-100, and n at most 1e15. */
#ifndef CRP_LAWS_RISING_H
#define CRP_LAWS_RISING_H

/* Keeps the part of a difference that does not depend on n, for the next call of the same function.
 * It changes no value. Start it at zero, or pass NULL. */
typedef struct {
    double base, gap, value;
} crp_memo;

/* log (x)_n, for x >= 1 and whole n. */
double crp_log_rising(double x, double n);

/* log [(x)_n / x^n], for x up to infinity and whole n. */
double crp_log_rising_over_power(double x, double n);

/* log [(top)_n / (bottom)_n]. The caller gives top - bottom too, which it knows more precisely. */
double crp_log_rising_ratio(crp_memo *memo, double top, double bottom, double difference, double n);

/* log [(x + gap)_n / (x)_n] / gap, for gap >= 0.
 * At gap 0 it is digamma(x + n) - digamma(x), the sum of 1 / (x + i) over i below n. */
double crp_digamma_difference(crp_memo *memo, double x, double gap, double n);

/* log [(x - gap)_n (x + gap)_n / (x)_n^2] / -gap^2, for 0 <= gap < x and whole n.
 * At gap 0 it is trigamma(x) - trigamma(x + n), the sum of 1 / (x + i)^2 over i below n. */
double crp_trigamma_difference(crp_memo *memo, double x, double gap, double n);

#endif
