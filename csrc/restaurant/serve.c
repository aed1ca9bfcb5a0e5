#include "serve.h"

#include <math.h>
#include <stddef.h>

enum { EVENTS_BETWEEN_PAUSES = 1 << 16 };

static void record(crp_service *service, crp_event event) {
    service->events[service->n_events++] = (uint8_t)event;
}

static crp_status depart(crp_restaurant *restaurant, crp_service *service, int64_t customer,
                         crp_error *error) {
    int32_t table = service->tables[customer];
    if (table == 0) /* Turned away, or yet to arrive at this same instant. */
        return CRP_OK;
    CRP_TRY(crp_restaurant_leave(restaurant, table, error));
    record(service, restaurant->tables[table].size > 0 ? CRP_LEFT : CRP_EMPTIED);
    return CRP_OK;
}

static crp_status arrive(crp_restaurant *restaurant, crp_service *service, int64_t customer,
                         crp_error *error) {
    int32_t table = crp_restaurant_seat_one(restaurant);
    if (table == 0 && crp_restaurant_total(restaurant) == 0) {
        record(service, CRP_TURNED_AWAY);
        return CRP_OK;
    }
    if (table == 0) /* The slower call says why. */
        CRP_TRY(crp_restaurant_seat(restaurant, &table, NULL, 1, error));
    service->tables[customer] = table;
    service->opened[customer] = restaurant->tables[table].size == 1;
    record(service, service->opened[customer] ? CRP_OPENED : CRP_JOINED);
    if (service->departures[customer] == service->arrivals[customer])
        return depart(restaurant, service, customer, error);
    return CRP_OK;
}

typedef struct {
    int64_t customer;
    double time;
} turn;

/* The next turn in `order`, after `done` of the n. */
static turn next_turn(const double *times, const int64_t *order, int64_t done, int64_t n) {
    if (done == n)
        return (turn){0, INFINITY};
    int64_t customer = order ? order[done] : done;
    return (turn){customer, times[customer]};
}

crp_status crp_serve(crp_restaurant *restaurant, crp_service *service, crp_error *error) {
    int64_t n = service->n;
    turn in = next_turn(service->arrivals, service->by_arrival, service->arrived, n);
    turn out = next_turn(service->departures, service->by_departure, service->departed, n);
    for (int step = 0; step < EVENTS_BETWEEN_PAUSES; step++) {
        /* The next turn is fetched before the work, so that this random branch resolves early. */
        if (in.time < out.time) {
            int64_t customer = in.customer;
            in = next_turn(service->arrivals, service->by_arrival, ++service->arrived, n);
            CRP_TRY(arrive(restaurant, service, customer, error));
        } else if (out.time < INFINITY) {
            int64_t customer = out.customer;
            out = next_turn(service->departures, service->by_departure, ++service->departed, n);
            CRP_TRY(depart(restaurant, service, customer, error));
        } else {
            return CRP_OK;
        }
    }
    return CRP_PAUSED;
}
