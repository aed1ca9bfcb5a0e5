/* A Markov chain over seatings. Each of its moves leaves the posterior exactly invariant. */
#ifndef CRP_MIXTURE_CHAIN_H
#define CRP_MIXTURE_CHAIN_H

#include "seating.h"

/* python: begin */
/* What one iteration does, besides resampling what the families keep latent. */
typedef struct {
    int64_t proposals; /* to split a table or merge two */
    _Bool sweep;       /* a Gibbs step for every row */
    _Bool learn_shared;
    _Bool learn_concentration; /* under an exponential prior with mean 1 */
} crp_moves;

/* Leaves the tables numbered without gaps. */
crp_status crp_chain_run(crp_seating *seating, const crp_moves *moves, int64_t iterations,
                         crp_error *error);
/* python: end */

#endif
