#include "formulas.h"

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

crp_status crp_processes_read(crp_processes *processes, const crp_law_parameters *parameters,
                              int64_t first, int count, crp_error *error) {
    for (int i = 0; i < count; i++) {
        double concentration =
            parameters->concentrations[(first + i) * parameters->concentration_step];
        double discount = parameters->discounts[(first + i) * parameters->discount_step];
        crp_process process;
        CRP_TRY(crp_law_process(&process, concentration, discount, error));
        processes->concentrations[i] = concentration;
        processes->discounts[i] = discount;
        processes->most_tables[i] = process.most_tables;
    }
    return CRP_OK;
}

/* The log chance that `others` customers in a row keep away from the first customer's table. */
CRP_INLINE double log_shunned(crp_lane lane, const crp_present *first, crp_memo *memo,
                              double others) {
    double opening = first->opening, joining = first->joining;
    bool tiny = (opening < 1e-100) & (others > 0);
    if (!lane && tiny)
        return log(opening / joining) -
               joining * crp_rising_rate(lane, memo, 1, joining, others - 1);
    return crp_pick(lane, tiny, NAN,
                    -joining * crp_rising_rate(lane, memo, opening, joining, others));
}

/* log (1 - d)_(size-1) / (size - 1)!. The second memo holds the whole value, which spares the lanes
 * the steps for one small size. */
CRP_INLINE double log_joined(crp_lane lane, const crp_present *first, crp_memo memos[2],
                             double size) {
    crp_memo *memo = lane == CRP_LANE_ANY ? NULL : memos;
    double d = first->discount,
           value = crp_rising_ratio(lane, memo, first->joining, 1, -d, size - 1);
    if (!lane)
        memos[1] = (crp_memo){d, size, value};
    return lane == CRP_LANE_LARGE ? crp_pick(lane, memos[1].gap == size, memos[1].value, value)
                                  : value;
}

/* n / size times the beta-binomial chance that the first customer's table holds `size`. */
CRP_INLINE double spectrum(crp_lane lane, const crp_present *first, crp_memo memos[4],
                           double concentration, double n, double size) {
    if (!lane && (size < 1 || size > n))
        return 0;
    double others = n - size, total = others + crp_total(first);
    double shunned = log_shunned(lane, first, memos, others);
    double joined = log_joined(lane, first, memos + 2, size);
    /* These bases change with n and the size, and are small only if few customers are left. */
    double diluted = crp_rising_ratio(lane ? CRP_LANE_LARGE : CRP_ALONE, lane ? NULL : memos + 1,
                                      total, others + 1, concentration, size - 1);
    return crp_pick(lane, (size < 1) | (size > n), 0,
                    n / size * crp_exp(lane, shunned + joined - diluted));
}

static double log_dish(const crp_present *first, crp_memo memos[2], double n, double size) {
    double others = n - size, gap = others + first->opening;
    return log_shunned(CRP_ALONE, first, memos, others) -
           gap * crp_rising_rate(CRP_ALONE, memos + 1, first->joining, gap, size - 1);
}

/* What the values of one call share. */
typedef struct {
    double seated, tables;
    crp_memo memos[4];
} setting;

CRP_INLINE double evaluate(crp_lane lane, crp_law law, setting *set, crp_process process, double n,
                           double size) {
    /* In an empty restaurant the first customer opens a table, and `now` is just after. */
    double certain = set->seated == 0 ? 1 : 0, occupied = set->tables + certain;
    double m = n - certain, d = process.discount;
    crp_present now = {crp_process_notional(&process, occupied),
                       set->seated - set->tables + occupied * (1 - d), d};
    if (!lane && m < 0)
        return law == CRP_LAW_DISCOVERY;
    m = crp_pick(lane, m < 0, NAN, m);
    switch (law) {
    case CRP_LAW_OPENERS: {
        double mean = certain + crp_future_openers(lane, &now, set->memos, m);
        return crp_pick(lane, mean > process.most_tables, process.most_tables, mean);
    }
    case CRP_LAW_JOINERS:
        return crp_future_joiners(&now, set->memos, m);
    case CRP_LAW_VARIANCE:
        return crp_future_variance(lane, &now, set->memos, m);
    case CRP_LAW_DISCOVERY:
        return crp_future_discovery(lane, &now, set->memos, m);
    case CRP_LAW_SPECTRUM:
        return spectrum(lane, &now, set->memos, process.concentration, n, size);
    default:
        return log_dish(&now, set->memos, n, size);
    }
}

static double evaluate_alone(crp_law law, setting *set, crp_process process, double n,
                             double size) {
    return evaluate(CRP_ALONE, law, set, process, n, size);
}

