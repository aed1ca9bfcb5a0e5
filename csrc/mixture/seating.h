/* Rows seated at tables: the state that the moves work on. As in the restaurant, tables count from
 * 1, and 0 is notional.
 *
 * Every long job here and in the moves returns CRP_PAUSED now and then, and is called again with
 * the same arguments. So its loop counters live in the seating, and are 0 between jobs. After any
 * other failure the seating is whole, and the job is forgotten. */
#ifndef CRP_MIXTURE_SEATING_H
#define CRP_MIXTURE_SEATING_H

#include "base/process.h"
#include "families/product.h"

/* python: begin */
typedef struct crp_seating crp_seating;

/* A seating with no row seated yet. It borrows all that it is given, and learns in `process`. */
crp_status crp_seating_new(crp_seating **seating, crp_group *const *groups, int n_groups,
                           int32_t *labels, int32_t n_rows, crp_process *process,
                           crp_twister *twister, crp_error *error);
void crp_seating_free(crp_seating *seating);

/* Seats the first n rows, at least one, as their labels say, and counts them afresh. */
crp_status crp_seating_count(crp_seating *seating, int32_t n, crp_error *error);

int32_t crp_seating_tables(const crp_seating *seating);

/* Writes what the group's family says of a table. */
void crp_seating_summarise(crp_seating *seating, int group, int32_t table, double *summary);

/* Writes the log predictive density of n rows at a table. If `held`, they are its own rows, of
 * which it has at least two, and each is left out in turn. */
void crp_seating_predict(crp_seating *seating, int32_t table, const int32_t *rows, int32_t n,
                         _Bool held, double *scores);
/* python: end */

/* A table's place, with what a sweep has worked out for the rows in hand. */
typedef struct {
    crp_component *table;
    double scores[CRP_LANES];              /* log weight plus log predictive density */
    int32_t weighed_size;                  /* the size for which the next two hold */
    double log_weight, log_weight_without; /* for a row from elsewhere, and for one of its own */
} crp_place;

/* Some rows on their way to being divided in two. */
typedef struct {
    int32_t *members, n; /* with room for every row */
    uint8_t *sides;      /* each member's */
    crp_component *parts[2], *next_parts[2], *whole;
    int32_t table, other; /* where the members sit */
    int32_t round, next, end;
    double log_probability, least;
} crp_division;

struct crp_seating {
    crp_product product;
    crp_process *process;
    crp_twister *twister;
    int32_t *labels, n_rows;
    int32_t n_seated;   /* the rest of the rows take no part yet */
    int32_t n_occupied; /* tables */
    int32_t end;        /* no table from here on is occupied */
    int32_t room;       /* places allocated, of which some have no table yet */
    crp_place *places;
    double *line; /* scratch, with room for two numbers a row */
    crp_division division;

    /* Where the job in hand has got to, from the outermost loop inwards. */
    struct {
        int64_t iteration, proposal;
        int32_t step, group, pass, table, other, row;
    } at;
};

static inline crp_component *crp_seating_table(const crp_seating *seating, int32_t k) {
    return seating->places[k].table;
}

/* Uniform on 0..n-1. */
static inline int32_t crp_seating_pick(crp_seating *seating, int32_t n) {
    return (int32_t)(crp_twister_roll(seating->twister) * n);
}

/* Takes in the rows from `first` on, up to CRP_LANES and short of `end`. Returns how many. */
int32_t crp_seating_load(crp_seating *seating, int32_t first, int32_t end, crp_view view);

/* Finds an empty table. The caller that fills it counts it as occupied. */
crp_status crp_seating_vacancy(crp_seating *seating, int32_t *table, crp_error *error);

/* Numbers the occupied tables without gaps. */
void crp_seating_compact(crp_seating *seating);

/* Runs each family's `guess` or else its `resample`. The rows must be counted afresh next. */
crp_status crp_seating_update(crp_seating *seating, bool guess);

#endif
