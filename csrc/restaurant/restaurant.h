/* The Chinese restaurant process (Aldous, 1985), with two parameters (Pitman, 1995).
 *
 * A restaurant is the table array, the line over it, and the twister that rolls on the line.
 * restaurant.c keeps the tables, dice.c rolls, and odds.c reads the weights. */
#ifndef CRP_RESTAURANT_H
#define CRP_RESTAURANT_H

#include <stdbool.h>

#include "base/process.h"
#include "base/twister.h"
#include "line.h"
#include "vacancies.h"

/* python: begin */
#define CRP_MOST_TABLES 2147483647          /* 2^31 - 1 */
#define CRP_MOST_CUSTOMERS 9007199254740992 /* 2^53; also the capacity of a table without one */

typedef struct {
    int64_t size, capacity;
    bool closed; /* by hand */
} crp_table;

typedef struct {
    crp_process process;
    crp_twister twister;
    crp_table *tables; /* by number; tables[0] is the notional table, and stays empty */
    int64_t n_customers;
    int64_t n_tables;   /* occupied */
    int64_t highest;    /* the highest number in use */
    int64_t known;      /* the highest number ever used, or on the floor plan */
    int64_t max_tables; /* CRP_MOST_TABLES for no cap */
    int64_t capacity;   /* of a table with a new number */
    /* python: skip */
    int64_t least_capacity; /* that any table has ever had */
    crp_vacancies vacancies;
    crp_line line;
    /* python: resume */
} crp_restaurant;

/* An empty restaurant, whose twister the caller then seeds. Free it even if this fails. */
crp_status crp_restaurant_init(crp_restaurant *restaurant, const crp_process *process,
                               int64_t max_tables, int64_t capacity, crp_error *error);
void crp_restaurant_free(crp_restaurant *restaurant);

/* Gives the next n numbers to tables of these sizes, 0 too: a floor plan, or a saved state.
 * `capacities` may be NULL. On failure the restaurant is unchanged. */
crp_status crp_restaurant_furnish(crp_restaurant *restaurant, const int64_t *sizes,
                                  const int64_t *capacities, int64_t n, crp_error *error);

/* Copies out the first n entries of the table array. `capacities` and `closed` may be NULL. */
void crp_restaurant_read(const crp_restaurant *restaurant, int64_t *sizes, int64_t *capacities,
                         bool *closed, int64_t n);

/* Changes without a roll. Table 0 stands for a new table in `place`, which sets it to the number
 * that it got, and for the notional table in `set_closed`. */
crp_status crp_restaurant_place(crp_restaurant *restaurant, int64_t *table, crp_error *error);
crp_status crp_restaurant_seat_at(crp_restaurant *restaurant, int64_t table, crp_error *error);
crp_status crp_restaurant_leave(crp_restaurant *restaurant, int64_t table, crp_error *error);
crp_status crp_restaurant_set_closed(crp_restaurant *restaurant, int64_t table, bool closed,
                                     crp_error *error);
crp_status crp_restaurant_set_capacity(crp_restaurant *restaurant, int64_t table, int64_t capacity,
                                       crp_error *error);
crp_status crp_restaurant_set_process(crp_restaurant *restaurant, const crp_process *process,
                                      crp_error *error);

/* Fails unless this is a known table, or the notional one. */
crp_status crp_restaurant_check_known(const crp_restaurant *restaurant, int64_t table,
                                      crp_error *error);

/* Whether a known table, or the notional one, can take a customer. */
static inline bool crp_restaurant_is_open(const crp_restaurant *restaurant, int64_t table);

/* Before a job of n customers: checks that they fit, and that the tables which they are expected to
 * open are within the limit, and allocates for those. */
crp_status crp_restaurant_prepare(crp_restaurant *restaurant, int64_t n, crp_error *error);

/* About how many tables n more customers open, caps included. */
double crp_restaurant_forecast(const crp_restaurant *restaurant, int64_t n);

/* Allocates for the tables up to this number at once, which spares a large job from moving them. */
crp_status crp_restaurant_allocate(crp_restaurant *restaurant, int64_t tables, crp_error *error);

/* dice.c. Seats n customers by one roll each; `rolls` may be NULL. If they do not all fit, nobody
 * is seated. If memory runs out, those before stay seated. */
crp_status crp_restaurant_seat(crp_restaurant *restaurant, int32_t *tables, double *rolls,
                               int64_t n, crp_error *error);

/* The table of one customer, or 0 where crp_restaurant_seat would fail, and say why. */
int32_t crp_restaurant_seat_one(crp_restaurant *restaurant);

