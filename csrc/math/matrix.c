#include "matrix.h"

#include <string.h>

#include "variates.h"

CRP_INLINE void factor_body(double *matrix, size_t n, crp_log_product *determinant) {
    for (size_t i = 0; i < n; i++) {
        double *row = matrix + i * n;
        /* A pivot below its own rounding error is noise, and might be negative. */
        double least = fabs(row[i]) * 1e-15 + 1e-100;
        for (size_t k = 0; k < i; k++)
            crp_row_add(row, -row[k], matrix + k * n, i, n);
        double pivot = row[i] > least ? row[i] : least;
        crp_log_product_times(determinant, pivot);
        row[i] = 1 / sqrt(pivot);
        for (size_t j = i + 1; j < n; j++)
            matrix[j * n + i] = row[j] *= row[i];
    }
}
CRP_VECTORISE(factor, factor_body, (double *matrix, size_t n, crp_log_product *determinant),
              (matrix, n, determinant))

double crp_matrix_factor(crp_path path, double *matrix, size_t n) {
    crp_log_product determinant = {1, 0};
    factor(path, matrix, n, &determinant);
    return crp_log_product_value(determinant);
}

CRP_INLINE void invert_body(double *root, const double *factored, size_t n) {
    memset(root, 0, n * n * sizeof *root);
    for (size_t i = 0; i < n; i++) {
        double reciprocal = root[i * n + i] = factored[i * n + i];
        for (size_t k = 0; k < i; k++)
            crp_row_add(root + i * n, -factored[i * n + k] * reciprocal, root + k * n, 0, k + 1);
    }
}
CRP_VECTORISE(invert, invert_body, (double *root, const double *factored, size_t n),
              (root, factored, n))

void crp_matrix_root(crp_path path, double *root, const double *factored, size_t n) {
    invert(path, root, factored, n);
}

double crp_root_apply(const double *root, size_t n, const double *vector, double *image) {
    double square = 0;
    for (size_t i = 0; i < n; i++, root += n) {
        double sum = 0;
        for (size_t j = 0; j <= i; j++)
            sum += root[j] * vector[j];
        image[i] = sum;
        square += sum * sum;
    }
    return square;
}

void crp_root_solve(const double *root, size_t n, double *vector) {
    for (size_t i = 0; i < n; i++, root += n) {
        for (size_t j = 0; j < i; j++)
            vector[i] -= root[j] * vector[j];
        vector[i] /= root[i];
    }
}

CRP_INLINE void update_body(double *root, size_t n, double weight, const double *image,
                            double *restrict above) {
    /* `above` sums the old rows above this one, each times its entry of the image. */
    double before = 1;
    for (size_t i = 0; i < n; i++) {
        double after = before + weight * image[i] * image[i], *restrict row = root + i * n;
        double shrink = sqrt(before / after), lean = weight * image[i] / before;
        above[i] = 0;
        for (size_t j = 0; j <= i; j++) {
            double old = row[j];
            row[j] = shrink * (old - lean * above[j]);
            above[j] += image[i] * old;
        }
        before = after;
    }
}
CRP_VECTORISE(update, update_body,
              (double *root, size_t n, double weight, const double *image, double *restrict above),
              (root, n, weight, image, above))

void crp_root_update(crp_path path, double *root, size_t n, double weight, const double *image,
                     double *scratch) {
    update(path, root, n, weight, image, scratch);
}

/* Bartlett's (1933) triangle of normal and chi draws, times the root, from the last row up. */
CRP_INLINE void wishart_body(double *root, size_t n, double degrees, crp_twister *twister) {
    for (size_t i = n; i-- > 0;) {
        double chi = sqrt(2 * crp_draw_gamma(twister, (degrees - (double)(n - 1 - i)) / 2));
        for (size_t j = 0; j <= i; j++)
            root[i * n + j] *= chi;
        for (size_t k = 0; k < i; k++)
            crp_row_add(root + i * n, crp_draw_normal(twister), root + k * n, 0, k + 1);
    }
}
CRP_VECTORISE(wishart, wishart_body, (double *root, size_t n, double degrees, crp_twister *twister),
              (root, n, degrees, twister))

void crp_root_draw_wishart(double *root, size_t n, double degrees, crp_twister *twister) {
    wishart(twister->path, root, n, degrees, twister);
}

CRP_INLINE void add_square_body(double *sum, double weight, const double *root, size_t n) {
    for (size_t i = 0; i < n; i++) {
        for (size_t k = i; k < n; k++)
            crp_row_add(sum + i * n, weight * root[k * n + i], root + k * n, 0, i + 1);
        for (size_t j = 0; j < i; j++)
            sum[j * n + i] = sum[i * n + j];
    }
}
CRP_VECTORISE(add_square, add_square_body,
              (double *sum, double weight, const double *root, size_t n), (sum, weight, root, n))

void crp_root_add_square(crp_path path, double *sum, double weight, const double *root, size_t n) {
    add_square(path, sum, weight, root, n);
}
