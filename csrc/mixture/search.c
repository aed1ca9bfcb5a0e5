#include "search.h"

#include <math.h>
#include <string.h>

#include "gibbs.h"
#include "math/categorical.h"
#include "split.h"

/* A split is worked out on so many rows at most, and then put to all. */
#define PILOT 2048

/* The rounds of a split: by distance, then by the model, and last for all the rows. */
enum { START, BY_DISTANCE, BY_MODEL = BY_DISTANCE + 4, FOR_ALL = BY_MODEL + 6, DONE };

static void hold_only(crp_seating *seating, crp_component *table, int32_t row) {
    crp_component_clear(&seating->product, table);
    crp_component_observe(&seating->product, table, row);
}

/* Gives label k to those of the rows in hand that are nearer to the table than `nearest` says. */
static void attract(crp_seating *seating, crp_component *table, int32_t k, int32_t n,
                    double *nearest, int32_t *labels) {
    double squares[CRP_LANES];
    crp_component_distance(&seating->product, table, squares);
    for (int lane = 0; lane < n; lane++)
        if (k == 1 || squares[lane] < nearest[lane]) {
            nearest[lane] = squares[lane];
            labels[lane] = k;
        }
}

/* One of the first n places on the line, drawn in proportion to its number. */
static int32_t draw_far(crp_seating *seating, int32_t n) {
    double *sums = seating->line + n, total = 0;
    for (int32_t i = 0; i < n; i++)
        sums[i] = total += seating->line[i];
    return (int32_t)crp_draw_categorical(seating->twister, sums, n);
}

crp_status crp_search_seed(crp_seating *seating, int32_t n, int32_t tables, crp_error *error) {
    (void)error;
    crp_component *seed = seating->division.whole;
    for (int32_t *k = &seating->at.table; *k < tables; ++*k) {
        CRP_TRY(crp_product_pause(&seating->product));
        hold_only(seating, seed, *k ? draw_far(seating, n) : crp_seating_pick(seating, n));
        for (int32_t first = 0; first < n; first += CRP_LANES)
            attract(seating, seed, *k + 1, crp_seating_load(seating, first, n, CRP_UNSEEN),
                    seating->line + first, seating->labels + first);
    }
    seating->at.table = 0;
    return CRP_OK;
}

crp_status crp_search_nearest(crp_seating *seating, crp_error *error) {
    (void)error;
    for (int32_t *first = &seating->at.row; *first < seating->n_seated; *first += CRP_LANES) {
        CRP_TRY(crp_product_pause(&seating->product));
        int32_t n = crp_seating_load(seating, *first, seating->n_seated, CRP_UNSEEN);
        for (int32_t k = 1; k < seating->end; k++)
            attract(seating, crp_seating_table(seating, k), k, n, seating->line,
                    seating->labels + *first);
    }
    seating->at.row = 0;
    return CRP_OK;
}

crp_status crp_search_guess(crp_seating *seating, crp_error *error) {
    (void)error;
    return crp_seating_update(seating, true);
}

crp_status crp_search_admit(crp_seating *seating, int32_t n, crp_error *error) {
    return crp_gibbs_extend(seating, n, error);
}

static double odds_apart(crp_seating *seating, int32_t table, int32_t other) {
    return crp_split_odds(seating, crp_seating_table(seating, table),
                          crp_seating_table(seating, other), seating->n_occupied - 1);
}

crp_status crp_search_merge(crp_seating *seating, crp_error *error) {
    (void)error;
    int32_t *table = &seating->at.table, *other = &seating->at.other;
    double *odds = seating->line;
    for (; *table < seating->end; ++*table, *other = 0) {
        if (!crp_seating_table(seating, *table)->size)
            continue;
        for (; *other < seating->end; ++*other) {
            CRP_TRY(crp_product_pause(&seating->product));
            bool possible = *other != *table && crp_seating_table(seating, *other)->size;
            odds[*other] = possible ? odds_apart(seating, *table, *other) : 0;
        }
        int32_t partner = 0;
        for (int32_t k = 1; k < seating->end; k++)
            partner = odds[k] < odds[partner] ? k : partner;
        if (partner) {
            odds_apart(seating, *table, partner);
            crp_merge_commit(seating, *table, partner);
        }
    }
    *table = 0;
    crp_seating_compact(seating);
    return CRP_OK;
}

/* Notes for each member how far it is from a random one, or else how badly its table predicts it.
 */
