#include "measure.h"

#include <float.h>
#include <math.h>

#include "base/grow.h"
#include "sticks.h"

enum { STICKS_BETWEEN_PAUSES = 1 << 17, FIRST_BLOCK = 64 };

crp_status crp_measure_reserve(crp_measure *measure, int64_t sticks, crp_error *error) {
    CRP_GROW(measure->weights, measure->weights_room, sticks + 1, error);
    CRP_GROW(measure->left, measure->left_room, sticks + 1, error);
    return CRP_OK;
}

crp_status crp_measure_init(crp_measure *measure, const crp_process *process, const double *weights,
                            const double *left, int64_t n, crp_error *error) {
    *measure = (crp_measure){.process = *process};
    CRP_TRY(crp_measure_reserve(measure, n > 31 ? n : 31, error));
    measure->left[0] = 1;
    for (int64_t k = 0; k < n; k++) {
        measure->revealed += measure->weights[k] = weights[k];
        measure->left[k + 1] = left[k];
    }
    measure->sticks = n;
    return CRP_OK;
}

void crp_measure_free(crp_measure *measure) {
    free(measure->weights);
    free(measure->left);
    crp_frozen_free(&measure->frozen);
    *measure = (crp_measure){0};
}

static void add_stick(crp_measure *measure, crp_break sides) {
    int64_t k = measure->sticks++;
    measure->revealed += measure->weights[k] = measure->left[k] * sides.taken;
    measure->left[k + 1] = measure->left[k] * sides.left;
}

crp_status crp_measure_observe(crp_measure *measure, const crp_given *given, crp_error *error) {
    const crp_process *process = &measure->process;
    CRP_TRY(crp_given_check(given, process, error));
    CRP_TRY(crp_measure_reserve(measure, given->length, error));
    double later = crp_process_notional(process, (double)given->length);
    for (int i = 0; i < STICKS_BETWEEN_PAUSES && measure->sticks < given->length; i++)
        add_stick(measure,
                  crp_given_break(given, process, &measure->twister, measure->sticks, later));
    return measure->sticks < given->length ? CRP_PAUSED : CRP_OK;
}

/* Breaks drawn ahead, for speed. Those left at the end of a call are thrown away unseen, so parties
 * start small and grow with the breaks that the call has used. */
typedef struct {
    crp_break *sides; /* room for the largest party */
    int next, party;
    int64_t used;
} breaks;

static crp_status break_stick(crp_measure *measure, breaks *ahead, crp_error *error) {
    int64_t k = measure->sticks;
    if (k >= CRP_MOST_STICKS)
        return crp_fail(error, CRP_INVALID, "this draw has reached the limit of %.0e sticks",
                        (double)CRP_MOST_STICKS);
    if (ahead->next == ahead->party) {
        ahead->used += ahead->party;
        ahead->party = ahead->used < 16 * CRP_PARTY ? 1 + (int)ahead->used / 16 : CRP_PARTY;
        ahead->next = 0;
        CRP_TRY(crp_measure_reserve(measure, k + ahead->party, error));
        crp_stick_party(&measure->process, &measure->twister, k, ahead->sides, ahead->party);
    }
    add_stick(measure, ahead->sides[ahead->next++]);
    return CRP_OK;
}

/* About how many sticks in all pass `until`. Stick k shrinks the logarithm of the remainder by
 * about (1 - discount) / (concentration + k * discount), and after many sticks that is reliable. */
static double forecast_sticks(const crp_measure *measure, double until) {
    double discount = measure->process.discount, sticks = (double)measure->sticks;
    double span = (log(measure->left[measure->sticks]) - log1p(-until)) / (1 - discount);
    /* Next to discount 1 the mean misleads, since nearly all sticks are far below it. One passes a
     * small level with a chance of about (1 - discount) times minus its logarithm. */
    double wait = 1 / (1 - discount) / (1 - log(fmax(until - measure->revealed, DBL_TRUE_MIN)));
    return sticks + fmax(wait, crp_process_growth(&measure->process, sticks, span));
}

crp_status crp_measure_extend(crp_measure *measure, double until, crp_error *error) {
    if (!(until >= 0 && until < 1))
        return crp_fail(error, CRP_INVALID, "until must be at least 0 and below 1, not %s",
                        crp_show(until).text);
    crp_break sides[CRP_PARTY];
    breaks ahead = {.sides = sides};
    for (int i = 0; i < STICKS_BETWEEN_PAUSES; i++) {
        if (until < 0.5 ? measure->revealed > until : measure->left[measure->sticks] < 1 - until)
            return CRP_OK;
        CRP_TRY(break_stick(measure, &ahead, error));
    }
    double needed = forecast_sticks(measure, until);
    if (needed > CRP_MOST_STICKS)
        return crp_fail(error, CRP_INVALID,
                        "until=%s would need about %.1g sticks at concentration %s and discount "
                        "%s, past the limit of %.0e",
                        crp_show(until).text, fmin(needed, 1e300),
                        crp_show(measure->process.concentration).text,
                        crp_show(measure->process.discount).text, (double)CRP_MOST_STICKS);
    return CRP_PAUSED;
}

/* The remainder is spread as a process whose concentration is the notional weight w. Its share on
 * a set of chance p has the variance p (1 - p) (1 - discount) / (1 + w), which peaks at p = 1/2. */
