/* The table array: setting it up, and every change that needs no roll. */
#include "restaurant.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/grow.h"

/* Nodes are cleared for this many tables beyond the need, so that most openings clear none. */
enum { CLEARED_AHEAD = 1024 };

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

crp_status crp_restaurant_init(crp_restaurant *restaurant, const crp_process *process,
                               int64_t max_tables, int64_t capacity, crp_error *error) {
    *restaurant = (crp_restaurant){.process = *process,
                                   .max_tables = max_tables,
                                   .capacity = capacity,
                                   .least_capacity = capacity};
    CRP_TRY(crp_restaurant_reserve(restaurant, 1, error));
    restaurant->tables[0] = (crp_table){.capacity = CRP_MOST_CUSTOMERS};
    return CRP_OK;
}

void crp_restaurant_free(crp_restaurant *restaurant) {
    free(restaurant->tables);
    free(restaurant->vacancies.numbers);
    crp_line_free(&restaurant->line);
    *restaurant = (crp_restaurant){0};
}

crp_status crp_restaurant_allocate(crp_restaurant *restaurant, int64_t needed, crp_error *error) {
    int64_t room = restaurant->line.room;
    if (needed <= room || room == restaurant->max_tables)
        return CRP_OK;
    room = least(needed > 2 * room ? needed : 2 * room, restaurant->max_tables);
    crp_table *tables = crp_reallocate(restaurant->tables, (size_t)(room + 1) * sizeof *tables);
    if (tables)
        restaurant->tables = tables;
    int32_t *numbers =
        crp_reallocate(restaurant->vacancies.numbers, (size_t)room * sizeof *numbers);
    if (numbers)
        restaurant->vacancies.numbers = numbers;
    if (!tables || !numbers)
        return crp_fail(error, CRP_NO_MEMORY, "no memory for %" PRId64 " tables", room);
    return crp_line_allocate(&restaurant->line, room, error);
}

crp_status crp_restaurant_grow(crp_restaurant *restaurant, int64_t needed, crp_error *error) {
    CRP_TRY(crp_restaurant_allocate(restaurant, needed, error));
    crp_line_clear(&restaurant->line, least(needed + CLEARED_AHEAD, restaurant->line.room));
    return CRP_OK;
}

/* On the dice roll's vector path: narrower stores would stall its wide loads. */
CRP_VECTORISE(add_to_line, crp_line_add,
              (crp_line * line, int64_t table, double joiners, double tables),
              (line, table, joiners, tables))

/* Changes a table, and keeps the line and the totals in step. */
CRP_INLINE void change(crp_restaurant *restaurant, int64_t table, int64_t size, int64_t capacity,
                       bool closed) {
    crp_table *entry = &restaurant->tables[table];
    crp_counts before = crp_restaurant_counts(restaurant, table);
    restaurant->n_customers += size - entry->size;
    restaurant->n_tables += (size > 0) - (entry->size > 0);
    *entry = (crp_table){size, capacity, closed && size > 0};
    crp_counts after = crp_restaurant_counts(restaurant, table);
    add_to_line(restaurant->twister.path, &restaurant->line, table, after.joiners - before.joiners,
                after.tables - before.tables);
    while (restaurant->highest > 0 && restaurant->tables[restaurant->highest].size == 0)
        restaurant->highest--;
}

crp_status crp_restaurant_check_known(const crp_restaurant *restaurant, int64_t table,
                                      crp_error *error) {
    if (table < 0 || table > restaurant->known)
        return crp_fail(error, CRP_NO_TABLE,
                        "there is no table %" PRId64 ": numbers run from 0 to %" PRId64, table,
                        restaurant->known);
    return CRP_OK;
}

static crp_status check_occupied(const crp_restaurant *restaurant, int64_t table,
                                 crp_error *error) {
    if (table < 1 || table > restaurant->highest || restaurant->tables[table].size == 0)
        return crp_fail(error, CRP_INVALID,
                        "table must be an occupied one, and nobody sits at table %" PRId64, table);
    return CRP_OK;
}

static crp_status check_fits(int64_t table, int64_t size, int64_t capacity, crp_error *error) {
    if (size > capacity)
        return crp_fail(error, CRP_INVALID,
                        "capacity must be at least the %" PRId64 " customers at table %" PRId64
                        ", not %" PRId64,
                        size, table, capacity);
    return CRP_OK;
}

