/* The Indian buffet, a dish at a time, in O(customers + dishes taken).
 *
 * New dishes come as a Poisson process along the queue. The later customers take a dish as from a
 * Polya urn, which is the same as independently, at a popularity that is one stick's break. So the
 * gaps between them are geometric. */
#ifndef CRP_BUFFET_H
#define CRP_BUFFET_H

#include "base/process.h"
#include "base/twister.h"

/* python: begin */
typedef struct {
    int64_t dishes, taken;
    /* python: skip */
    crp_process process;
    crp_twister twister;
    int64_t n;
    int64_t first;    /* the customer who is trying new dishes, from 0 */
    double rate;      /* their expected number of new dishes */
    double next_dish; /* where it falls, measured from the start of that rate */
    int64_t taker;    /* the next to take the present dish; n once there is none */
    double hazard;    /* -log(1 - its popularity) */
    /* python: resume */
} crp_buffet;

/* Copies the twister, so that a second buffet from it repeats the first. */
void crp_buffet_init(crp_buffet *buffet, const crp_process *process, double mass, int64_t n,
                     const crp_twister *twister);

/* For each dish taken, in order of dish, does dishes[places[customer]++] = dish. With NULL for
 * `dishes` it only counts, which is how the caller learns the places. Pauses. */
crp_status crp_buffet_run(crp_buffet *buffet, int32_t *places, int32_t *dishes, crp_error *error);
/* python: end */

#endif
