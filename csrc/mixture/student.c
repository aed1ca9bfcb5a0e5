#include "student.h"

#define PI 3.141592653589793

/* The log density at the centre for the row that follows `size` others, but for the determinant. */
static double log_peak(const crp_prior *prior, double size, int width) {
    double rows = prior->mean_rows + size, half = (prior->degrees + size + 1) / 2;
    return prior->columns / width * (lgamma(half) - lgamma(half - width / 2.0)) +
           prior->columns / 2.0 * log(rows / (rows + 1) / PI);
}

/* The log marginal of `size` rows, but for the determinants. */
static double log_constant(const crp_prior *prior, double size, int width) {
    double gammas = 0;
    for (int j = 0; j < width; j++)
        gammas += lgamma((prior->degrees + size - j) / 2) - lgamma((prior->degrees - j) / 2);
    return prior->columns / width * gammas -
           prior->columns / 2.0 * (size * log(PI) + log1p(size / prior->mean_rows));
}

static double recall(crp_size_term *memo, double (*term)(const crp_prior *, double, int),
                     const crp_model *model, double size) {
    if (memo->key != size + 1)
        *memo = (crp_size_term){size + 1, term(&model->prior, size, model->layout.width)};
    return memo->value;
}

void crp_student_absorb(crp_model *model, crp_cluster *cluster, const crp_cluster *other) {
    model->family->add(model->path, model, cluster, other->numbers, (double)other->size);
    for (size_t i = (size_t)model->prior.columns; i < model->layout.statistics; i++)
        cluster->numbers[i] += other->numbers[i];
}

double crp_student_centre(const crp_model *model, crp_cluster *cluster) {
    double share = (double)cluster->size / (model->prior.mean_rows + (double)cluster->size);
    double *centre = crp_student_tail(model, cluster);
    for (int32_t j = 0; j < model->prior.columns; j++)
        centre[j] = share * cluster->numbers[j];
    return model->prior.mean_rows * share;
}

void crp_student_prepare(const crp_model *model, crp_cluster *cluster, double log_determinant) {
    const crp_prior *prior = &model->prior;
    crp_student *student = crp_student_of(model, cluster);
    double size = (double)cluster->size;
    double rows = prior->mean_rows + size, degrees = prior->degrees + size;
    student->log_determinant = log_determinant;
    student->stranger =
        (crp_curve){recall(&student->stranger_peak, log_peak, model, size) - log_determinant / 2,
                    -(degrees + 1) / 2, rows / (rows + 1)};
    /* Taking a row out multiplies the determinant by 1 - q * rows / (rows - 1). */
    if (cluster->size)
        student->member = (crp_curve){recall(&student->member_peak, log_peak, model, size - 1) -
                                          log_determinant / 2,
                                      (degrees - 1) / 2, -rows / (rows - 1)};
}

double crp_student_marginal(const crp_model *model, const crp_cluster *cluster) {
    const crp_prior *prior = &model->prior;
    crp_student *student = crp_student_of(model, cluster);
    double size = (double)cluster->size;
    double before = crp_student_of(model, model->empty)->log_determinant +
                    prior->columns * log(cluster->breadth);
    return recall(&student->constant, log_constant, model, size) + prior->degrees / 2 * before -
           (prior->degrees + size) / 2 * student->log_determinant;
}