static double hidden_deviation(const crp_process *process, double sticks, double left) {
    double weight = sticks ? crp_process_notional(process, sticks) : process->concentration;
    return left / 2 * sqrt((1 - process->discount) / (1 + weight));
}

/* About what is left at the limit on sticks: forecast_sticks, solved for the remainder. */
static double forecast_left(const crp_measure *measure) {
    const crp_process *process = &measure->process;
    double more = (double)(CRP_MOST_STICKS - measure->sticks);
    double span = more / crp_process_notional(process, (double)measure->sticks);
    double growth = process->discount * span;
    span = fabs(growth) < 1e-9 ? span : log1p(growth) / process->discount;
    return measure->left[measure->sticks] * exp(-(1 - process->discount) * span);
}

crp_status crp_measure_refine(crp_measure *measure, double tolerance, crp_error *error) {
    const crp_process *process = &measure->process;
    crp_break sides[CRP_PARTY];
    breaks ahead = {.sides = sides};
    for (int i = 0; i < STICKS_BETWEEN_PAUSES; i++) {
        if (hidden_deviation(process, (double)measure->sticks, measure->left[measure->sticks]) <=
            tolerance)
            return CRP_OK;
        CRP_TRY(break_stick(measure, &ahead, error));
    }
    if (process->most_tables > CRP_MOST_STICKS &&
        hidden_deviation(process, CRP_MOST_STICKS, forecast_left(measure)) > tolerance)
        return crp_fail(error, CRP_INVALID,
                        "tolerance=%s at concentration %s and discount %s would need more than the "
                        "limit of %.0e sticks",
                        crp_show(tolerance).text, crp_show(process->concentration).text,
                        crp_show(process->discount).text, (double)CRP_MOST_STICKS);
    return CRP_PAUSED;
}

/* One roll that is known to miss the first `missed` sticks. */
static crp_status roll(crp_measure *measure, breaks *ahead, int64_t missed, int32_t *pick,
                       crp_error *error) {
    const double *left = measure->left;
    double point = crp_twister_roll(&measure->twister) * left[missed];
    if (point < left[measure->sticks]) {
        *pick = (int32_t)measure->sticks;
        return break_stick(measure, ahead, error);
    }
    /* The last k with left[k] > point, by halving without a branch. */
    for (int64_t span = measure->sticks - missed; span > 1; span -= span / 2) {
        __builtin_prefetch(left + missed + span / 4);
        __builtin_prefetch(left + missed + span / 2 + span / 4);
        missed += -(int64_t)(left[missed + span / 2] > point) & span / 2;
    }
    *pick = (int32_t)missed;
    return CRP_OK;
}

/* How many of the sticks a guide can hold. */
static int32_t guidable(const crp_measure *measure) {
    return (int32_t)fmin((double)measure->sticks, CRP_FROZEN_MOST_TABLES);
}

/* Rolls a block on the guide, which it rebuilds once the line has grown by a quarter, or when the
 * rolls to come would pay for a finer one. */
static crp_status roll_block(crp_measure *measure, breaks *ahead, int32_t *picks, int32_t n,
                             int64_t to_come, crp_error *error) {
    crp_frozen *frozen = &measure->frozen;
    int32_t sticks = guidable(measure), strays[CRP_FROZEN_BLOCK + CRP_FROZEN_SPARE];
    if (4 * sticks > 5 * frozen->tables ||
        crp_frozen_cells(sticks, (double)to_come) > frozen->cells)
        CRP_TRY(crp_frozen_build(frozen, measure->left, sticks, to_come, error));
    crp_frozen_roll(frozen, measure->left, &measure->twister, picks, n);
    int32_t n_strays = crp_frozen_strays(measure->twister.path, picks, n, strays);
    for (int32_t j = 0; j < n; j++)
        picks[j]--;
    for (int32_t j = 0; j < n_strays; j++)
        CRP_TRY(roll(measure, ahead, frozen->tables, picks + strays[j], error));
    return CRP_OK;
}

crp_status crp_measure_sample(crp_measure *measure, int32_t *picks, int64_t n, crp_error *error) {
    /* The guide decides which random bits are used, so none may outlive a call: a saved and resumed
     * draw has none. */
    measure->frozen.tables = measure->frozen.cells = 0;
    crp_break sides[CRP_PARTY];
    breaks ahead = {.sides = sides};
    for (int64_t done = 0, count; done < n; done += count) {
        /* Blocks start short, while the line is still growing fast. */
        count = (int64_t)fmin(CRP_FROZEN_BLOCK,
                              fmin((double)(n - done), FIRST_BLOCK + 3 * (double)done));
        if (done > 0 && measure->left[guidable(measure)] < 0.9)
            CRP_TRY(roll_block(measure, &ahead, picks + done, (int32_t)count, n - done, error));
        else
            for (int64_t j = done; j < done + count; j++)
                CRP_TRY(roll(measure, &ahead, 0, picks + j, error));
    }
    return CRP_OK;
}

int32_t crp_measure_sample_one(crp_measure *measure) {
    crp_error ignored;
    int32_t pick;
    crp_break only;
    return roll(measure, &(breaks){.sides = &only}, 0, &pick, &ignored) == CRP_OK ? pick : -1;
}
