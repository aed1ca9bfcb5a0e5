#include "serve.h"

#include <math.h>
#include <stddef.h>

enum { EVENTS_BETWEEN_PAUSES = 1 << 16 };

static void record(crp_service *service, double time, crp_event event) {
    service->times[service->n_events] = time;
    service->events[service->n_events++] = (uint8_t)event;
}

static crp_status depart(crp_restaurant *restaurant, crp_service *service, int64_t customer,
                         crp_error *error) {
    int32_t table = service->tables[customer];
    CRP_TRY(crp_restaurant_leave(restaurant, table, error));
    record(service, service->departures[customer],
           restaurant->tables[table].size > 0 ? CRP_LEFT : CRP_EMPTIED);
    return CRP_OK;
}

static crp_status arrive(crp_restaurant *restaurant, crp_service *service, int64_t customer,
                         crp_error *error) {
    double time = service->arrivals[customer];
    if (crp_restaurant_total(restaurant) == 0) {
        record(service, time, CRP_TURNED_AWAY);
        return CRP_OK;
    }
    int32_t table = crp_restaurant_seat_one(restaurant);
    if (table == 0) /* The slower call says why. */
        CRP_TRY(crp_restaurant_seat(restaurant, &table, NULL, 1, error));
    service->tables[customer] = table;
    service->opened[customer] = restaurant->tables[table].size == 1;
    record(service, time, service->opened[customer] ? CRP_OPENED : CRP_JOINED);
    /* Their turn among the departures came before they had a table, and was passed over. */
    if (service->departures[customer] == time)
        return depart(restaurant, service, customer, error);
    return CRP_OK;
}

/* The time of the next customer in `order`, of whom `done` have had their turn. */
static double next_time(const double *times, const int64_t *order, int64_t done, int64_t n) {
    return done < n ? times[order[done]] : INFINITY;
}

crp_status crp_serve(crp_restaurant *restaurant, crp_service *service, crp_error *error) {
    for (int step = 0; step < EVENTS_BETWEEN_PAUSES; step++) {
        int64_t n = service->n;
        double arrival = next_time(service->arrivals, service->by_arrival, service->arrived, n);
        double departure =
            next_time(service->departures, service->by_departure, service->departed, n);
        if (arrival < departure) {
            CRP_TRY(arrive(restaurant, service, service->by_arrival[service->arrived++], error));
        } else if (departure < INFINITY) {
            int64_t customer = service->by_departure[service->departed++];
            if (service->tables[customer] != 0)
                CRP_TRY(depart(restaurant, service, customer, error));
        } else {
            return CRP_OK;
        }
    }
    return CRP_PAUSED;
}
