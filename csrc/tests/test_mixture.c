/* The mixture's seating stays whole whichever allocation fails, and pausing changes nothing. */
#include <math.h>
#include <string.h>

#include "check.h"
#include "families/categories.h"
#include "families/gaussian.h"
#include "math/variates.h"
#include "mixture/chain.h"
#include "mixture/search.h"

enum { ROWS = 150, FIRST_ROWS = 60, COLUMNS = 3, VARIABLES = 2 };

static const double low[COLUMNS] = {-5, -5, -5}, high[COLUMNS] = {95, 50, 25};
static const int32_t levels[VARIABLES] = {2, 5};
static double rows[ROWS][COLUMNS];
static int32_t codes[ROWS][VARIABLES];

/* All that a chain changes. */
static struct state {
    double filled[ROWS][COLUMNS], weights[ROWS], scale[COLUMNS * COLUMNS];
    int32_t labels[ROWS];
    bool switches[VARIABLES];
    crp_process process;
    crp_twister twister;
} state;

static crp_gaussian_model numbers;
static const crp_categories_model categories = {VARIABLES, levels, codes[0],      1,
                                                0.5,       0.3,    state.switches};
static crp_group *groups[2];
static crp_seating *seating;
static crp_error error;

static int32_t width;
static int64_t head_start; /* work that each group is said to have done before every call */
static long pauses;

/* A dozen groups with heavy tails and gaps, most of which arrive late, and a concentration that
 * keeps tables opening. */
static void reset(void) {
    crp_twister *twister = &state.twister;
    memset(&state, 0, sizeof state);
    CHECK(crp_process_init(&state.process, 20, 0.2, &error) == CRP_OK);
    crp_twister_seed(twister, 1);
    for (int i = 0; i < ROWS; i++) {
        double spread = 1 / sqrt(crp_draw_gamma(twister, 2));
        state.weights[i] = 1;
        for (int j = 0; j < COLUMNS; j++) {
            bool is_gap = i == 7 || crp_twister_roll(twister) < 0.1;
            rows[i][j] = is_gap ? NAN : 8 * (i / 13 >> j) + spread * crp_draw_normal(twister);
            state.filled[i][j] = is_gap ? 0 : rows[i][j];
        }
        for (int j = 0; j < VARIABLES; j++)
            codes[i][j] = crp_twister_roll(twister) < 0.1 ? -1 : (j ? i / 13 : i) % levels[j];
    }
    for (int j = 0; j < COLUMNS; j++)
        state.scale[j * width + j % width] = 1;
    state.switches[0] = state.switches[1] = true;
    numbers = (crp_gaussian_model){
        .n_rows = ROWS,
        .columns = COLUMNS,
        .width = width,
        .rows = rows[0],
        .low = low,
        .high = high,
        .log_volume = 10,
        .degrees = 8,
        .scale_degrees = 4,
        .scale_mean = 1,
        .heavy_chance = 0.9,
        .broad_chance = 0.3,
        .filled = state.filled[0],
        .weights = state.weights,
        .scale = state.scale,
        .tails = INFINITY,
    };
}

static crp_status open_chain(void) {
    reset();
    CRP_TRY(crp_gaussian_new(&groups[0], &numbers, &state.twister, &error));
    CRP_TRY(crp_categories_new(&groups[1], &categories, &state.twister, &error));
    return crp_seating_new(&seating, groups, 2, state.labels, ROWS, &state.process, &state.twister,
                           &error);
}

static void close_chain(void) {
    crp_seating_free(seating);
    crp_group_free(groups[0]);
    crp_group_free(groups[1]);
    seating = NULL;
    groups[0] = groups[1] = NULL;
}

static void check_whole(void) {
    int32_t occupied = 0, seated = 0;
    for (int32_t k = 1; k < seating->end; k++) {
        const crp_component *table = crp_seating_table(seating, k);
        const crp_gaussian_part *part = table->parts[0];
        int32_t size = 0, missing = 0;
        double sum = 0;
        for (int32_t i = 0; i < seating->n_seated; i++)
            if (state.labels[i] == k) {
                size++;
                missing += codes[i][0] < 0;
                sum += state.weights[i] * state.filled[i][0];
            }
        CHECK(table->size == size && part->size == size);
        CHECK(fabs(part->numbers[0] * part->weight - sum) < 1e-8);
        CHECK(*(const int32_t *)table->parts[1] == missing);
        occupied += size > 0;
        seated += size;
    }
    CHECK(occupied == seating->n_occupied && seated == seating->n_seated);
}

/* Calls a job until it ends, and passes a failure on. */
#define FINISH(job)                                                                                \
    for (crp_status status = CRP_PAUSED; status != CRP_OK; pauses += status == CRP_PAUSED) {       \
        groups[0]->work = groups[1]->work = head_start;                                            \
        if ((status = (job)) != CRP_OK && status != CRP_PAUSED)                                    \
            return status;                                                                         \
        CHECK(pauses < 1000000);                                                                   \
    }

