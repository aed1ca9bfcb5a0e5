#include "log_prob.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "rising.h"

/* Whoever joins a table of up to EARLY customers is counted with the like from all the tables, at
 * one logarithm for each size. Work is counted in logarithms. */
enum { EARLY = 32, WORK_BETWEEN_PAUSES = 1000000 };

typedef struct {
    const int64_t *sizes, *counts;
    int64_t length;
} seating;

/* The customers are taken in three groups: those of a largest table, then one to open each other
 * table, then the rest. That way nothing cancels when the partition is nearly certain: one table,
 * or all singletons. */
typedef struct {
    double largest, openers, rest;
    int64_t index;             /* of the largest size */
    double joining[EARLY + 1]; /* how many of the rest join a table that holds so many */
} groups;

/* The tables of the i-th size, bar the first group's. */
static inline double others_at(const seating *one, const groups *all, int64_t i) {
    return (double)((one->counts ? one->counts[i] : one->sizes[i] > 0) - (i == all->index));
}

static groups group(const seating *one) {
    groups all = {.index = -1};
    for (int64_t i = 0; i < one->length; i++)
        if ((double)one->sizes[i] > all.largest)
            all.largest = (double)one->sizes[all.index = i];
    for (int64_t i = 0; i < one->length; i++) {
        double tables = others_at(one, &all, i);
        int64_t joiners = one->sizes[i] - 1;
        all.openers += tables;
        all.rest += tables * (double)joiners;
        if (joiners > 0)
            all.joining[joiners < EARLY ? joiners : EARLY] += tables;
    }
    for (int held = EARLY - 1; held > 0; held--)
        all.joining[held] += all.joining[held + 1];
    return all;
}

/* The log of the product of the weights with which the rest join tables. */
static double log_joinings(const seating *one, const groups *all, double discount) {
    double sum = 0;
    for (int held = 1; held <= EARLY && all->joining[held] > 0; held++)
        sum += all->joining[held] * log(held - discount);
    for (int64_t i = 0; i < one->length; i++) {
        double tables = others_at(one, all, i), later = (double)(one->sizes[i] - 1 - EARLY);
        if (later > 0 && tables > 0)
            sum += tables * crp_log_rising(EARLY + 1 - discount, later);
    }
    return sum;
}

/* The log chance of the first two groups, less the log total weights that the rest then meet. */
static double log_openings(const crp_process *process, const groups *all) {
    double d = process->discount, weight = crp_process_notional(process, 1);
    double together = -weight * crp_digamma_difference(NULL, 1 - d, weight, all->largest - 1);
    if (all->openers == 0)
        return together;
    /* The opening weights rise from `least` in steps of |d|, and the totals from `total` by 1. */
    double lowest = d < 0 ? all->openers : 1, least = crp_process_notional(process, lowest);
    if (least <= 0)
        return -INFINITY;
    double total = weight + (all->largest - d), odds = (all->largest - lowest * d) / least;
    double first = odds > 1e300 ? log(total) - log(least) : log1p(odds);
    return together +
           (-all->openers * first + crp_log_rising_over_power(least / fabs(d), all->openers) -
            crp_log_rising_over_power(total, all->openers) -
            crp_log_rising(total + all->openers, all->rest));
}

crp_status crp_log_prob_run(crp_log_prob *job, crp_error *error) {
    seating one = {.length = -1};
    groups all = {0};
    double discount = NAN, joinings = 0;
    for (int64_t work = 0; job->done < job->count; job->done++) {
        if (work > WORK_BETWEEN_PAUSES)
            return CRP_PAUSED;
        crp_process process;
        CRP_TRY(crp_law_process_at(&process, &job->parameters, job->done, error));
        int64_t start = job->starts[job->done * job->start_step];
        int64_t length = job->stops[job->done * job->stop_step] - start;
        bool is_new = length != one.length || job->sizes + start != one.sizes;
        if (is_new) {
            one = (seating){job->sizes + start, job->counts ? job->counts + start : NULL, length};
            all = group(&one);
        }
        if (is_new || process.discount != discount) {
            joinings = log_joinings(&one, &all, discount = process.discount);
            work += EARLY + length;
        }
        double value = log_openings(&process, &all) + joinings;
        job->values[job->done] = value >= 0 ? 0 : value;
        work += 8;
    }
    return CRP_OK;
}
