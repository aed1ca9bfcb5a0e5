/* How the core reports failure. A fallible function returns a status, takes a crp_error as its last
 * argument, and leaves its object valid whatever happens. */
#ifndef CRP_STATUS_H
#define CRP_STATUS_H

/* python: begin */
typedef enum {
    CRP_OK,
    CRP_PAUSED,    /* A long job stopped after some 10 ms, so that Ctrl-C is heard. Call again. */
    CRP_INVALID,   /* An argument is out of range. */
    CRP_FULL,      /* No seat is left. */
    CRP_NO_MEMORY, /* An allocation failed. */
    CRP_NO_TABLE   /* No table has ever had that number. */
} crp_status;

typedef struct {
    char message[320];
} crp_error;
/* python: end */

/* MinGW has two printfs, and its <stdio.h> says which one is in use. */
#ifdef __MINGW32__
#include <stdio.h>
#define CRP_PRINTF __MINGW_PRINTF_FORMAT
#else
#define CRP_PRINTF printf
#endif

/* Writes the message and returns the status. */
crp_status crp_fail(crp_error *error, crp_status status, const char *format, ...)
    __attribute__((format(CRP_PRINTF, 3, 4), cold));

/* Passes any status but CRP_OK on to the caller. */
#define CRP_TRY(call)                                                                              \
    do {                                                                                           \
        crp_status tried = (call);                                                                 \
        if (tried != CRP_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

/* A number with as few digits as tell it from its neighbours: pass crp_show(x).text to "%s". */
typedef struct {
    char text[32];
} crp_shown;

crp_shown crp_show(double value);

#endif