/* odds.c. The chance of a known table, and the chances and the line for the first n tables. */
double crp_restaurant_probability(const crp_restaurant *restaurant, int64_t table);
void crp_restaurant_probabilities(const crp_restaurant *restaurant, double *chances, int64_t n);
void crp_restaurant_cumulative(const crp_restaurant *restaurant, double *line, int64_t n);
/* python: end */

/* The rest is for C alone, and inline because it runs for each customer. */

/* Fails with CRP_FULL unless n more customers fit, however the dice fall. */
crp_status crp_restaurant_check_room(const crp_restaurant *restaurant, int64_t n, crp_error *error);

crp_status crp_restaurant_grow(crp_restaurant *restaurant, int64_t needed, crp_error *error);

/* Makes room for n more occupied tables, so that opening them cannot fail. */
CRP_INLINE crp_status crp_restaurant_reserve(crp_restaurant *restaurant, int64_t n,
                                             crp_error *error) {
    int64_t needed = restaurant->n_tables + n, ready = restaurant->line.ready;
    if (needed <= ready || ready == restaurant->max_tables)
        return CRP_OK;
    return crp_restaurant_grow(restaurant, needed, error);
}

static inline bool crp_restaurant_is_open(const crp_restaurant *restaurant, int64_t table) {
    const crp_table *entry = &restaurant->tables[table];
    if (table == 0)
        return !entry->closed && restaurant->n_tables < restaurant->max_tables &&
               restaurant->n_tables < restaurant->process.most_tables;
    return !entry->closed && entry->size > 0 && entry->size < entry->capacity;
}

/* What a table adds to the line. */
CRP_INLINE crp_counts crp_restaurant_counts(const crp_restaurant *restaurant, int64_t table) {
    if (table == 0 || !crp_restaurant_is_open(restaurant, table))
        return (crp_counts){0, 0};
    return (crp_counts){(double)(restaurant->tables[table].size - 1), 1};
}

CRP_INLINE crp_scale crp_restaurant_scale(const crp_restaurant *restaurant) {
    double notional = crp_process_notional(&restaurant->process, (double)restaurant->n_tables);
    return (crp_scale){crp_restaurant_is_open(restaurant, 0) ? notional : 0,
                       1 - restaurant->process.discount};
}

CRP_INLINE double crp_restaurant_weight(const crp_restaurant *restaurant, crp_scale scale,
                                        int64_t table) {
    if (table > 0)
        scale.notional = 0;
    return crp_line_point(scale, crp_restaurant_counts(restaurant, table));
}

CRP_INLINE double crp_restaurant_total(const crp_restaurant *restaurant) {
    return crp_line_point(crp_restaurant_scale(restaurant), restaurant->line.total);
}

/* Seats a customer at a new table, which takes the lowest free number. */
CRP_INLINE int64_t crp_restaurant_open(crp_restaurant *restaurant) {
    int64_t table;
    if (restaurant->vacancies.count > 0) {
        table = crp_vacancies_take_lowest(&restaurant->vacancies);
    } else {
        table = ++restaurant->known;
        restaurant->tables[table] = (crp_table){.capacity = restaurant->capacity};
    }
    restaurant->tables[table].size = 1;
    if (restaurant->tables[table].capacity > 1)
        crp_line_add(&restaurant->line, table, 0, 1);
    if (table > restaurant->highest)
        restaurant->highest = table;
    restaurant->n_tables++;
    restaurant->n_customers++;
    return table;
}

/* Puts on the line the tables from number `first` on, which are in the array but not yet counted.
 * It works a whole node at a time. */
CRP_INLINE void crp_restaurant_extend_line(crp_restaurant *restaurant, int64_t first) {
    for (int64_t table = first; table <= restaurant->known;) {
        crp_spot spot = {0, (table - 1) / CRP_FAN};
        crp_node *node = crp_line_node(&restaurant->line, spot);
        int64_t joiners = 0, tables = 0;
        for (int child = (int)((table - 1) % CRP_FAN); child < CRP_FAN; child++, table++) {
            node->joiners[child] += (double)joiners;
            node->tables[child] += (double)tables;
            if (table <= restaurant->known && crp_restaurant_is_open(restaurant, table)) {
                joiners += restaurant->tables[table].size - 1;
                tables++;
            }
        }
        crp_line_add_under(&restaurant->line, spot, (double)joiners, (double)tables);
    }
}

/* Takes off the line a table that a joiner has just filled. */
CRP_INLINE void crp_restaurant_close_full(crp_restaurant *restaurant, int64_t table) {
    crp_line_add(&restaurant->line, table, (double)(1 - restaurant->tables[table].size), -1);
}

#endif
