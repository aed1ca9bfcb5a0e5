#include "formulas.h"

#include "future.h"

/* The laws' relative error grows in proportion to a negative discount; here it is about 1e-8. */
#define LEAST_DISCOUNT -1e6

enum { LANES = 32, WORK_BETWEEN_PAUSES = 100000 };

crp_status crp_law_process(crp_process *process, double concentration, double discount,
                           crp_error *error) {
    CRP_TRY(crp_process_init(process, concentration, discount, error));
    if (discount < LEAST_DISCOUNT)
        return crp_fail(error, CRP_INVALID, "discount must be at least %g in a law, not %s",
                        LEAST_DISCOUNT, crp_show(discount).text);
    return CRP_OK;
}

/* The log chance that `others` customers in a row keep away from the first customer's table. */
CRP_INLINE double log_shunned(bool lane, const crp_present *first, crp_memo *memo, double others) {
    double opening = first->opening, joining = first->joining;
    if (!lane && opening < 1e-100 && others > 0)
        return log(opening / joining) - joining * crp_rising_rate(memo, 1, joining, others - 1);
    return -joining * crp_rate(lane, memo, opening, joining, others);
}

/* n / size times the beta-binomial chance that the first customer's table holds `size`. */
CRP_INLINE double spectrum(bool lane, const crp_present *first, crp_memo memos[3],
                           double concentration, double n, double size) {
    if (!lane && (size < 1 || size > n))
        return 0;
    double others = n - size, total = others + crp_total(first);
    double shunned = log_shunned(lane, first, memos, others);
    double joined = crp_ratio(lane, memos + 1, first->joining, 1, -first->discount, size - 1);
    crp_memo *memo = lane ? NULL : memos + 2;
    double diluted = crp_ratio(lane, memo, total, others + 1, concentration, size - 1);
    return n / size * crp_exp(lane, shunned + joined - diluted);
}

static double log_dish(const crp_present *first, crp_memo memos[2], double n, double size) {
    double others = n - size, gap = others + first->opening;
    return log_shunned(false, first, memos, others) -
           gap * crp_rising_rate(memos + 1, first->joining, gap, size - 1);
}

/* What all the values at one pair of parameters share. */
typedef struct {
    crp_process process;
    crp_present now;
    /* 1 in an empty restaurant: the first customer opens a table, and `now` is just after. */
    double certain;
    crp_memo memos[3];
} setting;

static crp_status prepare(setting *set, double seated, double tables, double concentration,
                          double discount, crp_error *error) {
    CRP_TRY(crp_law_process(&set->process, concentration, discount, error));
    set->certain = seated == 0;
    double occupied = tables + set->certain;
    set->now = (crp_present){crp_process_notional(&set->process, occupied),
                             seated - tables + occupied * (1 - discount), discount};
    return CRP_OK;
}

CRP_INLINE double evaluate(bool lane, crp_law law, setting *set, double n, double size) {
    double m = n - set->certain, most = set->process.most_tables;
    if (!lane && m < 0)
        return law == CRP_LAW_DISCOVERY;
    switch (law) {
    case CRP_LAW_OPENERS: {
        double mean = set->certain + crp_future_openers(lane, &set->now, set->memos, m);
        return mean > most ? most : mean;
    }
    case CRP_LAW_JOINERS:
        return crp_future_joiners(&set->now, set->memos, m);
    case CRP_LAW_VARIANCE:
        return crp_future_variance(lane, &set->now, set->memos, m);
    case CRP_LAW_DISCOVERY:
        return crp_future_discovery(lane, &set->now, set->memos, m);
    case CRP_LAW_SPECTRUM:
        return spectrum(lane, &set->now, set->memos, set->process.concentration, n, size);
    default:
        return log_dish(&set->now, set->memos, n, size);
    }
}

static double evaluate_one(crp_law law, setting *set, double n, double size) {
    return evaluate(false, law, set, n, size);
}