/* The arguments of up to CRP_LAW_LANES values. */
typedef struct {
    crp_processes processes;
    double ns[CRP_LAW_LANES], sizes[CRP_LAW_LANES];
} block;

CRP_INLINE void fill_lanes(crp_lane lane, crp_law law, setting set, const block *restrict in,
                           double *restrict values) {
    for (int i = 0; i < CRP_LAW_LANES; i++) {
        crp_process process = crp_processes_at(&in->processes, i);
        values[i] = evaluate(lane, law, &set, process, in->ns[i], in->sizes[i]);
    }
}

/* Leaves NaN wherever `evaluate_alone` is needed. Each case is spelt out to get a loop of its own.
 */
CRP_INLINE void evaluate_lanes_body(bool any, crp_law law, const setting *set, const block *in,
                                    double *values) {
    if (law == CRP_LAW_OPENERS && any)
        fill_lanes(CRP_LANE_ANY, CRP_LAW_OPENERS, *set, in, values);
    else if (law == CRP_LAW_OPENERS)
        fill_lanes(CRP_LANE_LARGE, CRP_LAW_OPENERS, *set, in, values);
    else if (law == CRP_LAW_VARIANCE && any)
        fill_lanes(CRP_LANE_ANY, CRP_LAW_VARIANCE, *set, in, values);
    else if (law == CRP_LAW_VARIANCE)
        fill_lanes(CRP_LANE_LARGE, CRP_LAW_VARIANCE, *set, in, values);
    else if (law == CRP_LAW_SPECTRUM && any)
        fill_lanes(CRP_LANE_ANY, CRP_LAW_SPECTRUM, *set, in, values);
    else if (law == CRP_LAW_SPECTRUM)
        fill_lanes(CRP_LANE_LARGE, CRP_LAW_SPECTRUM, *set, in, values);
    else if (law == CRP_LAW_DISCOVERY && !any)
        fill_lanes(CRP_LANE_LARGE, CRP_LAW_DISCOVERY, *set, in, values);
    else
        for (int i = 0; i < CRP_LAW_LANES; i++)
            values[i] = NAN;
}

CRP_VECTORISE(evaluate_lanes, evaluate_lanes_body,
              (bool any, crp_law law, const setting *set, const block *in, double *values),
              (any, law, set, in, values))

crp_status crp_law_evaluate(crp_law law, double seated, double tables, double n, double size,
                            double concentration, double discount, double *value,
                            crp_error *error) {
    crp_process process;
    CRP_TRY(crp_law_process(&process, concentration, discount, error));
    *value = evaluate_alone(law, &(setting){.seated = seated, .tables = tables}, process, n, size);
    return CRP_OK;
}

crp_status crp_law_evaluate_all(crp_law law, double seated, double tables, crp_law_batch *batch,
                                crp_error *error) {
    setting set = {.seated = seated, .tables = tables};
    block in;
    /* Whether each value has parameters of its own. */
    bool own = batch->parameters.concentration_step || batch->parameters.discount_step;
    bool may_sum = law == CRP_LAW_JOINERS || law == CRP_LAW_VARIANCE;
    for (int64_t work = 0; batch->done < batch->count;) {
        if (work > WORK_BETWEEN_PAUSES)
            return CRP_PAUSED;
        int64_t first = batch->done, left = batch->count - first;
        int count = left < CRP_LAW_LANES ? (int)left : CRP_LAW_LANES;
        double *values = batch->values + first;
        for (int i = 0; i < count; i++) {
            in.ns[i] = (double)batch->ns[(first + i) * batch->n_step];
            in.sizes[i] = (double)batch->sizes[(first + i) * batch->size_step];
        }
        if (own || work == 0)
            CRP_TRY(crp_processes_read(&in.processes, &batch->parameters, first, count, error));
        bool any =
            own || (law == CRP_LAW_SPECTRUM && batch->size_step && in.sizes[0] < CRP_LARGE_FROM);
        /* The faster lanes wait until the first values, going alone, have filled the memos. */
        bool lanes = count == CRP_LAW_LANES && (any || work > 0);
        if (lanes)
            evaluate_lanes(batch->path, any, law, &set, &in, values);
        for (int i = 0; i < count; i++) {
            if (lanes && !isnan(values[i]))
                continue;
            crp_process process = crp_processes_at(&in.processes, i);
            values[i] = evaluate_alone(law, &set, process, in.ns[i], in.sizes[i]);
            /* Near discount 1, a value may be a sum of thousands of terms. */
            work += may_sum && process.discount > 0.99 ? 1000 : 1;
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
    return log(openers / crp_future_openers(CRP_ALONE, &first, &memo, m) *
               (crp_future_joiners(&first, &memo, m) / joiners));
}
