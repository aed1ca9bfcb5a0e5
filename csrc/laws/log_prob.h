/* The log probability of a partition: Pitman's (1995) generalisation of Ewens's (1972) formula. */
#ifndef CRP_LAWS_LOG_PROB_H
#define CRP_LAWS_LOG_PROB_H

#include "formulas.h"

/* python: begin */
/* There are counts[i] > 0 tables of sizes[i] customers, or one if counts is NULL. Zero sizes are
 * passed over. */
typedef struct {
    const int64_t *sizes, *counts;
    int64_t length;
    crp_law_parameters parameters;
    double *values;
    int64_t count;
    int64_t done;
} crp_log_prob;

/* Returns CRP_PAUSED until all `count` values are done. */
crp_status crp_log_prob_run(crp_log_prob *job, crp_error *error);
/* python: end */

#endif
