/* The log probability of a partition: Pitman's (1995) generalisation of Ewens's (1972) formula. */
#ifndef CRP_LAWS_LOG_PROB_H
#define CRP_LAWS_LOG_PROB_H

#include "formulas.h"

/* python: begin */
/* There are counts[i] > 0 tables of sizes[i] customers, or one if counts is NULL. Zero sizes are
 * passed over. */
typedef struct {
    const int64_t *sizes, *counts;
    /* Value j is for the sizes from starts[j] to before stops[j]; with a step of 0, j counts as 0.
     */
    const int64_t *starts, *stops;
    int64_t start_step, stop_step;
    crp_law_parameters parameters;
    double *values;
    int64_t count;
    int64_t done;
} crp_log_prob;

/* Returns CRP_PAUSED until all `count` values are done. */
crp_status crp_log_prob_run(crp_log_prob *job, crp_error *error);
/* python: end */

#endif
