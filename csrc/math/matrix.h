/* Symmetric positive definite matrices of order n, held whole, row after row. */
#ifndef CRP_MIXTURE_MATRIX_H
#define CRP_MIXTURE_MATRIX_H

#include <stddef.h>

#include "base/twister.h"

/* The inner loop of everything here. Unlike a dot product it vectorises without reordering a sum,
 * so all paths give the same bits. */
CRP_INLINE void crp_row_add(double *restrict to, double multiple, const double *restrict from,
                            size_t first, size_t end) {
    for (size_t j = first; j < end; j++)
        to[j] += multiple * from[j];
}

/* matrix += weight * vector vector' */
CRP_INLINE void crp_matrix_add_outer(double *matrix, size_t n, double weight,
                                     const double *vector) {
    for (size_t i = 0; i < n; i++)
        crp_row_add(matrix + i * n, weight * vector[i], vector, 0, n);
}

/* Replaces the matrix with its Cholesky factor: L below the diagonal, L' above it, and the
 * reciprocals of L's diagonal on it. Returns the matrix's log determinant. */
double crp_matrix_factor(crp_path path, double *matrix, size_t n);

/* Adds `weight` times a Wishart draw to `sum`. Its scale is the inverse of the factored matrix, and
 * `degrees` exceeds n - 1. `scratch` is one more matrix. */
void crp_matrix_add_wishart(double *sum, double weight, const double *factored, size_t n,
                            double degrees, double *scratch, crp_twister *twister);

#endif
