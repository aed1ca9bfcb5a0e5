/* Sequentially allocated split-merge proposals (Dahl, 2003). Two random rows are the anchors. If
 * they share a table, its other rows join one or the other in turn, each by the predictive
 * densities of the rows before it. If not, their tables may merge. */
#include "split.h"

#include <math.h>

#include "math/variates.h"

void crp_split_gather(crp_seating *seating, int32_t table, int32_t other) {
    crp_division *division = &seating->division;
    const int32_t *labels = seating->labels;
    int32_t n = 0, *members = division->members;
    for (int32_t i = 0, end = seating->n_seated; i < end; i++) {
        members[n] = i;
        n += (labels[i] == table) | (labels[i] == other);
    }
    division->n = n;
    division->table = table;
    division->other = other;
    division->round = division->next = division->end = 0;
    division->log_probability = 0;
    seating->product.groups[0]->work += seating->n_seated;
}

int32_t crp_split_allocate(crp_seating *seating, int32_t end, bool given) {
    crp_division *division = &seating->division;
    int32_t first = division->next, n = end - first < CRP_LANES ? end - first : CRP_LANES;
    double discount = seating->process->discount, scores[2][CRP_LANES], normaliser = 1;
    double prior_odds =
        log((division->parts[1]->size - discount) / (division->parts[0]->size - discount));
    crp_product_load(&seating->product, division->members + first, n, CRP_COMPLETE);
    for (int side = 0; side < 2; side++)
        crp_component_predict(&seating->product, division->parts[side], NULL, scores[side]);
    for (int lane = 0; lane < n; lane++) {
        double odds = prior_odds + scores[1][lane] - scores[0][lane];
        double total = 1 + exp(-fabs(odds));
        bool likelier = odds > 0;
        uint8_t *side = &division->sides[first + lane];
        if (!given)
            *side = likelier == (crp_twister_roll(seating->twister) * total < 1);
        division->log_probability -= *side == likelier ? 0 : fabs(odds);
        normaliser *= total;
    }
    division->log_probability -= log(normaliser);
    return n;
}

/* A table's factor in the posterior. */
static double log_factor(crp_seating *seating, crp_component *table) {
    double discount = seating->process->discount;
    return crp_component_marginal(&seating->product, table) + lgamma(table->size - discount) -
           lgamma(1 - discount);
}

double crp_split_odds(crp_seating *seating, crp_component *one, crp_component *other,
                      int32_t tables) {
    crp_component *whole = seating->division.whole;
    crp_component_merge(&seating->product, whole, one, other);
    return log(crp_process_notional(seating->process, tables)) + log_factor(seating, one) +
           log_factor(seating, other) - log_factor(seating, whole);
}

crp_status crp_split_commit(crp_seating *seating, crp_error *error) {
    crp_division *division = &seating->division;
    int32_t numbers[2] = {division->table};
    CRP_TRY(crp_seating_vacancy(seating, &numbers[1], error));
    seating->n_occupied++;
    for (int side = 0; side < 2; side++)
        crp_swap_tables(&seating->places[numbers[side]].table, &division->parts[side]);
    for (int32_t i = 0; i < division->n; i++)
        seating->labels[division->members[i]] = numbers[division->sides[i]];
    return CRP_OK;
}

void crp_merge_commit(crp_seating *seating, int32_t table, int32_t other) {
    crp_swap_tables(&seating->places[table].table, &seating->division.whole);
    crp_component_clear(&seating->product, crp_seating_table(seating, other));
    seating->n_occupied--;
    for (int32_t i = 0, *labels = seating->labels, end = seating->n_seated; i < end; i++)
        labels[i] = labels[i] == other ? table : labels[i];
}

/* Lists the rows of the anchors' tables, and starts a part with each anchor. Any order of the other
 * rows will do that a split and its merge share, so only the first, which matter most, are
 * shuffled. For the same reason both parts imitate the union of the rows. */
static void line_up(crp_seating *seating, const int32_t *anchors, crp_component *both) {
    enum { SHUFFLED = 1024 };
    crp_division *division = &seating->division;
    const int32_t *labels = seating->labels;
    crp_split_gather(seating, labels[anchors[0]], labels[anchors[1]]);
    int32_t *members = division->members, n = division->n;
    for (int32_t i = 0; i < n && i < SHUFFLED; i++) {
        int32_t j = i < 2 ? i : i + crp_seating_pick(seating, n - i);
        while (i < 2 && members[j] != anchors[i])
            j++;
        int32_t row = members[j];
        members[j] = members[i];
        members[i] = row;
    }
    for (int32_t i = 0; i < n && division->table != division->other; i++)
        division->sides[i] = labels[members[i]] == division->other;
    for (uint8_t side = 0; side < 2; side++) {
        crp_component_clear(&seating->product, division->parts[side]);
        crp_component_imitate(&seating->product, division->parts[side], both);
        division->sides[side] = side;
    }
    division->next = division->end = 2;
}

/* Grows the parts, unless the log probability of the sides falls below `least`. They catch up with
 * the rows that have chosen only after growing by a quarter, which saves most factorisations. */
static crp_status allocate_all(crp_seating *seating) {
    crp_division *division = &seating->division;
    int32_t n = division->n;
    while (division->log_probability >= division->least) {
        int32_t held = division->parts[0]->size + division->parts[1]->size;
        CRP_TRY(crp_product_pause(&seating->product));
        if (division->next < division->end)
            division->next +=
                crp_split_allocate(seating, division->end, division->table != division->other);
        else if (held < division->end)
            crp_component_observe(&seating->product, division->parts[division->sides[held]],
                                  division->members[held]);
        else if (held < n)
            division->end = n - held <= held / 4 ? n : held + held / 4 + 1;
        else
            break;
    }
    return CRP_OK;
}

/* Draws the anchors and the roll that will decide. Leaves no members if the move already fails. */
static void propose(crp_seating *seating) {
    int32_t anchors[2];
    anchors[0] = crp_seating_pick(seating, seating->n_seated);
    anchors[1] = crp_seating_pick(seating, seating->n_seated - 1);
    anchors[1] += anchors[1] >= anchors[0];
    crp_component *one = crp_seating_table(seating, seating->labels[anchors[0]]);
    crp_component *other = crp_seating_table(seating, seating->labels[anchors[1]]);
    crp_division *division = &seating->division;
    division->least = -INFINITY;
    if (one != other) {
        /* The way back has a probability of at most 1, so most merges fail without a look. */
        division->least = crp_split_odds(seating, one, other, seating->n_occupied - 1) -
                          crp_draw_exponential(seating->twister);
        if (!(division->least < 0))
            return;
    }
    line_up(seating, anchors, one == other ? one : division->whole);
}

crp_status crp_split_or_merge(crp_seating *seating, crp_error *error) {
    crp_division *division = &seating->division;
    if (!division->n && seating->n_seated > 1)
        propose(seating);
    if (!division->n)
        return CRP_OK;
    CRP_TRY(allocate_all(seating));
    if (division->table != division->other) {
        if (division->log_probability > division->least)
            crp_merge_commit(seating, division->table, division->other);
    } else if (division->log_probability - crp_draw_exponential(seating->twister) <
               crp_split_odds(seating, division->parts[0], division->parts[1],
                              seating->n_occupied)) {
        CRP_TRY(crp_split_commit(seating, error));
    }
    division->n = 0;
    return CRP_OK;
}
