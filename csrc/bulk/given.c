#include "given.h"

#include "math/categorical.h"

/* Summed in this way so that it does not cancel near discount 1. */
static double weight(const crp_process *process, double joiners, double tables) {
    return joiners + (1 - process->discount) * tables;
}

static double whole_weight(const crp_given *given, const crp_process *process) {
    return weight(process, crp_given_joiners(given), crp_given_tables(given));
}

double crp_given_append(crp_given *given, const int64_t *sizes, int64_t n) {
    double joiners = crp_given_joiners(given), tables = crp_given_tables(given);
    for (int64_t i = 0; i < n; i++) {
        int64_t k = given->length++, size = given->sizes[k] = sizes[i];
        given->joiners[k] = joiners += size > 0 ? (double)(size - 1) : 0;
        given->tables[k] = tables += size > 0;
    }
    return joiners + tables;
}

crp_status crp_given_check(const crp_given *given, const crp_process *process, crp_error *error) {
    if (crp_given_tables(given) > process->most_tables)
        return crp_fail(error, CRP_INVALID,
                        "given must fill at most %.0f tables at concentration %s and discount %s, "
                        "not %.0f",
                        process->most_tables, crp_show(process->concentration).text,
                        crp_show(process->discount).text, crp_given_tables(given));
    return CRP_OK;
}

crp_break crp_given_break_all(const crp_given *given, const crp_process *process,
                              crp_twister *twister) {
    return crp_stick_break(twister, whole_weight(given, process),
                           crp_process_notional(process, crp_given_tables(given)));
}

crp_break crp_given_break(const crp_given *given, const crp_process *process, crp_twister *twister,
                          int64_t k, double later) {
    if (given->sizes[k] == 0)
        return (crp_break){0, 1};
    double after = weight(process, crp_given_joiners(given) - given->joiners[k],
                          crp_given_tables(given) - given->tables[k]);
    return crp_stick_break(twister, (double)given->sizes[k] - process->discount, after + later);
}

/* A table's weight has three parts: its newcomers, its given joiners, and 1 - discount. */
int32_t crp_given_join(const crp_given *given, const crp_process *process, crp_twister *twister,
                       const int32_t *places, int64_t n) {
    double point = crp_twister_roll(twister) * ((double)n + whole_weight(given, process));
    if (point < (double)n)
        return places[(int64_t)point];
    if (point - (double)n < crp_given_joiners(given))
        return (int32_t)crp_draw_categorical(twister, given->joiners, given->length);
    if (crp_given_tables(given) == (double)given->length) /* No place is empty, so any will do. */
        return (int32_t)(crp_twister_roll(twister) * (double)given->length);
    return (int32_t)crp_draw_categorical(twister, given->tables, given->length);
}
