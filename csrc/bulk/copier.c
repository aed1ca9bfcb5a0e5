#include "copier.h"

enum { PARTY = CRP_TWISTER_WORDS / 2 };

crp_copier crp_copier_after(const crp_process *process, int32_t earlier) {
    crp_copier copier = {.process = *process, .tables = earlier, .earlier = earlier};
    if (earlier > 0) {
        copier.process.concentration = crp_process_notional(process, earlier);
        copier.process.most_tables -= earlier;
    }
    return copier;
}

/* After i customers the line is i + concentration long. Each customer has a stretch of length 1,
 * the latest first, and the first customer has all the rest. Whoever opened a table keeps only
 * 1 - discount of their stretch; a roll past that opens a new table. So a roll says whom to copy
 * and whether to keep their mark before any label is read, and the reads can overlap. */
CRP_INLINE void aim_body(const crp_process *process, const double *restrict rolls, int32_t seated,
                         int n, int32_t *restrict sources, int32_t *restrict masks) {
    double concentration = process->concentration, opener = 1 - process->discount;
    for (int j = 0; j < n; j++) {
        double last = seated + j - 1, point = rolls[j] * (last + 1 + concentration);
        int32_t stretch = (int32_t)(point < last ? point : last);
        sources[j] = seated + j - 1 - stretch;
        masks[j] = point - stretch >= opener ? ~0 : ~CRP_MARK;
    }
}
CRP_VECTORISE(aim, aim_body,
              (const crp_process *process, const double *restrict rolls, int32_t seated, int n,
               int32_t *restrict sources, int32_t *restrict masks),
              (process, rolls, seated, n, sources, masks))

static void seat_party(crp_copier *copier, crp_path path, const double *rolls, int32_t *labels,
                       int n) {
    int32_t sources[PARTY], masks[PARTY], newest = copier->tables | CRP_MARK;
    int32_t *party = labels + copier->seated;
    aim(path, &copier->process, rolls, (int32_t)copier->seated, n, sources, masks);
    if (copier->seated > 1 << 17) /* Fewer labels stay in the cache by themselves. */
        for (int j = 0; j < n; j++)
            __builtin_prefetch(labels + sources[j], 0, 2);
    for (int j = 0; j < n; j++) {
        /* Masks, because a branch on a label that is still on its way from memory stalls. */
        int32_t copied = labels[sources[j]] & masks[j], opens = -(copied < 0);
        newest -= opens;
        party[j] = copied ^ ((copied ^ newest) & opens);
    }
    copier->tables = crp_unmarked(newest);
}

/* A negative discount adds weight instead: after the customers' stretches the line has one of
 * length |discount| for each of the possible tables, open or not. */
static void seat_party_finite(crp_copier *copier, const double *rolls, int32_t *labels, int n) {
    const crp_process process = copier->process;
    int32_t earlier = copier->earlier, open = copier->tables - earlier;
    for (int64_t i = copier->seated; i < copier->seated + n; i++) {
        double point = *rolls++ * ((double)i + process.concentration);
        if (point < (double)i) {
            labels[i] = crp_unmarked(labels[(int64_t)point]);
        } else {
            double slot = (point - (double)i) / -process.discount;
            double last = open < process.most_tables ? open : open - 1;
            int32_t table = (int32_t)(slot < last ? slot : last) + 1;
            open += table > open;
            labels[i] = earlier + table;
        }
    }
    copier->tables = earlier + open;
}

void crp_copier_seat(crp_copier *copier, crp_twister *twister, int32_t *labels, int64_t n) {
    int64_t end = copier->seated + n;
    if (copier->seated == 0 && n > 0)
        labels[copier->seated++] = ++copier->tables | CRP_MARK;
    while (copier->seated < end) {
        int party = end - copier->seated < PARTY ? (int)(end - copier->seated) : PARTY;
        double rolls[PARTY];
        crp_twister_rolls(twister, rolls, party);
        if (copier->process.discount < 0)
            seat_party_finite(copier, rolls, labels, party);
        else
            seat_party(copier, twister->path, rolls, labels, party);
        copier->seated += party;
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
