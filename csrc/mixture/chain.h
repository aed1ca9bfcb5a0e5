/* One Markov chain over the seatings of rows at tables. Of a cluster's parameters, all but its
 * breadth are integrated out. As in the restaurant, tables count from 1, and 0 is notional. */
#ifndef CRP_MIXTURE_CHAIN_H
#define CRP_MIXTURE_CHAIN_H

#include "base/process.h"
#include "model.h"

/* python: begin */
typedef struct crp_chain crp_chain;

/* What a chain borrows for its life. */
typedef struct {
    const double *rows; /* finite, a row after another */
    int32_t *labels;    /* each row's table */
    int32_t n_rows;
    crp_twister *twister;
    /* Set from another thread, this ends any call within moments and leaves the chain fit only
     * to be freed. A move cannot pause and resume, as the restaurant's work can. */
    const volatile int *stop;
} crp_borrowed;

/* What one iteration does, besides drawing the breadths. Each of these moves leaves the posterior
 * exactly invariant. */
typedef struct {
    _Bool sweep;       /* a Gibbs step for every row */
    int64_t proposals; /* to split a table or merge two */
    _Bool learn_shared;
    _Bool learn_concentration; /* under an exponential prior with mean 1 */
} crp_moves;

/* A chain with no row seated yet. */
crp_status crp_chain_new(crp_chain **chain, const crp_prior *prior, const crp_process *process,
                         const crp_borrowed *borrowed, crp_error *error);
void crp_chain_free(crp_chain *chain);

/* Seats the first n rows, at least one, as their labels say, and counts them afresh. */
crp_status crp_chain_seat(crp_chain *chain, int32_t n, crp_error *error);

/* Notes the number of tables after each iteration, and leaves them numbered without gaps. */
crp_status crp_chain_run(crp_chain *chain, const crp_moves *moves, int64_t iterations,
                         int32_t *table_counts, crp_error *error);

/* Replaces the numbers that the clusters share. */
void crp_chain_share(crp_chain *chain, const double *shared);

int32_t crp_chain_tables(const crp_chain *chain);
double crp_chain_concentration(const crp_chain *chain);

/* Copies out the shared numbers, and for each table from 0 its share of the next row, its size, its
 * breadth and its statistics. */
void crp_chain_save(const crp_chain *chain, double *shared, double *weights, int64_t *sizes,
                    double *breadths, double *statistics);

/* Puts numbers in random order, unless *stop is set first. */
void crp_shuffle(int32_t *numbers, int32_t n, crp_twister *twister, const volatile int *stop);
/* python: end */

typedef struct {
    crp_cluster *cluster;
    double scores[CRP_LANES]; /* log predictive densities of the block's rows */
    int64_t weighed;          /* the size for which these two log weights hold: */
    double stranger, member;
    double line; /* one row's log weight here, then the running sum that it rolls on */
} crp_chain_table;

struct crp_chain {
    crp_borrowed data;
    crp_model model;
    crp_process process;
    int32_t n_seated;   /* the rest of the rows take no part yet */
    int32_t n_occupied; /* tables */
    int32_t end;        /* no table from here on is occupied */
    int32_t room;       /* tables allocated, of which some have no cluster yet */
    crp_chain_table *tables;

    /* Scratch space, mostly for dividing rows in two. */
    crp_cluster *parts[2], *whole;
    int32_t *members; /* room to list every row, or every table */
    uint8_t *sides;   /* each member's part */
};

static inline const double *crp_chain_row(const crp_chain *chain, int64_t i) {
    return chain->data.rows + i * chain->model.prior.columns;
}

static inline bool crp_chain_stopped(const crp_chain *chain) {
    return *chain->data.stop;
}

/* Uniform on 0..n-1. */
static inline int32_t crp_chain_pick(crp_chain *chain, int32_t n) {
    return (int32_t)(crp_twister_roll(chain->data.twister) * n);
}

/* Finds an empty table, and counts it as occupied: the caller must fill it. */
crp_status crp_chain_open(crp_chain *chain, int32_t *table, crp_error *error);

/* Numbers the occupied tables without gaps. */
void crp_chain_compact(crp_chain *chain);

/* In gibbs.c. A sweep over the seated rows; and a first seating of the rows up to n, after which
 * the tables must be counted afresh. */
crp_status crp_chain_sweep(crp_chain *chain, crp_error *error);
crp_status crp_chain_extend(crp_chain *chain, int32_t n, crp_error *error);

#endif
