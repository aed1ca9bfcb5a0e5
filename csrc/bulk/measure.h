/* The weights of one draw from the process, revealed as they are needed.
 * Sticks come in size-biased order, so a roll in the remainder belongs to the very next stick. */
#ifndef CRP_MEASURE_H
#define CRP_MEASURE_H

#include "frozen.h"
#include "given.h"

/* python: begin */
#define CRP_MOST_STICKS 100000000

typedef struct {
    crp_process process;
    crp_twister twister;
    int64_t sticks;
    double revealed; /* the sum of the weights, for while the remainder still rounds to 1 */
    double *weights; /* of stick k at k - 1 */
    double *left;    /* after stick k at k: a product, since 1 - sum(weights) would cancel */
    /* python: skip */
    int64_t weights_room, left_room;
    crp_frozen frozen;
    /* python: resume */
} crp_measure;

/* Starts from n saved sticks, usually none; the caller seeds the twister. Free it even if this
 * fails. */
crp_status crp_measure_init(crp_measure *measure, const crp_process *process, const double *weights,
                            const double *left, int64_t n, crp_error *error);
void crp_measure_free(crp_measure *measure);

crp_status crp_measure_reserve(crp_measure *measure, int64_t sticks, crp_error *error);

/* Gives a new measure a stick for each given table, which makes it a draw from the posterior.
 * Pauses. */
crp_status crp_measure_observe(crp_measure *measure, const crp_given *given, crp_error *error);

/* Breaks sticks until their sum passes `until`. Pauses. The caller may undo a failure by putting
 * back `sticks`, `revealed` and the twister. */
crp_status crp_measure_extend(crp_measure *measure, double until, crp_error *error);

/* The same, until the hidden weight on any set has at most this standard deviation. */
crp_status crp_measure_refine(crp_measure *measure, double tolerance, crp_error *error);

/* The sticks, counting from 0, on which n rolls land. */
crp_status crp_measure_sample(crp_measure *measure, int32_t *picks, int64_t n, crp_error *error);

/* The same for one roll, or -1 where crp_measure_sample would fail. */
int32_t crp_measure_sample_one(crp_measure *measure);
/* python: end */

#endif
