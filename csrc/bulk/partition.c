#include "partition.h"

#include <math.h>
#include <string.h>

#include "base/grow.h"
#include "math/variates.h"

enum { SHORT_ROW = 120, SHORTEST_HEAD = 128, LONGEST_HEAD = 1 << 20, CACHED = 1 << 22 };

/* Rough nanoseconds for each step. They choose between exact methods, so they affect only speed. */
static double copying_cost(double n) {
    return n * (n > CACHED ? 3 : 1.3);
}

/* Infinite where the line cannot be frozen after this head. */
static double freezing_cost(const crp_partition *partition, double head, double tables) {
    const crp_process *process = &partition->process;
    double rest = (double)partition->n - head, cells = crp_frozen_cells(tables, rest);
    double strays = rest * crp_process_notional(process, tables) / (process->concentration + head);
    /* Strays need labels of their own, and up to discount 0.5 we promise a tenth at most. */
    bool too_big = process->discount <= 0.5 && partition->n > CACHED && strays > 0.07 * rest;
    if (tables > CRP_FROZEN_MOST_TABLES || too_big)
        return INFINITY;
    return copying_cost(head) + head + 20 * tables + 0.05 * cells +
           rest * (0.4 + 10 * fmin(tables / cells, 1)) + copying_cost(strays) + strays;
}

void crp_partition_plan(crp_partition *partition, const crp_process *process, int64_t n) {
    partition->process = *process;
    partition->n = n;
    partition->head = 0;
    double least = copying_cost((double)n);
    for (double head = SHORTEST_HEAD; head <= LONGEST_HEAD && 4 * head <= (double)n; head *= 2) {
        double cost = freezing_cost(partition, head, crp_process_forecast(process, 0, 0, head));
        if (cost < least) {
            least = cost;
            partition->head = (int64_t)head;
        }
    }
}

void crp_partition_free(crp_partition *partition) {
    crp_frozen_free(&partition->frozen);
    free(partition->left);
    free(partition->stray_labels);
    memset(partition, 0, sizeof *partition);
}

/* Draws the shares, Dirichlet(size - discount, ..., notional weight), as normalised gammas. */
static crp_status freeze(crp_partition *partition, crp_error *error) {
    int32_t tables = partition->copier.tables;
    CRP_GROW(partition->left, partition->left_room, tables + 1, error);
    double *left = partition->left;
    /* Until it is overwritten, left[k - 1] holds the size of table k. */
    memset(left, 0, (size_t)tables * sizeof *left);
    for (int64_t i = 0; i < partition->head; i++)
        left[partition->labels[i] - 1]++;
    const crp_process *process = &partition->process;
    left[tables] = crp_draw_gamma(partition->twister, crp_process_notional(process, tables));
    for (int32_t k = tables - 1; k >= 0; k--)
        left[k] = left[k + 1] + crp_draw_gamma(partition->twister, left[k] - process->discount);
    for (int32_t k = tables; k >= 0; k--)
        left[k] /= left[0];
    partition->copier = crp_copier_after(process, tables);
    return crp_frozen_build(&partition->frozen, left, tables, partition->n, error);
}

crp_status crp_partition_start(crp_partition *partition, crp_twister *twister, int32_t *labels,
                               crp_error *error) {
    partition->twister = twister;
    partition->labels = labels;
    partition->copier = crp_copier_after(&partition->process, 0);
    crp_copier_seat(&partition->copier, twister, labels, partition->head);
    partition->blocks = (int)((partition->n - partition->head - 1) / CRP_PARTITION_BLOCK + 1);
    partition->finished = 0;
    partition->is_frozen =
        partition->head > 0 &&
        freezing_cost(partition, (double)partition->head, partition->copier.tables) < INFINITY;
    if (!partition->is_frozen)
        return CRP_OK;
    partition->claimed = 0;
    for (int block = 0; block < partition->blocks; block++)
        partition->is_rolled[block] = false;
    if (partition->blocks > 1)
        crp_twister_words(twister, partition->key, 8);
    crp_copier_unmark(twister->path, labels, partition->head);
    return freeze(partition, error);
}

/* The labels of a block. */
typedef struct {
    int32_t *labels, n;
} span;

