/* The family for categories. Columns are independent within a table, and each has a switch:
 *     on,  with switch_chance: each table has its own distribution over the column's levels
 *     off, otherwise:          all tables have the same one, so the column has no say in a seating
 * Each distribution has a symmetric Dirichlet prior and is integrated out. So is a missing cell,
 * which is simply skipped. A table is summed up by the probability of each level, column after
 * column. */
#ifndef CRP_FAMILIES_CATEGORIES_H
#define CRP_FAMILIES_CATEGORIES_H

#include "family.h"

/* python: begin */
/* All of it is borrowed for the life of the group. The switches are the chain's own state. */
typedef struct {
    int32_t columns;
    const int32_t *levels; /* how many each column has */
    const int32_t *rows;   /* a row after another; each cell is a level from 0, or -1 if missing */
    double pseudo_count;   /* the Dirichlet's parameter */
    double switch_chance;
    double toll; /* each table divides the prior of a seating by the exponential of this */
    _Bool *switches;
} crp_categories_model;

crp_status crp_categories_new(crp_group **group, const crp_categories_model *model,
                              crp_twister *twister, crp_error *error);
/* python: end */

#endif
