/* A block of rows is scored at once. When one of them moves, the two tables that changed are scored
 * again, so each row still sees the state that the last one left. */
#include "gibbs.h"

#include <math.h>

#include "math/categorical.h"
#include "math/elementary.h"

/* While new rows arrive, a table of this size is known well enough to wait for the next count. */
#define SETTLED 64

/* Scores the rows in hand, which have these labels, at table k. The notional table's weight depends
 * on whether a row sits alone, and is left to `choose`. */
static void score(crp_seating *seating, int32_t k, const int32_t *labels) {
    crp_place *place = &seating->places[k];
    int32_t size = place->table->size, held[CRP_LANES];
    if (size != place->weighed_size || !size) {
        double discount = seating->process->discount;
        place->weighed_size = size;
        place->log_weight = size ? log(size - discount) : k ? -INFINITY : 0;
        place->log_weight_without = size > 1 ? log(size - 1 - discount) : place->log_weight;
    }
    CRP_EACH(lane) {
        held[lane] = size > 1 && labels[lane] == k;
    }
    if (size || !k)
        crp_component_predict(&seating->product, place->table, held, place->scores);
    double weight = place->log_weight, without = place->log_weight_without;
    CRP_EACH(lane) {
        place->scores[lane] += held[lane] ? without : weight;
    }
}

CRP_INLINE void exponentiate_body(double *logs, int32_t n, double top) {
    for (int32_t i = 0; i < n; i++)
        logs[i] = crp_exp(logs[i] - top);
}
CRP_VECTORISE(exponentiate, exponentiate_body, (double *logs, int32_t n, double top),
              (logs, n, top))

/* Rolls for the row in this lane. For a row that sits alone, its own table is the notional one. */
static int32_t choose(crp_seating *seating, int lane, int32_t own, double log_notional) {
    crp_place *places = seating->places;
    double unopened = places[0].scores[lane], *line = seating->line;
    if (own && places[own].table->size == 1) {
        log_notional = log(crp_process_notional(seating->process, seating->n_occupied - 1));
        places[own].scores[lane] = unopened + log_notional;
        places[0].scores[lane] = -INFINITY;
    } else {
        places[0].scores[lane] += log_notional;
    }

    double top = places[own].scores[lane], least = top - CRP_NEGLIGIBLE;
    int32_t *rivals = seating->division.members, n = 0;
    for (int32_t k = 0, end = seating->end; k < end; k++) {
        rivals[n] = k;
        line[n] = places[k].scores[lane];
        n += line[n] > least;
    }
    if (n < 2)
        return n ? rivals[0] : own;
    for (int32_t i = 0; i < n; i++)
        top = line[i] > top ? line[i] : top;
    exponentiate(seating->twister->path, line, n, top);
    for (int32_t i = 1; i < n; i++)
        line[i] += line[i - 1];
    return rivals[crp_draw_categorical(seating->twister, line, n)];
}

static crp_status visit(crp_seating *seating, int32_t first, int32_t n, crp_error *error) {
    const crp_product *product = &seating->product;
    int32_t labels[CRP_LANES] = {0};
    for (int lane = 0; lane < n && first < seating->n_seated; lane++)
        labels[lane] = seating->labels[first + lane];
    for (; seating->at.table < seating->end; seating->at.table++) {
        CRP_TRY(crp_product_pause(product));
        score(seating, seating->at.table, labels);
    }
    seating->at.table = 0;
    double log_notional = log(crp_process_notional(seating->process, seating->n_occupied));

    for (int32_t lane = 0, row = first; lane < n; lane++, row++) {
        int32_t from = labels[lane], to = choose(seating, lane, from, log_notional);
        if (to == from && from)
            continue;
        if (to == 0)
            CRP_TRY(crp_seating_vacancy(seating, &to, error));
        crp_component *source = crp_seating_table(seating, from);
        crp_component *target = crp_seating_table(seating, to);
        bool accepted = crp_component_propose(product, target, row);
        if (from && !accepted) {
            score(seating, to, labels);
            continue;
        }
        seating->labels[row] = to;
        if (from)
            crp_component_forget(product, source, row);
        if (accepted)
            crp_product_adopt(product, row);
        if (!from && target->size >= SETTLED)
            continue;
        crp_component_observe(product, target, row);
        if (from)
            score(seating, from, labels);
        score(seating, to, labels);
        int32_t opened = (target->size == 1) - (from && !source->size);
        if (opened)
            log_notional =
                log(crp_process_notional(seating->process, seating->n_occupied += opened));
    }
    return CRP_OK;
}

static crp_status visit_all(crp_seating *seating, int32_t start, int32_t end, crp_view view,
                            crp_error *error) {
    for (int32_t first; (first = start + seating->at.row) < end; seating->at.row += CRP_LANES) {
        CRP_TRY(visit(seating, first, crp_seating_load(seating, first, end, view), error));
    }
    seating->at.row = 0;
    return CRP_OK;
}

crp_status crp_gibbs_sweep(crp_seating *seating, crp_error *error) {
    return visit_all(seating, 0, seating->n_seated, CRP_OBSERVED, error);
}

crp_status crp_gibbs_extend(crp_seating *seating, int32_t n, crp_error *error) {
    return visit_all(seating, seating->n_seated, n, CRP_UNSEEN, error);
}
