/* The posterior of a law for the rare tables, from which crp.fit forecasts.
 *
 * The mean number of tables of size j is A r_j, where r_1 = 1 and
 *     r_(j+1) = r_j (a + x (j - 1)) / (j + 1),    a > 0,  0 < x < 1.
 * That is the spectrum of the process with discount 1 - a/x, seen after x / (1 - x) customers for
 * each unit of concentration. The discount may be negative, which makes the community finite: this
 * is Engen's (1974) extended negative binomial. */
#ifndef CRP_LAWS_RARE_H
#define CRP_LAWS_RARE_H

#include <stdint.h>

/* python: begin */
enum { CRP_RARE_SIDE = 24, CRP_RARE_NODES = 576 };

/* Bin b holds tables[b] tables, of the sizes above tops[b - 1] and up to tops[b]. tops[0] is 1.
 * Its Poisson likelihood is raised to the power trust[b]. */
typedef struct {
    const int64_t *tops;
    const double *tables, *trust;
    int64_t count;
} crp_rare_bins;

/* Fills four arrays of CRP_RARE_NODES values: a grid over the posterior, with a, x, the mean of A
 * and the log of the mass, up to a constant, at each node. */
void crp_rare_posterior(const crp_rare_bins *bins, double *a, double *x, double *singletons,
                        double *log_mass);
/* python: end */

#endif
