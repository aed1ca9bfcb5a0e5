#include "sticks.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "math/elementary.h"
#include "math/variates.h"

/* The break that leaves exp(-decay). */
CRP_INLINE crp_break leaving(double decay) {
    return (crp_break){0 - crp_expm1(-decay), crp_exp(-decay)};
}

/* A gamma variate is the result times exp(-decay). Below shape 1 the product could underflow, so
 * the factor is kept apart: Gamma(shape) = Gamma(shape + 1) * exp(-E / shape). For a small shape
 * the direct way is faster, and safe if the other side of the break cannot underflow too. */
static double draw_gamma(crp_twister *twister, double shape, double other, double *decay) {
    bool direct = shape >= 1 || (shape < 0.15 && other >= 1);
    *decay = direct ? 0 : crp_draw_exponential(twister) / shape;
    return crp_draw_gamma(twister, direct ? shape : shape + 1);
}

crp_break crp_stick_break(crp_twister *twister, double own, double later) {
    if (later <= 0)
        return (crp_break){1, 0};
    if (own == 1) /* Beta(1, later) leaves exp(-E / later). */
        return leaving(crp_draw_exponential(twister) / later);
    double taken_decay, left_decay;
    double taken = draw_gamma(twister, own, later, &taken_decay);
    double left = draw_gamma(twister, later, own, &left_decay);
    if (taken_decay > left_decay)
        taken *= exp(left_decay - taken_decay);
    else if (left_decay > taken_decay)
        left *= exp(taken_decay - left_decay);
    return (crp_break){taken / (taken + left), left / (taken + left)};
}

crp_break crp_stick_next(const crp_process *process, crp_twister *twister, int64_t k) {
    return crp_stick_break(twister, 1 - process->discount,
                           crp_process_notional(process, (double)k));
}

CRP_INLINE void break_all_body(const double *restrict exponentials, double later,
                               crp_break *restrict sides, int n) {
    for (int i = 0; i < n; i++)
        sides[i] = leaving(exponentials[i] / later);
}
CRP_VECTORISE(break_all, break_all_body,
              (const double *restrict exponentials, double later, crp_break *restrict sides, int n),
              (exponentials, later, sides, n))

void crp_stick_party(const crp_process *process, crp_twister *twister, int64_t broken,
                     crp_break *sides, int n) {
    /* Without a discount the breaks are all alike. */
    if (process->discount == 0 && process->concentration > 0) {
        double exponentials[CRP_PARTY];
        for (int i = 0; i < n; i++)
            exponentials[i] = crp_draw_exponential(twister);
        break_all(twister->path, exponentials, process->concentration, sides, n);
    } else {
        for (int i = 0; i < n; i++)
            sides[i] = crp_stick_next(process, twister, broken + i + 1);
    }
}

double crp_stick_fill(const crp_batch *batch, crp_twister *twister, double *weights, int64_t n,
                      int64_t start, int64_t stop, double remainder) {
    for (int64_t row = start / n, broken = start % n; start < stop;) {
        int64_t most = n - broken < stop - start ? n - broken : stop - start;
        int party = most < CRP_PARTY ? (int)most : CRP_PARTY;
        crp_break sides[CRP_PARTY];
        if (broken == 0)
            remainder = 1;
        if (remainder == 0) {
            memset(weights + start, 0, (size_t)party * sizeof *weights);
        } else {
            crp_stick_party(crp_batch_at(batch, row), twister, broken, sides, party);
            for (int i = 0; i < party; i++) {
                weights[start + i] = remainder * sides[i].taken;
                remainder *= sides[i].left;
            }
        }
        start += party;
        broken = broken + party < n ? broken + party : 0;
        row += broken == 0;
    }
    return remainder;
}