static crp_status check_table_count(const crp_process *process, int64_t tables, crp_error *error) {
    if (tables > process->most_tables)
        return crp_fail(error, CRP_INVALID,
                        "concentration %s with discount %s allows %.0f tables, not %" PRId64,
                        crp_show(process->concentration).text, crp_show(process->discount).text,
                        process->most_tables, tables);
    return CRP_OK;
}

static crp_status check_customer_count(const crp_restaurant *restaurant, int64_t more,
                                       crp_error *error) {
    if (more > CRP_MOST_CUSTOMERS - restaurant->n_customers)
        return crp_fail(error, CRP_INVALID,
                        "%" PRId64 " more customers would pass the limit of 2^53 in a restaurant",
                        more);
    return CRP_OK;
}

crp_status crp_restaurant_furnish(crp_restaurant *restaurant, const int64_t *sizes,
                                  const int64_t *capacities, int64_t n, crp_error *error) {
    if (n > restaurant->max_tables - restaurant->known)
        return crp_fail(error, CRP_INVALID,
                        "max_tables is %" PRId64 ", too few for the tables that were given",
                        restaurant->max_tables);
    CRP_TRY(crp_restaurant_reserve(restaurant, restaurant->vacancies.count + n, error));
    int64_t first = restaurant->known + 1, highest = restaurant->highest;
    int64_t customers = 0, occupied = 0;
    for (int64_t i = 0; i < n; i++) {
        crp_table entry = {sizes[i], capacities ? capacities[i] : restaurant->capacity, false};
        CRP_TRY(check_fits(first + i, entry.size, entry.capacity, error));
        CRP_TRY(check_customer_count(restaurant, customers += entry.size, error));
        restaurant->tables[first + i] = entry;
        restaurant->least_capacity = least(restaurant->least_capacity, entry.capacity);
        occupied += entry.size > 0;
        highest = entry.size > 0 ? first + i : highest;
    }
    CRP_TRY(check_table_count(&restaurant->process, restaurant->n_tables + occupied, error));

    restaurant->known += n;
    restaurant->highest = highest;
    restaurant->n_tables += occupied;
    restaurant->n_customers += customers;
    crp_restaurant_extend_line(restaurant, first);
    for (int64_t table = first; occupied < n && table <= restaurant->known; table++)
        if (restaurant->tables[table].size == 0)
            crp_vacancies_add(&restaurant->vacancies, table);
    return CRP_OK;
}

void crp_restaurant_read(const crp_restaurant *restaurant, int64_t *sizes, int64_t *capacities,
                         bool *closed, int64_t n) {
    for (int64_t table = 0; table < n; table++) {
        sizes[table] = restaurant->tables[table].size;
        if (capacities)
            capacities[table] = restaurant->tables[table].capacity;
        if (closed)
            closed[table] = restaurant->tables[table].closed;
    }
}

crp_status crp_restaurant_place(crp_restaurant *restaurant, int64_t *table, crp_error *error) {
    CRP_TRY(check_customer_count(restaurant, 1, error));
    if (*table == 0) {
        if (!crp_restaurant_is_open(restaurant, 0))
            return crp_fail(error, CRP_FULL,
                            "no table can open: the notional table is closed, with %" PRId64
                            " occupied",
                            restaurant->n_tables);
        CRP_TRY(crp_restaurant_reserve(restaurant, 1, error));
        *table = crp_restaurant_open(restaurant);
        return CRP_OK;
    }
    CRP_TRY(check_occupied(restaurant, *table, error));
    crp_table entry = restaurant->tables[*table];
    if (!crp_restaurant_is_open(restaurant, *table))
        return crp_fail(error, CRP_FULL, "table %" PRId64 " is %s", *table,
                        entry.closed ? "closed" : "full");
    change(restaurant, *table, entry.size + 1, entry.capacity, entry.closed);
    return CRP_OK;
}

crp_status crp_restaurant_seat_at(crp_restaurant *restaurant, int64_t table, crp_error *error) {
    if (table == 0)
        return crp_fail(error, CRP_INVALID,
                        "table must be an occupied one, not the notional 0: use open_table()");
    return crp_restaurant_place(restaurant, &table, error);
}

crp_status crp_restaurant_leave(crp_restaurant *restaurant, int64_t table, crp_error *error) {
    CRP_TRY(check_occupied(restaurant, table, error));
    crp_table entry = restaurant->tables[table];
    change(restaurant, table, entry.size - 1, entry.capacity, entry.closed);
    if (entry.size == 1)
        crp_vacancies_add(&restaurant->vacancies, table);
    return CRP_OK;
}

