/* Splitting a table in two and merging two in one: the steps, and the exact move made of them.
 * They work on the chain's `members`, `sides`, `parts` and `whole`. */
#ifndef CRP_MIXTURE_SPLIT_H
#define CRP_MIXTURE_SPLIT_H

#include "chain.h"

/* One Metropolis-Hastings proposal. */
crp_status crp_chain_split_or_merge(crp_chain *chain, crp_error *error);

/* Lists the rows of two tables, which may be the same, as the members. Returns how many. */
int32_t crp_split_gather(crp_chain *chain, int32_t table, int32_t other);

/* Draws a side for the members from `first` to `end`, by the parts as they stand, and returns
 * the log probability of those sides. With `given`, it takes the sides as they are. */
double crp_split_allocate(crp_chain *chain, int32_t first, int32_t end, bool given);

/* Adds those members to the parts on their sides. */
void crp_split_fill(crp_chain *chain, int32_t first, int32_t end);

/* The log posterior odds of two clusters against their union, which it leaves in `whole`.
 * `tables` counts the tables with the two united. */
double crp_split_odds(crp_chain *chain, crp_cluster *one, crp_cluster *other, int32_t tables);

/* Replaces a table with the two parts, which hold its n members. */
crp_status crp_split_commit(crp_chain *chain, int32_t table, int32_t n, crp_error *error);

/* Replaces two tables with `whole`, their union, which keeps the first one's number. */
void crp_split_undo(crp_chain *chain, int32_t table, int32_t other);

#endif
