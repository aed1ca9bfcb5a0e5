/* The restaurant's invariants under random use, its dice against a scan, and failed allocations. */
#include "check.h"
#include "gibbs/given.h"
#include "gibbs/handle.h"
#include "restaurant/serve.h"

#include <math.h>
#include <string.h>

static crp_error error;

/* Recounts everything that the restaurant keeps up to date. */
static void check_invariants(const crp_restaurant *restaurant) {
    const crp_line *line = &restaurant->line;
    int64_t customers = 0, occupied = 0, highest = 0;
    crp_counts so_far = {0, 0};
    for (int64_t table = 1; table <= restaurant->known; table++) {
        const crp_table *entry = &restaurant->tables[table];
        CHECK(entry->size >= 0 && entry->size <= entry->capacity);
        CHECK(entry->size > 0 || !entry->closed);
        customers += entry->size;
        occupied += entry->size > 0;
        highest = entry->size > 0 ? table : highest;

        int64_t place = table - 1;
        crp_counts before = {0, 0}, own = crp_restaurant_counts(restaurant, table);
        for (int level = 0; level <= line->root.level; level++, place /= CRP_FAN) {
            const crp_node *node = &line->levels[level][place / CRP_FAN];
            before.joiners += node->joiners[place % CRP_FAN];
            before.tables += node->tables[place % CRP_FAN];
        }
        if (place == line->root.place)
            CHECK(before.joiners == so_far.joiners && before.tables == so_far.tables);
        else
            CHECK(own.tables == 0 && before.joiners == 0 && before.tables == 0);
        so_far.joiners += own.joiners;
        so_far.tables += own.tables;
    }
    CHECK(so_far.joiners == line->total.joiners && so_far.tables == line->total.tables);
    CHECK(customers == restaurant->n_customers && occupied == restaurant->n_tables);
    CHECK(highest == restaurant->highest && restaurant->known <= restaurant->max_tables);

    const crp_vacancies *heap = &restaurant->vacancies;
    CHECK(heap->count == restaurant->known - occupied);
    for (int64_t i = 0; i < heap->count; i++) {
        CHECK(restaurant->tables[heap->numbers[i]].size == 0);
        CHECK(i == 0 || heap->numbers[(i - 1) / 2] < heap->numbers[i]);
    }
}

static crp_status start(crp_restaurant *restaurant, double concentration, double discount,
                        int64_t capacity) {
    crp_process process;
    CHECK(crp_process_init(&process, concentration, discount, &error) == CRP_OK);
    crp_status status =
        crp_restaurant_init(restaurant, &process, CRP_MOST_TABLES, capacity, &error);
    crp_twister_seed(&restaurant->twister, 1);
    return status;
}

/* The textbook dice roll; 0 for a new table. */
static int64_t scan(const crp_restaurant *restaurant, double roll) {
    double point = roll * crp_restaurant_total(restaurant);
    crp_counts so_far = {0, 0};
    for (int64_t table = 0;; table++) {
        so_far.joiners += crp_restaurant_counts(restaurant, table).joiners;
        so_far.tables += crp_restaurant_counts(restaurant, table).tables;
        if (crp_line_point(crp_restaurant_scale(restaurant), so_far) > point)
            return table;
    }
}

/* One restaurant rolls on a vector path. Its twin is seated by hand, wherever the scan points. */
static void test_random_use(crp_path path, double concentration, double discount,
                            int64_t capacity) {
    /* Small capacities end the seating of parties together, so not every run may set them. */
    bool capped = capacity < CRP_MOST_CUSTOMERS;
    crp_restaurant both[2];
    crp_twister choices;
    crp_twister_seed(&choices, 2);
    for (int i = 0; i < 2; i++)
        CHECK(start(&both[i], concentration, discount, capacity) == CRP_OK);
    both[0].twister.path = path;
    for (int round = 0; round < 40; round++) {
        int32_t tables[700];
        double rolls[700];
        int n = (int)(crp_twister_word(&choices) % 700);
        if (crp_restaurant_seat(&both[0], tables, rolls, n, &error) == CRP_FULL)
            n = 0;
        for (int j = 0; j < n; j++) {
            int64_t table = scan(&both[1], rolls[j]);
            CHECK(crp_restaurant_place(&both[1], &table, &error) == CRP_OK && table == tables[j]);
        }
        for (int change = 0; change < round % 4 * 20; change++) {
            int64_t table = 1 + crp_twister_word(&choices) % (both[0].known + 1);
            uint32_t kind = crp_twister_word(&choices) % 8;
            for (int i = 0; i < 2; i++) /* Some of these are refused, which must do no harm. */
                if (kind < 2)
                    crp_restaurant_set_closed(&both[i], table, kind, &error);
                else if (kind == 2 && capped)
                    crp_restaurant_set_capacity(&both[i], table, 1 + change * change, &error);
                else
                    crp_restaurant_leave(&both[i], table, &error);
        }
        check_invariants(&both[0]);
        check_invariants(&both[1]);
    }
    for (int i = 0; i < 2; i++)
        crp_restaurant_free(&both[i]);
}

