/* Seats a party faster than one roll_dice after another, and at the very same tables.
 *
 * One customer's descent of the line's tree is a chain of waits, for arithmetic and for memory.
 * But while no table can fill, the descents need not be taken in turn:
 *
 * - Whether a customer opens a table depends only on the line's totals, not on where the others
 *   sat. So all the rolls can become points first.
 * - New tables go at the end of the line, beyond every earlier point. So they can all open first.
 * - A step through a node depends only on the earlier steps through that node. So the joiners can
 *   go down together, a level at a time, and their waits overlap.
 *
 * Early tables are large, so most joiners pass through one node near the start of the line, the
 * busy node. They start there, with it held in registers, and only the rest start at the root. */
#ifndef CRP_PARTY_H
#define CRP_PARTY_H

#include "restaurant.h"

/* The busy node is the lowest with this share of the joiners. From 0.5 to 0.9, the time of a
 * seating changes by a tenth. */
#define CRP_BUSY_SHARE 0.7

/* A joiner on the way down: the arguments of their next step. */
typedef struct {
    double point, notional;
    crp_counts before;
    int32_t place, customer;
} crp_joiner;

/* Whether it is sure that n customers fill no table. Looking at a table costs about a sixteenth of
 * what a customer saves, so beyond that it does not look. */
static inline bool crp_party_cannot_fill(const crp_restaurant *restaurant, int n) {
    if (restaurant->n_customers + n < restaurant->least_capacity)
        return true;
    bool sure = restaurant->capacity > n && restaurant->known <= 16 * n;
    for (int64_t table = restaurant->known; sure && table > 0; table--) {
        int64_t seats = restaurant->tables[table].capacity - restaurant->tables[table].size;
        sure = seats == 0 || seats > n;
    }
    return sure;
}

/* Takes n joiners from their nodes at `level` down to their tables. */
CRP_INLINE void crp_party_descend(crp_restaurant *restaurant, crp_joiner *restrict party, int n,
                                  int level, int32_t *tables, crp_node_joiner *join) {
    const double opener = 1 - restaurant->process.discount;
    crp_table *entries = restaurant->tables;
    for (; level > 0; level--) {
        crp_node *nodes = restaurant->line.levels[level];
        crp_node *below = restaurant->line.levels[level - 1];
        for (crp_joiner *at = party; at < party + n; at++) {
            crp_node *node = &nodes[at->place];
            int child = join(node, (crp_scale){at->notional, opener}, at->before, at->point);
            at->before.joiners += node->joiners[child];
            at->before.tables += node->tables[child];
            at->place = at->place * CRP_FAN + child;
            if (level <= 2) /* Higher levels are small enough to stay in the cache. */
                crp_node_prefetch(&below[at->place]);
        }
    }
    crp_node *leaves = restaurant->line.levels[0];
    for (crp_joiner *at = party; at < party + n; at++) {
        crp_scale scale = {at->notional, opener};
        int child = join(&leaves[at->place], scale, at->before, at->point);
        at->place = at->place * CRP_FAN + child + 1;
        __builtin_prefetch(&entries[at->place]);
    }
    for (crp_joiner *at = party; at < party + n; at++) {
        tables[at->customer] = at->place;
        entries[at->place].size++;
    }
}

/* Where the busy node is, and the counts under it. Nothing lies before it on the line. */
CRP_INLINE crp_spot crp_party_busy_node(const crp_line *line, crp_counts *under) {
    crp_spot spot = line->root;
    for (*under = line->total; spot.level > 0; spot = crp_spot_child(spot, 0)) {
        const crp_node *node = crp_line_node(line, spot);
        if (node->joiners[1] <= CRP_BUSY_SHARE * line->total.joiners)
            break;
        *under = (crp_counts){node->joiners[1], node->tables[1]};
    }
    return spot;
}

/* Seats up to n <= CRP_PARTY customers, where no table can fill, and returns how many. It stops
 * before one who would take a vacant number, since that is not at the end of the line. */
CRP_INLINE int crp_party_seat(crp_restaurant *restaurant, const double *rolls, int32_t *tables,
                              int n, crp_node_joiner *join) {
    /* Adding -0.0 changes nothing, so the compiler drops it; adding 0.0 it must keep. */
    const crp_counts nothing = {-0.0, -0.0};
    const int64_t first_new = restaurant->known + 1;
    crp_table *entries = restaurant->tables;
    crp_line *line = &restaurant->line;
    crp_counts total = line->total, under;
    const crp_spot busy = crp_party_busy_node(line, &under);
    crp_node *node = crp_line_node(line, busy), held = *node, untouched = *node;
    crp_joiner near[CRP_PARTY], far[CRP_PARTY]; /* those under the busy node, and those beyond */
    int n_near = 0, n_far = 0, i = 0;

    for (; i < n; i++) {
        const crp_scale scale = crp_restaurant_scale(restaurant);
        for (; i < n && total.tables > 0; i++, total.joiners++) {
            double point = rolls[i] * crp_line_point(scale, total);
            if (point < scale.notional)
                break;
            if (point >= crp_line_point(scale, under)) {
                /* The tree will not yet count the near ones who came earlier. */
                far[n_far++] = (crp_joiner){point, scale.notional, {n_near, 0}, 0, i};
                continue;
            }
            under.joiners++;
            int child = join(&held, scale, nothing, point);
            int64_t place = busy.place * CRP_FAN + child;
            if (busy.level == 0) {
                tables[i] = (int32_t)place + 1;
            } else {
                for (int k = 0; k < CRP_FAN; k++) /* Registers cannot be indexed. */
                    node->joiners[k] = held.joiners[k];
                crp_counts before = {node->joiners[child], node->tables[child]};
                near[n_near] = (crp_joiner){point, scale.notional, before, (int32_t)place, i};
            }
            n_near++;
        }
        if (i == n || restaurant->vacancies.count > 0)
            break;
        restaurant->highest = tables[i] = (int32_t)++restaurant->known;
        entries[tables[i]] = (crp_table){1, restaurant->capacity, false};
        restaurant->n_tables++;
        total.tables++;
    }
    restaurant->n_customers += i;

    *node = untouched;
    crp_restaurant_extend_line(restaurant, first_new);
    for (int k = 0; k < n_far; k++)
        far[k].place = (int32_t)line->root.place;
    crp_party_descend(restaurant, far, n_far, line->root.level, tables, join);
    line->total.joiners += n_far;

    double gained[CRP_FAN + 1] = {[CRP_FAN] = n_near}; /* the near joiners before each child */
    for (int k = 0; k < CRP_FAN; k++)
        node->joiners[k] += gained[k] = held.joiners[k] - untouched.joiners[k];
    crp_line_add_under(line, busy, n_near, 0);
    if (busy.level > 0)
        crp_party_descend(restaurant, near, n_near, busy.level - 1, tables, join);
    for (int k = 0; busy.level == 0 && gained[k] < n_near; k++)
        entries[busy.place * CRP_FAN + k + 1].size += (int64_t)(gained[k + 1] - gained[k]);
    return i;
}

#endif
