#include "likelihood.h"

#include "rising.h"

enum { EARLY = CRP_LARGE_FROM, WORK_BETWEEN_PAUSES = 1000000, MOST_SIZES_IN_LANES = 100000 };

/* The customers are taken in three groups: those of a largest table, then one to open each other
 * table, then the rest. That way nothing cancels when the partition is nearly certain: one table,
 * or all singletons. */
typedef struct {
    double largest, openers, rest;
    int64_t index;             /* of the largest size */
    double joining[EARLY + 1]; /* how many of the rest join a table that holds so many */
} groups;

/* The tables of the i-th size, bar the first group's. */
static inline double others_at(const crp_log_prob *job, const groups *all, int64_t i) {
    return (double)((job->counts ? job->counts[i] : job->sizes[i] > 0) - (i == all->index));
}

static groups group(const crp_log_prob *job) {
    groups all = {.index = -1};
    for (int64_t i = 0; i < job->length; i++)
        if ((double)job->sizes[i] > all.largest)
            all.largest = (double)job->sizes[all.index = i];
    for (int64_t i = 0; i < job->length; i++) {
        double tables = others_at(job, &all, i);
        int64_t joiners = job->sizes[i] - 1;
        all.openers += tables;
        all.rest += tables * (double)joiners;
        if (joiners > 0)
            all.joining[joiners < EARLY ? joiners : EARLY] += tables;
    }
    for (int held = EARLY - 1; held > 0; held--)
        all.joining[held] += all.joining[held + 1];
    return all;
}

/* For `width` discounts, the log of the product of the weights with which the rest join tables.
 * Early joiners are counted across the tables, and the later ones table by table. */
CRP_INLINE void log_joinings(crp_lane lane, const crp_log_prob *job, const groups *all, int width,
                             const double *restrict discounts, double *restrict sums) {
    for (int j = 0; j < width; j++)
        sums[j] = all->joining[1] * log(1 - discounts[j]);
    for (int held = 2; held <= EARLY && all->joining[held] > 0; held++)
        for (int j = 0; j < width; j++)
            sums[j] += all->joining[held] * crp_log1p(lane, held - 1 - discounts[j]);
    for (int64_t i = 0; i < job->length; i++) {
        double tables = others_at(job, all, i), later = (double)(job->sizes[i] - 1 - EARLY);
        if (later > 0 && tables > 0)
            for (int j = 0; j < width; j++)
                sums[j] += tables * crp_rising_log(lane, EARLY + 1 - discounts[j], later);
    }
}

/* The log chance of the first two groups, less the log total weights that the rest then meet. */
CRP_INLINE double log_openings(crp_lane lane, crp_process process, groups all) {
    double d = process.discount, weight = crp_process_notional(&process, 1);
    double together = -weight * crp_rising_rate(lane, NULL, 1 - d, weight, all.largest - 1);
    /* The opening weights rise from `least` in steps of |d|, and the totals from `total` by 1. */
    double lowest = crp_pick(lane, d < 0, all.openers, 1),
           least = crp_process_notional(&process, lowest);
    double total = weight + (all.largest - d), odds = (all.largest - lowest * d) / least;
    double first = !lane && odds > 1e300 ? log(total) - log(least) : crp_log1p(lane, odds);
    double others = -all.openers * first + crp_rising_surplus(lane, least / fabs(d), all.openers) -
                    crp_rising_surplus(lane, total, all.openers) -
                    crp_rising_log(lane, total + all.openers, all.rest);
    return together +
           crp_pick(lane, all.openers == 0, 0, crp_pick(lane, least <= 0, -INFINITY, others));
}

CRP_INLINE void joining_lanes_body(const crp_log_prob *job, const groups *all,
                                   const double *discounts, double *sums) {
    log_joinings(CRP_LANE_LARGE, job, all, CRP_LAW_LANES, discounts, sums);
}

CRP_VECTORISE(joining_lanes, joining_lanes_body,
              (const crp_log_prob *job, const groups *all, const double *discounts, double *sums),
              (job, all, discounts, sums))

CRP_INLINE void opening_lanes_body(const crp_processes *restrict processes, groups all,
                                   double *restrict values) {
    for (int i = 0; i < CRP_LAW_LANES; i++)
        values[i] = log_openings(CRP_LANE_ANY, crp_processes_at(processes, i), all);
}

CRP_VECTORISE(opening_lanes, opening_lanes_body,
              (const crp_processes *processes, groups all, double *values),
              (processes, all, values))

