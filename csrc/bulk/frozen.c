#include "frozen.h"

#include <string.h>

#include "base/grow.h"

enum { PARTY = 2 * CRP_TWISTER_WORDS, GROUP = 32, TRIED = 4 };

/* Each table has one border, so with 512 cells a table about one customer in 512 lands in a cell
 * that holds a border. But a cell takes time to fill, so it must serve a customer or more. */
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
typedef union {
    uint32_t words[PARTY / 2];
    uint16_t cells[PARTY];
} picks;

/* Reads n labels off the guide. */
CRP_INLINE void look_up_body(const crp_frozen *frozen, picks *restrict picked,
                             int32_t *restrict labels, int n) {
    const int16_t *guide = frozen->guide;
    uint32_t mask = ((uint32_t)frozen->cells - 1) * 0x10001u;
    for (int i = 0; i < (n + 1) / 2; i++)
        picked->words[i] &= mask;
#pragma GCC unroll 8
    for (int i = 0; i < n; i++) /* Volatile, since plain stores beat an imitated vector gather. */
        ((volatile int32_t *)labels)[i] = guide[picked->cells[i]];
}
CRP_VECTORISE(look_up, look_up_body,
              (const crp_frozen *frozen, picks *restrict picked, int32_t *restrict labels, int n),
              (frozen, picked, labels, n))

typedef int32_t four __attribute__((vector_size(16)));

/* Lists the places of the labels below `bound`. They come at random, so a branch on each would be
 * mispredicted: a group is first reduced to a bit for each label. */
CRP_INLINE void list_below_body(const int32_t *restrict labels, int n, int32_t bound,
                                int32_t *restrict places, int32_t *restrict count) {
    static const int32_t set_bits[16][4] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    uint32_t flags[CRP_FROZEN_BLOCK / GROUP];
    *count = 0;
    for (int start = 0; start < n; start += GROUP) {
        uint32_t bits = 0;
        if (n - start >= GROUP)
#pragma GCC unroll 1
            for (int j = 0; j < GROUP; j++)
                bits |= (uint32_t)(labels[start + j] < bound) << j;
        else
            for (int j = 0; j < n - start; j++)
                bits |= (uint32_t)(labels[start + j] < bound) << j;
        flags[start / GROUP] = bits;
        *count += __builtin_popcount(bits);
    }
    if (*count < n / GROUP) {
        for (int start = 0; start < n; start += GROUP)
            for (uint32_t bits = flags[start / GROUP]; bits; bits &= bits - 1)
                *places++ = start + __builtin_ctz(bits);
        return;
    }
    /* Where most groups have some, four bits at a time write four places, and keep those they need.
     */
    four first = {0};
    for (int start = 0; start < n; start += GROUP) {
        uint32_t bits = flags[start / GROUP];
#pragma GCC unroll 8
        for (int j = 0; j < GROUP / 4; j++, bits >>= 4, first += 4) {
            four found;
            memcpy(&found, set_bits[bits & 15], sizeof found);
            found += first;
            memcpy(places, &found, sizeof found);
            places += __builtin_popcount(bits & 15);
        }
    }
}
CRP_VECTORISE(list_below, list_below_body,
              (const int32_t *restrict labels, int n, int32_t bound, int32_t *restrict places,
               int32_t *count),
              (labels, n, bound, places, count))

/* The table at a random point of a cell that starts in `table`, or 0 for the remainder. */
static int32_t settle(const crp_frozen *frozen, const double *left, int32_t table, uint32_t cell,
                      double roll) {
    /* Several tables are tried at a time, since a branch on each would be mispredicted. */
    int passed;
    do {
        passed = 0;
        for (int k = 0; k < TRIED; k++) {
            int32_t next = table + k < frozen->tables ? table + k : frozen->tables;
            /* The cell is subtracted from the line, not added to the roll, where it would cost
             * bits. */
            passed += left[next] * frozen->cells - cell > roll;
        }
        table += passed;
    } while (passed == TRIED && table <= frozen->tables);
    return table & -(table <= frozen->tables);
}

void crp_frozen_roll(const crp_frozen *frozen, const double *left, crp_twister *twister,
                     int32_t *labels, int32_t n) {
    for (int32_t start = 0; start < n; start += PARTY) {
        int32_t party = n - start < PARTY ? n - start : PARTY, *seats = labels + start;
        int32_t split[PARTY + CRP_FROZEN_SPARE], n_split;
        picks picked;
        crp_twister_words(twister, picked.words, (party + 1) / 2);
        look_up(twister->path, frozen, &picked, seats, party);
        list_below(twister->path, seats, party, 0, split, &n_split);
        double rolls[PARTY];
        crp_twister_rolls(twister, rolls, n_split);
        for (int j = 0; j < n_split; j++)
            seats[split[j]] =
                settle(frozen, left, -seats[split[j]], picked.cells[split[j]], rolls[j]);
    }
}

int32_t crp_frozen_strays(crp_path path, const int32_t *labels, int32_t n, int32_t *places) {
    int32_t count;
    list_below(path, labels, n, 1, places, &count);
    return count;
}
