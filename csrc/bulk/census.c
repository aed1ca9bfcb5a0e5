#include "census.h"

#include <math.h>
#include <string.h>

#include "base/grow.h"
#include "math/variates.h"

/* Work is counted in customers seated one by one. */
enum { TABLE_WORK = 48, WORK_BETWEEN_PAUSES = 1 << 22 };

static int64_t customers_of(const crp_census *census, int64_t draw) {
    return census->customers[draw * census->customers_step];
}

static bool are_alike(const crp_census *census) {
    return !census->customers_step && !census->batch.step;
}

static crp_status check_draw(crp_census *census, int64_t draw, crp_error *error) {
    const crp_process *process = crp_batch_at(&census->batch, draw);
    CRP_TRY(crp_given_check(&census->given, process, error));
    int64_t n = customers_of(census, draw);
    if (n <= CRP_CENSUS_MOST_TABLES && !(census->keeps_sizes && census->draws > 1))
        return CRP_OK;
    double given = crp_given_tables(&census->given),
           seated = given + crp_given_joiners(&census->given);
    double tables = crp_process_forecast(process, seated, given, (double)n);
    if (tables > CRP_CENSUS_MOST_TABLES)
        return crp_fail(error, CRP_INVALID,
                        "n = %" PRId64 " with concentration %s and discount %s would open about "
                        "%.2g tables, past the limit of %.0e",
                        n, crp_show(process->concentration).text, crp_show(process->discount).text,
                        tables, (double)CRP_CENSUS_MOST_TABLES);
    census->expected_sizes +=
        ((double)census->given.length + tables) * (are_alike(census) ? (double)census->draws : 1);
    if (census->keeps_sizes && census->expected_sizes > CRP_CENSUS_MOST_SIZES)
        return crp_fail(error, CRP_INVALID,
                        "%" PRId64
                        " draws would give some %.2g tables or more in all, past the limit of %.0e",
                        census->draws, census->expected_sizes, (double)CRP_CENSUS_MOST_SIZES);
    return CRP_OK;
}

/* How many of n customers fall on the taken side of a break. */
static int64_t draw_takers(crp_twister *twister, int64_t n, crp_break sides) {
    return sides.taken < sides.left ? crp_draw_binomial(twister, n, sides.taken)
                                    : n - crp_draw_binomial(twister, n, sides.left);
}

static void start_draw(crp_census *census, crp_twister *twister) {
    census->process = *crp_batch_at(&census->batch, census->draw);
    census->standing = customers_of(census, census->draw);
    census->tables = (int64_t)crp_given_tables(&census->given);
    census->first_size = census->n_sizes;
    census->regulars = census->returned = 0;
    if (census->tables > 0) {
        crp_break sides = crp_given_break_all(&census->given, &census->process, twister);
        census->standing -= census->regulars = draw_takers(twister, census->standing, sides);
    }
    census->phase = census->keeps_sizes && census->given.length ? CRP_BY_GIVEN_TABLE : CRP_BY_TABLE;
}

/* Copies a party of given tables. Each takes its share of the regulars, unless they are so few that
 * it is quicker to seat them one by one afterwards. */
static crp_status seat_given_tables(crp_census *census, crp_twister *twister, crp_error *error) {
    const crp_given *given = &census->given;
    CRP_GROW(census->sizes, census->sizes_room, census->first_size + given->length, error);
    bool are_many = census->regulars > census->tables;
    int64_t k = census->n_sizes - census->first_size;
    for (int64_t end = k + CRP_PARTY; k < end && k < given->length; k++) {
        int64_t waiting = census->regulars - census->returned, joiners = 0;
        if (are_many && waiting > 0)
            joiners = draw_takers(twister, waiting,
                                  crp_given_break(given, &census->process, twister, k, 0));
        census->sizes[census->n_sizes++] = given->sizes[k] + joiners;
        census->returned += joiners;
    }
    if (k == given->length)
        census->phase = are_many ? CRP_BY_TABLE : CRP_BY_REGULAR;
    return CRP_OK;
}

static crp_status seat_regulars(crp_census *census, crp_twister *twister, crp_error *error) {
    CRP_GROW(census->labels, census->labels_room, census->regulars, error);
    for (int i = 0; i < CRP_PARTY && census->returned < census->regulars; i++) {
        int32_t place = crp_given_join(&census->given, &census->process, twister, census->labels,
                                       census->returned);
        census->labels[census->returned++] = place;
        census->sizes[census->first_size + place]++;
    }
    if (census->returned == census->regulars)
        census->phase = CRP_BY_TABLE;
    return CRP_OK;
}

static bool next_table_is_large(const crp_census *census) {
    double own = 1 - census->process.discount;
    double later = crp_process_notional(&census->process, (double)census->tables + 1);
    double break_even = census->keeps_sizes ? TABLE_WORK / 2 : TABLE_WORK;
    return census->standing > INT32_MAX ||
           (double)census->standing * (own / (own + later)) > break_even;
}

static crp_status seat_table(crp_census *census, crp_twister *twister, crp_error *error) {
    if (census->keeps_sizes)
        CRP_GROW(census->sizes, census->sizes_room, census->n_sizes + 1, error);
    crp_break sides = crp_stick_next(&census->process, twister, ++census->tables);
    int64_t others = census->standing - 1;
    int64_t joiners = draw_takers(twister, others, sides);
    if (census->keeps_sizes)
        census->sizes[census->n_sizes++] = 1 + joiners;
    census->standing = others - joiners;
    return CRP_OK;
}

