/* The table of each of n customers.
 *
 * The first few, the head, are seated by the copier. Given them, the long-run shares of their
 * tables and of all later tables together are Dirichlet. Those shares are drawn and frozen, and
 * everyone else rolls on them independently: quickly, and on any thread. The strays who land on
 * "all later tables" are again seated by a copier, in order.
 *
 * Where too many would stray, the first copier just seats everyone. */
#ifndef CRP_PARTITION_H
#define CRP_PARTITION_H

#include <stdbool.h>

#include "copier.h"
#include "frozen.h"

/* python: begin */
typedef struct {
    int64_t head;
    bool is_frozen; /* If not, the labels need crp_copier_unmark after the last block. */
    /* python: skip */
    crp_process process;
    int64_t n;
    int32_t *labels;
    crp_twister *twister;
    crp_copier copier;
    crp_frozen frozen;
    double *left;
    int32_t *stray_labels;
    int64_t left_room, stray_room;
    /* python: resume */
} crp_partition;

/* Fills `rows` rows of n > 0 labels, in one go. */
crp_status crp_partition_rows(const crp_process *process, crp_twister *twister, int32_t *labels,
                              int64_t n, int64_t rows, crp_error *error);

/* One long row in steps: init, start, then roll and finish for each block after the head. */
void crp_partition_init(crp_partition *partition, const crp_process *process, int64_t n);
void crp_partition_free(crp_partition *partition);
crp_status crp_partition_start(crp_partition *partition, crp_twister *twister, int32_t *labels,
                               crp_error *error);

/* Blocks may roll at the same time, each with its own twister and room for n strays. Returns how
 * many strayed. */
int32_t crp_partition_roll(const crp_partition *partition, crp_twister *twister, int64_t start,
                           int32_t n, int32_t *strays);

/* Blocks finish one at a time, in order. */
crp_status crp_partition_finish(crp_partition *partition, int64_t start, int32_t n,
                                const int32_t *strays, int32_t n_strays, crp_error *error);
/* python: end */

#endif
