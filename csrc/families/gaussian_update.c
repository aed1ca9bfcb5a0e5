/* Resampling what the Gaussian family keeps latent or shared. A table's breadth is
 * drawn with its mean and covariance integrated out. Those are then drawn too, for a
 * moment, because given them the rest have plain conditional distributions. */
#include <string.h>

#include "gaussian.h"
#include "math/categorical.h"
#include "math/elementary.h"
#include "math/matrix.h"
#include "math/variates.h"

/* So many rows share a logarithm. Their product is finite while each square is below 1e38. */
#define TAIL_RUN 8
#define LARGEST_SQUARE 1e36

static const double TAILS[CRP_TAILS] = {2, 2.8, 4, 5.7, 8, 11.3, 16, 22.6};

static void begin(crp_group *group, void *part, int32_t row) {
    (void)part, (void)row;
    crp_gaussian *self = (crp_gaussian *)group;
    self->n_tables = self->n_rows = self->total_square = 0;
    memset(self->rate, 0, self->squares * sizeof *self->rate);
    for (int t = 0; t < CRP_TAILS; t++) {
        self->tail_products[t] = 1;
        self->tail_logs[t] = 0;
    }
}

/* Draws the breadth. Then overwrites the part's mean with a draw, and its root with that of a drawn
 * covariance. */
static void draw_parameters(crp_group *group, void *memory, int32_t row) {
    (void)row;
    crp_gaussian *self = (crp_gaussian *)group;
    crp_gaussian_part *part = memory;
    size_t w = self->width;
    double degrees = self->model->degrees, spread = 1 / sqrt(part->weight);
    crp_gaussian_draw_breadth(self, part);
    crp_gaussian_prepare(self, part);
    for (size_t first = 0; first < self->columns; first += w) {
        double *root = crp_gaussian_root(self, part) + first * w;
        crp_root_draw_wishart(root, w, degrees + part->size - 1, group->twister);
        crp_root_add_square(group->twister->path, self->rate + first * w, degrees * part->breadth,
                            root, w);
        for (size_t j = 0; j < w; j++)
            self->offset[j] = spread * crp_draw_normal(group->twister);
        crp_root_solve(root, w, self->offset);
        crp_row_add(part->numbers + first, 1, self->offset, 0, w);
    }
    part->student.degrees = INFINITY;
    self->n_tables++;
    group->work += (int64_t)(self->squares * (w + 100));
}

static void flush_tails(crp_gaussian *self) {
    for (int t = 0; t < CRP_TAILS; t++) {
        self->tail_logs[t] += crp_log(self->tail_products[t]);
        self->tail_products[t] = 1;
    }
}

/* Draws the row's gaps. Then its weight has served, and makes way for its squared distance from
 * the table, which is all that the tails and the next weight depend on. */
static void measure_row(crp_group *group, void *memory, int32_t row) {
    crp_gaussian *self = (crp_gaussian *)group;
    crp_gaussian_model *model = self->model;
    crp_gaussian_part *part = memory;
    size_t d = self->columns;
    double *cells = model->filled + (size_t)row * d, square = 0;
    const double *root = crp_gaussian_root(self, part);
    if (crp_gaussian_has_gaps(self, row) && crp_gaussian_draw_gaps(self, &part->student, row))
        memcpy(cells, self->proposed, d * sizeof *cells);
    for (size_t j = 0; j < d; j++)
        self->offset[j] = cells[j] - part->numbers[j];
    if (self->width > 1)
        square = crp_root_apply(root, d, self->offset, self->image);
    for (size_t j = 0; j < d && self->width == 1; j++)
        square += root[j] * self->offset[j] * root[j] * self->offset[j];
    model->weights[row] = square = square < LARGEST_SQUARE ? square : LARGEST_SQUARE;
    self->total_square += square;
    for (int t = 0; t < CRP_TAILS; t++)
        self->tail_products[t] *= TAILS[t] + square;
    self->n_rows++;
    if (row % TAIL_RUN == 0)
        flush_tails(self);
    group->work += 2 * (int64_t)self->squares + 50;
}