CRP_INLINE void fill_lanes(crp_law law, setting set, const double *restrict ns,
                           const double *restrict sizes, double *restrict values) {
    for (int i = 0; i < LANES; i++)
        values[i] = evaluate(true, law, &set, ns[i], sizes[i]);
}

/* Leaves NaN wherever `evaluate_one` is needed. Each call names its law, to get a loop of its own.
 */
CRP_INLINE void evaluate_lanes_body(crp_law law, const setting *set, const double *ns,
                                    const double *sizes, double *values) {
    if (law == CRP_LAW_OPENERS)
        fill_lanes(CRP_LAW_OPENERS, *set, ns, sizes, values);
    else if (law == CRP_LAW_VARIANCE)
        fill_lanes(CRP_LAW_VARIANCE, *set, ns, sizes, values);
    else if (law == CRP_LAW_DISCOVERY)
        fill_lanes(CRP_LAW_DISCOVERY, *set, ns, sizes, values);
    else if (law == CRP_LAW_SPECTRUM)
        fill_lanes(CRP_LAW_SPECTRUM, *set, ns, sizes, values);
    else
        for (int i = 0; i < LANES; i++)
            values[i] = NAN;
}

CRP_VECTORISE(evaluate_lanes, evaluate_lanes_body,
              (crp_law law, const setting *set, const double *ns, const double *sizes,
               double *values),
              (law, set, ns, sizes, values))

crp_status crp_law_evaluate(crp_law law, double seated, double tables, double n, double size,
                            double concentration, double discount, double *value,
                            crp_error *error) {
    setting set = {0};
    CRP_TRY(prepare(&set, seated, tables, concentration, discount, error));
    *value = evaluate_one(law, &set, n, size);
    return CRP_OK;
}

crp_status crp_law_evaluate_all(crp_law law, double seated, double tables, crp_law_batch *batch,
                                crp_error *error) {
    setting set = {0};
    bool varied = batch->concentration_step || batch->discount_step;
    bool may_sum = law == CRP_LAW_JOINERS || law == CRP_LAW_VARIANCE;
    for (int64_t work = 0; batch->done < batch->count;) {
        if (work > WORK_BETWEEN_PAUSES)
            return CRP_PAUSED;
        int64_t first = batch->done, left = batch->count - first;
        int count = left < LANES ? (int)left : LANES;
        double ns[LANES], sizes[LANES], *values = batch->values + first;
        for (int i = 0; i < count; i++) {
            ns[i] = (double)batch->ns[(first + i) * batch->n_step];
            sizes[i] = (double)batch->sizes[(first + i) * batch->size_step];
        }
        /* The first values go one at a time, which fills the setting for the lanes. */
        bool lanes = !varied && work > 0 && count == LANES;
        if (lanes)
            evaluate_lanes(batch->path, law, &set, ns, sizes, values);
        for (int i = 0; i < count; i++) {
            if (lanes && !isnan(values[i]))
                continue;
            double concentration = batch->concentrations[(first + i) * batch->concentration_step];
            double discount = batch->discounts[(first + i) * batch->discount_step];
            if (varied || work == 0)
                CRP_TRY(prepare(&set, seated, tables, concentration, discount, error));
            values[i] = evaluate_one(law, &set, ns[i], sizes[i]);
            /* Near discount 1, a value may be a sum of thousands of terms. */
            work += may_sum && discount > 0.99 ? 1000 : 1;
        }
        work += count;
        batch->done += count;
    }
    return CRP_OK;
}

double crp_law_odds_shortfall(double openers, double joiners, double weight, double discount) {
    crp_present first = {weight, 1 - discount, discount};
    crp_memo memo = {0};
    double m = round(openers + joiners);
    return log(openers / crp_future_openers(false, &first, &memo, m) *
               (crp_future_joiners(&first, &memo, m) / joiners));
}
