/* The cumulative line, on which the dice are rolled.
 *
 * An open table of n customers weighs (n - 1) + (1 - discount): one for each customer who joined
 * it, and a little less for the one who opened it. So two whole numbers describe any stretch of
 * the line, and crp_line_point turns them into a cumulative weight. Nothing is ever a running sum
 * of fractions, so nothing drifts.
 *
 * The counts sit in a 16-way tree of partial sums (Fenwick, 1994, has the binary one), which makes
 * a roll O(log K). They are held in doubles, exact up to 2^53, because every vector unit can add
 * and compare those. */
#ifndef CRP_LINE_H
#define CRP_LINE_H

#include <stdint.h>

#include "base/cpu.h"
#include "base/status.h"

enum { CRP_FAN_BITS = 4, CRP_FAN = 1 << CRP_FAN_BITS, CRP_LEVELS = 8 };

/* The open tables in a stretch of the line, and the customers who joined them. */
typedef struct {
    double joiners, tables;
} crp_counts;

/* For each child of a node, the counts in the children before it. */
typedef struct {
    _Alignas(64) double joiners[CRP_FAN];
    double tables[CRP_FAN];
} crp_node;

/* Where a node is. Counting from 0, table k is child k - 1 of all those at level 0. */
typedef struct {
    int level;
    int64_t place;
} crp_spot;

/* All zeros is an empty line. The root is any node with every open table under it, and the nodes
 * outside it are zero: where caps have closed the early tables, the tree is only as deep as the
 * open ones need. */
typedef struct {
    crp_node *levels[CRP_LEVELS];
    char *blocks[CRP_LEVELS]; /* the allocations within which the levels are aligned */
    crp_spot root;
    crp_counts total;
    int64_t room;  /* the tables allocated for */
    int64_t ready; /* and those of them whose nodes have been cleared */
} crp_line;

/* What turns counts into weight. */
typedef struct {
    double notional; /* the weight of table 0, which comes first on the line */
    double opener;   /* 1 - discount */
} crp_scale;

/* The cumulative weight after some counts. This formula, in this order of operations, fixes every
 * seating for good. Each rounding is monotone, so the line never runs backwards, and a search of
 * the tree finds the very table that a scan from the left would. A macro, so that vectors of
 * counts share it. */
#define CRP_LINE_POINT(scale, joiners, tables)                                                     \
    ((joiners) + ((scale).notional + (scale).opener * (tables)))

CRP_INLINE double crp_line_point(crp_scale scale, crp_counts counts) {
    return CRP_LINE_POINT(scale, counts.joiners, counts.tables);
}

/* Both are for the tables up to number `tables`. Room costs no memory until it is cleared. */
crp_status crp_line_allocate(crp_line *line, int64_t tables, crp_error *error);
void crp_line_clear(crp_line *line, int64_t tables);
void crp_line_free(crp_line *line);

/* Moves the root one level up, or as far down as it can go. */
void crp_line_raise_root(crp_line *line);
void crp_line_lower_root(crp_line *line);

/* The number of an open table, by its rank among them from 0. */
int64_t crp_line_open_table(const crp_line *line, double rank);

CRP_INLINE crp_spot crp_spot_child(crp_spot spot, int child) {
    return (crp_spot){spot.level - 1, spot.place * CRP_FAN + child};
}

CRP_INLINE crp_node *crp_line_node(const crp_line *line, crp_spot spot) {
    return &line->levels[spot.level][spot.place];
}

CRP_INLINE void crp_node_prefetch(const crp_node *node) {
    for (unsigned byte = 0; byte < sizeof *node; byte += _Alignof(crp_node))
        __builtin_prefetch((const char *)node + byte);
}

/* Adds `change` to the counts after a child, without a branch on the child. */
CRP_INLINE void crp_node_add(double *restrict counts, int child, double change) {
    static const double step[2 * CRP_FAN] = {
        [CRP_FAN] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const double *after = step + CRP_FAN - 1 - child;
#pragma GCC unroll 1
    for (int i = 0; i < CRP_FAN; i++)
        counts[i] += change * after[i];
}

/* Adds to the counts under a node, or of a table (level -1), in every node above it. */
CRP_INLINE void crp_line_add_under(crp_line *line, crp_spot spot, double joiners, double tables) {
    int64_t place = spot.place;
    while (place >> CRP_FAN_BITS * (line->root.level - spot.level) != line->root.place)
        crp_line_raise_root(line);
    for (int level = spot.level + 1; level <= line->root.level; level++) {
        int child = (int)(place & (CRP_FAN - 1));
        place >>= CRP_FAN_BITS;
        crp_node *node = &line->levels[level][place];
        if (joiners != 0)
            crp_node_add(node->joiners, child, joiners);
        if (tables != 0)
            crp_node_add(node->tables, child, tables);
    }
    line->total.joiners += joiners;
    line->total.tables += tables;
}

/* Adds to the counts of a table whose nodes are ready. */
CRP_INLINE void crp_line_add(crp_line *line, int64_t table, double joiners, double tables) {
    crp_line_add_under(line, (crp_spot){-1, table - 1}, joiners, tables);
}

/* Finds the last child of a node that starts at or before `point`, given the counts `before` the
 * node, and counts one more joiner in that child. node_join.h has one for each vector path. */
typedef int crp_node_joiner(crp_node *node, crp_scale scale, crp_counts before, double point);

/* Returns the first table whose cumulative weight exceeds `point`, which must lie past the notional
 * table, and counts one more joiner in each node on the way down. */
CRP_INLINE int64_t crp_line_descend(crp_line *line, crp_scale scale, double point,
                                    crp_node_joiner *join) {
    crp_spot spot = line->root;
    crp_counts before = {0, 0};
    while (spot.level >= 0) {
        crp_node *node = crp_line_node(line, spot);
        int child = join(node, scale, before, point);
        before.joiners += node->joiners[child];
        before.tables += node->tables[child];
        spot = crp_spot_child(spot, child);
    }
    return spot.place + 1;
}

#endif
