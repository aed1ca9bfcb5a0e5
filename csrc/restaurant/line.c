#include "line.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/grow.h"

/* The bytes of a level in a line with room for `tables`. */
static size_t level_bytes(int64_t tables, int level) {
    int bits = CRP_FAN_BITS * (level + 1);
    int needed = tables > 0 && (level == 0 || (tables - 1) >> (bits - CRP_FAN_BITS));
    return needed ? (size_t)(((tables - 1) >> bits) + 1) * sizeof(crp_node) : 0;
}

crp_status crp_line_allocate(crp_line *line, int64_t tables, crp_error *error) {
    if (tables <= line->room)
        return CRP_OK;
    for (int level = 0; level < CRP_LEVELS; level++) {
        size_t kept = level_bytes(line->ready, level), bytes = level_bytes(tables, level);
        if (bytes == level_bytes(line->room, level))
            continue;
        /* realloc moves large blocks without touching them, which aligned_alloc cannot do. */
        const size_t alignment = _Alignof(crp_node);
        size_t old_gap = (uintptr_t)line->levels[level] - (uintptr_t)line->blocks[level];
        char *block = crp_reallocate(line->blocks[level], bytes + alignment);
        if (!block)
            return crp_fail(error, CRP_NO_MEMORY, "no memory for %" PRId64 " tables", tables);
        size_t gap = -(uintptr_t)block % alignment;
        if (gap != old_gap)
            memmove(block + gap, block + old_gap, kept);
        line->blocks[level] = block;
        line->levels[level] = (crp_node *)(block + gap);
    }
    line->room = tables;
    return CRP_OK;
}

void crp_line_clear(crp_line *line, int64_t tables) {
    for (int level = 0; level < CRP_LEVELS; level++) {
        size_t kept = level_bytes(line->ready, level), bytes = level_bytes(tables, level);
        if (bytes > kept)
            memset((char *)line->levels[level] + kept, 0, bytes - kept);
    }
    line->ready = tables;
}

void crp_line_free(crp_line *line) {
    for (int level = 0; level < CRP_LEVELS; level++)
        free(line->blocks[level]);
    *line = (crp_line){0};
}

void crp_line_raise_root(crp_line *line) {
    int child = (int)(line->root.place % CRP_FAN);
    line->root = (crp_spot){line->root.level + 1, line->root.place / CRP_FAN};
    crp_node *root = crp_line_node(line, line->root);
    crp_node_add(root->joiners, child, line->total.joiners);
    crp_node_add(root->tables, child, line->total.tables);
}

void crp_line_lower_root(crp_line *line) {
    while (line->root.level > 0 && line->total.tables > 0) {
        crp_node *root = crp_line_node(line, line->root);
        int child = 0;
        while (child + 1 < CRP_FAN && root->tables[child + 1] == 0)
            child++;
        if (child + 1 < CRP_FAN && root->tables[child + 1] < line->total.tables)
            return;
        *root = (crp_node){0};
        line->root = crp_spot_child(line->root, child);
    }
}

int64_t crp_line_open_table(const crp_line *line, double rank) {
    crp_spot spot = line->root;
    while (spot.level >= 0) {
        const crp_node *node = crp_line_node(line, spot);
        int child = CRP_FAN - 1;
        while (node->tables[child] > rank)
            child--;
        rank -= node->tables[child];
        spot = crp_spot_child(spot, child);
    }
    return spot.place + 1;
}
