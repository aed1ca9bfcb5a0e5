/* Draws from standard distributions: NumPy's npyrandom library, fed by our twister.
 * Only the Python extension has them; the binary needs none. */
#ifndef CRP_VARIATES_H
#define CRP_VARIATES_H

#include "base/twister.h"

double crp_draw_exponential(crp_twister *twister);
double crp_draw_normal(crp_twister *twister);

/* With scale 1. A tiny shape often underflows to 0, and shape 0 always gives 0. */
double crp_draw_gamma(crp_twister *twister, double shape);

/* Sound for n up to 1e12. */
int64_t crp_draw_binomial(crp_twister *twister, int64_t n, double p);

#endif
