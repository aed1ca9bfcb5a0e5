/* Each function is a leading term and the small remainder that Stirling's series leaves. The series
 * is subtracted from itself term by term, so the remainders keep their relative precision. */
#include "rising.h"

#include <math.h>
#include <stddef.h>

/* From here on, seven terms of the series leave an error below 1e-15. A smaller argument is first
 * moved up by this many steps of the gamma function's recurrence. */
enum { STIRLING_FROM = 10 };

/* log is faster than log1p, and above 0.25 rounding 1 + t loses next to nothing. */
static double log_one_plus(double t) {
    return t > 0.25 ? log(1 + t) : log1p(t);
}

/* log(1 + t) / t, for t >= 0 */
static double log_slope(double t) {
    return t > 1e-17 ? log_one_plus(t) / t : 1;
}

/* log(1 + t) / t - 1, for t >= 0 */
static double log_slope_less_one(double t) {
    if (t < 1e-3)
        return t * (-1. / 2 + t * (1. / 3) + t * t * (-1. / 4 + t * (1. / 5 - t * (1. / 6))));
    if (t > 0.4)
        return log(1 + t) / t - 1;
    /* log(1 + t) = 2 atanh(s) = 2 s (1 + q / 3 + q^2 / 5 + ...) */
    double s = t / (2 + t), q = s * s, q2 = q * q;
    double high = (1. / 11 + q * (1. / 13)) + q2 * (1. / 15 + q * (1. / 17) + q2 * (1. / 19));
    double series = (1. / 3 + q * (1. / 5)) + q2 * (1. / 7 + q * (1. / 9)) + q2 * q2 * high;
    return (1 - s) * (q * series) - s;
}

/* Stirling's series, 1/12z - 1/360z^3 + ..., has the divided difference u v w times this at the
 * points 1/u, 1/v and 1/w; and with w = 0, -u v times this at the first two. u is the largest. */
static double series_difference(double u, double v, double w) {
    static const double coefficients[] = {-1. / 360, 1. / 1260,      -1. / 1680,
                                          1. / 1188, -691. / 360360, 1. / 156};
    int terms = u >= 1e-2 ? 6 : u >= 1e-3 ? 2 : u >= 1e-5;
    /* The sums of all monomials of one degree in u; in u and v; and in all three. */
    double one = 1, two = 1, three = 1, sum = 1. / 12;
    for (int k = 0; k < terms; k++) {
        for (int degree = 0; degree < 2; degree++) {
            one *= u;
            two = one + v * two;
            three = two + w * three;
        }
        sum += coefficients[k] * three;
    }
    return sum;
}

/* log (z)_h / h - log(z + h), which falls like 1 / z. */
static double digamma_remainder(double z, double h) {
    double start = z < STIRLING_FROM ? z + STIRLING_FROM : z, u = 1 / start, v = 1 / (start + h);
    double leading = log_slope_less_one(h * u);
    double remainder = leading - (1 + leading) * u / 2 - u * v * series_difference(u, v, 0);
    if (start == z)
        return remainder;
    /* Over the steps, the product of z + i + h is that of z + i, plus h * rise. */
    double product = 1, rise = 0;
    for (int i = 0; i < STIRLING_FROM; i++) {
        rise = rise * (z + i + h) + product;
        product *= z + i;
    }
    rise /= product;
    return remainder + (log_one_plus(STIRLING_FROM / (z + h)) - rise * log_slope(h * rise));
}

/* The sum over all i >= 0 of log(1 - gap^2 / (z + i)^2) / -gap^2, less its leading 1 / z.
 * The gap is below z, and at most 1 or z / 10. */
static double trigamma_remainder(double z, double gap) {
    double start = z < STIRLING_FROM ? z + STIRLING_FROM : z;
    double u = 1 / (start - gap), v = 1 / start, w = 1 / (start + gap);
    double q = gap * v * gap * v, q2 = q * q;
    double first = q * (1. / 6 + q * (1. / 15) + q2 * (1. / 28 + q * (1. / 45)) +
                        q2 * q2 * (1. / 66 + q * (1. / 91) + q2 * (1. / 120)));
    double second = 1. / 2 + q * (1. / 4) + q2 * (1. / 6 + q * (1. / 8)) +
                    q2 * q2 * (1. / 10 + q * (1. / 12) + q2 * (1. / 14 + q * (1. / 16)));
    double remainder = v * (first + v * second + 2 * u * w * series_difference(u, v, w));
    if (start == z)
        return remainder;
    /* Over the steps, the product of (z + i)^2 is that of (z + i)^2 - gap^2, plus gap^2 * rise. */
    double product = 1, rise = 0;
    for (int i = 0; i < STIRLING_FROM; i++) {
        rise = rise * ((z + i) * (z + i)) + product;
        product *= (z + i - gap) * (z + i + gap);
    }
    rise /= product;
    return remainder + (rise * log_slope(gap * gap * rise) - (1 / z - v));
}

static double recall(crp_memo *memo, double (*remainder)(double, double), double x, double gap) {
    if (!memo)
        return remainder(x, gap);
    if (memo->base != x || memo->gap != gap)
        *memo = (crp_memo){x, gap, remainder(x, gap)};
    return memo->value;
}

double crp_log_rising(double x, double n) {
    return n < 1 ? 0 : n * (log_one_plus(x + (n - 1)) + digamma_remainder(x, n));
}

double crp_log_rising_over_power(double x, double n) {
    return n < 2 ? 0 : n * (log_one_plus(n / x) + digamma_remainder(x, n));
}

double crp_log_rising_ratio(crp_memo *memo, double top, double bottom, double difference,
                            double n) {
    double lower = difference < 0 ? top : bottom;
    return difference * crp_digamma_difference(memo, lower, fabs(difference), n);
}

double crp_digamma_difference(crp_memo *memo, double x, double gap, double n) {
    if (n <= 0)
        return 0;
    /* The log of the ratio is symmetric in the two, and keeps its digits if the gap is the less. */
    double less = gap > n ? n : gap, more = gap > n ? gap : n;
    double first = recall(less == gap ? memo : NULL, digamma_remainder, x, less);
    return n / more *
           (log_one_plus(more / (x + less)) + (digamma_remainder(x + more, less) - first));
}

double crp_trigamma_difference(crp_memo *memo, double x, double gap, double n) {
    /* Here the series would converge slowly, and the plain difference loses little. */
    if (gap > 1 && gap > x / 10) {
        double below = crp_digamma_difference(NULL, x - gap, gap, n);
        return (below - crp_digamma_difference(NULL, x, gap, n)) / gap;
    }
    double first = recall(memo, trigamma_remainder, x, gap);
    return n / x / (x + n) + (first - trigamma_remainder(x + n, gap));
}
