/* The dice roll: how a customer chooses a table. */
#include "node_join.h"
#include "party.h"
#include "restaurant.h"

#include <stddef.h>

/* The customer goes to the first table whose cumulative weight exceeds roll * total. */
CRP_INLINE int64_t roll_dice(crp_restaurant *restaurant, double roll, crp_node_joiner *join) {
    crp_line *line = &restaurant->line;
    crp_scale scale = crp_restaurant_scale(restaurant);
    double point = roll * crp_line_point(scale, line->total);
    /* A roll below 1 rounds up to the total only if that is subnormal, and then the notional table
     * is the last one with any weight. */
    if (point < scale.notional || line->total.tables == 0)
        return crp_restaurant_open(restaurant);

    int64_t table = crp_line_descend(line, scale, point, join);
    line->total.joiners++;
    restaurant->n_customers++;
    if (++restaurant->tables[table].size == restaurant->tables[table].capacity)
        crp_restaurant_close_full(restaurant, table);
    return table;
}

/* Where it can, party.h does the same for many customers at once. */
CRP_INLINE void seat_party_by(crp_restaurant *restaurant, const double *rolls, int32_t *tables,
                              int n, crp_node_joiner *join) {
    bool together = n > 1 && crp_party_cannot_fill(restaurant, n);
    for (int i = 0; i < n; i++) {
        if (together)
            i += crp_party_seat(restaurant, rolls + i, tables + i, n - i, join);
        if (i < n)
            tables[i] = (int32_t)roll_dice(restaurant, rolls[i], join);
    }
}

#ifdef __x86_64__
CRP_FOR_AVX2 static void seat_party_avx2(crp_restaurant *restaurant, const double *rolls,
                                         int32_t *tables, int n) {
    seat_party_by(restaurant, rolls, tables, n, crp_node_join_avx2);
}

CRP_FOR_AVX512 static void seat_party_avx512(crp_restaurant *restaurant, const double *rolls,
                                             int32_t *tables, int n) {
    seat_party_by(restaurant, rolls, tables, n, crp_node_join_avx512);
}
#endif

static void seat_party(crp_restaurant *restaurant, const double *rolls, int32_t *tables, int n) {
#ifdef __x86_64__
    if (restaurant->twister.path == CRP_AVX512)
        seat_party_avx512(restaurant, rolls, tables, n);
    else if (restaurant->twister.path == CRP_AVX2)
        seat_party_avx2(restaurant, rolls, tables, n);
    else
#endif
        seat_party_by(restaurant, rolls, tables, n, crp_node_join_portable);
}

crp_status crp_restaurant_seat(crp_restaurant *restaurant, int32_t *tables, double *rolls,
                               int64_t n, crp_error *error) {
    CRP_TRY(crp_restaurant_check_room(restaurant, n, error));
    double unwanted[CRP_PARTY];
    for (int64_t seated = 0; seated < n; seated += CRP_PARTY) {
        int party = n - seated < CRP_PARTY ? (int)(n - seated) : CRP_PARTY;
        double *party_rolls = rolls ? rolls + seated : unwanted;
        CRP_TRY(crp_restaurant_reserve(restaurant, party, error));
        crp_twister_rolls(&restaurant->twister, party_rolls, party);
        crp_line_lower_root(&restaurant->line);
        seat_party(restaurant, party_rolls, tables + seated, party);
    }
    return CRP_OK;
}

int32_t crp_restaurant_seat_one(crp_restaurant *restaurant) {
    crp_error ignored;
    if (crp_restaurant_total(restaurant) == 0 || restaurant->n_customers == CRP_MOST_CUSTOMERS ||
        crp_restaurant_reserve(restaurant, 1, &ignored) != CRP_OK)
        return 0;
    int32_t table;
    double roll = crp_twister_roll(&restaurant->twister);
    seat_party(restaurant, &roll, &table, 1);
    return table;
}
