/* The family for numbers: Gaussian tables, whose tails are heavy if the data ask for it.
 *
 * For each run of `width` columns that vary together (see student.h):
 *     scale      ~ Wishart(scale_degrees), with mean scale_mean * I          shared
 *     tails      = infinity, or with heavy_chance any of 2, 2.8, ..., 22.6   shared
 *     breadth    = 1, or with broad_chance any of 4, 16, ..., 4^10           a table's
 *     covariance ~ inverse Wishart(degrees, degrees * breadth * scale)       a table's
 *     mean       has the flat density exp(-log_volume), over all columns     a table's
 *     weight     ~ gamma(tails / 2), with mean 1                             a row's
 *     row        ~ normal(mean, covariance / weight)
 * The flat prior keeps a table's covariance free of its distance from the origin. The weights make
 * a table's rows follow Student's t. A missing number lies between `low` and `high`, without which
 * a table that lacks a column altogether would have no proper posterior. */
#ifndef CRP_FAMILIES_GAUSSIAN_H
#define CRP_FAMILIES_GAUSSIAN_H

#include "student.h"

/* python: begin */
/* All of it is borrowed for the life of the group. The last four are the chain's own state. */
typedef struct {
    int32_t n_rows, columns, width;
    const double *rows; /* a row after another, with NaN in the gaps */
    const double *low, *high;
    double log_volume, degrees, scale_degrees, scale_mean, heavy_chance, broad_chance;
    double *filled; /* the rows with their gaps filled; `rows` itself if there are none */
    double *weights;
    double *scale;
    double tails;
} crp_gaussian_model;

crp_status crp_gaussian_new(crp_group **group, crp_gaussian_model *model, crp_twister *twister,
                            crp_error *error);
/* python: end */

/* The rest is for gaussian.c, which keeps the tables, and gaussian_update.c, which resamples. */

enum { CRP_BREADTHS = 11, CRP_TAILS = 8 };

typedef struct {
    double size, weight; /* the number of rows, and the sum of their weights */
    double breadth;
    crp_student student; /* of the posterior's scale, A = degrees * breadth * scale + scatter */
    int root_updates;    /* how many more rows the root will follow; -1 when it is out of date */
    bool has_evidence;   /* whether these three are up to date: */
    double marginal, likeliest_breadth, breadth_line[CRP_BREADTHS];
    double numbers[]; /* the weighted mean, the scatter about it, and the root */
} crp_gaussian_part;

typedef struct {
    crp_group group;
    crp_gaussian_model *model;
    size_t columns, width, squares; /* squares = columns * width, the numbers in a matrix */
    crp_student_block block;
    crp_view view;
    double log_scale; /* the scale's log determinant */
    double *factor, *offset, *image, *proposed;

    /* What an update gathers before it draws. */
    double *rate;
    double n_tables, n_rows;
    double tail_products[CRP_TAILS], tail_logs[CRP_TAILS], total_square;
    double space[];
} crp_gaussian;

static inline double *crp_gaussian_scatter(const crp_gaussian *self, crp_gaussian_part *part) {
    return part->numbers + self->columns;
}

static inline double *crp_gaussian_root(const crp_gaussian *self, crp_gaussian_part *part) {
    return part->numbers + self->columns + self->squares;
}

static inline void crp_gaussian_outdate(crp_gaussian_part *part) {
    part->root_updates = -1;
    part->has_evidence = false;
}

/* Factors multiple * scale + addend, which may be NULL, and returns its log determinant. With
 * `root`, writes its root there. */
double crp_gaussian_factor(crp_gaussian *self, double multiple, const double *addend, double *root);

/* Brings the part's student up to date. */
void crp_gaussian_prepare(crp_gaussian *self, crp_gaussian_part *part);

/* A Gibbs step on the breadth, which for fewer than two rows is a draw from the prior. */
void crp_gaussian_draw_breadth(crp_gaussian *self, crp_gaussian_part *part);

/* Draws the row's gaps into `proposed`, and says whether they are all within their bounds. */
bool crp_gaussian_draw_gaps(crp_gaussian *self, const crp_student *student, int32_t row);
bool crp_gaussian_has_gaps(const crp_gaussian *self, int32_t row);

extern const crp_pass crp_gaussian_resample[], crp_gaussian_guess[];

#endif
