#include "categories.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "math/elementary.h"

/* A part is an array of counts. Each column has a slot for its missing cells, and then one for
 * each level. The last slot counts the rows. */
typedef struct {
    crp_group group;
    const crp_categories_model *model;
    size_t columns, n_slots;
    int32_t *starts;             /* each column's first slot */
    int32_t (*slots)[CRP_LANES]; /* of the loaded rows, by column and then lane */
    int32_t *pooled;             /* the counts of all tables together */
    double log_odds[];           /* for each switch, while they are resampled */
} crp_categories;

static void clear(crp_group *group, void *part) {
    memset(part, 0, group->part_bytes);
}

static void count(crp_categories *self, int32_t *counts, int32_t row, int32_t step) {
    const int32_t *cells = self->model->rows + (size_t)row * self->columns;
    for (size_t j = 0; j < self->columns; j++)
        counts[self->starts[j] + 1 + cells[j]] += step;
    counts[self->n_slots] += step;
    self->group.work += 4 * (int64_t)self->columns + 10;
}

static void observe(crp_group *group, void *part, int32_t row) {
    count((crp_categories *)group, part, row, 1);
}

static void forget(crp_group *group, void *part, int32_t row) {
    count((crp_categories *)group, part, row, -1);
}

static void merge(crp_group *group, void *both, const void *one, const void *other) {
    for (size_t i = 0, end = ((crp_categories *)group)->n_slots; i <= end; i++)
        ((int32_t *)both)[i] = ((const int32_t *)one)[i] + ((const int32_t *)other)[i];
}

static void load(crp_group *group, const int32_t *rows, crp_view view) {
    (void)view;
    crp_categories *self = (crp_categories *)group;
    for (int lane = 0; lane < CRP_LANES; lane++) {
        const int32_t *cells = self->model->rows + (size_t)rows[lane] * self->columns;
        for (size_t j = 0; j < self->columns; j++)
            self->slots[j][lane] = self->starts[j] + 1 + cells[j];
    }
}

/* How many of the rows have a level in column j. */
CRP_INLINE int32_t known(const crp_categories *self, const int32_t *counts, size_t j) {
    return counts[self->n_slots] - counts[self->starts[j]];
}

CRP_INLINE void predict_body(const crp_categories *self, const int32_t *counts, const int32_t *held,
                             double *restrict scores) {
    /* So many columns share a logarithm. Each factor is between 1e-3 and 1e10. */
    enum { RUN = 16 };
    const crp_categories_model *model = self->model;
    double prior = model->pseudo_count;
    for (size_t first = 0; first < self->columns; first += RUN) {
        double above[CRP_LANES], below[CRP_LANES];
        CRP_EACH(lane) {
            above[lane] = below[lane] = 1;
        }
        for (size_t j = first; j < first + RUN && j < self->columns; j++) {
            if (!model->switches[j])
                continue;
            double total = known(self, counts, j) + prior * model->levels[j];
            int32_t missing = self->starts[j], found[CRP_LANES];
            const int32_t *slots = self->slots[j];
            CRP_EACH(lane) {
                found[lane] = counts[slots[lane]];
            }
            CRP_EACH(lane) {
                above[lane] *= slots[lane] == missing ? 1 : prior + (found[lane] - held[lane]);
                below[lane] *= slots[lane] == missing ? 1 : total - held[lane];
            }
        }
        CRP_EACH(lane) {
            scores[lane] += crp_log(above[lane] / below[lane]);
        }
    }
}
CRP_VECTORISE(predict_lanes, predict_body,
              (const crp_categories *self, const int32_t *counts, const int32_t *held,
               double *restrict scores),
              (self, counts, held, scores))

static void predict(crp_group *group, void *part, const int32_t *held, double *scores) {
    crp_categories *self = (crp_categories *)group;
    group->work += CRP_LANES * (2 * (int64_t)self->columns + 10);
    predict_lanes(group->twister->path, self, part, held, scores);
    for (int lane = 0; lane < CRP_LANES && !((int32_t *)part)[self->n_slots]; lane++)
        scores[lane] -= self->model->toll;
}

/* From the row's indicators to the table's shares. */
static void distance(crp_group *group, void *part, double *squares) {
    const crp_categories *self = (crp_categories *)group;
    const int32_t *counts = part;
    group->work += CRP_LANES * 2 * (int64_t)self->columns + (int64_t)self->n_slots;
    for (size_t j = 0; j < self->columns; j++) {
        double share = 1 / fmax(known(self, counts, j), 1), length = 1;
        for (int32_t i = self->starts[j] + 1; i < self->starts[j + 1]; i++)
            length += share * counts[i] * share * counts[i];
        for (int lane = 0; lane < CRP_LANES; lane++)
            if (self->slots[j][lane] != self->starts[j])
                squares[lane] += fabs(length - 2 * share * counts[self->slots[j][lane]]);
    }
}

