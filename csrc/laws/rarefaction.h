/* What a random subsample of a seating's customers shows, drawn without replacement. */
#ifndef CRP_LAWS_RAREFACTION_H
#define CRP_LAWS_RAREFACTION_H

#include <stdint.h>

/* python: begin */
/* There are counts[i] tables of sizes[i] customers, by rising size, and `customers` in all. For
 * each of `count` subsamples, of kept[j] < customers, writes three values in a row: the mean number
 * of tables, roughly its variance, and the chance that one more customer would show another. */
void crp_rarefy(const int64_t *sizes, const int64_t *counts, int64_t length, double customers,
                const int64_t *kept, int64_t count, double *values);
/* python: end */

#endif
