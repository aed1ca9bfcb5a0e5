/* Tables that are already occupied, from which a sampler goes on.
 *
 * Given them, their long-run shares and that of all later tables together are
 * Dirichlet(size - discount, ..., notional weight), and the later tables share theirs as a process
 * whose concentration is the notional weight (Pitman, 1996). */
#ifndef CRP_BULK_GIVEN_H
#define CRP_BULK_GIVEN_H

#include "sticks.h"

/* python: begin */
/* A size of 0 is a place without a table. All zeros is an empty restaurant. */
typedef struct {
    int64_t length;
    int64_t *sizes;
    double *joiners, *tables; /* the running sums of max(size - 1, 0) and of min(size, 1) */
} crp_given;

/* Appends n sizes, for which the three arrays have room. Returns the customers so far. */
double crp_given_append(crp_given *given, const int64_t *sizes, int64_t n);
/* python: end */

static inline double crp_given_tables(const crp_given *given) {
    return given->length ? given->tables[given->length - 1] : 0;
}

static inline double crp_given_joiners(const crp_given *given) {
    return given->length ? given->joiners[given->length - 1] : 0;
}

/* Fails if a negative discount allows fewer tables. */
crp_status crp_given_check(const crp_given *given, const crp_process *process, crp_error *error);

/* The share of all the given tables, of which there is at least one, against all later tables. */
crp_break crp_given_break_all(const crp_given *given, const crp_process *process,
                              crp_twister *twister);

/* The share of the table at place k against those after it, and `later` more weight. */
crp_break crp_given_break(const crp_given *given, const crp_process *process, crp_twister *twister,
                          int64_t k, double later);

/* The place of the next customer to join a given table, after n others whose places are listed. */
int32_t crp_given_join(const crp_given *given, const crp_process *process, crp_twister *twister,
                       const int32_t *places, int64_t n);

#endif
