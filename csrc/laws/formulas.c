#include "formulas.h"

#include <math.h>
#include <stdbool.h>

#include "future.h"

/* The laws' relative error grows in proportion to a negative discount; here it is about 1e-8. */
#define LEAST_DISCOUNT -1e6

enum { WORK_BETWEEN_PAUSES = 100000 };

crp_status crp_law_process(crp_process *process, double concentration, double discount,
                           crp_error *error) {
    CRP_TRY(crp_process_init(process, concentration, discount, error));
    if (discount < LEAST_DISCOUNT)
        return crp_fail(error, CRP_INVALID, "discount must be at least %g in a law, not %s",
                        LEAST_DISCOUNT, crp_show(discount).text);
    return CRP_OK;
}

crp_status crp_law_process_at(crp_process *process, const crp_law_parameters *parameters, int64_t i,
                              crp_error *error) {
    return crp_law_process(process, parameters->concentrations[i * parameters->concentration_step],
                           parameters->discounts[i * parameters->discount_step], error);
}

/* The log chance that `others` customers in a row keep away from the first customer's table. */
static double log_shunned(const crp_present *first, crp_memo *memo, double others) {
    double opening = first->opening, joining = first->joining;
    if (opening < 1e-100 && others > 0)
        return log(opening / joining) -
               joining * crp_digamma_difference(memo, 1, joining, others - 1);
    return -joining * crp_digamma_difference(memo, opening, joining, others);
}

/* n / size times the beta-binomial chance that the first customer's table holds `size`. */
static double spectrum(const crp_present *first, crp_memo memos[3], double concentration, double n,
                       double size) {
    if (size < 1 || size > n)
        return 0;
    double others = n - size, total = others + crp_total(first);
    double joined = crp_log_rising_ratio(memos + 1, first->joining, 1, -first->discount, size - 1);
    double diluted = crp_log_rising_ratio(memos + 2, total, others + 1, concentration, size - 1);
    return n / size * exp(log_shunned(first, memos, others) + joined - diluted);
}

static double log_dish(const crp_present *first, crp_memo memos[2], double n, double size) {
    double others = n - size, gap = others + first->opening;
    return log_shunned(first, memos, others) -
           gap * crp_digamma_difference(memos + 1, first->joining, gap, size - 1);
}

/* What the values of one call share. */
typedef struct {
    double seated, tables;
    crp_memo memos[3];
} setting;

static double evaluate(crp_law law, setting *set, const crp_process *process, double n,
                       double size) {
    /* In an empty restaurant the first customer opens a table, and `now` is just after. */
    double certain = set->seated == 0 ? 1 : 0, occupied = set->tables + certain;
    double m = n - certain, d = process->discount;
    crp_present now = {crp_process_notional(process, occupied),
                       set->seated - set->tables + occupied * (1 - d), d};
    if (m < 0)
        return law == CRP_LAW_DISCOVERY;
    switch (law) {
    case CRP_LAW_OPENERS: {
        double mean = certain + crp_future_openers(&now, set->memos, m);
        return mean > process->most_tables ? process->most_tables : mean;
    }
    case CRP_LAW_JOINERS:
        return crp_future_joiners(&now, set->memos, m);
    case CRP_LAW_VARIANCE:
        return crp_future_variance(&now, set->memos, m);
    case CRP_LAW_DISCOVERY:
        return crp_future_discovery(&now, set->memos, m);
    case CRP_LAW_SPECTRUM:
        return spectrum(&now, set->memos, process->concentration, n, size);
    default:
        return log_dish(&now, set->memos, n, size);
    }
}

crp_status crp_law_evaluate(crp_law law, double seated, double tables, double n, double size,
                            double concentration, double discount, double *value,
                            crp_error *error) {
    crp_process process;
    CRP_TRY(crp_law_process(&process, concentration, discount, error));
    *value = evaluate(law, &(setting){.seated = seated, .tables = tables}, &process, n, size);
    return CRP_OK;
}

crp_status crp_law_evaluate_all(crp_law law, double seated, double tables, crp_law_batch *batch,
                                crp_error *error) {
    setting set = {.seated = seated, .tables = tables};
    bool may_sum = law == CRP_LAW_JOINERS || law == CRP_LAW_VARIANCE;
    for (int64_t work = 0; batch->done < batch->count; batch->done++) {
        if (work > WORK_BETWEEN_PAUSES)
            return CRP_PAUSED;
        int64_t i = batch->done;
        crp_process process;
        CRP_TRY(crp_law_process_at(&process, &batch->parameters, i, error));
        batch->values[i] = evaluate(law, &set, &process, (double)batch->ns[i * batch->n_step],
                                    (double)batch->sizes[i * batch->size_step]);
        /* Near discount 1, a value may be a sum of thousands of terms. */
        work += may_sum && process.discount > 0.99 ? 1000 : 1;
    }
    return CRP_OK;
}

double crp_law_odds_shortfall(double openers, double joiners, double weight, double discount) {
    crp_present first = {weight, 1 - discount, discount};
    crp_memo memo = {0};
    double m = round(openers + joiners);
    return log(openers / crp_future_openers(&first, &memo, m) *
               (crp_future_joiners(&first, &memo, m) / joiners));
}
