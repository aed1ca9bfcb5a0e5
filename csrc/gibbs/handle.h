/* The way in for users' compiled code, which holds no reference and takes no lock.
 *
 * A restaurant is lent through a loan, whose memory is reused but never freed. A handle is the
 * loan's address and its serial number, so a stale handle is recognised without touching a
 * restaurant that may be gone. */
#ifndef CRP_HANDLE_H
#define CRP_HANDLE_H

#include "restaurant/restaurant.h"

/* python: begin */
typedef struct {
    crp_restaurant *restaurant;
    const void *thread; /* the borrower, or NULL */
    int64_t serial;
} crp_loan;

/* Lends to the calling thread, which must hold the restaurant's lock until the loan ends. */
void crp_loan_begin(crp_loan *loan, crp_restaurant *restaurant);
void crp_loan_end(crp_loan *loan);

/* Users' caches hold these numbers and the next function's signature, for one CRP_VERSION. */
typedef enum {
    CRP_ASK_SEAT,
    CRP_ASK_SEAT_GIVEN,
    CRP_ASK_SEAT_AT,
    CRP_ASK_OPEN_TABLE,
    CRP_ASK_LEAVE,
    CRP_ASK_SIZE,
    CRP_ASK_N_TABLES,
    CRP_ASK_WIDTH
} crp_request;

/* `number` is a table, or the length of `log_liks`, where the request takes one. */
crp_status crp_handle_ask(crp_loan *loan, int64_t serial, crp_request request, int64_t number,
                          const double *log_liks, int64_t *answer, crp_error *error);
/* python: end */

#endif
