/* What the Gaussian families share. With a cluster's mean and covariance integrated out, a row
 * follows Student's t in each group of `width` columns that vary together. */
#ifndef CRP_MIXTURE_STUDENT_H
#define CRP_MIXTURE_STUDENT_H

#include <math.h>
#include <string.h>

#include "model.h"

/* A row at squared distance q from the centre, measured by the posterior's scale, has the log
 * density  offset + power * log(1 + stretch * q),  with one such logarithm for each group. */
typedef struct {
    double offset, power, stretch;
} crp_curve;

/* A term that depends on the cluster's size alone. Its log-gammas cost more than a small matrix's
 * factor, so it is kept while the breadth and the shared numbers change. */
typedef struct {
    double key, value; /* the key is the size plus 1, and 0 at first */
} crp_size_term;

/* The head of a Gaussian cluster's cache. A member's curve leaves that row out of the cluster,
 * so that a row which stays where it is costs no update. */
typedef struct {
    double log_determinant; /* of the posterior's scale */
    crp_curve stranger, member;
    crp_size_term stranger_peak, member_peak, constant;
} crp_student;

#define CRP_STUDENT_DOUBLES (sizeof(crp_student) / sizeof(double))

static inline crp_student *crp_student_of(const crp_model *model, const crp_cluster *cluster) {
    return (crp_student *)(cluster->numbers + model->layout.statistics);
}

/* The rest of the cache. */
static inline double *crp_student_tail(const crp_model *model, const crp_cluster *cluster) {
    return (double *)(crp_student_of(model, cluster) + 1);
}

/* Writes the posterior's centre at the start of the tail. Returns the prior's pull: the weight of
 * the mean's square in the posterior's scale. */
double crp_student_centre(const crp_model *model, crp_cluster *cluster);

void crp_student_prepare(const crp_model *model, crp_cluster *cluster, double log_determinant);

/* A family's `absorb` and `marginal`, for statistics that are a mean and then a scatter. */
void crp_student_absorb(crp_model *model, crp_cluster *cluster, const crp_cluster *other);
double crp_student_marginal(const crp_model *model, const crp_cluster *cluster);

/* The logarithm of a long product, at the cost of a few logarithms. Start it at {1, 0}. */
typedef struct {
    double product, logarithm;
} crp_log_product;

CRP_INLINE void crp_log_product_times(crp_log_product *total, double factor) {
    total->product *= factor;
    if (total->product < 1e-100 || total->product > 1e100)
        *total = (crp_log_product){1, total->logarithm + log(total->product)};
}

CRP_INLINE double crp_log_product_value(crp_log_product total) {
    return total.logarithm + log(total.product);
}

/* The logarithm of a positive normal number, in operations that vectorise, as libm's does not.
 * With x = m 2^e and m near 1, log m = 2 atanh((m - 1) / (m + 1)), whose series has dropped
 * below the rounding error by its eleventh term. */
CRP_INLINE double crp_lane_log(double x) {
    const uint64_t root_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits += one - root_half;
    uint64_t exponent_bits = bits >> 52 | 0x4330000000000000;
    uint64_t mantissa_bits = (bits & 0xfffffffffffff) + root_half;
    double exponent, m;
    memcpy(&exponent, &exponent_bits, sizeof exponent);
    memcpy(&m, &mantissa_bits, sizeof m);

    double s = (m - 1) / (m + 1), z = s * s, zz = z * z;
    double even = 2 + zz * (2. / 5 + zz * (2. / 9 + zz * (2. / 13 + zz * (2. / 17))));
    double odd = 2. / 3 + zz * (2. / 7 + zz * (2. / 11 + zz * (2. / 15 + zz * (2. / 19))));
    return (exponent - (0x1p52 + 1023)) * 0.6931471805599453 + s * (even + z * odd);
}

/* 1 + stretch * q. For a member this is a difference, which rounding can take to 0 or below when
 * the row is hopelessly far from the others. */
CRP_INLINE double crp_student_base(double stretch, double q) {
    return fabs(1 + stretch * q) + 1e-30;
}

/* Each lane's own curve. */
typedef struct {
    double offset[CRP_LANES], power[CRP_LANES], stretch[CRP_LANES];
} crp_curves;

CRP_INLINE void crp_student_curves(const crp_student *student, int32_t label,
                                   const crp_block *block, crp_curves *restrict curves) {
    crp_curve member = student->member, stranger = student->stranger;
    CRP_EACH(lane) {
        bool held = block->labels[lane] == label;
        curves->offset[lane] = held ? member.offset : stranger.offset;
        curves->power[lane] = held ? member.power : stranger.power;
        curves->stretch[lane] = held ? member.stretch : stranger.stretch;
    }
}

#endif
