#include "handle.h"

#include <errno.h>
#include <stddef.h>

#include "given.h"

/* Standard C gives each thread an errno of its own, so its address tells threads apart. */
static const void *this_thread(void) {
    return &errno;
}

void crp_loan_begin(crp_loan *loan, crp_restaurant *restaurant) {
    *loan = (crp_loan){restaurant, this_thread(), loan->serial + 1};
}

void crp_loan_end(crp_loan *loan) {
    loan->thread = NULL;
}

static crp_status seat(crp_restaurant *restaurant, int64_t *answer, crp_error *error) {
    int32_t table = crp_restaurant_seat_one(restaurant);
    if (table == 0) /* The slower call says why. */
        CRP_TRY(crp_restaurant_seat(restaurant, &table, NULL, 1, error));
    *answer = table;
    return CRP_OK;
}

crp_status crp_handle_ask(crp_loan *loan, int64_t serial, crp_request request, int64_t number,
                          const double *log_liks, int64_t *answer, crp_error *error) {
    if (loan->thread != this_thread() || loan->serial != serial)
        return crp_fail(error, CRP_INVALID,
                        "a handle must be used inside its block `with restaurant.compiled()`, on "
                        "the thread that entered it");
    crp_restaurant *restaurant = loan->restaurant;
    *answer = 0;
    switch (request) {
    case CRP_ASK_SEAT:
        return seat(restaurant, answer, error);
    case CRP_ASK_SEAT_GIVEN:
        return crp_restaurant_seat_given(restaurant, log_liks, number, answer, error);
    case CRP_ASK_SEAT_AT:
        return crp_restaurant_seat_at(restaurant, number, error);
    case CRP_ASK_OPEN_TABLE:
        return crp_restaurant_place(restaurant, answer, error);
    case CRP_ASK_LEAVE:
        CRP_TRY(crp_restaurant_leave(restaurant, number, error));
        *answer = restaurant->tables[number].size;
        break;
    case CRP_ASK_SIZE:
        CRP_TRY(crp_restaurant_check_known(restaurant, number, error));
        *answer = restaurant->tables[number].size;
        break;
    case CRP_ASK_N_TABLES:
        *answer = restaurant->n_tables;
        break;
    case CRP_ASK_WIDTH:
        *answer = restaurant->highest + 1;
        break;
    }
    return CRP_OK;
}
