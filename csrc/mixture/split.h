/* Splitting a table in two and merging two in one: the steps, and the exact move made of them.
 * They work on the seating's division, which has no members between jobs. */
#ifndef CRP_MIXTURE_SPLIT_H
#define CRP_MIXTURE_SPLIT_H

#include "seating.h"

/* One Metropolis-Hastings proposal. */
crp_status crp_split_or_merge(crp_seating *seating, crp_error *error);

/* Lists the rows of two tables, which may be the same, as the members. */
void crp_split_gather(crp_seating *seating, int32_t table, int32_t other);

/* Draws a side for the next members, up to CRP_LANES and short of `end`, by the parts as they
 * stand. With `given`, it takes the sides as they are. Either way it adds their log probability to
 * the division's, and returns how many they are. */
int32_t crp_split_allocate(crp_seating *seating, int32_t end, bool given);

/* The log posterior odds of two tables against their union, which it leaves in `whole`.
 * `tables` counts the tables with the two united. */
double crp_split_odds(crp_seating *seating, crp_component *one, crp_component *other,
                      int32_t tables);

/* Replaces the members' table with the two parts, which hold them. */
crp_status crp_split_commit(crp_seating *seating, crp_error *error);

/* Replaces two tables with `whole`, their union, which keeps the first one's number. */
void crp_merge_commit(crp_seating *seating, int32_t table, int32_t other);

static inline void crp_swap_tables(crp_component **one, crp_component **other) {
    crp_component *kept = *one;
    *one = *other;
    *other = kept;
}

#endif
