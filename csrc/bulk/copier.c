#include "copier.h"

#include <math.h>

/* So many labels, half a megabyte, stay in the second cache without being fetched ahead. */
enum { CACHED_LABELS = 1 << 17, AHEAD = 48 };

crp_copier crp_copier_after(const crp_process *process, int32_t earlier) {
    crp_copier copier = {.process = *process, .tables = earlier, .earlier = earlier};
    if (earlier > 0) {
        copier.process.concentration = crp_process_notional(process, earlier);
        copier.process.most_tables -= earlier;
    }
    return copier;
}

/* What a party's rolls decide before any label is read, so that the reads can overlap. Customer j
 * wants the table (labels[sources[j]] & masks[j]) | picks[j], and opens a new one if that number
 * is not yet in use. */
typedef struct {
    int32_t sources[CRP_PARTY], masks[CRP_PARTY], picks[CRP_PARTY];
} aims;

/* After i customers the line is i + concentration long. Each customer has a stretch of length 1,
 * the latest first, and the first customer has all the rest. Whoever opened a table keeps only
 * 1 - discount of their stretch: past that their mark is kept, which makes the number too large. */
CRP_INLINE void aim_at_customer(const crp_process *process, double roll, int32_t i,
                                aims *restrict party, int j) {
    double point = roll * (i + process->concentration);
    /* Written so that no comparison of doubles picks an integer, which is slow in a vector. */
    double capped = point < i + 0.5 ? point : i + 0.5;
    int32_t stretch = (int32_t)capped < i - 1 ? (int32_t)capped : i - 1;
    double past = copysign(1, (capped - stretch) - (1 - process->discount));
    party->sources[j] = i - 1 - stretch;
    party->masks[j] = (int32_t)past > 0 ? ~0 : ~CRP_MARK;
    party->picks[j] = 0;
}

/* A negative discount adds weight instead: after the customers' stretches, the line has one of
 * length |discount| for each of the possible tables, open or not. */
CRP_INLINE void aim_at_customer_or_table(const crp_process *process, int32_t earlier, double roll,
                                         int32_t i, aims *restrict party, int j) {
    double point = roll * (i + process->concentration);
    double table = earlier + 1 + (point < i ? 0 : point - i) / -process->discount;
    double last = earlier + process->most_tables;
    last = last < INT32_MAX ? last : INT32_MAX;
    party->sources[j] = (int32_t)(point < i ? point : 0);
    party->masks[j] = point < i ? ~CRP_MARK : 0;
    party->picks[j] = (int32_t)(table < last ? table : last) & -(party->masks[j] == 0);
}

/* Customer j of the party comes after seated + j * step others. */
CRP_INLINE void aim_body(const crp_copier *copier, const double *restrict rolls, int step, int n,
                         aims *restrict party) {
    const crp_process process = copier->process;
    int32_t seated = (int32_t)copier->seated, earlier = copier->earlier;
    if (process.discount < 0)
        for (int j = 0; j < n; j++)
            aim_at_customer_or_table(&process, earlier, rolls[j], seated + j * step, party, j);
    else
        for (int j = 0; j < n; j++)
            aim_at_customer(&process, rolls[j], seated + j * step, party, j);
}
CRP_VECTORISE(aim, aim_body,
              (const crp_copier *copier, const double *restrict rolls, int step, int n,
               aims *restrict party),
              (copier, rolls, step, n, party))

static void roll_party(const crp_copier *copier, crp_twister *twister, int step, int n,
                       aims *party) {
    double rolls[CRP_PARTY];
    crp_twister_rolls(twister, rolls, n);
    aim(twister->path, copier, rolls, step, n, party);
}

/* Masks, because a branch on a label that is still on its way from memory stalls. */
CRP_INLINE int32_t sit(const aims *party, int j, int32_t copied, int32_t *tables) {
    int32_t wanted = (copied & party->masks[j]) | party->picks[j];
    int32_t opens = -((uint32_t)wanted > (uint32_t)*tables);
    *tables -= opens;
    return wanted ^ ((wanted ^ (*tables | CRP_MARK)) & opens);
}

void crp_copier_seat(crp_copier *copier, crp_twister *twister, int32_t *labels, int64_t n) {
    int64_t end = copier->seated + n;
    int32_t tables = copier->tables;
    if (copier->seated == 0 && n > 0)
        labels[copier->seated++] = ++tables | CRP_MARK;
    while (copier->seated < end) {
        int count = end - copier->seated < CRP_PARTY ? (int)(end - copier->seated) : CRP_PARTY;
        aims party;
        roll_party(copier, twister, 1, count, &party);
        int32_t *seats = labels + copier->seated;
        int j = 0;
        if (copier->seated > CACHED_LABELS && count > AHEAD) {
            for (int k = 0; k < AHEAD; k++)
                __builtin_prefetch(labels + party.sources[k]);
            for (; j < count - AHEAD; j++) {
                __builtin_prefetch(labels + party.sources[j + AHEAD]);
                seats[j] = sit(&party, j, labels[party.sources[j]], &tables);
            }
        }
        for (; j < count; j++)
            seats[j] = sit(&party, j, labels[party.sources[j]], &tables);
        copier->seated += count;
    }
    copier->tables = tables;
}

/* Customers of different restaurants, who cannot depend on each other. */
CRP_INLINE void sit_abreast_body(const aims *restrict party, int32_t *restrict column,
                                 int32_t *restrict tables, int n) {
    for (int j = 0; j < n; j++)
        column[j] = sit(party, j, column[j], &tables[j]);
}
CRP_VECTORISE(sit_abreast, sit_abreast_body,
              (const aims *restrict party, int32_t *restrict column, int32_t *restrict tables,
               int n),
              (party, column, tables, n))

void crp_copier_seat_abreast(const crp_process *process, crp_twister *twister, int32_t *labels,
                             int n, int64_t rows) {
    enum { ABREAST = 128 };
    crp_copier copier = crp_copier_after(process, 0);
    for (; rows > 0; rows -= ABREAST) {
        int count = rows < ABREAST ? (int)rows : ABREAST;
        int32_t tables[ABREAST], column[ABREAST];
        for (int j = 0; j < count; j++)
            labels[j * n] = (tables[j] = 1) | CRP_MARK;
        for (copier.seated = 1; copier.seated < n; copier.seated++) {
            aims party;
            roll_party(&copier, twister, 0, count, &party);
            for (int64_t j = 0; j < count; j++)
                column[j] = labels[j * n + party.sources[j]];
            sit_abreast(twister->path, &party, column, tables, count);
            for (int64_t j = 0; j < count; j++)
                labels[j * n + copier.seated] = column[j];
        }
        crp_copier_unmark(twister->path, labels, count * n);
        labels += count * n;
    }
}

CRP_INLINE void unmark_body(int32_t *labels, int64_t n) {
    for (int64_t i = 0; i < n; i++)
        labels[i] = crp_unmarked(labels[i]);
}
CRP_VECTORISE(unmark, unmark_body, (int32_t *labels, int64_t n), (labels, n))

void crp_copier_unmark(crp_path path, int32_t *labels, int64_t n) {
    unmark(path, labels, n);
}
