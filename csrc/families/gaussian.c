#include "gaussian.h"

#include <stdlib.h>
#include <string.h>

#include "math/categorical.h"
#include "math/matrix.h"

static void clear(crp_group *group, void *memory) {
    crp_gaussian *self = (crp_gaussian *)group;
    crp_gaussian_part *part = memory;
    part->size = part->weight = 0;
    part->breadth = part->breadth ? part->breadth : 1;
    crp_gaussian_outdate(part);
    memset(part->numbers, 0, (self->columns + self->squares) * sizeof(double));
}

/* Welford's (1962) update for a weight at one point; a negative weight takes it away. Leaves the
 * point's offset from the old mean, whose square enters the scatter `*multiple` times. */
CRP_INLINE void add_body(crp_gaussian *self, crp_gaussian_part *part, const double *point,
                         double weight, double *multiple) {
    size_t d = self->columns;
    /* Taking away nearly all the weight leaves a rounding error, which must not be 0. */
    double total = fabs(part->weight + weight) + 1e-100, share = weight / total;
    double *restrict mean = part->numbers, *restrict offset = self->offset;
    double *restrict scatter = mean + d, times = *multiple = part->weight * share;
    for (size_t j = 0; j < d; j++) {
        offset[j] = point[j] - mean[j];
        mean[j] += share * offset[j];
    }
    for (size_t j = 0; j < d && self->width == 1; j++)
        scatter[j] += times * offset[j] * offset[j];
    for (size_t j = 0; j < d && self->width > 1; j++)
        crp_row_add(scatter + j * d, times * offset[j], offset, 0, d);
    part->weight = total;
}
CRP_VECTORISE(add, add_body,
              (crp_gaussian * self, crp_gaussian_part *part, const double *point, double weight,
               double *multiple),
              (self, part, point, weight, multiple))

static void change(crp_gaussian *self, crp_gaussian_part *part, int32_t row, double sign) {
    const crp_gaussian_model *model = self->model;
    crp_path path = self->group.twister->path;
    size_t d = self->columns;
    double multiple, *root = crp_gaussian_root(self, part);
    add(path, self, part, model->filled + (size_t)row * d, sign * model->weights[row], &multiple);
    part->size += sign;
    part->has_evidence = false;
    self->group.work += 2 * (int64_t)self->squares + 50;
    if (part->root_updates < 0 || --part->root_updates < 0)
        return;
    double growth = 1 + multiple * crp_root_apply(root, d, self->offset, self->image);
    /* A row that held most of the scatter would take the root's digits along. */
    if (!(growth > 1e-3 && growth < 1e6)) {
        part->root_updates = -1;
        return;
    }
    crp_root_update(path, root, d, multiple, self->image, self->offset);
    part->student.log_determinant += log(growth);
}

static void observe(crp_group *group, void *part, int32_t row) {
    change((crp_gaussian *)group, part, row, 1);
}

static void forget(crp_group *group, void *part, int32_t row) {
    change((crp_gaussian *)group, part, row, -1);
}

static void merge(crp_group *group, void *memory, const void *one, const void *addend) {
    crp_gaussian *self = (crp_gaussian *)group;
    const crp_gaussian_part *other = addend;
    crp_gaussian_part *both = memory;
    double multiple;
    memcpy(both, one, sizeof *both + (self->columns + self->squares) * sizeof(double));
    add(group->twister->path, self, both, other->numbers, other->weight, &multiple);
    crp_row_add(both->numbers, 1, other->numbers, self->columns, self->columns + self->squares);
    both->size += other->size;
    crp_gaussian_outdate(both);
}

double crp_gaussian_factor(crp_gaussian *self, double multiple, const double *addend,
                           double *root) {
    crp_path path = self->group.twister->path;
    double *matrix = self->factor;
    self->group.work += (int64_t)(self->squares * (self->width + 10)) + 200;
    for (size_t i = 0; i < self->squares; i++)
        matrix[i] = multiple * self->model->scale[i] + (addend ? addend[i] : 0);
    if (self->width > 1) {
        double log_determinant = crp_matrix_factor(path, matrix, self->width);
        if (root)
            crp_matrix_root(path, root, matrix, self->width);
        return log_determinant;
    }
    /* Removals can leave a sum of squares a rounding error below 0. */
    crp_log_product determinant = {1, 0};
    for (size_t j = 0; j < self->columns; j++)
        crp_log_product_times(&determinant, matrix[j] = fabs(matrix[j]) + 1e-100);
    for (size_t j = 0; root && j < self->columns; j++)
        root[j] = 1 / sqrt(matrix[j]);
    return crp_log_product_value(determinant);
}

void crp_gaussian_prepare(crp_gaussian *self, crp_gaussian_part *part) {
    crp_student *student = &part->student;
    double degrees = self->model->degrees, *root = crp_gaussian_root(self, part);
    if (part->root_updates < 0)
        student->log_determinant = crp_gaussian_factor(self, degrees * part->breadth,
                                                       crp_gaussian_scatter(self, part), root);
    /* Following a row costs width^2 and factoring width^3, so a long run of rows is factored. */
    part->root_updates = self->width > 1 ? 1 + (int)self->width / 8 : 0;
    student->degrees = degrees + part->size - (double)self->width;
    student->weight = part->weight;
    student->sharpness = 1;
    student->centre = part->numbers;
    student->root = root;
}

