/* The mixture's chain stays whole whichever allocation fails, and ends cleanly when stopped. */
#include <float.h>
#include <math.h>

#include "check.h"
#include "mixture/search.h"
#include "mixture/student.h"
#include "math/variates.h"

enum { ROWS = 150, COLUMNS = 3 };

static double rows[ROWS][COLUMNS];
static int32_t labels[ROWS], table_counts[20];
static crp_prior prior = {CRP_FULL_GAUSSIAN, COLUMNS, 0.1, 10, 4, 3, 0.3};
static crp_twister twister;
static crp_error error;
static int stop;

/* A dozen groups, most of which arrive late, and a concentration that keeps tables opening. */
static crp_status new_chain(crp_chain **chain) {
    crp_process process;
    CHECK(crp_process_init(&process, 20, 0.2, &error) == CRP_OK);
    crp_twister_seed(&twister, 1);
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            rows[i][j] = 8 * (i / 13 >> j) + crp_draw_normal(&twister);
    crp_borrowed borrowed = {rows[0], labels, ROWS, &twister, &stop};
    return crp_chain_new(chain, &prior, &process, &borrowed, &error);
}

static void check_whole(const crp_chain *chain) {
    int32_t occupied = 0, seated = 0;
    for (int32_t k = 1; k < chain->end; k++) {
        const crp_cluster *cluster = chain->tables[k].cluster;
        int32_t size = 0;
        double sum = 0;
        for (int32_t i = 0; i < chain->n_seated; i++) {
            size += labels[i] == k;
            sum += labels[i] == k ? rows[i][0] : 0;
        }
        CHECK(cluster->size == size && fabs(cluster->numbers[0] * size - sum) < 1e-8);
        occupied += size > 0;
        seated += size;
    }
    CHECK(occupied == chain->n_occupied && seated == chain->n_seated);
}

static crp_status work(crp_chain *chain) {
    crp_moves moves = {true, 10, true, false};
    CRP_TRY(crp_search_scatter(chain, 60, 2, &error));
    CRP_TRY(crp_search_split(chain, &error));
    CRP_TRY(crp_search_admit(chain, ROWS, &error));
    crp_search_merge(chain);
    return crp_chain_run(chain, &moves, 20, table_counts, &error);
}

static bool sample(void) {
    crp_chain *chain;
    crp_status status = new_chain(&chain);
    CHECK((status == CRP_OK) == (chain != NULL));
    if (chain) {
        status = work(chain);
        check_whole(chain);
    }
    if (chain && chain->n_seated) {
        long until = until_failure;
        until_failure = -1;
        CHECK(crp_chain_run(chain, &(crp_moves){true, 2, true, true}, 2, table_counts, &error) ==
              CRP_OK);
        check_whole(chain);
        until_failure = until;
    }
    crp_chain_free(chain);
    CHECK(status == CRP_OK || status == CRP_NO_MEMORY);
    return status != CRP_OK;
}

static bool predict(void) {
    enum { CLUSTERS = 11 };
    static const double statistics[CLUSTERS][COLUMNS + COLUMNS * COLUMNS];
    static const int64_t sizes[CLUSTERS] = {0, 1, 2};
    static const double breadths[CLUSTERS] = {1, 4, 16, 1, 1, 1, 1, 1, 1, 1, 1};
    static double densities[CLUSTERS][ROWS];
    const double identity[] = {1, 0, 0, 0, 1, 0, 0, 0, 1}, ones[] = {1, 1, 1};
    crp_status status =
        crp_prior_predict(&prior, prior.family == CRP_FULL_GAUSSIAN ? identity : ones, sizes,
                          breadths, (const double *)statistics, CLUSTERS, rows[0], ROWS,
                          densities[0], crp_cpu_path(), &stop, &error);
    CHECK(status == CRP_NO_MEMORY || densities[CLUSTERS - 1][ROWS - 1] < 0);
    return status != CRP_OK;
}

static void test_stop(void) {
    crp_chain *chain;
    CHECK(new_chain(&chain) == CRP_OK);
    CHECK(crp_search_scatter(chain, 60, 2, &error) == CRP_OK);
    stop = 1;
    table_counts[0] = -1;
    CHECK(work(chain) == CRP_OK && table_counts[0] == -1);
    stop = 0;
    crp_chain_free(chain);
}

static void test_logarithm(void) {
    for (double x = DBL_MIN; x < DBL_MAX / 2; x *= 1.01)
        CHECK(fabs(crp_lane_log(x) - log(x)) <= 4 * DBL_EPSILON * fabs(log(x)));
    CHECK(crp_lane_log(1) == 0);
}

int main(void) {
    test_logarithm();
    for (int family = CRP_FULL_GAUSSIAN; family <= CRP_DIAGONAL_GAUSSIAN; family++) {
        prior.family = (crp_family_name)family;
        fail_each_allocation("mixture chain", sample);
        fail_each_allocation("mixture predictions", predict);
        test_stop();
    }
}
