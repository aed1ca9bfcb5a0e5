#include "given.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "math/categorical.h"
#include "math/elementary.h"

/* Up to this many tables, an allocation would be a fair part of the step. */
enum { ON_THE_STACK = 256 };

/* Beside this share of the total weight, a likelihood that underflowed (below 1e-307) is nothing.
 */
#define SAFE_SHARE 1e-250

CRP_INLINE double larger(double value, double peak) {
    return value > peak ? value : peak;
}

/* The largest value, NaN aside. Four running maxima do not wait for each other. */
CRP_INLINE double largest(const double *values, int64_t n) {
    double peaks[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    int64_t k = 0;
    for (; k + 4 <= n; k += 4)
        for (int lane = 0; lane < 4; lane++)
            peaks[lane] = larger(values[k + lane], peaks[lane]);
    for (; k < n; k++)
        peaks[0] = larger(values[k], peaks[0]);
    return larger(larger(peaks[0], peaks[1]), larger(peaks[2], peaks[3]));
}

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
        *peak = larger(log_liks[table], *peak);
    }
    if (*peak == -INFINITY)
        return crp_fail(error, CRP_INVALID, "log_liks must not be -inf at every open table");
    return CRP_OK;
}

/* The running sums of weight times exp(log-likelihood - peak). */
CRP_INLINE void accumulate_body(const crp_restaurant *restaurant, const double *restrict log_liks,
                                double peak, double *restrict sums, int64_t n) {
    for (int64_t k = 0; k < n; k++)
        sums[k] = crp_exp(log_liks[k] - peak);
    crp_scale scale = crp_restaurant_scale(restaurant);
    double total = sums[0] = scale.notional > 0 ? scale.notional * sums[0] : 0;
    for (int64_t k = 1; k < n; k++) {
        if (crp_restaurant_is_open(restaurant, k))
            total += ((double)(restaurant->tables[k].size - 1) + scale.opener) * sums[k];
        sums[k] = total;
    }
}
CRP_VECTORISE(accumulate, accumulate_body,
              (const crp_restaurant *restaurant, const double *restrict log_liks, double peak,
               double *restrict sums, int64_t n),
              (restaurant, log_liks, peak, sums, n))

/* The largest value of all is quick to find, and nearly always a good peak. Where it is not, the
 * total shows it: some value is invalid, or a table without weight stands far above the rest. */
static crp_status draw(crp_restaurant *restaurant, const double *log_liks, double *sums, int64_t n,
                       int64_t *table, crp_error *error) {
    double peak = largest(log_liks, n);
    accumulate(restaurant->twister.path, restaurant, log_liks, peak, sums, n);
    if (!(sums[n - 1] > SAFE_SHARE * crp_restaurant_total(restaurant))) {
        CRP_TRY(find_peak(restaurant, log_liks, &peak, error));
        accumulate(restaurant->twister.path, restaurant, log_liks, peak, sums, n);
    }
    *table = crp_draw_categorical(&restaurant->twister, sums, n);
    return CRP_OK;
}

crp_status crp_restaurant_seat_given(crp_restaurant *restaurant, const double *log_liks, int64_t n,
                                     int64_t *table, crp_error *error) {
    if (n != restaurant->highest + 1)
        return crp_fail(error, CRP_INVALID,
                        "log_liks must have %" PRId64 " values, indexed like probabilities with "
                        "the new table first, not %" PRId64,
                        restaurant->highest + 1, n);
    CRP_TRY(crp_restaurant_check_room(restaurant, 1, error));
    CRP_TRY(crp_restaurant_reserve(restaurant, 1, error));
    double few[ON_THE_STACK], *sums = n <= ON_THE_STACK ? few : malloc((size_t)n * sizeof *sums);
    if (!sums)
        return crp_fail(error, CRP_NO_MEMORY, "no memory for %" PRId64 " likelihoods", n);
    crp_status status = draw(restaurant, log_liks, sums, n, table, error);
    if (sums != few)
        free(sums);
    return status == CRP_OK ? crp_restaurant_place(restaurant, table, error) : status;
}
