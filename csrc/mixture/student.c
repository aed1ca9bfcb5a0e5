#include "student.h"

#define PI 3.141592653589793

/* The log density at the centre for the row that follows `size` others, but for the determinant. */
static double log_peak(const crp_prior *prior, double size, int width) {
    double rows = prior->mean_rows + size, half = (prior->degrees + size + 1) / 2;
    return prior->columns / width * (lgamma(half) - lgamma(half - width / 2.0)) +
           prior->columns / 2.0 * log(rows / (rows + 1) / PI);
}

void crp_student_prepare(const crp_model *model, crp_cluster *cluster, int width,
                         double log_determinant) {
    const crp_prior *prior = &model->prior;
    crp_student *student = crp_student_of(model, cluster);
    double size = (double)cluster->size;
    double rows = prior->mean_rows + size, degrees = prior->degrees + size;
    student->log_determinant = log_determinant;
    student->stranger = (crp_curve){log_peak(prior, size, width) - log_determinant / 2,
                                    -(degrees + 1) / 2, rows / (rows + 1)};
    /* Taking a row out multiplies the determinant by 1 - q * rows / (rows - 1). */
    if (cluster->size > 1)
        student->member = (crp_curve){log_peak(prior, size - 1, width) - log_determinant / 2,
                                      (degrees - 1) / 2, -rows / (rows - 1)};
}

double crp_student_marginal(const crp_model *model, const crp_cluster *cluster, int width) {
    const crp_prior *prior = &model->prior;
    double size = (double)cluster->size, degrees = prior->degrees + size, gammas = 0;
    for (int j = 0; j < width; j++)
        gammas += lgamma((degrees - j) / 2) - lgamma((prior->degrees - j) / 2);
    return prior->columns / width * gammas -
           prior->columns / 2.0 * (size * log(PI) + log1p(size / prior->mean_rows)) +
           prior->degrees / 2 * crp_student_of(model, model->empty)->log_determinant -
           degrees / 2 * crp_student_of(model, cluster)->log_determinant;
}
