/* A family is a model for one kind of column. Applied to some columns of the data, it makes a
 * group, which knows their cells and whatever all tables share about them. What one table knows of
 * a group is its part. The sampler sees groups and parts only through this interface. */
#ifndef CRP_FAMILIES_FAMILY_H
#define CRP_FAMILIES_FAMILY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"
#include "base/twister.h"

/* python: begin */
typedef struct crp_group crp_group;

void crp_group_free(crp_group *group);

/* How many numbers sum up one table's part. */
int64_t crp_group_summary_length(const crp_group *group);
/* python: end */

/* Rows are scored this many at a time, one to each vector lane. */
#define CRP_LANES 32

/* Left to itself, GCC unrolls so short a loop whole and then fails to vectorise it. */
#define CRP_EACH(lane) _Pragma("GCC unroll 16") for (int lane = 0; lane < CRP_LANES; lane++)

/* A weight this many nats below the largest is lost in their sum, and in a 53-bit roll. */
#define CRP_NEGLIGIBLE 45

/* What of a row is scored. A family may keep latent values for each row, as for its gaps. */
typedef enum {
    CRP_OBSERVED, /* its cells, given those latent values that a move to another table keeps */
    CRP_COMPLETE, /* its cells, given all its latent values */
    CRP_UNSEEN    /* its cells alone, as if the row were new; this one may be approximate */
} crp_view;

/* One pass of a family's update. The sampler makes the calls, so that it can pause between them. */
typedef struct {
    enum { CRP_END, CRP_ONCE, CRP_EACH_TABLE, CRP_EACH_ROW } scope;
    /* For each row, the part is that of the row's table. */
    void (*run)(crp_group *group, void *part, int32_t row);
} crp_pass;

typedef struct {
    /* Statistics. A part starts as zeroed memory and is then cleared. */
    void (*clear)(crp_group *group, void *part);
    void (*observe)(crp_group *group, void *part, int32_t row);
    void (*forget)(crp_group *group, void *part, int32_t row);
    void (*merge)(crp_group *group, void *both, const void *one, const void *other);

    /* Takes in CRP_LANES rows for the next two functions, which add to their last argument. */
    void (*load)(crp_group *group, const int32_t *rows, crp_view view);

    /* Each row's log predictive density, given the part's other rows. `held` is 1 for the rows
     * that the part holds, along with at least one more. */
    void (*predict)(crp_group *group, void *part, const int32_t *held, double *scores);

    /* Each row's squared distance from the part's centre, about 1 a column for unrelated rows. */
    void (*distance)(crp_group *group, void *part, double *squares);

    /* The log density of all the part's rows together, summed over what the part keeps latent.
     * It may omit terms that every seating shares. */
    double (*marginal)(crp_group *group, void *part);

    /* The rest of the functions are for latent values, and may be NULL. This one gives a part
     * those that are likeliest for the rows of `model`, by which a proposal scores. */
    void (*imitate)(crp_group *group, void *part, void *model);

    /* A row is about to join the part: draws the latent values that CRP_OBSERVED leaves out, and an
     * empty part's own. False refuses the move. Otherwise `adopt` may make them the row's. */
    bool (*propose)(crp_group *group, void *part, int32_t row);
    void (*adopt)(crp_group *group, int32_t row);

    /* `resample` draws all that is latent or shared, and leaves the posterior invariant. `guess`
     * sets what is shared to suit a first seating. Both may spoil the statistics, which the
     * sampler then counts afresh. */
    const crp_pass *resample, *guess;

    /* Writes the predictive distribution of a new row, in the form that the family documents. */
    void (*summarise)(crp_group *group, void *part, double *summary);
} crp_family;

/* The head of a family's own struct, which is one allocation. */
struct crp_group {
    const crp_family *family;
    crp_twister *twister;
    size_t part_bytes, summary_length;
    bool learn_shared; /* if not, `resample` leaves the shared numbers as they are */
    int64_t work;      /* a rough count of arithmetic operations, by which the sampler pauses */
};

crp_status crp_mixture_no_memory(crp_error *error);

#endif
