/* The weights of a restaurant's tables, read one by one as chances. */
#include "restaurant.h"

/* In a full restaurant every chance is 0. */
static double share(double part, double total) {
    return total > 0 ? part / total : 0;
}

double crp_restaurant_probability(const crp_restaurant *restaurant, int64_t table) {
    return share(crp_restaurant_weight(restaurant, crp_restaurant_scale(restaurant), table),
                 crp_restaurant_total(restaurant));
}

void crp_restaurant_probabilities(const crp_restaurant *restaurant, double *chances, int64_t n) {
    crp_scale scale = crp_restaurant_scale(restaurant);
    double total = crp_restaurant_total(restaurant);
    for (int64_t table = 0; table < n; table++)
        chances[table] = share(crp_restaurant_weight(restaurant, scale, table), total);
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
