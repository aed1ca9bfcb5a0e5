#include "process.h"

#include <math.h>

/* Leaves room to add up weights without overflow. */
#define LARGEST 1e300

/* Each comparison here is written so that NaN fails it. */

static crp_status check_discount(double discount, crp_error *error) {
    if (!isfinite(discount))
        return crp_fail(error, CRP_INVALID, "discount must be finite and below 1, not %s",
                        crp_show(discount).text);
    if (discount >= 1)
        return crp_fail(error, CRP_INVALID,
                        "discount must be below 1, not %s (the classic crp.c swaps the two words: "
                        "its \"discount\", theta, is the concentration)",
                        crp_show(discount).text);
    return CRP_OK;
}

crp_status crp_process_init(crp_process *process, double concentration, double discount,
                            crp_error *error) {
    CRP_TRY(check_discount(discount, error));
    if (!(fabs(concentration) <= LARGEST))
        return crp_fail(error, CRP_INVALID,
                        "concentration must be finite and no larger than %g, not %s", LARGEST,
                        crp_show(concentration).text);
    double most_tables = INFINITY;
    if (discount < 0) {
        /* Whole within rounding, since 0.3 / 0.1 is not quite 3. */
        double ratio = concentration / -discount;
        most_tables = round(ratio);
        if (!(most_tables >= 1 && fabs(ratio - most_tables) <= 1e-12 * most_tables))
            return crp_fail(error, CRP_INVALID,
                            "with discount %s, concentration must be %s times a whole number of "
                            "tables (1 or more), not %s",
                            crp_show(discount).text, crp_show(-discount).text,
                            crp_show(concentration).text);
    } else if (concentration < -discount) {
        return crp_fail(error, CRP_INVALID,
                        "concentration must be at least %s (minus the discount), not %s",
                        crp_show(0 - discount).text, crp_show(concentration).text);
    }
    *process = (crp_process){concentration, discount, most_tables};
    return CRP_OK;
}

crp_status crp_process_check_buffet(double mass, double discount, crp_error *error) {
    if (!(mass >= 0 && isfinite(mass)))
        return crp_fail(error, CRP_INVALID, "mass must be finite and at least 0, not %s",
                        crp_show(mass).text);
    if (discount < 0)
        return crp_fail(error, CRP_INVALID, "discount must be at least 0 in a buffet, not %s",
                        crp_show(discount).text);
    return CRP_OK;
}

double crp_process_forecast(const crp_process *process, double customers, double tables, double n) {
    if (customers == 0)
        return n == 0 ? 0 : 1 + crp_process_forecast(process, 1, 1, n - 1);
    double span = log1p(n / (process->concentration + customers));
    return fmin(n, crp_process_growth(process, tables, span));
}

double crp_process_growth(const crp_process *process, double tables, double span) {
    double exponent = process->discount * span;
    /* expm1(discount * span) / discount tends to the span as the discount nears 0. */
    return crp_process_notional(process, tables) *
           (fabs(exponent) < 1e-9 ? span : expm1(exponent) / process->discount);
}
