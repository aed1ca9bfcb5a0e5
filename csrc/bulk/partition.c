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

void crp_partition_init(crp_partition *partition, const crp_process *process, int64_t n) {
    *partition = (crp_partition){.process = *process, .n = n};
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
    *partition = (crp_partition){0};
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
    partition->is_frozen =
        partition->head > 0 &&
        freezing_cost(partition, (double)partition->head, partition->copier.tables) < INFINITY;
    if (!partition->is_frozen)
        return CRP_OK;
    crp_copier_unmark(twister->path, labels, partition->head);
    return freeze(partition, error);
}

int32_t crp_partition_roll(const crp_partition *partition, crp_twister *twister, int64_t start,
                           int32_t n, int32_t *strays) {
    if (!partition->is_frozen)
        return 0;
    return crp_frozen_roll(&partition->frozen, partition->left, twister, partition->labels + start,
                           n, strays);
}

crp_status crp_partition_finish(crp_partition *partition, int64_t start, int32_t n,
                                const int32_t *strays, int32_t n_strays, crp_error *error) {
    crp_copier *copier = &partition->copier;
    if (!partition->is_frozen) {
        crp_copier_seat(copier, partition->twister, partition->labels, n);
        return CRP_OK;
    }
    int64_t first = copier->seated;
    CRP_GROW(partition->stray_labels, partition->stray_room, first + n_strays, error);
    crp_copier_seat(copier, partition->twister, partition->stray_labels, n_strays);
    for (int32_t j = 0; j < n_strays; j++)
        partition->labels[start + strays[j]] = crp_unmarked(partition->stray_labels[first + j]);
    return CRP_OK;
}

static crp_status fill_row(crp_partition *partition, crp_twister *twister, int32_t *labels,
                           crp_error *error) {
    CRP_TRY(crp_partition_start(partition, twister, labels, error));
    for (int64_t start = partition->head; start < partition->n; start += CRP_FROZEN_BLOCK) {
        int32_t n = partition->n - start < CRP_FROZEN_BLOCK ? (int32_t)(partition->n - start)
                                                            : CRP_FROZEN_BLOCK;
        int32_t strays[CRP_FROZEN_BLOCK],
            n_strays = crp_partition_roll(partition, twister, start, n, strays);
        CRP_TRY(crp_partition_finish(partition, start, n, strays, n_strays, error));
    }
    if (!partition->is_frozen)
        crp_copier_unmark(twister->path, labels, partition->n);
    return CRP_OK;
}

crp_status crp_partition_rows(const crp_process *process, crp_twister *twister, int32_t *labels,
                              int64_t n, int64_t rows, crp_error *error) {
    if (n <= SHORT_ROW && rows > n) {
        crp_copier_seat_abreast(process, twister, labels, (int)n, rows);
        return CRP_OK;
    }
    crp_partition partition;
    crp_partition_init(&partition, process, n);
    crp_status status = CRP_OK;
    for (int64_t row = 0; row < rows && status == CRP_OK; row++)
        status = fill_row(&partition, twister, labels + row * n, error);
    crp_partition_free(&partition);
    return status;
}
