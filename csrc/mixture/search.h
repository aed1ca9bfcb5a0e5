/* Finding a chain a good place to start. These steps climb and do not sample, so no draw is kept
 * while they are in use. */
#ifndef CRP_MIXTURE_SEARCH_H
#define CRP_MIXTURE_SEARCH_H

#include "seating.h"

/* python: begin */
/* Labels the first n rows by the nearest of up to `tables` seeds, each drawn in proportion to its
 * squared distance from those before it (Arthur and Vassilvitskii, 2007). Count the rows next. */
crp_status crp_search_seed(crp_seating *seating, int32_t n, int32_t tables, crp_error *error);

/* Labels each seated row by the nearest table: a round of k-means. Count the rows next. */
crp_status crp_search_nearest(crp_seating *seating, crp_error *error);

/* Sets what the tables share to suit them. Count the rows next. */
crp_status crp_search_guess(crp_seating *seating, crp_error *error);

/* Labels the rows up to n, each where the rows before it predict it. Count the rows next. */
crp_status crp_search_admit(crp_seating *seating, int32_t n, crp_error *error);

/* Merges each table with its best partner, if the posterior gains by that. */
crp_status crp_search_merge(crp_seating *seating, crp_error *error);

/* Tries to halve each table of up to `largest` rows, and to take out of each table the rows around
 * its worst-fitting one. It gives up where the choice of sides has an entropy above `most_doubt`
 * for each row of the smaller one. */
crp_status crp_search_split(crp_seating *seating, int32_t largest, double most_doubt,
                            crp_error *error);
/* python: end */

#endif
