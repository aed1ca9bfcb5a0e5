#include "rising.h"

#include "../cpu.h"

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* From here on, seven terms of Stirling's series leave an error below 1e-15. */
#define STIRLING_FROM 10

/* log(1 + t), by the faster `log` where rounding 1 + t loses next to nothing. */
static inline double log_above_one(double t) {
    return t > 0.25 ? log(1 + t) : log1p(t);
}

/* log(1 + t) / t */
static inline double log_per_step(double t) {
    return fabs(t) < 1e-3 ? 1 + crp_small_shortfall(t) : log_above_one(t) / t;
}

/* log(1 + t) / t - 1, for t >= 0 */
static inline double log_shortfall(double t) {
    if (t < 1e-3)
        return crp_small_shortfall(t);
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
CRP_INLINE double stirling_difference(double u, double v, double w) {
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

CRP_INLINE double stirling_excess(double z, double h) {
    double u = 1 / z, v = 1 / (z + h), shortfall = log_shortfall(h * u);
    return shortfall - (1 + shortfall) * u / 2 - u * v * stirling_difference(u, v, 0);
}

static double stepped_excess(double z, double h) {
    /* Over the steps up to the series, the product of 1 + h / (z + i) is 1 + h * rise. */
    double rise = 0, steps = 0;
    for (; z + steps < STIRLING_FROM; steps++) {
        double u = 1 / (z + steps);
        rise = u + rise * (1 + h * u);
    }
    return stirling_excess(z + steps, h) + log_above_one(steps / (z + h)) -
           rise * log_per_step(h * rise);
}

/* log (z)_h / h - log(z + h), which falls like 1 / z and keeps its relative precision. */
CRP_INLINE double excess(double z, double h) {
    return z >= STIRLING_FROM ? stirling_excess(z, h) : stepped_excess(z, h);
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
    double steps = 0;
    for (; z < STIRLING_FROM; z++)
        steps += log_per_step(-gap * gap / (z * z)) / (z * z) - 1 / (z * (z + 1));
    double u = 1 / (z - gap), v = 1 / z, w = 1 / (z + gap), q = gap * v * gap * v, q2 = q * q;
    double series = q * (1. / 6 + q * (1. / 15) + q2 * (1. / 28 + q * (1. / 45)) +
                         q2 * q2 * (1. / 66 + q * (1. / 91) + q2 * (1. / 120)));
    double stirling = 2 * u * w * stirling_difference(u, v, w);
    return steps + v * (series + v * log_per_step(-q) / 2 + stirling);
}

double crp_rising_bend(crp_memo *memo, double x, double gap, double n) {
    /* Here the series would converge slowly, and the plain difference loses little. */
    if (gap > 1 && gap > x / 10) {
        double below = crp_rising_rate(&(crp_memo){0}, x - gap, gap, n);
        return (below - crp_rising_rate(&(crp_memo){0}, x, gap, n)) / gap;
    }
    if (memo->low != x || memo->gap != gap)
        *memo = (crp_memo){x, gap, bend_excess(x, gap)};
    return n / x / (x + n) + (memo->excess - bend_excess(x + n, gap));
}
