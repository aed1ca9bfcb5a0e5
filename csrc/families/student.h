/* Student's t over rows that may have gaps: the predictive of the Gaussian family, for the sampler
 * and for a fitted model alike.
 *
 * The columns vary together in runs of `width`: all of them, or each alone. A matrix over them is
 * held as one square for each run, so it has columns * width numbers. */
#ifndef CRP_FAMILIES_STUDENT_H
#define CRP_FAMILIES_STUDENT_H

#include "family.h"

/* python: begin */
/* Distributions as the Gaussian family sums them up, each a line of `summaries`: the degrees of
 * freedom f, the centre, and the root (see matrix.h) of f times the scale matrix. */
typedef struct {
    int32_t columns, width;
    int64_t count;
    const double *summaries;
} crp_students;

/* Adds each row's log density under each distribution to `scores`, a line of n_rows for each.
 * A NaN is a gap, which is integrated out. */
crp_status crp_students_predict(const crp_students *students, const double *rows, int64_t n_rows,
                                double *scores, crp_path path, crp_error *error);

/* Replaces the gaps with their centres given the rest of the row, under the first distribution. */
crp_status crp_students_fill(const crp_students *students, double *rows, int64_t n_rows,
                             crp_error *error);
/* python: end */

#define CRP_LOG_PI 1.1447298858494002

/* Rows ready to be scored, and the space to do it in. */
typedef struct {
    size_t columns, width;
    double (*values)[CRP_LANES]; /* by column, then lane */
    double weights[CRP_LANES];   /* a row's covariance is its table's divided by this */
    int32_t gaps[CRP_LANES];     /* how many values are NaN */
    int32_t most_gaps;
    bool weighted; /* whether any weight is not 1 */
    double *scratch;
} crp_student_block;

/* The part of a log density that depends on neither the row nor the scale. */
typedef struct {
    double degrees, log_peak;
} crp_student_peak;

/* The rows of a table whose mean and covariance are integrated out. A row of weight u follows
 * Student's t about the centre, with the scale matrix  A (1/u + 1/weight) / (degrees * sharpness).
 */
typedef struct {
    double degrees, weight, sharpness;
    const double *centre, *root; /* the root is A's */
    double log_determinant;      /* of A */
    crp_student_peak peaks[2];   /* a cache, for rows that the table does not hold, and does */
} crp_student;

/* The doubles that a block needs, and that `crp_student_fill` needs. */
size_t crp_student_block_space(size_t columns, size_t width);
size_t crp_student_fill_space(size_t width);

void crp_student_block_init(crp_student_block *block, size_t columns, size_t width, double *space);

/* Without `weights`, all are 1. */
void crp_student_load(crp_student_block *block, const double *matrix, const double *weights,
                      const int32_t *rows);

/* Adds each row's log density to `scores`. A row that the table holds is left out of it. */
void crp_student_predict(crp_path path, crp_student *student, const crp_student_block *block,
                         const int32_t *held, double *scores);

/* Copies `row` to `filled` with its gaps drawn, given the rest. With infinite degrees, the row is
 * normal with covariance A / weight. Without a twister, the gaps get their centres. */
void crp_student_fill(const crp_student *student, size_t columns, size_t width, const double *row,
                      double row_weight, double *filled, double *scratch, crp_twister *twister);

#endif