/* With its weight unknown, a row follows a scale mixture of t distributions. One t of the same
 * scale stands in for it, whose reciprocal degrees are the sum of the two. */
static crp_student for_new_rows(const crp_gaussian *self, crp_student student) {
    student.sharpness = 1 + student.degrees / self->model->tails;
    student.degrees /= student.sharpness;
    return student;
}

static void load(crp_group *group, const int32_t *rows, crp_view view) {
    crp_gaussian *self = (crp_gaussian *)group;
    const crp_gaussian_model *model = self->model;
    self->view = view;
    crp_student_load(&self->block, view == CRP_COMPLETE ? model->filled : model->rows,
                     view == CRP_UNSEEN ? NULL : model->weights, rows);
}

/* One row alone is wherever the mean is, and its gaps are anywhere within their bounds. */
static void predict_alone(const crp_gaussian *self, double *scores) {
    const crp_gaussian_model *model = self->model;
    for (int lane = 0; lane < CRP_LANES; lane++) {
        scores[lane] -= model->log_volume;
        for (size_t j = 0; self->block.gaps[lane] && j < self->columns; j++)
            if (isnan(self->block.values[j][lane]))
                scores[lane] += log(model->high[j] - model->low[j]);
    }
}

static void predict(crp_group *group, void *memory, const int32_t *held, double *scores) {
    crp_gaussian *self = (crp_gaussian *)group;
    crp_gaussian_part *part = memory;
    int64_t gaps = self->width > 1 ? self->block.most_gaps : 0;
    group->work += CRP_LANES * ((int64_t)self->squares / 4 + 4 * (int64_t)self->columns + 20 +
                                gaps * gaps * (int64_t)self->width);
    if (!part->size) {
        predict_alone(self, scores);
        return;
    }
    crp_gaussian_prepare(self, part);
    if (self->view == CRP_UNSEEN)
        part->student = for_new_rows(self, part->student);
    crp_student_predict(group->twister->path, &part->student, &self->block, held, scores);
}

static void distance(crp_group *group, void *memory, double *restrict squares) {
    const crp_gaussian *self = (crp_gaussian *)group;
    const crp_gaussian_part *part = memory;
    group->work += CRP_LANES * (int64_t)self->columns;
    for (size_t j = 0; j < self->columns; j++) {
        const double *values = self->block.values[j], mean = part->numbers[j];
        CRP_EACH(lane) {
            double offset = values[lane] - mean;
            squares[lane] += offset == offset ? offset * offset : 0;
        }
    }
}

/* The terms of the log marginal that do not depend on the breadth, and those that do. */
static double log_constant(const crp_gaussian *self, const crp_gaussian_part *part) {
    double degrees = self->model->degrees;
    double d = (double)self->columns, spare = part->size - 1, gammas = 0;
    for (double j = 0; j < (double)self->width; j++)
        gammas += lgamma((degrees + spare - j) / 2) - lgamma((degrees - j) / 2);
    return d / (double)self->width * gammas - d / 2 * (spare * CRP_LOG_PI + log(part->weight)) -
           self->model->log_volume;
}

static double log_fit(crp_gaussian *self, crp_gaussian_part *part, double breadth) {
    double degrees = self->model->degrees;
    double before = self->log_scale + (double)self->columns * log(degrees * breadth);
    double after =
        crp_gaussian_factor(self, degrees * breadth, crp_gaussian_scatter(self, part), NULL);
    return degrees / 2 * before - (degrees + part->size - 1) / 2 * after;
}

/* The shared scale has to suit the tightest table. Without a breadth of its own, a far wider one
 * would pay so much for its covariance that it did better to fall apart into single rows. */
static double breadth_at(int step) {
    return 1 << 2 * step;
}

/* Works out what the part's rows say about each breadth. */
static void gather_evidence(crp_gaussian *self, crp_gaussian_part *part) {
    const crp_gaussian_model *model = self->model;
    double logs[CRP_BREADTHS] = {0}, top = -INFINITY, total = 0;
    int n = part->size > 1 ? 0 : CRP_BREADTHS, best = 0;
    while (n < CRP_BREADTHS) {
        logs[n] = log_fit(self, part, breadth_at(n));
        top = fmax(top, logs[n++]);
        /* The fit is concave in the step, so the next would fall at least as far as this one. */
        if (n > 1 && 2 * logs[n - 1] - logs[n - 2] < top - CRP_NEGLIGIBLE)
            break;
    }
    double broad = log(model->broad_chance / (CRP_BREADTHS - 1));
    for (int step = 0; step < n; step++) {
        logs[step] += step ? broad : log1p(-model->broad_chance);
        best = logs[step] > logs[best] ? step : best;
    }
    for (int step = 0; step < CRP_BREADTHS; step++)
        part->breadth_line[step] = total += step < n ? exp(logs[step] - logs[best]) : 0;
    part->marginal = logs[best] + log(total) + (part->size ? log_constant(self, part) : 0);
    part->likeliest_breadth = breadth_at(best);
    part->has_evidence = true;
}