/* Each way of opening tables in turn. After a failure the same restaurant must carry on. */
static bool grow_in_every_way(void) {
    enum { N = 5000 };
    static int64_t plan[20];
    static int32_t tables[N];
    static double scratch[N], times[N], never[N];
    static bool opened[N];
    static uint8_t events[2 * N];
    for (int i = 0; i < N; i++) {
        plan[i % 20] = i % 2;
        never[i] = INFINITY;
    }
    crp_restaurant restaurant;
    bool failed = start(&restaurant, 1e9, 0, 2) != CRP_OK;
    for (int way = 0; way < 6 && restaurant.line.room > 0; way++) {
        int64_t goal = restaurant.line.room + 1, table;
        while (restaurant.known < goal) {
            crp_status status;
            memset(scratch, 0, sizeof scratch);
            crp_service service = {1000, times, never, NULL, NULL, tables, opened, events, 0, 0, 0};
            if (way == 0)
                status = crp_restaurant_furnish(&restaurant, plan, NULL, 20, &error);
            else if (way == 1)
                status = crp_restaurant_place(&restaurant, &(int64_t){0}, &error);
            else if (way == 2)
                status = crp_restaurant_seat_given(&restaurant, scratch, restaurant.highest + 1,
                                                   &table, &error);
            else if (way == 3)
                status = crp_restaurant_seat_one(&restaurant) ? CRP_OK : CRP_NO_MEMORY;
            else if (way == 4)
                status = crp_restaurant_seat(&restaurant, tables, NULL, N, &error);
            else
                status = crp_serve(&restaurant, &service, &error);
            CHECK(status == CRP_OK || status == CRP_NO_MEMORY);
            /* Serving tries a failed seat again, to learn the reason, and may then succeed. */
            failed |= status != CRP_OK || (way == 5 && until_failure < 0);
            check_invariants(&restaurant);
        }
    }
    crp_restaurant_free(&restaurant);
    return failed;
}

/* Through a handle, far enough for the likelihoods to leave the stack. A failure changes nothing.
 */
static bool step_through_a_handle(void) {
    static double log_liks[400];
    crp_restaurant restaurant;
    crp_loan loan = {0};
    bool failed = start(&restaurant, 1e9, 0, CRP_MOST_CUSTOMERS) != CRP_OK;
    crp_loan_begin(&loan, &restaurant);
    int64_t answer;
    while (restaurant.line.room > 0 && restaurant.highest < 300) {
        int64_t before = restaurant.n_customers;
        crp_status status = crp_handle_ask(&loan, loan.serial, CRP_ASK_SEAT_GIVEN,
                                           restaurant.highest + 1, log_liks, &answer, &error);
        CHECK(status == CRP_OK || status == CRP_NO_MEMORY);
        CHECK(restaurant.n_customers == before + (status == CRP_OK));
        failed |= status != CRP_OK;
    }
    crp_loan_end(&loan);
    crp_restaurant_free(&restaurant);
    CHECK(crp_handle_ask(&loan, loan.serial, CRP_ASK_SEAT, 0, NULL, &answer, &error) ==
          CRP_INVALID);
    return failed;
}

int main(void) {
    for (crp_path path = CRP_PORTABLE; path <= crp_cpu_path(); path++) {
        test_random_use(path, 1, 0, CRP_MOST_CUSTOMERS);
        test_random_use(path, 60, 0, 400);
        test_random_use(path, 1, 0.6, CRP_MOST_CUSTOMERS);
        test_random_use(path, 300, 0.5, CRP_MOST_CUSTOMERS);
        test_random_use(path, 40, -0.5, CRP_MOST_CUSTOMERS);
        test_random_use(path, 5, 0, 3);
        test_random_use(path, 1e5, 0.3, 2);
        test_random_use(path, 20, -0.5, 200);
    }
    printf("restaurant: equal to a scan on %d paths\n", (int)crp_cpu_path() + 1);
    fail_each_allocation("restaurant", grow_in_every_way);
    fail_each_allocation("handle", step_through_a_handle);
}
