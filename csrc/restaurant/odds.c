/* The weights of a restaurant's tables, read one by one: as chances, or for a Gibbs step. */
#include "restaurant.h"

#include <inttypes.h>
#include <math.h>

#include "math/decay.h"

static double weight(const crp_restaurant *restaurant, crp_scale scale, int64_t table) {
    if (table > restaurant->highest)
        return 0;
    if (table > 0)
        scale.notional = 0;
    return crp_line_point(scale, crp_restaurant_counts(restaurant, table));
}

/* In a full restaurant every chance is 0. */
static double share(double part, double total) {
    return total > 0 ? part / total : 0;
}

double crp_restaurant_probability(const crp_restaurant *restaurant, int64_t table) {
    return share(weight(restaurant, crp_restaurant_scale(restaurant), table),
                 crp_restaurant_total(restaurant));
}

void crp_restaurant_probabilities(const crp_restaurant *restaurant, double *chances, int64_t n) {
    crp_scale scale = crp_restaurant_scale(restaurant);
    double total = crp_restaurant_total(restaurant);
    for (int64_t table = 0; table < n; table++)
        chances[table] = share(weight(restaurant, scale, table), total);
}

void crp_restaurant_cumulative(const crp_restaurant *restaurant, double *line, int64_t n) {
    crp_scale scale = crp_restaurant_scale(restaurant);
    double total = crp_restaurant_total(restaurant);
    crp_counts so_far = {0, 0};
    for (int64_t table = 0; table < n; table++) {
        crp_counts counts = crp_restaurant_counts(restaurant, table);
        so_far.joiners += counts.joiners;
        so_far.tables += counts.tables;
        line[table] = share(crp_line_point(scale, so_far), total);
    }
}

/* The largest log-likelihood of a table with any weight. The other tables' are never read. */
static crp_status find_peak(const crp_restaurant *restaurant, const double *log_likelihoods,
                            double *peak, crp_error *error) {
    crp_scale scale = crp_restaurant_scale(restaurant);
    *peak = -INFINITY;
    for (int64_t table = 0; table <= restaurant->highest; table++) {
        if (weight(restaurant, scale, table) == 0)
            continue;
        if (!(log_likelihoods[table] < INFINITY))
            return crp_fail(error, CRP_INVALID,
                            "log_liks[%" PRId64 "] must be finite or -inf, not %s", table,
                            crp_show(log_likelihoods[table]).text);
        *peak = log_likelihoods[table] > *peak ? log_likelihoods[table] : *peak;
    }
    if (*peak == -INFINITY)
        return crp_fail(error, CRP_INVALID, "log_liks must not be -inf at every open table");
    return CRP_OK;
}

CRP_INLINE void unlog_body(double *values, int64_t n, double peak) {
    for (int64_t k = 0; k < n; k++)
        values[k] = crp_decay(peak - values[k]).left;
}
CRP_VECTORISE(unlog, unlog_body, (double *values, int64_t n, double peak), (values, n, peak))

crp_status crp_restaurant_seat_given(crp_restaurant *restaurant, double *log_likelihoods, int64_t n,
                                     int64_t *table, crp_error *error) {
    if (n != restaurant->highest + 1)
        return crp_fail(error, CRP_INVALID,
                        "log_liks must have %" PRId64 " values, indexed like probabilities with "
                        "the new table first, not %" PRId64,
                        restaurant->highest + 1, n);
    double peak;
    CRP_TRY(crp_restaurant_check_room(restaurant, 1, error));
    CRP_TRY(find_peak(restaurant, log_likelihoods, &peak, error));
    CRP_TRY(crp_restaurant_reserve(restaurant, 1, error));

    crp_scale scale = crp_restaurant_scale(restaurant);
    double *line = log_likelihoods, total = 0;
    unlog(restaurant->twister.path, line, n, peak);
    int64_t last = 0;
    for (int64_t k = 0; k < n; k++) {
        double prior = weight(restaurant, scale, k);
        double posterior = prior > 0 ? prior * line[k] : 0;
        line[k] = total += posterior;
        last = posterior > 0 ? k : last;
    }
    double point = crp_twister_roll(&restaurant->twister) * total;
    for (*table = 0; *table < last && line[*table] <= point;)
        ++*table;
    return crp_restaurant_place(restaurant, table, error);
}
