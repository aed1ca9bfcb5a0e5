/* The stick breaker (Sethuraman, 1994; with a discount, Pitman and Yor, 1997). */
#ifndef CRP_STICKS_H
#define CRP_STICKS_H

#include "base/twister.h"
#include "batch.h"

/* python: begin */
/* The two sides of a break. Each is accurate, where 1 minus the other would round to 0. */
typedef struct {
    double taken, left;
} crp_break;

/* The break of stick k of a process, counting from 1. */
crp_break crp_stick_next(const crp_process *process, crp_twister *twister, int64_t k);
/* python: end */

/* Beta(own, later): a stick's own weight, which is above 0, against that of all the later ones. */
crp_break crp_stick_break(crp_twister *twister, double own, double later);

/* The breaks of the n sticks, at most CRP_PARTY, that follow the first `broken`. */
void crp_stick_party(const crp_process *process, crp_twister *twister, int64_t broken,
                     crp_break *sides, int n);

/* python: begin */
/* Fills places start to stop of a matrix whose rows are the first n weights of separate draws.
 * Takes and returns the remainder of the row in progress. */
double crp_stick_fill(const crp_batch *batch, crp_twister *twister, double *weights, int64_t n,
                      int64_t start, int64_t stop, double remainder);
/* python: end */

#endif
