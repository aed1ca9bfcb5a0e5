/* The step of a collapsed Gibbs sampler that seats one customer (Neal, 2000). */
#ifndef CRP_GIVEN_H
#define CRP_GIVEN_H

#include "restaurant/restaurant.h"

/* python: begin */
/* One roll on the weights times exp(log_liks). Values at tables without weight are ignored. */
crp_status crp_restaurant_seat_given(crp_restaurant *restaurant, const double *log_liks, int64_t n,
                                     int64_t *table, crp_error *error);
/* python: end */

#endif
