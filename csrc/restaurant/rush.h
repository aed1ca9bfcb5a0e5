/* A short cut for dice.c that changes no result. Where nearly everyone joins a table, a rush seats
 * a run of them and tells the line's upper nodes once. */
#ifndef CRP_RUSH_H
#define CRP_RUSH_H

#include "restaurant.h"

/* Seats up to n customers at early tables, and returns how many. It starts from the lowest node
 * that most of them pass through, and keeps that in registers. It stops before one who would open a
 * table or sit beyond that node, and after one who fills a table. */
CRP_INLINE int crp_rush_to_join(crp_restaurant *restaurant, const double *rolls, int32_t *tables,
                                int n, crp_node_joiner *join) {
    crp_line *line = &restaurant->line;
    const crp_scale scale = crp_restaurant_scale(restaurant);
    crp_counts total = line->total, within = total;
    crp_spot busy = line->root;
    crp_node *node = crp_line_node(line, busy);
    while (busy.level > 0 && node->joiners[1] > 0.9 * total.joiners) {
        within = (crp_counts){node->joiners[1], node->tables[1]};
        busy = crp_spot_child(busy, 0);
        node = crp_line_node(line, busy);
    }

    crp_node held = *node;
    /* Adding -0.0 changes nothing, so the compiler drops it; adding 0.0 it must keep. */
    const crp_counts nothing = {-0.0, -0.0};
    crp_table *entries = restaurant->tables;
    int seated = 0;
    bool filled = false;
    while (seated < n && !filled) {
        double point = rolls[seated] * crp_line_point(scale, total);
        if (point < scale.notional || point >= crp_line_point(scale, within))
            break;
        int child = join(&held, scale, nothing, point);
        for (int i = 0; i < CRP_FAN; i++)
            node->joiners[i] = held.joiners[i];
        crp_counts before = {node->joiners[child], node->tables[child]};
        int64_t table =
            crp_line_descend(line, crp_spot_child(busy, child), scale, before, point, join);
        total.joiners++;
        within.joiners++;
        tables[seated++] = (int32_t)table;
        filled = ++entries[table].size == entries[table].capacity;
    }

    for (crp_spot spot = line->root; spot.level > busy.level; spot = crp_spot_child(spot, 0))
        crp_node_add(crp_line_node(line, spot)->joiners, 0, seated);
    line->total = total;
    restaurant->n_customers += seated;
    if (filled)
        crp_restaurant_close_full(restaurant, tables[seated - 1]);
    return seated;
}

#endif
