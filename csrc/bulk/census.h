/* The number of tables, and their sizes, without seating each customer.
 *
 * Whoever opens the next table is joined by Binomial(others, its stick's break) of those still
 * standing. Once the next table is expected to be small, the rest are seated one by one.
 * Given tables take their customers first, in the same two ways. */
#ifndef CRP_CENSUS_H
#define CRP_CENSUS_H

#include <stdbool.h>

#include "batch.h"
#include "copier.h"
#include "given.h"

/* python: begin */
#define CRP_CENSUS_MOST_CUSTOMERS 1000000000000 /* as far as the binomial is tested */
#define CRP_CENSUS_MOST_TABLES 200000000        /* expected in one draw */
#define CRP_CENSUS_MOST_SIZES 1000000000        /* expected in all */

/* Zero it, set the fields above `sizes`, and run it. */
typedef struct {
    int64_t draws;
    const int64_t *customers;
    int64_t customers_step; /* 1 if each draw has its own number, 0 if not */
    crp_batch batch;
    crp_given given;
    bool keeps_sizes;
    int64_t *counts; /* gets each draw's number of sizes if they are kept, else of tables */

    int64_t *sizes; /* gets the sizes, one draw after another */
    int64_t n_sizes;
    /* python: skip */
    int64_t checked, draw, standing, tables;
    double expected_sizes;
    int64_t first_size;         /* of the present draw */
    int64_t regulars, returned; /* who join the given tables, and how many of them have */
    enum {
        CRP_BETWEEN_DRAWS,
        CRP_BY_GIVEN_TABLE,
        CRP_BY_REGULAR,
        CRP_BY_TABLE,
        CRP_BY_CUSTOMER
    } phase;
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
