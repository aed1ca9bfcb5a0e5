/* With p(i, k) in proportion to the chance that i customers sit at k tables,
 *     p(i + 1, k) = (i - discount k) p(i, k) + notional(k - 1) p(i, k - 1).
 * Every term is positive, so nothing cancels. Each k has an exponent of its own, so nothing
 * underflows; the exponents stand still while a block of customers is seated, which leaves plain
 * arithmetic on a tile of k that stays in the cache. */
#include "tables_pmf.h"

#include <math.h>
#include <string.h>

enum {
    BLOCK = 16,
    TILE = 496,
    /* Values start a block near 2^LEVEL. A customer multiplies one by less than 2^90. */
    LEVEL = -512,
    /* Chances this many binary places below the largest cannot add up to the least double. */
    NEGLIGIBLE = 1130,
    UPDATES_BETWEEN_PAUSES = 20000000
};

/* 2^exponent, or 0 where that is too small for a double. */
CRP_INLINE double power_of_two(int64_t exponent) {
    uint64_t bits = (uint64_t)(exponent < -1023 ? 0 : exponent + 1023) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

CRP_INLINE int64_t exponent_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (int64_t)(bits >> 52) - 1023;
}

CRP_INLINE void seat_one(double *restrict after, const double *restrict before,
                         const double *restrict joiners, const double *restrict spare,
                         const double *restrict links, int width) {
    for (int j = 0; j < width; j++)
        after[j] = (joiners[j] + spare[j]) * before[j] + links[j] * before[j - 1];
}

/* Seats a block for `width` values of k from `first`, of which the lowest `halo` only feed the
 * rest. */
CRP_INLINE void seat_tile_body(const crp_tables_pmf *job, const crp_process *process, int customers,
                               int first, int halo, int width) {
    enum { MOST = TILE + BLOCK, PAD = 8 };
    _Alignas(64) double rows[2][PAD + MOST], joiners[BLOCK + MOST], spare[MOST], links[MOST];
    double *values = job->values + first, *before = rows[0] + PAD, *after = rows[1] + PAD;
    int64_t *exponents = job->exponents + first;
    crp_process local = *process;
    int top = (int)job->seated + BLOCK - first;
    /* i - discount k is summed as (i - k) + (1 - discount) k, lest it cancel near discount 1. */
    for (int j = 0; j < BLOCK + width; j++)
        joiners[j] = top - j;
    /* The notional weight is linear in k, and counted from where it is least. */
    int origin = local.discount < 0 ? first + width - 1 : first;
    double least = crp_process_notional(&local, origin);
    for (int j = 0; j < width; j++) {
        spare[j] = (1 - local.discount) * (first + j);
        before[j] = values[j];
    }
    links[0] = before[-1] = after[-1] = 0;
    for (int j = 1; j < width; j++) {
        double notional = least + local.discount * (first + j - 1 - origin);
        /* In two halves, since beside an extreme weight the whole power is no double. */
        int64_t shift = exponents[j - 1] - exponents[j], half = shift / 2;
        links[j] = notional * power_of_two(half) * power_of_two(shift - half);
    }
    for (int i = 0; i < customers; i++) {
        seat_one(after, before, joiners + BLOCK - i, spare, links, width);
        double *swap = before;
        before = after;
        after = swap;
    }
    for (int j = halo; j < width; j++) {
        int64_t exponent = exponent_of(before[j]);
        values[j] = before[j] * power_of_two(-exponent) * power_of_two(LEVEL);
        exponents[j] += exponent - LEVEL;
    }
}

CRP_VECTORISE(seat_tile, seat_tile_body,
              (const crp_tables_pmf *job, const crp_process *process, int customers, int first,
               int halo, int width),
              (job, process, customers, first, halo, width))

static void seat_block(crp_tables_pmf *job, const crp_process *process) {
    int customers = job->n - job->seated < BLOCK ? (int)(job->n - job->seated) : BLOCK;
    for (int i = 0; i < customers; i++) {
        double notional = crp_process_notional(process, (double)job->high);
        if (notional <= 0)
            break;
        job->exponents[job->high + 1] = job->exponents[job->high] + ilogb(notional);
        job->high++;
    }
    /* From the top down, so that the halo below a tile is still that of the last block. */
    for (int low = (int)job->low, end = (int)job->high + 1; end > low; end -= TILE) {
        int start = end - TILE > low ? end - TILE : low;
        int first = start - BLOCK > low ? start - BLOCK : low;
        seat_tile(job->path, job, process, customers, first, start - first, end - first);
    }
    job->seated += customers;
}

/* A k whose chance is within a factor 2 of the largest, or near enough if `stride` is above 1. */
static int64_t peak(const crp_tables_pmf *job, int stride) {
    int64_t best = job->low;
    for (int64_t k = job->low; k <= job->high; k += stride)
        if (job->exponents[k] > job->exponents[best])
            best = k;
    return best;
}

/* The recurrence moves probability and never multiplies it, so a dropped chance stays negligible.
 */
static void drop_tails(crp_tables_pmf *job) {
    int64_t least = job->exponents[peak(job, 1 + (int)(job->high - job->low) / 32)] - NEGLIGIBLE;
    while (job->exponents[job->low] < least)
        job->values[job->low++] = 0;
    while (job->exponents[job->high] < least)
        job->values[job->high--] = 0;
}

/* The chance of k over that of `best`. */
static double odds(const crp_tables_pmf *job, int64_t k, int64_t best) {
    int64_t shift = job->exponents[k] - job->exponents[best];
    return shift < -NEGLIGIBLE ? 0 : ldexp(job->values[k] / job->values[best], (int)shift);
}

static void normalise(crp_tables_pmf *job) {
    int64_t best = peak(job, 1);
    /* Summed without the peak, so that the log of a near certainty keeps its digits. */
    double others = 0;
    for (int64_t k = job->low; k <= job->high; k++)
        others += k == best ? 0 : odds(job, k, best);
    double log_total = log1p(others);
    for (int64_t k = job->low; k <= job->high; k++) {
        if (k == best)
            continue;
        double shift = (double)(job->exponents[k] - job->exponents[best]);
        job->values[k] = job->logarithms
                             ? log(job->values[k] / job->values[best]) + shift * log(2) - log_total
                             : odds(job, k, best) / (1 + others);
    }
    job->values[best] = job->logarithms ? 0 - log_total : 1 / (1 + others);
    if (job->logarithms)
        for (int64_t k = 0; k <= job->n; k++)
            if (k < job->low || k > job->high)
                job->values[k] = -INFINITY;
}

crp_status crp_tables_pmf_run(crp_tables_pmf *job, const crp_process *process, crp_error *error) {
    (void)error;
    if (job->seated == 0) {
        job->seated = job->low = job->high = job->n > 0;
        job->values[job->low] = power_of_two(LEVEL);
    }
    for (int64_t updates = 0; job->seated < job->n;) {
        if (updates > UPDATES_BETWEEN_PAUSES)
            return CRP_PAUSED;
        seat_block(job, process);
        updates += BLOCK * (job->high - job->low + 4 * BLOCK);
        if (!job->logarithms)
            drop_tails(job);
    }
    normalise(job);
    return CRP_OK;
}
