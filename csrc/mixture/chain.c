#include "chain.h"

#include <math.h>

#include "gibbs.h"
#include "math/variates.h"
#include "split.h"

/* The likelihood of a concentration c is (c + d)...(c + (K - 1) d) / (c + 1)...(c + n - 1). A beta
 * variable stands in for the denominator, and a coin picks c or k d from each factor above. Given
 * those, c has a gamma distribution (Teh, 2006). */
static void resample_concentration(crp_seating *seating) {
    crp_twister *twister = seating->twister;
    double c = seating->process->concentration, d = seating->process->discount, shape = 1;
    double rest = crp_draw_gamma(twister, seating->n_seated - 1.0);
    double rate = 1 + log1p(rest / crp_draw_gamma(twister, c + 1));
    for (int32_t k = 1; k < seating->n_occupied; k++)
        shape += crp_twister_roll(twister) * (c + k * d) <= c;
    seating->process->concentration = crp_draw_gamma(twister, shape) / rate;
}

static crp_status propose_all(crp_seating *seating, int64_t proposals, crp_error *error) {
    for (; seating->at.proposal < proposals; seating->at.proposal++) {
        CRP_TRY(crp_product_pause(&seating->product));
        CRP_TRY(crp_split_or_merge(seating, error));
    }
    seating->at.proposal = 0;
    return CRP_OK;
}

/* The proposals sum over what a table keeps latent and the sweep needs it, hence this order. */
static crp_status take_step(crp_seating *seating, const crp_moves *moves, crp_error *error) {
    switch (seating->at.step) {
    case 0:
        return propose_all(seating, moves->proposals, error);
    case 1:
        return crp_seating_update(seating, false);
    case 2:
        return crp_seating_count(seating, seating->n_seated, error);
    default:
        return moves->sweep ? crp_gibbs_sweep(seating, error) : CRP_OK;
    }
}

crp_status crp_chain_run(crp_seating *seating, const crp_moves *moves, int64_t iterations,
                         crp_error *error) {
    for (int g = 0; g < seating->product.n_groups; g++)
        seating->product.groups[g]->learn_shared = moves->learn_shared;
    for (; seating->at.iteration < iterations; seating->at.iteration++) {
        for (; seating->at.step < 4; seating->at.step++)
            CRP_TRY(take_step(seating, moves, error));
        seating->at.step = 0;
        crp_seating_compact(seating);
        if (moves->learn_concentration)
            resample_concentration(seating);
    }
    seating->at.iteration = 0;
    return CRP_OK;
}
