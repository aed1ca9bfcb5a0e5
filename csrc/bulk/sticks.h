/* The stick breaker. */
#ifndef CRP_STICKS_H
#define CRP_STICKS_H

#include "base/process.h"
#include "base/twister.h"

/* The two sides of a break. Each is accurate, where 1 minus the other would round to 0. */
typedef struct {
    double taken, left;
} crp_break;

/* Beta(1 - discount, later), where `later` is the weight of all the later sticks. */
crp_break crp_stick_break(crp_twister *twister, double discount, double later);

/* The break of stick k of a process, counting from 1. */
static inline crp_break crp_stick_next(const crp_process *process, crp_twister *twister,
                                       int64_t k) {
    return crp_stick_break(twister, process->discount, crp_process_notional(process, (double)k));
}

/* The breaks of the n sticks, at most CRP_PARTY, that follow the first `broken`. */
void crp_stick_party(const crp_process *process, crp_twister *twister, int64_t broken,
                     crp_break *sides, int n);

/* python: begin */
/* Fills places start to stop of a matrix whose rows are the first n weights of separate draws.
 * Takes and returns the remainder of the row in progress. */
double crp_stick_fill(const crp_process *process, crp_twister *twister, double *weights, int64_t n,
                      int64_t start, int64_t stop, double remainder);
/* python: end */

#endif
