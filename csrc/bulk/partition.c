#include "partition.h"

#include <math.h>
#include <string.h>

#include "base/grow.h"
#include "math/variates.h"

/* Rows up to SHORT_ROW are seated abreast. CACHED labels, 16 MB, fit in the last cache. */
enum { SHORT_ROW = 120, SHORTEST_HEAD = 128, LONGEST_HEAD = 1 << 20, CACHED = 1 << 22 };

/* What each step costs, in a common unit, as timed on x86-64. They choose between exact methods, so
 * they affect only speed. */
static const double COPY = 1.3, UNCACHED_COPY = 3, TALLY = 1, SHARE = 20, GUIDE_CELL = 0.05,
                    LOOK_UP = 0.4, SPLIT_CELL = 2.5, PLACE = 1;

/* Strays need labels of their own. Up to discount 0.5 they may add a tenth to the
 * memory of the result at most, and this share leaves room for chance and for the rest. */
static const double MOST_STRAYS = 0.07;

static double copying_cost(double n) {
    return n * (n > CACHED ? UNCACHED_COPY : COPY);
}

/* Infinite where the line cannot be frozen after this head. */
static double freezing_cost(const crp_partition *partition, double head, double tables) {
    const crp_process *process = &partition->process;
    double rest = (double)partition->n - head, cells = crp_frozen_cells(tables, rest);
    double strays = rest * crp_process_notional(process, tables) / (process->concentration + head);
    bool too_big = process->discount <= 0.5 && partition->n > CACHED && strays > MOST_STRAYS * rest;
    if (tables > CRP_FROZEN_MOST_TABLES || too_big)
        return INFINITY;
    return copying_cost(head) + TALLY * head + SHARE * tables + GUIDE_CELL * cells +
           rest * (LOOK_UP + SPLIT_CELL * fmin(tables / cells, 1)) + copying_cost(strays) +
           PLACE * strays;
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
    double strays = left[tables] * (double)(partition->n - partition->head);
    partition->expected_strays = partition->n > CRP_PARTITION_BLOCK ? (int64_t)strays : 0;
    partition->placed_strays = 0;
    /* Room for nearly any number at once: moving them would break up their huge pages. */
    CRP_GROW(partition->stray_labels, partition->stray_room, (int64_t)(strays + 5 * sqrt(strays)),
             error);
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
    if (partition->n > CRP_PARTITION_BLOCK)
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

/* The twister of a block. A short row, which no threads share, does without one of its own. */
static crp_twister *twister_of(const crp_partition *partition, int block, crp_twister *own) {
    if (partition->n <= CRP_PARTITION_BLOCK)
        return partition->twister;
    uint32_t key[9] = {[8] = (uint32_t)block};
    memcpy(key, partition->key, sizeof partition->key);
    crp_twister_key(own, key, 9);
    own->path = partition->twister->path;
    return own;
}

/* Seats strays until there are n. Which table each gets does not depend on where they stand. */
static crp_status seat_strays(crp_partition *partition, int64_t n, crp_error *error) {
    crp_copier *copier = &partition->copier;
    CRP_GROW(partition->stray_labels, partition->stray_room, n, error);
    if (n > copier->seated)
        crp_copier_seat(copier, partition->twister, partition->stray_labels, n - copier->seated);
    return CRP_OK;
}

/* Given a twister, it rolls each piece first, which is then still in the nearest cache. */
static crp_status place_strays(crp_partition *partition, span part, crp_twister *twister,
                               crp_error *error) {
    for (int32_t start = 0; start < part.n; start += CRP_FROZEN_BLOCK) {
        int32_t *labels = part.labels + start, places[CRP_FROZEN_BLOCK + CRP_FROZEN_SPARE];
        int32_t n = part.n - start < CRP_FROZEN_BLOCK ? part.n - start : CRP_FROZEN_BLOCK;
        if (twister)
            crp_frozen_roll(&partition->frozen, partition->left, twister, labels, n);
        int32_t strays = crp_frozen_strays(partition->twister->path, labels, n, places);
        int64_t first = partition->placed_strays;
        CRP_TRY(seat_strays(partition, first + strays, error));
        for (int32_t j = 0; j < strays; j++)
            labels[places[j]] = crp_unmarked(partition->stray_labels[first + j]);
        partition->placed_strays += strays;
    }
    return CRP_OK;
}

/* The work that must be done in order. Returns CRP_PAUSED if there was some. */
static crp_status finish_block(crp_partition *partition, crp_error *error) {
    int block = partition->finished, blocks = partition->blocks;
    if (partition->is_frozen) {
        /* The expected strays are seated first, while no block pushes them out of the cache. */
        if (partition->copier.seated < partition->expected_strays) {
            int64_t more = partition->copier.seated + CRP_PARTITION_BLOCK,
                    all = partition->expected_strays;
            CRP_TRY(seat_strays(partition, more < all ? more : all, error));
            return CRP_PAUSED;
        }
        if (block == blocks)
            return CRP_OK;
        bool is_mine =
            atomic_compare_exchange_strong(&partition->claimed, &(int){block}, block + 1);
        if (!is_mine && !partition->is_rolled[block])
            return CRP_OK;
        crp_twister own, *twister = is_mine ? twister_of(partition, block, &own) : NULL;
        CRP_TRY(place_strays(partition, span_of(partition, block), twister, error));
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
    crp_twister own;
    span part = span_of(partition, block);
    crp_frozen_roll(&partition->frozen, partition->left, twister_of(partition, block, &own),
                    part.labels, part.n);
    partition->is_rolled[block] = true;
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
