/* The number of tables, and their sizes, without seating each customer.
 *
 * Whoever opens the next table is joined by Binomial(others, its stick's break) of those still
 * standing. Once the next table is expected to be small, the rest are seated one by one. */
#ifndef CRP_CENSUS_H
#define CRP_CENSUS_H

#include <stdbool.h>

#include "copier.h"

/* python: begin */
#define CRP_CENSUS_MOST_CUSTOMERS 1000000000000 /* as far as the binomial is tested */
#define CRP_CENSUS_MOST_TABLES 200000000        /* expected in one draw */

/* Zero it, set the fields above `sizes`, and run it. */
typedef struct {
    int64_t draws;
    const int64_t *customers;
    const double *concentrations, *discounts;
    int64_t stride; /* 1 if those three have a value for each draw, 0 if one for all */
    bool keeps_sizes;
    int64_t *counts; /* gets the number of tables in each draw */

    int64_t *sizes; /* gets the sizes, one draw after another */
    int64_t n_sizes;
    /* python: skip */
    int64_t checked, draw, standing, tables;
    enum { CRP_BETWEEN_DRAWS, CRP_BY_TABLE, CRP_BY_CUSTOMER } phase;
    crp_process process;
    crp_copier copier;
    int32_t *labels;
    int64_t sizes_room, labels_room;
    /* python: resume */
} crp_census;

/* Pauses. */
crp_status crp_census_run(crp_census *census, crp_twister *twister, crp_error *error);

/* Frees the working memory of a finished census, and keeps the sizes. */
void crp_census_trim(crp_census *census);
void crp_census_free(crp_census *census);
/* python: end */

#endif
