#include "given.h"

#include <math.h>

#include "base/grow.h"
#include "math/categorical.h"
#include "math/elementary.h"

/* Up to this many tables, an allocation would be a fair part of the step. */
enum { ON_THE_STACK = 256 };

/* The largest log-likelihood of a table with any weight. */
static crp_status find_peak(const crp_restaurant *restaurant, const double *log_liks, double *peak,
                            crp_error *error) {
    crp_scale scale = crp_restaurant_scale(restaurant);
    *peak = -INFINITY;
    for (int64_t table = 0; table <= restaurant->highest; table++) {
        if (crp_restaurant_weight(restaurant, scale, table) == 0)
            continue;
        if (!(log_liks[table] < INFINITY))
            return crp_fail(error, CRP_INVALID,
                            "log_liks[%" PRId64 "] must be finite or -inf, not %s", table,
                            crp_show(log_liks[table]).text);
        *peak = log_liks[table] > *peak ? log_liks[table] : *peak;
    }
    if (*peak == -INFINITY)
        return crp_fail(error, CRP_INVALID, "log_liks must not be -inf at every open table");
    return CRP_OK;
}

CRP_INLINE void exponentiate_body(double *restrict liks, const double *logs, int64_t n,
                                  double peak) {
    for (int64_t k = 0; k < n; k++)
        liks[k] = crp_exp(logs[k] - peak);
}
CRP_VECTORISE(exponentiate, exponentiate_body,
              (double *restrict liks, const double *logs, int64_t n, double peak),
              (liks, logs, n, peak))

crp_status crp_restaurant_seat_given(crp_restaurant *restaurant, const double *log_liks, int64_t n,
                                     int64_t *table, crp_error *error) {
    if (n != restaurant->highest + 1)
        return crp_fail(error, CRP_INVALID,
                        "log_liks must have %" PRId64 " values, indexed like probabilities with "
                        "the new table first, not %" PRId64,
                        restaurant->highest + 1, n);
    double peak, few[ON_THE_STACK], total = 0;
    CRP_TRY(crp_restaurant_check_room(restaurant, 1, error));
    CRP_TRY(find_peak(restaurant, log_liks, &peak, error));
    CRP_TRY(crp_restaurant_reserve(restaurant, 1, error));
    double *sums = n <= ON_THE_STACK ? few : malloc((size_t)n * sizeof *sums);
    if (!sums)
        return crp_fail(error, CRP_NO_MEMORY, "no memory for %" PRId64 " likelihoods", n);

    crp_scale scale = crp_restaurant_scale(restaurant);
    exponentiate(restaurant->twister.path, sums, log_liks, n, peak);
    for (int64_t k = 0; k < n; k++) {
        double prior = crp_restaurant_weight(restaurant, scale, k);
        sums[k] = total += prior > 0 ? prior * sums[k] : 0;
    }
    *table = crp_draw_categorical(&restaurant->twister, sums, n);
    if (sums != few)
        free(sums);
    return crp_restaurant_place(restaurant, table, error);
}
