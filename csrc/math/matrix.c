#include "matrix.h"

#include "variates.h"
#include "mixture/student.h"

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

/* Solves L' M = A in place for the upper triangular A in `root`, then adds M M' to `sum`. */
CRP_INLINE void add_square_body(double *sum, const double *factored, double *root, size_t n) {
    for (size_t i = n; i-- > 0;) {
        double *row = root + i * n;
        for (size_t k = i + 1; k < n; k++)
            crp_row_add(row, -factored[i * n + k], root + k * n, k, n);
        for (size_t j = i; j < n; j++)
            root[j * n + i] = row[j] *= factored[i * n + i];
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t k = i; k < n; k++)
            crp_row_add(sum + i * n, root[i * n + k], root + k * n, 0, i + 1);
        for (size_t j = 0; j < i; j++)
            sum[j * n + i] = sum[i * n + j];
    }
}
CRP_VECTORISE(add_square, add_square_body,
              (double *sum, const double *factored, double *root, size_t n),
              (sum, factored, root, n))

void crp_matrix_add_wishart(double *sum, double weight, const double *factored, size_t n,
                            double degrees, double *scratch, crp_twister *twister) {
    /* Bartlett's decomposition, from the last row up. */
    for (size_t i = 0; i < n; i++) {
        double shape = (degrees - (double)(n - 1 - i)) / 2;
        scratch[i * n + i] = sqrt(2 * weight * crp_draw_gamma(twister, shape));
        for (size_t j = i + 1; j < n; j++)
            scratch[i * n + j] = sqrt(weight) * crp_draw_normal(twister);
    }
    add_square(twister->path, sum, factored, scratch, n);
}
