#include "rising.h"

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* From here on, seven terms of Stirling's series leave an error below 1e-15. */
#define STIRLING_FROM 10

/* log(1 + t), by the faster `log` where rounding 1 + t loses next to nothing. */
static inline double log_above_one(double t) {
    return t > 0.25 ? log(1 + t) : log1p(t);
}

/* log(1 + t) / t */
static inline double log_per_step(double t) {
    return fabs(t) < 1e-8 ? 1 - t / 2 : log_above_one(t) / t;
}

/* log(1 + t) / t - 1, for t >= 0 */
static inline double log_shortfall(double t) {
    if (t < 1e-3)
        return t * (-1. / 2 + t * (1. / 3 + t * (-1. / 4 + t * (1. / 5 - t * (1. / 6)))));
    if (t > 0.25)
        return log(1 + t) / t - 1;
    /* log(1 + t) = 2 atanh(s) */
    double s = t / (2 + t), q = s * s, q2 = q * q;
    double series = (1. / 3 + q * (1. / 5)) + q2 * (1. / 7 + q * (1. / 9)) +
                    q2 * q2 * (1. / 11 + q * (1. / 13) + q2 * (1. / 15));
    return (1 - s) * q * series - s;
}

/* Stirling's series, 1/12z - 1/360z^3 + ..., has the divided difference u v w times this at the
 * points 1/u, 1/v and 1/w; and with w = 0, -u v times this at the first two. */
static inline double stirling_difference(double u, double v, double w) {
    static const double coefficients[] = {-1. / 360, 1. / 1260,      -1. / 1680,
                                          1. / 1188, -691. / 360360, 1. / 156};
    int terms = u < 1e-5 ? 0 : u < 1e-3 ? 1 : u < 1e-2 ? 2 : LENGTH(coefficients);
    /* The sums of all monomials of one degree in u; in u and v; and in all three. */
    double one = 1, two = 1, three = 1, sum = 1. / 12;
    for (int k = 0; k < terms; k++) {
        for (int degree = 0; degree < 2; degree++) {
            one *= u;
            two = one + v * two;
            three = w == 0 ? two : two + w * three;
        }
        sum += coefficients[k] * three;
    }
    return sum;
}

static inline double stirling_excess(double z, double h) {
    double u = 1 / z, v = 1 / (z + h), shortfall = log_shortfall(h * u);
    return shortfall - (1 + shortfall) * u / 2 - u * v * stirling_difference(u, v, 0);
}

/* log (z)_h / h - log(z + h), which falls like 1 / z and keeps its relative precision. */
static inline double excess(double z, double h) {
    if (z >= STIRLING_FROM)
        return stirling_excess(z, h);
    /* Over the steps up to the series, the product of 1 + h / (z + i) is 1 + h * rise. */
    double rise = 0, steps = 0;
    for (; z + steps < STIRLING_FROM; steps++) {
        double u = 1 / (z + steps);
        rise = u + rise * (1 + h * u);
    }
    return stirling_excess(z + steps, h) + log_above_one(steps / (z + h)) -
           rise * log_per_step(h * rise);
}

double crp_rising_log(double x, double n) {
    double product = 1, steps = 0;
    for (; steps < n && x + steps < STIRLING_FROM; steps++)
        product *= x + steps;
    double rest = n - steps;
    return log(product) + (rest > 0 ? rest * (log(x + n) + stirling_excess(x + steps, rest)) : 0);
}

double crp_rising_surplus(double x, double n) {
    return n < 2 ? 0 : n * (log_above_one(n / x) + excess(x, n));
}

double crp_rising_rate(crp_memo *memo, double low, double gap, double n) {
    if (n <= 0)
        return 0;
    /* The log of the ratio is symmetric in gap and n, and keeps its digits if the gap is smaller.
     */
    if (gap > n)
        return n / gap * (log_above_one(gap / (low + n)) + (excess(low + gap, n) - excess(low, n)));
    if (memo->low != low || memo->gap != gap)
        *memo = (crp_memo){low, gap, excess(low, gap)};
    return log_above_one(n / (low + gap)) + (excess(low + n, gap) - memo->excess);
}

/* The bend of infinitely many terms from z, less its leading 1 / z. */
static double bend_excess(double z, double gap) {
    double u = 1 / (z - gap), v = 1 / z, w = 1 / (z + gap), q = gap * v * gap * v, series = 0;
    for (int k = 7; k >= 1; k--)
        series = q * (series + 1. / ((k + 1) * (2 * k + 1)));
    return v * (series + v * log_per_step(-q) / 2 + 2 * u * w * stirling_difference(u, v, w));
}

double crp_rising_bend(double x, double gap, double n) {
    if (gap > x / 10) {
        crp_memo memo = {0};
        double below = crp_rising_rate(&memo, x - gap, gap, n);
        return (below - crp_rising_rate(&memo, x, gap, n)) / gap;
    }
    double sum = 0;
    for (; n > 0 && x < STIRLING_FROM; x++, n--)
        sum += log_per_step(-gap * gap / (x * x)) / (x * x);
    return n > 0 ? sum + n / x / (x + n) + (bend_excess(x, gap) - bend_excess(x + n, gap)) : sum;
}
