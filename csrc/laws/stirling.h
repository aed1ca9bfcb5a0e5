/* The small remainders that Stirling's series leaves in ratios of rising factorials. Each keeps its
 * relative precision, since the series is subtracted from itself term by term. */
#ifndef CRP_LAWS_STIRLING_H
#define CRP_LAWS_STIRLING_H

#include "lanes.h"

/* Seven terms of the series leave an error below 1e-15 from the first of these on, and four from
 * the second. */
enum { CRP_STIRLING_FROM = 10, CRP_LARGE_FROM = 32 };

/* Stirling's series, 1/12z - 1/360z^3 + ..., has the divided difference u v w times this at the
 * points 1/u, 1/v and 1/w; and with w = 0, -u v times this at the first two. */
CRP_INLINE double crp_stirling_difference(crp_lane lane, double u, double v, double w) {
    static const double coefficients[] = {-1. / 360, 1. / 1260,      -1. / 1680,
                                          1. / 1188, -691. / 360360, 1. / 156};
    int terms = lane == CRP_LANE_LARGE ? 3 : lane || u >= 1e-2 ? 6 : u >= 1e-3 ? 2 : u >= 1e-5;
    /* The sums of all monomials of one degree in u; in u and v; and in all three. */
    double one = 1, two = 1, three = 1, sum = 1. / 12;
#pragma GCC unroll 6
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

/* Where the series starts: at z, or CRP_STIRLING_FROM steps above a small z. */
CRP_INLINE double crp_stirling_start(crp_lane lane, double z) {
    if (lane == CRP_LANE_LARGE)
        return crp_pick(lane, z < CRP_LARGE_FROM, NAN, z);
    return crp_pick(lane, z < CRP_STIRLING_FROM, z + CRP_STIRLING_FROM, z);
}

/* log (z)_h / h - log(z + h), which falls like 1 / z. */
CRP_INLINE double crp_stirling_excess_body(crp_lane lane, double z, double h) {
    double start = crp_stirling_start(lane, z), u = 1 / start, v = 1 / (start + h);
    double shortfall = crp_log_shortfall(lane, h * u);
    double excess =
        shortfall - (1 + shortfall) * u / 2 - u * v * crp_stirling_difference(lane, u, v, 0);
    if (lane == CRP_LANE_LARGE || (!lane && start == z))
        return excess;
    /* Over the steps, the product of z + i + h is that of z + i, plus h * rise. */
    double product = 1, rise = 0;
#pragma GCC unroll 10
    for (int i = 0; i < CRP_STIRLING_FROM; i++) {
        rise = rise * (z + i + h) + product;
        product *= z + i;
    }
    rise /= product;
    double steps =
        crp_log1p(lane, CRP_STIRLING_FROM / (z + h)) - rise * crp_log_per_step(lane, h * rise);
    return excess + crp_pick(lane, start == z, 0, steps);
}

/* The sum over all i >= 0 of log(1 - gap^2 / (z + i)^2) / -gap^2, less its leading 1 / z.
 * The gap is below z, and at most 1 or z / 10. */
CRP_INLINE double crp_stirling_bend_body(crp_lane lane, double z, double gap) {
    double start = crp_stirling_start(lane, z);
    double u = 1 / (start - gap), v = 1 / start, w = 1 / (start + gap);
    double q = gap * v * gap * v, q2 = q * q;
    double first = q * (1. / 6 + q * (1. / 15) + q2 * (1. / 28 + q * (1. / 45)) +
                        q2 * q2 * (1. / 66 + q * (1. / 91) + q2 * (1. / 120)));
    double second = 1. / 2 + q * (1. / 4) + q2 * (1. / 6 + q * (1. / 8)) +
                    q2 * q2 * (1. / 10 + q * (1. / 12) + q2 * (1. / 14 + q * (1. / 16)));
    double bend = v * (first + v * second + 2 * u * w * crp_stirling_difference(lane, u, v, w));
    if (lane == CRP_LANE_LARGE || (!lane && start == z))
        return bend;
    /* Over the steps, the product of (z + i)^2 is that of (z + i)^2 - gap^2, plus gap^2 * rise. */
    double product = 1, rise = 0;
#pragma GCC unroll 10
    for (int i = 0; i < CRP_STIRLING_FROM; i++) {
        rise = rise * ((z + i) * (z + i)) + product;
        product *= (z + i - gap) * (z + i + gap);
    }
    rise /= product;
    double steps = rise * crp_log_per_step(lane, gap * gap * rise) - (1 / z - v);
    return bend + crp_pick(lane, start == z, 0, steps);
}

/* Lone values share one compiled copy of each, which keeps the build short. */
double crp_stirling_excess_alone(double z, double h);
double crp_stirling_bend_alone(double z, double gap);

CRP_INLINE double crp_stirling_excess(crp_lane lane, double z, double h) {
    return lane ? crp_stirling_excess_body(lane, z, h) : crp_stirling_excess_alone(z, h);
}

CRP_INLINE double crp_stirling_bend(crp_lane lane, double z, double gap) {
    return lane ? crp_stirling_bend_body(lane, z, gap) : crp_stirling_bend_alone(z, gap);
}

#endif
