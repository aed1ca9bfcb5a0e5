/* The parameters of many draws. */
#ifndef CRP_BULK_BATCH_H
#define CRP_BULK_BATCH_H

#include "base/process.h"

/* python: begin */
typedef struct {
    const crp_process *processes;
    int64_t step; /* 1 if there is a process for each draw, 0 if one serves for all */
} crp_batch;

/* crp_process_init, for n pairs of parameters. */
crp_status crp_processes_init(crp_process *processes, const double *concentrations,
                              const double *discounts, int64_t n, crp_error *error);
/* python: end */

static inline const crp_process *crp_batch_at(const crp_batch *batch, int64_t draw) {
    return batch->processes + draw * batch->step;
}

#endif