static span span_of(const crp_partition *partition, int block) {
    int64_t start = partition->head + (int64_t)block * CRP_PARTITION_BLOCK;
    int64_t n =
        partition->n - start < CRP_PARTITION_BLOCK ? partition->n - start : CRP_PARTITION_BLOCK;
    return (span){partition->labels + start, (int32_t)n};
}

/* The first block may use the row's own twister, since no stray is seated before it is rolled. */
static void roll_block(crp_partition *partition, int block) {
    crp_twister own, *twister = block == 0 ? partition->twister : &own;
    if (block > 0) {
        uint32_t key[9] = {[8] = (uint32_t)block};
        memcpy(key, partition->key, sizeof partition->key);
        crp_twister_key(&own, key, 9);
        own.path = partition->twister->path;
    }
    span part = span_of(partition, block);
    crp_frozen_roll(&partition->frozen, partition->left, twister, part.labels, part.n);
    partition->is_rolled[block] = true;
}

static crp_status seat_strays(crp_partition *partition, span part, crp_error *error) {
    for (int32_t start = 0; start < part.n; start += CRP_FROZEN_BLOCK) {
        int32_t *labels = part.labels + start, places[CRP_FROZEN_BLOCK];
        int32_t n = part.n - start < CRP_FROZEN_BLOCK ? part.n - start : CRP_FROZEN_BLOCK;
        int32_t strays = crp_frozen_strays(partition->twister->path, labels, n, places);
        int64_t first = partition->copier.seated;
        CRP_GROW(partition->stray_labels, partition->stray_room, first + strays, error);
        crp_copier_seat(&partition->copier, partition->twister, partition->stray_labels, strays);
        for (int32_t j = 0; j < strays; j++)
            labels[places[j]] = crp_unmarked(partition->stray_labels[first + j]);
    }
    return CRP_OK;
}

/* The work that must be done in order. Returns CRP_PAUSED if there was some. */
static crp_status finish_block(crp_partition *partition, crp_error *error) {
    int block = partition->finished, blocks = partition->blocks;
    if (partition->is_frozen) {
        if (block == blocks || !partition->is_rolled[block])
            return CRP_OK;
        CRP_TRY(seat_strays(partition, span_of(partition, block), error));
    } else if (block < blocks) {
        crp_copier_seat(&partition->copier, partition->twister, partition->labels,
                        span_of(partition, block).n);
    } else if (block < 2 * blocks) { /* A second pass takes the marks off. */
        span part = span_of(partition, block - blocks);
        crp_copier_unmark(partition->twister->path, part.labels, part.n);
    } else {
        crp_copier_unmark(partition->twister->path, partition->labels, partition->head);
        return CRP_OK;
    }
    partition->finished++;
    return CRP_PAUSED;
}

crp_status crp_partition_run(crp_partition *partition, crp_error *error) {
    if (!atomic_exchange(&partition->is_finishing, true)) {
        crp_status status = finish_block(partition, error);
        partition->is_finishing = false;
        CRP_TRY(status);
    }
    int block = partition->is_frozen ? partition->claimed++ : partition->blocks;
    if (block >= partition->blocks)
        return CRP_OK;
    roll_block(partition, block);
    return CRP_PAUSED;
}

static crp_status fill_row(crp_partition *partition, crp_twister *twister, int32_t *labels,
                           crp_error *error) {
    crp_status status;
    CRP_TRY(crp_partition_start(partition, twister, labels, error));
    while ((status = crp_partition_run(partition, error)) == CRP_PAUSED)
        continue;
    return status;
}

crp_status crp_partition_rows(const crp_batch *batch, crp_twister *twister, int32_t *labels,
                              int64_t n, int64_t rows, crp_error *error) {
    if (n <= SHORT_ROW && rows > n && !batch->step) {
        crp_copier_seat_abreast(batch->processes, twister, labels, (int)n, rows);
        return CRP_OK;
    }
    crp_partition partition = {0};
    crp_status status = CRP_OK;
    for (int64_t row = 0; row < rows && status == CRP_OK; row++) {
        if (row == 0 || batch->step)
            crp_partition_plan(&partition, crp_batch_at(batch, row), n);
        status = fill_row(&partition, twister, labels + row * n, error);
    }
    crp_partition_free(&partition);
    return status;
}
