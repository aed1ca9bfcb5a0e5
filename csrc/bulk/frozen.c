#include "frozen.h"

#include "grow.h"

enum { PARTY = 2 * CRP_TWISTER_WORDS, GROUP = 16 };

int32_t crp_frozen_cells(double tables, double n) {
    int32_t cells = 256;
    while (cells < CRP_FROZEN_MOST_CELLS && cells < 512 * tables && cells < n / 2)
        cells *= 2;
    return cells;
}

crp_status crp_frozen_build(crp_frozen *frozen, const double *left, int32_t tables, int64_t n,
                            crp_error *error) {
    int32_t cells = crp_frozen_cells(tables, (double)n), undone = cells;
    CRP_GROW(frozen->guide, frozen->room, cells, error);
    int16_t *guide = frozen->guide;
    for (int32_t table = 1; table <= tables; table++) {
        double end = left[table] * cells;
        int32_t last = (int32_t)end;
        if (last >= undone)
            continue;
        for (int32_t cell = last; cell < undone; cell++)
            guide[cell] = (int16_t)table;
        if (last < end)
            guide[last] = (int16_t)-table;
        undone = last;
    }
    for (int32_t cell = 0; cell < undone; cell++)
        guide[cell] = 0;
    frozen->tables = tables;
    frozen->cells = cells;
    return CRP_OK;
}

void crp_frozen_free(crp_frozen *frozen) {
    free(frozen->guide);
    *frozen = (crp_frozen){0};
}

/* Each word picks two cells. */
CRP_INLINE uint32_t cell_of(const uint32_t *words, int i, uint32_t mask) {
    return words[i / 2] >> 16 * (i % 2) & mask;
}

/* Reads n labels off the guide, and lists the places of those that are not yet a table. */
static int look_up(const crp_frozen *frozen, const uint32_t *restrict words,
                   int32_t *restrict labels, int n, int32_t *restrict unsettled) {
    const int16_t *guide = frozen->guide;
    uint32_t mask = (uint32_t)frozen->cells - 1;
    int count = 0, i = 0;
    /* Testing a group at once is cheaper where most groups are clean. */
    for (; i + GROUP <= n; i += GROUP, words += GROUP / 2) {
        int32_t any_low = 0;
        for (int j = 0; j < GROUP; j++)
            any_low |= (labels[i + j] = guide[cell_of(words, j, mask)]) - 1;
        if (any_low < 0)
            for (int j = 0; j < GROUP; j++) {
                unsettled[count] = i + j;
                count += labels[i + j] <= 0;
            }
    }
    for (int j = 0; i + j < n; j++) {
        unsettled[count] = i + j;
        count += (labels[i + j] = guide[cell_of(words, j, mask)]) <= 0;
    }
    return count;
}

/* The table at a random point of a cell that starts in `table`, or 0 for the remainder. */
static int32_t settle(const crp_frozen *frozen, const double *left, int32_t table, uint32_t cell,
                      double roll) {
    /* The cell is subtracted from the line, not added to the roll, where it would cost bits. */
    while (table <= frozen->tables && left[table] * frozen->cells - cell > roll)
        table++;
    return table <= frozen->tables ? table : 0;
}

int32_t crp_frozen_roll(const crp_frozen *frozen, const double *left, crp_twister *twister,
                        int32_t *labels, int32_t n, int32_t *strays) {
    int32_t n_strays = 0;
    for (int32_t start = 0; start < n; start += PARTY) {
        int party = n - start < PARTY ? n - start : PARTY, n_split = 0;
        int32_t *seats = labels + start, unsettled[PARTY], split[PARTY];
        uint32_t words[PARTY / 2];
        crp_twister_words(twister, words, (party + 1) / 2);
        int count = look_up(frozen, words, seats, party, unsettled);
        /* Lists are filtered without branches, since strays and split cells come at random. */
        for (int j = 0; j < count; j++) {
            split[n_split] = unsettled[j];
            n_split += seats[unsettled[j]] < 0;
        }
        for (int j = 0; j < n_split; j++) {
            uint32_t cell = cell_of(words, split[j], (uint32_t)frozen->cells - 1);
            seats[split[j]] =
                settle(frozen, left, -seats[split[j]], cell, crp_twister_roll(twister));
        }
        for (int j = 0; j < count; j++) {
            strays[n_strays] = start + unsettled[j];
            n_strays += seats[unsettled[j]] == 0;
        }
    }
    return n_strays;
}