static double marginal(crp_group *group, void *memory) {
    crp_gaussian_part *part = memory;
    if (!part->has_evidence)
        gather_evidence((crp_gaussian *)group, part);
    return part->marginal;
}

static void set_breadth(crp_gaussian_part *part, double breadth) {
    if (part->breadth != breadth)
        part->root_updates = -1;
    part->breadth = breadth;
}

void crp_gaussian_draw_breadth(crp_gaussian *self, crp_gaussian_part *part) {
    marginal(&self->group, part);
    int64_t step = crp_draw_categorical(self->group.twister, part->breadth_line, CRP_BREADTHS);
    set_breadth(part, breadth_at((int)step));
}

static void imitate(crp_group *group, void *part, void *model) {
    marginal(group, model);
    set_breadth(part, ((crp_gaussian_part *)model)->likeliest_breadth);
}

bool crp_gaussian_has_gaps(const crp_gaussian *self, int32_t row) {
    const crp_gaussian_model *model = self->model;
    bool found = false;
    for (size_t j = 0; model->filled != model->rows && j < self->columns; j++)
        found |= isnan(model->rows[(size_t)row * self->columns + j]) != 0;
    return found;
}

bool crp_gaussian_draw_gaps(crp_gaussian *self, const crp_student *student, int32_t row) {
    const crp_gaussian_model *model = self->model;
    const double *cells = model->rows + (size_t)row * self->columns;
    double *proposed = self->proposed;
    bool within = true;
    if (student)
        crp_student_fill(student, self->columns, self->width, cells, model->weights[row], proposed,
                         self->block.scratch, self->group.twister);
    for (size_t j = 0; j < self->columns; j++) {
        double low = model->low[j], high = model->high[j];
        if (!isnan(cells[j]))
            proposed[j] = cells[j];
        else if (!student)
            proposed[j] = low + (high - low) * crp_twister_roll(self->group.twister);
        else
            within &= low <= proposed[j] && proposed[j] <= high;
        self->group.work += isnan(cells[j]) ? (int64_t)(self->width * self->width) + 50 : 0;
    }
    return within;
}

static bool propose(crp_group *group, void *memory, int32_t row) {
    crp_gaussian *self = (crp_gaussian *)group;
    crp_gaussian_part *part = memory;
    if (!part->size)
        crp_gaussian_draw_breadth(self, part);
    if (!crp_gaussian_has_gaps(self, row))
        return true;
    if (part->size)
        crp_gaussian_prepare(self, part);
    return crp_gaussian_draw_gaps(self, part->size ? &part->student : NULL, row);
}

static void adopt(crp_group *group, int32_t row) {
    crp_gaussian *self = (crp_gaussian *)group;
    if (crp_gaussian_has_gaps(self, row))
        memcpy(self->model->filled + (size_t)row * self->columns, self->proposed,
               self->columns * sizeof(double));
}

/* A line of a crp_students. */
static void summarise(crp_group *group, void *memory, double *summary) {
    crp_gaussian *self = (crp_gaussian *)group;
    crp_gaussian_part *part = memory;
    crp_gaussian_prepare(self, part);
    crp_student student = for_new_rows(self, part->student);
    double multiple = sqrt(student.sharpness / (1 + 1 / student.weight));
    summary[0] = student.degrees;
    memcpy(summary + 1, student.centre, self->columns * sizeof *summary);
    for (size_t i = 0; i < self->squares; i++)
        summary[1 + self->columns + i] = multiple * student.root[i];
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
    .imitate = imitate,
    .propose = propose,
    .adopt = adopt,
    .resample = crp_gaussian_resample,
    .guess = crp_gaussian_guess,
    .summarise = summarise,
};

crp_status crp_gaussian_new(crp_group **group, crp_gaussian_model *model, crp_twister *twister,
                            crp_error *error) {
    size_t d = (size_t)model->columns, w = (size_t)model->width, squares = d * w;
    size_t space = 2 * squares + 3 * d + crp_student_block_space(d, w);
    crp_gaussian *self = calloc(1, sizeof *self + space * sizeof(double));
    if (!(*group = (crp_group *)self))
        return crp_mixture_no_memory(error);
    size_t part_bytes = sizeof(crp_gaussian_part) + (d + 2 * squares) * sizeof(double);
    self->group = (crp_group){&family, twister, part_bytes, .summary_length = 1 + d + squares};
    self->model = model;
    self->columns = d;
    self->width = w;
    self->squares = squares;
    self->factor = self->space;
    self->rate = self->factor + squares;
    self->offset = self->rate + squares;
    self->image = self->offset + d;
    self->proposed = self->image + d;
    crp_student_block_init(&self->block, d, w, self->proposed + d);
    self->log_scale = crp_gaussian_factor(self, 1, NULL, NULL);
    return CRP_OK;
}
