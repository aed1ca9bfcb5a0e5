/* The two parameters of the process: their valid ranges, and the weight of a new table. */
#ifndef CRP_PROCESS_H
#define CRP_PROCESS_H

#include <stdint.h>

#include "status.h"

/* python: begin */
typedef struct {
    double concentration;
    double discount;
    double most_tables; /* concentration / |discount| under a negative discount, else infinity */
} crp_process;

crp_status crp_process_init(crp_process *process, double concentration, double discount,
                            crp_error *error);

/* Checks what the Indian buffet asks beyond a valid process. */
crp_status crp_process_check_buffet(double mass, double discount, crp_error *error);

/* Roughly how many tables n more customers open, after `customers` sat down at `tables`.
 * Good for size limits and for choosing an algorithm, never for a result. */
double crp_process_forecast(const crp_process *process, double customers, double tables, double n);
/* python: end */

/* How far K grows from `tables` over `span` under dK/dt = concentration + discount * K. */
double crp_process_growth(const crp_process *process, double tables, double span);

/* The weight of the notional table while `tables` are occupied. */
static inline double crp_process_notional(const crp_process *process, double tables) {
    if (tables == 0)
        return 1;
    /* Counted in whole tables, because 0.9 - 0.3 * 3 is not 0. */
    if (process->discount < 0)
        return -process->discount * (process->most_tables - tables);
    return process->concentration + process->discount * tables;
}

#endif
