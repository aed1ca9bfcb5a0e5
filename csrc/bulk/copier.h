/* Seating in constant time: a customer copies the table of an earlier one, picked uniformly.
 * That gives each table the weight of its size, and the discount is a correction to it. */
#ifndef CRP_COPIER_H
#define CRP_COPIER_H

#include "base/process.h"
#include "base/twister.h"

#define CRP_MARK INT32_MIN

CRP_INLINE int32_t crp_unmarked(int32_t label) {
    return label & ~CRP_MARK;
}

typedef struct {
    crp_process process;
    int64_t seated;
    int32_t tables;  /* the highest label so far */
    int32_t earlier; /* labels that were taken before the first customer */
} crp_copier;

/* Seats the customers who sit at none of the first `earlier` tables of a process. They form a
 * restaurant of their own, whose concentration is the notional table's weight. */
crp_copier crp_copier_after(const crp_process *process, int32_t earlier);

/* Appends n customers to `labels`, which holds the earlier ones. Someone who opened a table is
 * marked by the sign bit, which must stay until the last customer is seated. */
void crp_copier_seat(crp_copier *copier, crp_twister *twister, int32_t *labels, int64_t n);

/* Fills many short rows of n > 0 unmarked labels, a column at a time, to keep the vectors full. */
void crp_copier_seat_abreast(const crp_process *process, crp_twister *twister, int32_t *labels,
                             int n, int64_t rows);

void crp_copier_unmark(crp_path path, int32_t *labels, int64_t n);

#endif