/* The Dirichlet-multinomial log probability of column j's cells, in their order. */
static double log_column(crp_categories *self, const int32_t *counts, size_t j) {
    double prior = self->model->pseudo_count, mass = prior * self->model->levels[j];
    double total = lgamma(mass) - lgamma(mass + known(self, counts, j)), none = lgamma(prior);
    for (int32_t i = self->starts[j] + 1; i < self->starts[j + 1]; i++)
        total += counts[i] ? lgamma(prior + counts[i]) - none : 0;
    self->group.work += 50 * (self->model->levels[j] + 3);
    return total;
}

static double marginal(crp_group *group, void *part) {
    crp_categories *self = (crp_categories *)group;
    double total = -self->model->toll;
    for (size_t j = 0; j < self->columns; j++)
        total += self->model->switches[j] ? log_column(self, part, j) : 0;
    return total;
}

static void begin(crp_group *group, void *part, int32_t row) {
    (void)part, (void)row;
    crp_categories *self = (crp_categories *)group;
    clear(group, self->pooled);
    memset(self->log_odds, 0, self->columns * sizeof *self->log_odds);
}

static void accumulate(crp_group *group, void *part, int32_t row) {
    (void)row;
    crp_categories *self = (crp_categories *)group;
    merge(group, self->pooled, self->pooled, part);
    for (size_t j = 0; j < self->columns; j++)
        self->log_odds[j] += log_column(self, part, j);
}

static void draw_switches(crp_group *group, void *part, int32_t row) {
    (void)part, (void)row;
    crp_categories *self = (crp_categories *)group;
    double chance = self->model->switch_chance;
    for (size_t j = 0; group->learn_shared && j < self->columns; j++) {
        double against = exp(fmin(log_column(self, self->pooled, j) - self->log_odds[j], 700));
        self->model->switches[j] =
            crp_twister_roll(group->twister) * (chance + (1 - chance) * against) < chance;
    }
}

static void summarise(crp_group *group, void *part, double *summary) {
    const crp_categories *self = (crp_categories *)group;
    double prior = self->model->pseudo_count;
    for (size_t j = 0; j < self->columns; j++) {
        const int32_t *counts = self->model->switches[j] ? part : self->pooled;
        double total = known(self, counts, j) + prior * self->model->levels[j];
        for (int32_t i = self->starts[j] + 1; i < self->starts[j + 1]; i++)
            *summary++ = (counts[i] + prior) / total;
    }
}

static const crp_family family = {
    .clear = clear,
    .observe = observe,
    .forget = forget,
    .merge = merge,
    .load = load,
    .predict = predict,
    .distance = distance,
    .marginal = marginal,
    .resample = (const crp_pass[]){{CRP_ONCE, begin},
                                   {CRP_EACH_TABLE, accumulate},
                                   {CRP_ONCE, draw_switches},
                                   {CRP_END, NULL}},
    .summarise = summarise,
};

crp_status crp_categories_new(crp_group **group, const crp_categories_model *model,
                              crp_twister *twister, crp_error *error) {
    size_t d = (size_t)model->columns, n_slots = d;
    for (size_t j = 0; j < d; j++)
        n_slots += (size_t)model->levels[j];
    /* An even number of counts, so that the next part is aligned for doubles. */
    size_t part_bytes = (n_slots / 2 + 1) * 2 * sizeof(int32_t);
    size_t bytes = d * sizeof(double) + (d + 1 + d * CRP_LANES) * sizeof(int32_t) + part_bytes;
    crp_categories *self = calloc(1, sizeof *self + bytes);
    if (!(*group = (crp_group *)self))
        return crp_mixture_no_memory(error);
    self->group = (crp_group){&family, twister, part_bytes, .summary_length = n_slots - d};
    self->model = model;
    self->columns = d;
    self->n_slots = n_slots;
    self->slots = (int32_t (*)[CRP_LANES])(self->log_odds + d);
    self->starts = self->slots[d];
    self->pooled = self->starts + d + 1;
    for (size_t j = 0; j < d; j++)
        self->starts[j + 1] = self->starts[j] + 1 + model->levels[j];
    return CRP_OK;
}
