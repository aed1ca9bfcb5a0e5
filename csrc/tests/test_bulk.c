/* The guide's cells against the line itself, and failed allocations in the bulk samplers. */
#include "bulk/census.h"
#include "bulk/measure.h"
#include "bulk/partition.h"
#include "check.h"

#include <math.h>

enum { N = 200000 };

static crp_error error;
static int32_t labels[2 * N];

static crp_twister *seeded(void) {
    static crp_twister twister;
    crp_twister_seed(&twister, 1);
    return &twister;
}

static const crp_process *pitman_yor(void) {
    static crp_process process;
    CHECK(crp_process_init(&process, 2, 0.5, &error) == CRP_OK);
    return &process;
}

static int32_t table_at(const double *left, int32_t tables, double point) {
    for (int32_t table = 1; table <= tables; table++)
        if (left[table] <= point)
            return table;
    return 0;
}

/* With ends on cell edges, empty tables, many tables in a cell, and with or without a remainder. */
static void test_guide(void) {
    const double left[] = {1, 1, 0.75, 0.7, 0.7, 0.69999, 0.69998, 0.5, 0.25001, 1e-9, 1e-300, 0};
    crp_frozen frozen = {0};
    for (int32_t tables = 1; tables < 12; tables++)
        for (int64_t n = 1; n < N; n *= 40) {
            CHECK(crp_frozen_build(&frozen, left, tables, n, &error) == CRP_OK);
            for (int32_t cell = 0; cell < frozen.cells; cell++) {
                int32_t last = table_at(left, tables, (double)cell / frozen.cells);
                int32_t first = table_at(left, tables, nextafter((cell + 1.0) / frozen.cells, 0));
                CHECK(frozen.guide[cell] == (first == last ? first : -first));
            }
        }
    crp_frozen_free(&frozen);
    puts("guide: each cell matches the line");
}

static bool partition(void) {
    crp_status status =
        crp_partition_rows(&(crp_batch){pitman_yor(), 0}, seeded(), labels, N, 2, &error);
    CHECK(status == CRP_OK || status == CRP_NO_MEMORY);
    return status != CRP_OK;
}

static const crp_given *given(void) {
    static int64_t sizes[4];
    static double joiners[4], tables[4];
    static crp_given nine;
    nine = (crp_given){0, sizes, joiners, tables};
    CHECK(crp_given_append(&nine, (int64_t[]){3, 0, 1, 5}, 4) == 9);
    return &nine;
}

/* A census that failed can be run on, and loses nobody. The given tables take few or many. */
static bool census(void) {
    int64_t counts[3], total = -3 * 9;
    crp_census state = {.draws = 3,
                        .customers = (int64_t[]){3, N, 2 * N - 3},
                        .customers_step = 1,
                        .batch = {pitman_yor(), 0},
                        .given = *given(),
                        .keeps_sizes = true,
                        .counts = counts};
    bool failed = false;
    crp_twister *twister = seeded();
    for (crp_status status; (status = crp_census_run(&state, twister, &error)) != CRP_OK;)
        failed |= status == CRP_NO_MEMORY;
    for (int64_t k = 0; k < state.n_sizes; k++)
        total += state.sizes[k];
    CHECK(total == 3 * N && state.n_sizes == counts[0] + counts[1] + counts[2]);
    crp_census_free(&state);
    return failed;
}

static bool measure(void) {
    crp_measure state;
    bool failed = crp_measure_init(&state, pitman_yor(), NULL, NULL, 0, &error) != CRP_OK;
    if (!failed) {
        state.twister = *seeded();
        CHECK(crp_measure_observe(&state, given(), &error) == CRP_OK);
        for (int i = 0; i < 2000; i++)
            failed |= crp_measure_sample_one(&state) < 0;
        failed |= crp_measure_sample(&state, labels, N, &error) != CRP_OK;
        failed |= crp_measure_extend(&state, 0.9999, &error) == CRP_NO_MEMORY;
        failed |= crp_measure_refine(&state, 1e-7, &error) == CRP_NO_MEMORY;
        CHECK(crp_measure_sample(&state, labels, 0, &error) == CRP_OK);
        CHECK(fabs(state.revealed + state.left[state.sticks] - 1) < 1e-12);
    }
    crp_measure_free(&state);
    return failed;
}

int main(void) {
    test_guide();
    fail_each_allocation("partition", partition);
    fail_each_allocation("census", census);
    fail_each_allocation("measure", measure);
}
