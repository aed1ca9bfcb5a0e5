#include "formulas.h"

#include "../cpu.h"
#include "future.h"

/* The laws' relative error grows in proportion to a negative discount; here it is about 1e-8. */
#define LEAST_DISCOUNT -1e6

#define WORK_BETWEEN_PAUSES 50000

crp_status crp_law_process(crp_process *process, double concentration, double discount,
                           crp_error *error) {
    CRP_TRY(crp_process_init(process, concentration, discount, error));
    if (discount < LEAST_DISCOUNT)
        return crp_fail(error, CRP_INVALID, "discount must be at least %g in a law, not %s",
                        LEAST_DISCOUNT, crp_show(discount).text);
    return CRP_OK;
}

/* The log chance that `others` customers in a row keep away from the first customer's table. */
static double log_shunned(const crp_present *first, crp_memo *memo, double others) {
    double opening = first->opening, joining = first->joining;
    if (others == 0)
        return 0;
    if (opening > 1e-100)
        return -joining * crp_rising_rate(memo, opening, joining, others);
    return log(opening / joining) - joining * crp_rising_rate(memo, 1, joining, others - 1);
}

/* n / size times the beta-binomial chance that the first customer's table holds `size`. */
static double spectrum(const crp_present *first, crp_memo memos[3], double concentration, double n,
                       double size) {
    if (size < 1 || size > n)
        return 0;
    double others = n - size, total = others + first->opening + first->joining;
    return n / size *
           exp(log_shunned(first, memos, others) +
               crp_rising_ratio(memos + 1, first->joining, 1, -first->discount, size - 1) -
               crp_rising_ratio(memos + 2, total, others + 1, concentration, size - 1));
}

static double log_dish(const crp_present *first, crp_memo memos[2], double n, double size) {
    double others = n - size, gap = others + first->opening;
    return log_shunned(first, memos, others) -
           gap * crp_rising_rate(memos + 1, first->joining, gap, size - 1);
}

CRP_INLINE double evaluate(crp_law law, const crp_process *process, crp_memo memos[3],
                           double seated, double tables, double n, double size) {
    /* In an empty restaurant the first customer opens a table for certain; go on from there. */
    double certain = seated == 0, discount = process->discount;
    if (certain && n == 0)
        return law == CRP_LAW_DISCOVERY;
    seated += certain;
    tables += certain;
    crp_present now = {crp_process_notional(process, tables),
                       seated - tables + tables * (1 - discount), discount};
    switch (law) {
    case CRP_LAW_OPENERS: {
        double mean = certain + crp_future_openers(&now, memos, n - certain);
        return mean < process->most_tables ? mean : process->most_tables;
    }
    case CRP_LAW_JOINERS:
        return crp_future_joiners(&now, memos, n - certain);
    case CRP_LAW_VARIANCE:
        return crp_future_variance(&now, memos, n - certain);
    case CRP_LAW_DISCOVERY:
        return crp_future_discovery(&now, memos, n - certain);
    case CRP_LAW_SPECTRUM:
        return spectrum(&now, memos, process->concentration, n, size);
    default:
        return log_dish(&now, memos, n, size);
    }
}

crp_status crp_law_evaluate(crp_law law, double seated, double tables, double n, double size,
                            double concentration, double discount, double *value,
                            crp_error *error) {
    crp_process process;
    CRP_TRY(crp_law_process(&process, concentration, discount, error));
    *value = evaluate(law, &process, (crp_memo[3]){{0}}, seated, tables, n, size);
    return CRP_OK;
}

crp_status crp_law_evaluate_all(crp_law law, double seated, double tables, crp_law_batch *batch,
                                crp_error *error) {
    const crp_law_batch in = *batch;
    crp_memo memos[3] = {{0}};
    crp_process process = {NAN, NAN, NAN};
    for (int64_t i = in.done, work = 0; i < in.count; i++) {
        if (work > WORK_BETWEEN_PAUSES) {
            batch->done = i;
            return CRP_PAUSED;
        }
        double concentration = in.concentrations[i * in.concentration_step];
        double discount = in.discounts[i * in.discount_step];
        if (concentration != process.concentration || discount != process.discount)
            CRP_TRY(crp_law_process(&process, concentration, discount, error));
        double n = (double)in.ns[i * in.n_step], size = (double)in.sizes[i * in.size_step];
        in.values[i] = evaluate(law, &process, memos, seated, tables, n, size);
        /* Near discount 1, a value may be a sum of thousands of terms. */
        work += discount > 0.99 && (law == CRP_LAW_JOINERS || law == CRP_LAW_VARIANCE) ? 1000 : 1;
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