crp_status crp_restaurant_set_closed(crp_restaurant *restaurant, int64_t table, bool closed,
                                     crp_error *error) {
    if (table == 0) {
        restaurant->tables[0].closed = closed;
        return CRP_OK;
    }
    CRP_TRY(check_occupied(restaurant, table, error));
    crp_table entry = restaurant->tables[table];
    change(restaurant, table, entry.size, entry.capacity, closed);
    return CRP_OK;
}

crp_status crp_restaurant_set_capacity(crp_restaurant *restaurant, int64_t table, int64_t capacity,
                                       crp_error *error) {
    if (table < 1 || table > restaurant->known)
        return crp_fail(error, CRP_INVALID,
                        "table %" PRId64 " has no seats, so it takes no capacity", table);
    crp_table entry = restaurant->tables[table];
    CRP_TRY(check_fits(table, entry.size, capacity, error));
    change(restaurant, table, entry.size, capacity, entry.closed);
    restaurant->least_capacity = least(restaurant->least_capacity, capacity);
    return CRP_OK;
}

crp_status crp_restaurant_set_process(crp_restaurant *restaurant, const crp_process *process,
                                      crp_error *error) {
    CRP_TRY(check_table_count(process, restaurant->n_tables, error));
    restaurant->process = *process;
    return CRP_OK;
}

/* How many more tables the dice can open. */
static int64_t tables_to_come(const crp_restaurant *restaurant) {
    const crp_process *process = &restaurant->process;
    if (crp_restaurant_scale(restaurant).notional == 0)
        return 0;
    if (crp_process_notional(process, (double)restaurant->n_tables + 1) == 0)
        return 1;
    return (int64_t)fmin(process->most_tables, (double)restaurant->max_tables) -
           restaurant->n_tables;
}

crp_status crp_restaurant_check_room(const crp_restaurant *restaurant, int64_t n,
                                     crp_error *error) {
    CRP_TRY(check_customer_count(restaurant, n, error));
    /* Each open or coming table has a seat, which nearly always settles it without a count. */
    int64_t open = (int64_t)restaurant->line.total.tables;
    if (n <= open || n <= open + tables_to_come(restaurant))
        return CRP_OK;
    int64_t to_come = tables_to_come(restaurant), seats = 0;
    for (double rank = 0; rank < restaurant->line.total.tables && seats < n; rank++) {
        const crp_table *entry = &restaurant->tables[crp_line_open_table(&restaurant->line, rank)];
        seats += entry->capacity - entry->size;
    }
    /* Where all the vacant numbers will be used, their order is no matter. Else the lowest are. */
    bool uses_all = to_come >= restaurant->vacancies.count;
    int64_t end = uses_all ? restaurant->vacancies.count : restaurant->known;
    for (int64_t i = 0; i < end && to_come > 0 && seats < n; i++) {
        const crp_table *entry =
            &restaurant->tables[uses_all ? restaurant->vacancies.numbers[i] : i + 1];
        if (entry->size == 0) {
            seats += entry->capacity;
            to_come--;
        }
    }
    /* Divided, because to_come * capacity can overflow. */
    if (seats >= n || to_come > (n - seats - 1) / restaurant->capacity)
        return CRP_OK;
    return crp_fail(error, CRP_FULL,
                    "the restaurant is full: it has room for %" PRId64 " more, not %" PRId64,
                    seats + to_come * restaurant->capacity, n);
}

double crp_restaurant_forecast(const crp_restaurant *restaurant, int64_t n) {
    double uncapped = crp_process_forecast(&restaurant->process, (double)restaurant->n_customers,
                                           (double)restaurant->n_tables, (double)n);
    return fmin(fmax(uncapped, (double)(n / restaurant->capacity)),
                (double)tables_to_come(restaurant));
}

crp_status crp_restaurant_prepare(crp_restaurant *restaurant, int64_t n, crp_error *error) {
    CRP_TRY(crp_restaurant_check_room(restaurant, n, error));
    double expected = (double)restaurant->n_tables + crp_restaurant_forecast(restaurant, n);
    /* The limit would act as a cap that nobody asked for. */
    if (expected >= CRP_MOST_TABLES)
        return crp_fail(error, CRP_INVALID,
                        "%" PRId64 " customers would reach the limit of 2^31 - 1 tables", n);
    /* With a twentieth to spare, the arrays of a large job seldom have to move. */
    return crp_restaurant_allocate(
        restaurant, least((int64_t)(1.05 * expected) + CRP_PARTY, restaurant->n_tables + n), error);
}