/* A Gibbs step on the tails, with the weights integrated out. */
static void draw_tails(crp_gaussian *self) {
    crp_gaussian_model *model = self->model;
    double logs[CRP_TAILS + 1], half = (double)self->columns / 2, total = 0;
    double top = logs[CRP_TAILS] = log1p(-model->heavy_chance) - self->total_square / 2;
    flush_tails(self);
    for (int t = 0; t < CRP_TAILS; t++) {
        double shape = TAILS[t] / 2;
        double each = lgamma(shape + half) - lgamma(shape) + half * log(2) + shape * log(TAILS[t]);
        logs[t] = log(model->heavy_chance / CRP_TAILS) + self->n_rows * each -
                  (shape + half) * self->tail_logs[t];
        top = fmax(top, logs[t]);
    }
    for (int t = 0; t <= CRP_TAILS; t++)
        logs[t] = total += exp(logs[t] - top);
    int64_t t = crp_draw_categorical(self->group.twister, logs, CRP_TAILS + 1);
    model->tails = t < CRP_TAILS ? TAILS[t] : INFINITY;
}

/* Given the tables' precisions the scale is Wishart again, at the prior's rate plus theirs. */
static void draw_scale(crp_gaussian *self) {
    const crp_gaussian_model *model = self->model;
    crp_twister *twister = self->group.twister;
    size_t w = self->width;
    for (size_t j = 0; j < self->columns; j++)
        self->rate[j * w + j % w] += model->scale_degrees / model->scale_mean;
    memset(model->scale, 0, self->squares * sizeof *model->scale);
    for (size_t first = 0; first < self->squares; first += w * w) {
        crp_matrix_factor(twister->path, self->rate + first, w);
        crp_matrix_root(twister->path, self->factor, self->rate + first, w);
        crp_root_draw_wishart(self->factor, w,
                              model->scale_degrees + self->n_tables * model->degrees, twister);
        crp_root_add_square(twister->path, model->scale + first, 1, self->factor, w);
    }
    self->log_scale = crp_gaussian_factor(self, 1, NULL, NULL);
}

static void draw_shared(crp_group *group, void *part, int32_t row) {
    (void)part, (void)row;
    if (!group->learn_shared)
        return;
    draw_tails((crp_gaussian *)group);
    draw_scale((crp_gaussian *)group);
}

static void draw_weight(crp_group *group, void *part, int32_t row) {
    (void)part;
    crp_gaussian_model *model = ((crp_gaussian *)group)->model;
    double tails = model->tails, *weight = &model->weights[row];
    if (isfinite(tails))
        *weight =
            2 * crp_draw_gamma(group->twister, (tails + model->columns) / 2) / (tails + *weight);
    else
        *weight = 1;
    group->work += 50;
}

const crp_pass crp_gaussian_resample[] = {
    {CRP_ONCE, begin},       {CRP_EACH_TABLE, draw_parameters}, {CRP_EACH_ROW, measure_row},
    {CRP_ONCE, draw_shared}, {CRP_EACH_ROW, draw_weight},       {CRP_END, NULL},
};

static void pool_scatter(crp_group *group, void *memory, int32_t row) {
    (void)row;
    crp_gaussian *self = (crp_gaussian *)group;
    crp_gaussian_part *part = memory;
    crp_row_add(self->rate, 1, crp_gaussian_scatter(self, part), 0, self->squares);
    self->n_rows += part->size - 1;
}

/* The covariance within the tables. Few rows say little about correlations, so those are shrunk,
 * and the rows may not differ at all. */
static void guess_scale(crp_group *group, void *part, int32_t row) {
    (void)part, (void)row;
    crp_gaussian *self = (crp_gaussian *)group;
    size_t w = self->width;
    double spare = self->n_rows, *scale = self->model->scale;
    if (!spare)
        return;
    for (size_t i = 0; i < self->squares; i++)
        scale[i] = self->rate[i] / (spare + (double)w);
    for (size_t j = 0; j < self->columns; j++)
        scale[j * w + j % w] = self->rate[j * w + j % w] / spare + 1e-24;
    self->log_scale = crp_gaussian_factor(self, 1, NULL, NULL);
}

const crp_pass crp_gaussian_guess[] = {
    {CRP_ONCE, begin}, {CRP_EACH_TABLE, pool_scatter}, {CRP_ONCE, guess_scale}, {CRP_END, NULL}};
