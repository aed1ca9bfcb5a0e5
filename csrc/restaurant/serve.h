/* Replays arrivals and departures in time order. */
#ifndef CRP_SERVE_H
#define CRP_SERVE_H

#include "restaurant.h"

/* python: begin */
typedef struct {
    int64_t n;                                /* customers, numbered as in the caller's arrays */
    const double *arrivals, *departures;      /* infinity: stays */
    const int64_t *by_arrival, *by_departure; /* the customers in each order; NULL: 0, 1, ... */

    int32_t *tables; /* zeroed; gets each customer's table, or keeps 0 if turned away */
    bool *opened;    /* zeroed; whether they opened it */
    uint8_t *events; /* room for 2n; gets each crp_event in turn */

    int64_t arrived, departed, n_events; /* progress, from 0 */
} crp_service;

typedef enum { CRP_TURNED_AWAY, CRP_JOINED, CRP_OPENED, CRP_LEFT, CRP_EMPTIED } crp_event;

/* At a tie departures go first, but nobody leaves before arriving. Pauses. */
crp_status crp_serve(crp_restaurant *restaurant, crp_service *service, crp_error *error);
/* python: end */

#endif
