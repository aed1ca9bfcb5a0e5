/* Finding a chain a good place to start. These steps climb and do not sample, so no draw is kept
 * while they are in use. Each leaves the tables numbered without gaps. */
#ifndef CRP_MIXTURE_SEARCH_H
#define CRP_MIXTURE_SEARCH_H

#include "chain.h"

/* python: begin */
/* Seats the first n rows by k-means, at up to `tables` tables: at least 1, at most n and 255. */
crp_status crp_search_scatter(crp_chain *chain, int32_t n, int32_t tables, crp_error *error);

/* Seats the rows up to n, each where the rows before it predict it. */
crp_status crp_search_admit(crp_chain *chain, int32_t n, crp_error *error);

/* Merges each table with its best partner, if the posterior gains by that. */
void crp_search_merge(crp_chain *chain);

/* Tries to halve each table, and to take out the rows around its worst-fitting one. */
crp_status crp_search_split(crp_chain *chain, crp_error *error);
/* python: end */

#endif
