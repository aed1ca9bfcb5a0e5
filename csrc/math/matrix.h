/* Square matrices of order n, held whole, row after row. The root of a positive definite matrix A
 * is the inverse of its Cholesky factor: the lower triangular R for which R A R' = I. */
#ifndef CRP_MATH_MATRIX_H
#define CRP_MATH_MATRIX_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/twister.h"

/* The inner loop of nearly everything here. Unlike a dot product it vectorises without reordering
 * a sum, so all paths give the same bits. */
CRP_INLINE void crp_row_add(double *restrict to, double multiple, const double *restrict from,
                            size_t first, size_t end) {
    for (size_t j = first; j < end; j++)
        to[j] += multiple * from[j];
}

/* The logarithm of a long product, at the cost of a few logarithms. Start it at {1, 0}. */
typedef struct {
    double product, logarithm;
} crp_log_product;

CRP_INLINE void crp_log_product_times(crp_log_product *total, double factor) {
    total->product *= factor;
    if (total->product < 1e-100 || total->product > 1e100)
        *total = (crp_log_product){1, total->logarithm + log(total->product)};
}

CRP_INLINE double crp_log_product_value(crp_log_product total) {
    return total.logarithm + log(total.product);
}

/* Replaces a positive definite matrix with its Cholesky factor: L below the diagonal, L' above it,
 * and the reciprocals of L's diagonal on it. Returns the matrix's log determinant. */
double crp_matrix_factor(crp_path path, double *matrix, size_t n);

/* Writes the root of the matrix that was factored. */
void crp_matrix_root(crp_path path, double *root, const double *factored, size_t n);

/* image = root * vector. Returns the image's squared length. */
double crp_root_apply(const double *root, size_t n, const double *vector, double *image);

/* vector = inverse(root) * vector */
void crp_root_solve(const double *root, size_t n, double *vector);

/* Turns the root of A into that of A + weight * v v', in n^2 steps (Gill, Golub, Murray and
 * Saunders, 1974). `image` is root * v, and 1 + weight * |image|^2 must be positive. */
void crp_root_update(crp_path path, double *root, size_t n, double weight, const double *image,
                     double *scratch);

/* Turns the root of A into a lower triangular G, for which G'G is a Wishart draw whose scale is
 * the inverse of A. `degrees` exceeds n - 1. */
void crp_root_draw_wishart(double *root, size_t n, double degrees, crp_twister *twister);

/* sum += weight * root' root */
void crp_root_add_square(crp_path path, double *sum, double weight, const double *root, size_t n);

#endif