static crp_status survey(crp_seating *seating, bool halve, int32_t end) {
    crp_division *division = &seating->division;
    for (; division->next < end; division->next += CRP_LANES) {
        CRP_TRY(crp_product_pause(&seating->product));
        int32_t first = division->next;
        double values[CRP_LANES];
        crp_product_load(&seating->product, division->members + first, end - first, CRP_UNSEEN);
        if (halve)
            crp_component_distance(&seating->product, division->parts[0], values);
        else
            crp_component_predict(&seating->product, crp_seating_table(seating, division->table),
                                  NULL, values);
        for (int lane = 0; lane < CRP_LANES && first + lane < end; lane++)
            seating->line[first + lane] = values[lane];
    }
    return CRP_OK;
}

/* Halves start from two rows far apart. A rare cluster inside a large table is too seldom the
 * anchor of a random proposal, so the other kind of split starts from the worst row against all the
 * rest.
 */
static crp_status start_parts(crp_seating *seating, bool halve, int32_t pilot) {
    crp_division *division = &seating->division;
    int32_t *members = division->members, far = 0;
    CRP_TRY(survey(seating, halve, halve ? pilot : division->n));
    if (halve)
        far = draw_far(seating, pilot);
    for (int32_t i = 0; !halve && i < division->n; i++)
        far = seating->line[i] < seating->line[far] ? i : far;
    int32_t row = members[far];
    members[far] = members[0];
    members[0] = row;
    hold_only(seating, division->parts[1], row);
    memset(division->sides, 0, (size_t)pilot);
    division->sides[0] = 1;
    division->round = halve ? BY_DISTANCE : BY_MODEL - 1;
    division->next = 0;
    return CRP_OK;
}

/* Lets the members up to `end` choose by the parts, and rebuilds the parts from their choices. */
static crp_status play_round(crp_seating *seating, bool halve, int32_t end) {
    crp_division *division = &seating->division;
    const crp_product *product = &seating->product;
    for (int side = 0; side < 2 && !division->next; side++) {
        crp_component_clear(product, division->next_parts[side]);
        division->log_probability = 0;
    }
    while (division->next < end) {
        int32_t first = division->next, n = end - first < CRP_LANES ? end - first : CRP_LANES;
        CRP_TRY(crp_product_pause(product));
        if (division->round >= BY_MODEL) {
            crp_split_allocate(seating, end, false);
        } else if (halve) {
            double squares[2][CRP_LANES];
            crp_product_load(product, division->members + first, n, CRP_UNSEEN);
            for (int side = 0; side < 2; side++)
                crp_component_distance(product, division->parts[side], squares[side]);
            for (int lane = 0; lane < n; lane++)
                division->sides[first + lane] = squares[1][lane] < squares[0][lane];
        }
        for (; division->next < first + n; division->next++)
            crp_component_observe(product, division->next_parts[division->sides[division->next]],
                                  division->members[division->next]);
    }
    division->next = 0;
    for (int side = 0; side < 2; side++) {
        crp_swap_tables(&division->parts[side], &division->next_parts[side]);
        if (division->parts[side]->size)
            crp_component_imitate(product, division->parts[side], division->parts[side]);
    }
    return CRP_OK;
}

/* Splits the table if the odds for that beat the chance of drawing just the sides that it found. */
static crp_status try_split(crp_seating *seating, int32_t table, bool halve, double most_doubt,
                            crp_error *error) {
    crp_division *division = &seating->division;
    crp_component **parts = division->parts;
    int32_t size = crp_seating_table(seating, table)->size, pilot = size < PILOT ? size : PILOT;
    if (!division->n) {
        crp_split_gather(seating, table, table);
        if (halve)
            hold_only(seating, parts[0], division->members[crp_seating_pick(seating, pilot)]);
    }
    if (division->round == START)
        CRP_TRY(start_parts(seating, halve, pilot));
    for (; division->round < DONE; division->round++) {
        CRP_TRY(play_round(seating, halve, division->round == FOR_ALL ? division->n : pilot));
        int32_t smaller = parts[parts[1]->size < parts[0]->size]->size;
        bool settled = division->round >= FOR_ALL - 1;
        if (!smaller || (settled && -division->log_probability > most_doubt * smaller))
            break;
    }
    if (division->round == DONE && crp_split_odds(seating, parts[0], parts[1],
                                                  seating->n_occupied) > division->log_probability)
        CRP_TRY(crp_split_commit(seating, error));
    division->n = 0;
    return CRP_OK;
}

crp_status crp_search_split(crp_seating *seating, int32_t largest, double most_doubt,
                            crp_error *error) {
    int32_t *table = &seating->at.table, *attempt = &seating->at.other;
    for (; *table < seating->end; ++*table, *attempt = 0)
        for (; *attempt < 2; ++*attempt) {
            int32_t size = crp_seating_table(seating, *table)->size;
            bool halve = *attempt == 0;
            if (size > 1 && (!halve || size <= largest))
                CRP_TRY(try_split(seating, *table, halve, most_doubt, error));
        }
    *table = 0;
    return CRP_OK;
}
