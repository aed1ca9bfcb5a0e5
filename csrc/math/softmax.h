/* Sums of exponentials, down the columns of a matrix of log weights. */
#ifndef CRP_MATH_SOFTMAX_H
#define CRP_MATH_SOFTMAX_H

#include <stdbool.h>
#include <stdint.h>

#include "base/cpu.h"

/* python: begin */
/* Writes the log of each column's sum of exponentials to `totals`. With `share`, each score is then
 * replaced by its share of that sum, or by 0 if the sum is 0. */
void crp_softmax(double *scores, int64_t lines, int64_t columns, double *totals, bool share,
                 crp_path path);
/* python: end */

#endif
