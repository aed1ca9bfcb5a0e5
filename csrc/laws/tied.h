/* The likelihood of parameters that many seatings share. */
#ifndef CRP_LAWS_TIED_H
#define CRP_LAWS_TIED_H

#include <stdint.h>

/* python: begin */
/* values[i], which is above 0, occurs counts[i] times. */
typedef struct {
    const int64_t *values, *counts;
    int64_t length;
} crp_histogram;

/* It depends on the seatings through these alone, so its cost does not grow with their number. */
typedef struct {
    crp_histogram customers, tables; /* of each seating */
    crp_histogram sizes;             /* of each table */
} crp_tied;

/* Up to a constant. `weight` is concentration + discount, from 1e-100 to 1e100, and
 * 0 <= discount < 1. */
double crp_tied_log_likelihood(const crp_tied *tied, double weight, double discount);
/* python: end */

#endif