/* These steps leave labels that are yet to be counted. */
static crp_status start(void) {
    FINISH(crp_search_seed(seating, FIRST_ROWS, 2, &error));
    FINISH(crp_seating_count(seating, FIRST_ROWS, &error));
    FINISH(crp_search_nearest(seating, &error));
    FINISH(crp_seating_count(seating, FIRST_ROWS, &error));
    FINISH(crp_search_guess(seating, &error));
    FINISH(crp_seating_count(seating, FIRST_ROWS, &error));
    FINISH(crp_search_admit(seating, ROWS, &error));
    FINISH(crp_seating_count(seating, ROWS, &error));
    return CRP_OK;
}

static crp_status move(int64_t iterations) {
    FINISH(crp_search_split(seating, ROWS, INFINITY, &error));
    FINISH(crp_search_merge(seating, &error));
    FINISH(crp_chain_run(seating, &(crp_moves){10, true, true, false}, iterations, &error));
    FINISH(crp_chain_run(seating, &(crp_moves){2, true, true, true}, 2, &error));
    return CRP_OK;
}

/* After a failure, the chain goes on with enough memory. */
static bool sample(void) {
    crp_status status = open_chain();
    CHECK((status == CRP_OK) == (seating != NULL));
    if (seating) {
        if ((status = start()) == CRP_OK) {
            status = move(8);
        } else {
            for (int i = 0; i < ROWS; i++)
                state.labels[i] = 1 + i % 3;
            CHECK(crp_seating_count(seating, ROWS, &error) == CRP_OK);
        }
        check_whole();
        if (status != CRP_OK)
            CHECK(move(1) == CRP_OK);
        check_whole();
    }
    close_chain();
    CHECK(status == CRP_OK || status == CRP_NO_MEMORY);
    return status != CRP_OK;
}

/* The most work after which a group does not yet ask for a pause. */
static int64_t longest_shift(void) {
    int64_t work = 0;
    for (int64_t step = INT64_C(1) << 40; step; step /= 2) {
        groups[0]->work = work + step;
        work += crp_product_pause(&seating->product) == CRP_OK ? step : 0;
    }
    return work;
}

static void test_pausing_at_every_chance_changes_nothing(void) {
    static struct state unpaused;
    for (int eager = 0; eager < 2; eager++) {
        CHECK(open_chain() == CRP_OK);
        head_start = eager ? longest_shift() : INT64_MIN;
        pauses = 0;
        CHECK(start() == CRP_OK && move(8) == CRP_OK);
        check_whole();
        close_chain();
        CHECK(eager ? pauses > 1000 : pauses == 0);
        if (!eager)
            memcpy(&unpaused, &state, sizeof state);
    }
    CHECK(!memcmp(&unpaused, &state, sizeof state));
    head_start = pauses = 0;
}

enum { TABLES = 3 };
static double summaries[TABLES * (1 + COLUMNS + COLUMNS * COLUMNS)];

static void summarise(void) {
    static const int32_t some[CRP_LANES + 1] = {7, ROWS - 1};
    double shares[2 + 5], scores[CRP_LANES + 1];
    CHECK(open_chain() == CRP_OK && start() == CRP_OK && move(2) == CRP_OK);
    CHECK(crp_seating_tables(seating) >= TABLES && crp_group_summary_length(groups[1]) == 2 + 5);
    for (int32_t k = 0; k < TABLES; k++) {
        crp_seating_summarise(seating, 0, k + 1, summaries + k * crp_group_summary_length(*groups));
        crp_seating_summarise(seating, 1, k + 1, shares);
        crp_seating_predict(seating, k + 1, some, CRP_LANES + 1, false, scores);
        CHECK(fabs(shares[0] + shares[1] - 1) < 1e-12 && scores[CRP_LANES] == scores[2]);
    }
    close_chain();
}

static bool predict(void) {
    static double scores[TABLES][ROWS], filled[ROWS][COLUMNS];
    crp_students students = {COLUMNS, width, TABLES, summaries};
    memset(scores, 0, sizeof scores);
    memcpy(filled, rows, sizeof rows);
    if (crp_students_predict(&students, rows[0], ROWS, scores[0], crp_cpu_path(), &error) ||
        crp_students_fill(&students, filled[0], ROWS, &error))
        return true;
    CHECK(fabs(scores[0][7]) < 1e-9); /* a row of nothing but gaps */
    for (int i = 0; i < ROWS; i++) {
        CHECK(isfinite(scores[TABLES - 1][i]));
        for (int j = 0; j < COLUMNS; j++)
            CHECK(isnan(rows[i][j]) ? isfinite(filled[i][j]) : filled[i][j] == rows[i][j]);
    }
    return false;
}

int main(void) {
    for (width = 1; width <= COLUMNS; width += COLUMNS - 1) {
        fail_each_allocation("mixture chain", sample);
        summarise();
        fail_each_allocation("mixture predictions", predict);
        test_pausing_at_every_chance_changes_nothing();
    }
}