crp_status crp_log_prob_run(crp_log_prob *job, crp_error *error) {
    groups all = group(job);
    crp_processes processes;
    double joinings[CRP_LAW_LANES];
    bool own = job->parameters.discount_step;
    /* A block of passes over very many sizes would keep Ctrl-C waiting. */
    int width = own && job->length > MOST_SIZES_IN_LANES ? 1 : CRP_LAW_LANES;
    for (int64_t work = 0; job->done < job->count;) {
        if (work > WORK_BETWEEN_PAUSES)
            return CRP_PAUSED;
        int count = job->count - job->done < width ? (int)(job->count - job->done) : width;
        double *values = job->values + job->done;
        CRP_TRY(crp_processes_read(&processes, &job->parameters, job->done, count, error));
        bool lanes = count == CRP_LAW_LANES;
        /* With one discount for all, its joinings are found once and stay in the first place. */
        if (own && lanes)
            joining_lanes(job->path, job, &all, processes.discounts, joinings);
        else if (own || work == 0)
            log_joinings(CRP_ALONE, job, &all, own ? count : 1, processes.discounts, joinings);
        if (lanes)
            opening_lanes(job->path, &processes, all, values);
        for (int i = 0; i < count; i++) {
            if (!lanes || isnan(values[i]))
                values[i] = log_openings(CRP_ALONE, crp_processes_at(&processes, i), all);
            double value = values[i] + joinings[own ? i : 0];
            values[i] = value >= 0 ? 0 : value;
        }
        work += count * (8 + own * (EARLY + job->length));
        job->done += count;
    }
    return CRP_OK;
}

double crp_likelihood_opening(double customers, double tables, double weight, double discount) {
    return (tables - 1) * log(weight) +
           crp_rising_surplus(CRP_ALONE, weight / fabs(discount), tables - 1) -
           crp_rising_ratio(CRP_ALONE, NULL, weight + (1 - discount), 1, weight - discount,
                            customers - 1);
}

/* The sum of 1 / (weight + i discount) over i below `terms`, and of i times that. */
static void sum_reciprocals(double terms, double weight, double discount, double sums[2]) {
    double step = discount / weight;
    if (terms * step < 1e-4) {
        double pairs = terms * (terms - 1) / 2;
        sums[1] = pairs * (1 - step * ((2 * terms - 1) / 3 - step * pairs)) / weight;
        sums[0] = (terms - discount * sums[1]) / weight;
    } else {
        sums[0] = crp_rising_rate(CRP_ALONE, NULL, 1 / step, 0, terms) / discount;
        sums[1] = (terms - weight * sums[0]) / discount;
    }
}

double crp_likelihood_opening_by_concentration(double customers, double tables, double weight,
                                               double discount) {
    double sums[2];
    sum_reciprocals(tables - 1, weight, discount, sums);
    return sums[0] - crp_rising_rate(CRP_ALONE, NULL, weight + (1 - discount), 0, customers - 1);
}

double crp_likelihood_opening_by_discount(double tables, double weight, double discount) {
    double sums[2];
    sum_reciprocals(tables - 1, weight, discount, sums);
    return sums[0] + sums[1];
}

/* The sum of 1 / (first + i step)^2 over i below `terms`. */
static double sum_inverse_squares(double terms, double first, double step) {
    if (step < 1e-40 * first)
        return terms / (first * first);
    return crp_rising_bend(CRP_ALONE, &(crp_memo){0}, first / step, 0, terms) / (step * step);
}

double crp_likelihood_information(double customers, double tables, double weight, double discount) {
    return sum_inverse_squares(tables - 1, weight, discount) -
           sum_inverse_squares(customers - 1, weight + (1 - discount), 1);
}

/* The sum over the tables of crp_rising_rate for (1 - discount, gap, size - 1). */
static double sum_rates(const int64_t *sizes, const int64_t *counts, int64_t length,
                        double discount, double gap) {
    crp_memo memo = {0};
    double sum = 0;
    for (int64_t i = 0; i < length; i++)
        sum += (double)counts[i] *
               crp_rising_rate(CRP_ALONE, &memo, 1 - discount, gap, (double)(sizes[i] - 1));
    return sum;
}

double crp_likelihood_joining(const int64_t *sizes, const int64_t *counts, int64_t length,
                              double discount) {
    return discount == 0 ? 0 : -discount * sum_rates(sizes, counts, length, discount, discount);
}

double crp_likelihood_joining_by_discount(const int64_t *sizes, const int64_t *counts,
                                          int64_t length, double discount) {
    return -sum_rates(sizes, counts, length, discount, 0);
}
