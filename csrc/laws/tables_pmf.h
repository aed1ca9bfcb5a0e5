/* The law of the number of tables, by the recurrence over customers. */
#ifndef CRP_LAWS_TABLES_PMF_H
#define CRP_LAWS_TABLES_PMF_H

#include <stdbool.h>

#include "base/cpu.h"
#include "base/process.h"

/* python: begin */
/* Between calls, the chance of k tables is in proportion to values[k] * 2^exponents[k]. */
typedef struct {
    double *values;     /* n + 1 zeros at first; the result at the end */
    int64_t *exponents; /* n + 1 zeros */
    int64_t n;
    bool logarithms; /* without them, chances too small for a double are dropped on the way */
    crp_path path;
    int64_t seated, low, high; /* 0 at first; then the customers so far, and the range of k */
} crp_tables_pmf;

/* Returns CRP_PAUSED until the result is there. */
crp_status crp_tables_pmf_run(crp_tables_pmf *job, const crp_process *process, crp_error *error);
/* python: end */

#endif
