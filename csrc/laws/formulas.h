/* The laws that are one formula in a few numbers, evaluated one at a time or over arrays. */
#ifndef CRP_LAWS_FORMULAS_H
#define CRP_LAWS_FORMULAS_H

#include "base/process.h"

/* python: begin */
/* crp_process_init, within the range where the laws keep their precision. */
crp_status crp_law_process(crp_process *process, double concentration, double discount,
                           crp_error *error);

/* An array whose step is 0 has one number, which serves for every pair. */
typedef struct {
    const double *concentrations, *discounts;
    int64_t concentration_step, discount_step;
} crp_law_parameters;

typedef enum {
    CRP_LAW_OPENERS,   /* the mean number of n further customers who open a table */
    CRP_LAW_JOINERS,   /* the mean number who do not */
    CRP_LAW_VARIANCE,  /* the variance of either number */
    CRP_LAW_DISCOVERY, /* the chance that the customer after those opens one */
    CRP_LAW_SPECTRUM,  /* the mean number of tables with `size` of the first n customers */
    CRP_LAW_LOG_DISH   /* the log rate of dishes tasted by a given `size` of the first n */
} crp_law;

/* The first four laws start from `seated` customers at `tables` tables, which may both be 0. */
crp_status crp_law_evaluate(crp_law law, double seated, double tables, double n, double size,
                            double concentration, double discount, double *value, crp_error *error);

/* Arguments for `count` values. Each array has that many, or just one if its step is 0. */
typedef struct {
    const int64_t *ns, *sizes;
    int64_t n_step, size_step;
    crp_law_parameters parameters;
    double *values;
    int64_t count;
    int64_t done;
} crp_law_batch;

/* Returns CRP_PAUSED until all are done. */
crp_status crp_law_evaluate_all(crp_law law, double seated, double tables, crp_law_batch *batch,
                                crp_error *error);

/* How far, in log odds, the mean shares of customers after the first who open a table and who join
 * one fall short of `openers` to `joiners`. `weight` is concentration + discount; it need not make
 * a valid process under a negative discount, so that a root finder can vary it freely. */
double crp_law_odds_shortfall(double openers, double joiners, double weight, double discount);
/* python: end */

/* Checks and reads the i-th pair. */
crp_status crp_law_process_at(crp_process *process, const crp_law_parameters *parameters, int64_t i,
                              crp_error *error);

#endif
