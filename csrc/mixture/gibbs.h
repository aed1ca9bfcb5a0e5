/* The collapsed Gibbs step (Neal, 2000, algorithm 3): a row leaves its table and is seated again,
 * by the restaurant's weights times its predictive densities. */
#ifndef CRP_MIXTURE_GIBBS_H
#define CRP_MIXTURE_GIBBS_H

#include "seating.h"

/* A step for each seated row. */
crp_status crp_gibbs_sweep(crp_seating *seating, crp_error *error);

/* A first seat for each further row up to n, after which the rows must be counted afresh. */
crp_status crp_gibbs_extend(crp_seating *seating, int32_t n, crp_error *error);

#endif
