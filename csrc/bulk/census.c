#include "census.h"

#include <math.h>
#include <string.h>

#include "base/grow.h"
#include "sticks.h"
#include "math/variates.h"

/* Work is counted in customers seated one by one. */
enum { TABLE_WORK = 48, WORK_BETWEEN_PAUSES = 1 << 22 };

static crp_status read_process(crp_census *census, int64_t draw, crp_error *error) {
    return crp_process_init(&census->process, census->concentrations[draw], census->discounts[draw],
                            error);
}

static crp_status check_draw(crp_census *census, int64_t draw, crp_error *error) {
    CRP_TRY(read_process(census, draw, error));
    int64_t n = census->customers[draw];
    if (n <= CRP_CENSUS_MOST_TABLES)
        return CRP_OK;
    double tables = crp_process_forecast(&census->process, 0, 0, (double)n);
    if (tables > CRP_CENSUS_MOST_TABLES)
        return crp_fail(error, CRP_INVALID,
                        "n = %" PRId64 " with concentration %s and discount %s would open about "
                        "%.2g tables, past the limit of %.0e",
                        n, crp_show(census->process.concentration).text,
                        crp_show(census->process.discount).text, tables,
                        (double)CRP_CENSUS_MOST_TABLES);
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
    int64_t joiners = sides.taken < sides.left
                          ? crp_draw_binomial(twister, others, sides.taken)
                          : others - crp_draw_binomial(twister, others, sides.left);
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
    if (census->phase == CRP_BETWEEN_DRAWS) {
        if (census->stride)
            CRP_TRY(read_process(census, census->draw, error));
        census->standing = census->customers[census->draw * census->stride];
        census->tables = 0;
        census->phase = CRP_BY_TABLE;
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
        census->counts[census->draw++] = census->tables;
        census->phase = CRP_BETWEEN_DRAWS;
    }
    return CRP_OK;
}

crp_status crp_census_run(crp_census *census, crp_twister *twister, crp_error *error) {
    int64_t to_check = census->stride ? census->draws : 1, work = 0;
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
