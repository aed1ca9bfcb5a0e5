/* The table of each of n customers.
 *
 * The first few, the head, are seated by the copier. Given them, the long-run shares of their
 * tables and of all later tables together are Dirichlet (Pitman, 1996). Those shares are drawn and
 * frozen, and everyone else rolls on them independently: quickly, and on any thread. The strays who
 * land on "all later tables" are again seated by a copier, in order.
 *
 * Where too many would stray, the first copier just seats everyone. */
#ifndef CRP_PARTITION_H
#define CRP_PARTITION_H

#include <stdatomic.h>
#include <stdbool.h>

#include "batch.h"
#include "copier.h"
#include "frozen.h"

/* python: begin */
/* Each block of this many labels has its own twister, so threads cannot change the result. It spans
 * huge pages, so that two threads seldom fault in the same one. */
#define CRP_PARTITION_BLOCK 1000000

/* All zeros is a valid start. */
typedef struct {
    int64_t head;
    /* python: skip */
    crp_process process;
    int64_t n;
    int32_t *labels;
    crp_twister *twister;
    crp_copier copier;
    bool is_frozen;
    crp_frozen frozen;
    double *left;
    int32_t *stray_labels;
    int64_t left_room, stray_room;
    int64_t expected_strays, placed_strays;
    uint32_t key[8]; /* of the blocks' twisters */
    /* Any thread may claim a block and roll it. One at a time finishes them, in order. */
    int blocks, finished;
    atomic_int claimed;
    atomic_bool is_finishing, is_rolled[INT32_MAX / CRP_PARTITION_BLOCK + 1];
    /* python: resume */
} crp_partition;

/* Fills `rows` rows of n > 0 labels, in one go. */
crp_status crp_partition_rows(const crp_batch *batch, crp_twister *twister, int32_t *labels,
                              int64_t n, int64_t rows, crp_error *error);

/* One row of more than a block, in steps: plan it, start it, and run it. A failure spoils it. */
void crp_partition_plan(crp_partition *partition, const crp_process *process, int64_t n);
crp_status crp_partition_start(crp_partition *partition, crp_twister *twister, int32_t *labels,
                               crp_error *error);

/* Pauses after each block. Threads may run it together, and none waits for another, so the row is
 * complete only when a call made alone returns CRP_OK. */
crp_status crp_partition_run(crp_partition *partition, crp_error *error);
void crp_partition_free(crp_partition *partition);
/* python: end */

#endif
