/* A draw from a categorical distribution. */
#ifndef CRP_CATEGORICAL_H
#define CRP_CATEGORICAL_H

#include "base/twister.h"

/* An index below n >= 1, with chances in proportion to the weights whose running sums are given.
 * It spends one roll. A weight of 0 is never drawn, unless all are 0; whatever the sums hold, the
 * index is in range. */
CRP_INLINE int64_t crp_draw_categorical(crp_twister *twister, const double *running_sums,
                                        int64_t n) {
    double total = running_sums[n - 1], point = crp_twister_roll(twister) * total;
    point = point < total ? point : 0; /* A subnormal product can round up to the total. */
    /* The first sum above the point, by halving with a mask: a branch would be a coin toss. */
    int64_t index = 0;
    for (; n > 16; n -= n / 2)
        index += -(int64_t)(running_sums[index + n / 2 - 1] <= point) & n / 2;
    /* Among the last few, comparisons side by side are quicker than one after another. */
    int64_t passed = 0;
    for (int64_t k = 0; k < n - 1; k++)
        passed += running_sums[index + k] <= point;
    return index + passed;
}

#endif