static crp_status seat_customers(crp_census *census, crp_twister *twister, int n,
                                 crp_error *error) {
    crp_copier *copier = &census->copier;
    CRP_GROW(census->labels, census->labels_room, copier->seated + census->standing, error);
    /* Room for everyone to open a table costs nothing until they do, and spares later moves. */
    CRP_GROW(census->sizes, census->sizes_room, census->n_sizes + census->standing, error);
    const int32_t *labels = census->labels + copier->seated;
    crp_copier_seat(copier, twister, census->labels, n);
    int64_t opened = copier->tables - census->tables;
    int64_t *sizes = census->sizes + census->n_sizes - census->tables;
    memset(census->sizes + census->n_sizes, 0, (size_t)opened * sizeof *sizes);
    for (int i = 0; i < n; i++)
        sizes[crp_unmarked(labels[i]) - 1]++;
    census->n_sizes += opened;
    census->tables += opened;
    return CRP_OK;
}

/* To count tables it is enough to know who opens one. Customer j of a party does if
 *     roll * (total + j) < notional + discount * opened,
 * where `opened` counts the party's earlier openers. That is, if `opened` (or its negative, under a
 * negative discount) exceeds the threshold (roll * (total + j) - notional) / |discount|. The
 * thresholds are found all at once, and only a comparison of small integers is left to do in turn.
 */
CRP_INLINE void find_thresholds_body(const crp_process *process, int64_t seated, int64_t tables,
                                     const double *restrict rolls, int n,
                                     int32_t *restrict thresholds) {
    double total = process->concentration + (double)seated, step = fabs(process->discount);
    double notional = crp_process_notional(process, (double)tables);
    /* No table may open after the last possible one, however the threshold rounds. */
    double lowest = process->most_tables - (double)tables < CRP_PARTY
                        ? (double)tables - process->most_tables
                        : -CRP_PARTY;
    for (int j = 0; j < n; j++) {
        double bound = (rolls[j] * (total + j) - notional) / step;
        bound = bound < CRP_PARTY ? bound : CRP_PARTY; /* 0 / 0 too */
        bound = bound > lowest ? bound : lowest;
        thresholds[j] = (int32_t)bound - (bound < (int32_t)bound);
    }
}
CRP_VECTORISE(find_thresholds, find_thresholds_body,
              (const crp_process *process, int64_t seated, int64_t tables,
               const double *restrict rolls, int n, int32_t *restrict thresholds),
              (process, seated, tables, rolls, n, thresholds))

static void count_customers(crp_census *census, crp_twister *twister, int n) {
    crp_copier *rest = &census->copier;
    if (rest->seated == 0) {
        rest->seated++, census->tables++;
        n--;
    }
    double rolls[CRP_PARTY];
    int32_t thresholds[CRP_PARTY], opened = 0;
    crp_twister_rolls(twister, rolls, n);
    find_thresholds(twister->path, &rest->process, rest->seated, census->tables - rest->earlier,
                    rolls, n, thresholds);
    if (rest->process.discount < 0)
        for (int j = 0; j < n; j++)
            opened += opened < -thresholds[j];
    else
        for (int j = 0; j < n; j++)
            opened += opened > thresholds[j];
    rest->seated += n;
    census->tables += opened;
}

/* Does a little of the present draw, and adds the work to *work. */
static crp_status step(crp_census *census, crp_twister *twister, int64_t *work, crp_error *error) {
    *work += TABLE_WORK;
    if (census->phase == CRP_BETWEEN_DRAWS)
        start_draw(census, twister);
    if (census->phase == CRP_BY_GIVEN_TABLE || census->phase == CRP_BY_REGULAR) {
        *work += TABLE_WORK * CRP_PARTY;
        return census->phase == CRP_BY_REGULAR ? seat_regulars(census, twister, error)
                                               : seat_given_tables(census, twister, error);
    }
    if (census->phase == CRP_BY_TABLE && !next_table_is_large(census)) {
        census->copier = crp_copier_after(&census->process, (int32_t)census->tables);
        census->phase = CRP_BY_CUSTOMER;
    }
    if (census->phase == CRP_BY_TABLE) {
        CRP_TRY(seat_table(census, twister, error));
    } else if (census->standing > 0) {
        int n = census->standing < CRP_PARTY ? (int)census->standing : CRP_PARTY;
        if (census->keeps_sizes)
            CRP_TRY(seat_customers(census, twister, n, error));
        else
            count_customers(census, twister, n);
        census->standing -= n;
        *work += n;
    }
    if (census->standing == 0) {
        census->counts[census->draw++] =
            census->keeps_sizes ? census->n_sizes - census->first_size : census->tables;
        census->phase = CRP_BETWEEN_DRAWS;
    }
    return CRP_OK;
}

crp_status crp_census_run(crp_census *census, crp_twister *twister, crp_error *error) {
    int64_t to_check = are_alike(census) ? 1 : census->draws, work = 0;
    while (work < WORK_BETWEEN_PAUSES) {
        if (census->checked < to_check) {
            CRP_TRY(check_draw(census, census->checked++, error));
            work += TABLE_WORK;
        } else if (census->draw < census->draws) {
            CRP_TRY(step(census, twister, &work, error));
        } else {
            return CRP_OK;
        }
    }
    return CRP_PAUSED;
}

void crp_census_trim(crp_census *census) {
    free(census->labels);
    census->labels = NULL;
    census->labels_room = 0;
}

void crp_census_free(crp_census *census) {
    free(census->sizes);
    free(census->labels);
    *census = (crp_census){0};
}
