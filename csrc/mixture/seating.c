#include "seating.h"

#include <stdlib.h>
#include <string.h>

static crp_status no_memory(crp_seating *seating, crp_error *error) {
    memset(&seating->at, 0, sizeof seating->at);
    seating->division.n = 0;
    return crp_mixture_no_memory(error);
}

/* Makes sure that the tables below `end` exist. */
static crp_status reserve(crp_seating *seating, int32_t end, crp_error *error) {
    if (end > seating->room) {
        int32_t room = end + end / 2;
        crp_place *places = realloc(seating->places, (size_t)room * sizeof *places);
        if (!places)
            return no_memory(seating, error);
        memset(places + seating->room, 0, (size_t)(room - seating->room) * sizeof *places);
        seating->places = places;
        seating->room = room;
    }
    for (; seating->end < end; seating->end++) {
        crp_place *place = &seating->places[seating->end];
        if (!place->table && !(place->table = crp_component_new(&seating->product)))
            return no_memory(seating, error);
    }
    return CRP_OK;
}

static crp_status allocate(crp_seating *seating, crp_error *error) {
    crp_division *division = &seating->division;
    size_t n = (size_t)seating->n_rows + 2;
    bool enough = (division->members = malloc(n * sizeof *division->members)) &&
                  (division->sides = malloc(n)) &&
                  (seating->line = malloc(2 * n * sizeof(double))) &&
                  (division->whole = crp_component_new(&seating->product));
    for (int side = 0; side < 2; side++)
        enough = enough && (division->parts[side] = crp_component_new(&seating->product)) &&
                 (division->next_parts[side] = crp_component_new(&seating->product));
    return enough ? reserve(seating, 1, error) : no_memory(seating, error);
}

crp_status crp_seating_new(crp_seating **seating, crp_group *const *groups, int n_groups,
                           int32_t *labels, int32_t n_rows, crp_process *process,
                           crp_twister *twister, crp_error *error) {
    if (!(*seating = malloc(sizeof **seating)))
        return crp_mixture_no_memory(error);
    **seating = (crp_seating){{groups, n_groups}, process, twister, labels, .n_rows = n_rows};
    crp_status status = allocate(*seating, error);
    if (status != CRP_OK) {
        crp_seating_free(*seating);
        *seating = NULL;
    }
    return status;
}

void crp_seating_free(crp_seating *seating) {
    if (!seating)
        return;
    crp_division *division = &seating->division;
    for (int32_t k = 0; k < seating->room; k++)
        free(seating->places[k].table);
    for (int side = 0; side < 2; side++) {
        free(division->parts[side]);
        free(division->next_parts[side]);
    }
    free(division->whole);
    free(division->members);
    free(division->sides);
    free(seating->line);
    free(seating->places);
    free(seating);
}

int32_t crp_seating_tables(const crp_seating *seating) {
    return seating->n_occupied;
}

int32_t crp_seating_load(crp_seating *seating, int32_t first, int32_t end, crp_view view) {
    int32_t rows[CRP_LANES], n = end - first < CRP_LANES ? end - first : CRP_LANES;
    CRP_EACH(lane) {
        rows[lane] = first + lane;
    }
    crp_product_load(&seating->product, rows, n, view);
    return n;
}

crp_status crp_seating_vacancy(crp_seating *seating, int32_t *table, crp_error *error) {
    for (*table = 1; *table < seating->end && crp_seating_table(seating, *table)->size;)
        ++*table;
    return reserve(seating, *table + 1, error);
}

void crp_seating_compact(crp_seating *seating) {
    /* The tables past the new end fill the gaps, and leave their new numbers in `moved_to`. */
    int32_t end = seating->n_occupied + 1, gap = 1, *moved_to = seating->division.members;
    crp_place *places = seating->places;
    bool moved = false;
    for (int32_t k = end; k < seating->end; k++) {
        crp_place place = places[k];
        if (!place.table->size)
            continue;
        while (places[gap].table->size)
            gap++;
        places[k] = places[gap];
        places[gap] = place;
        moved_to[k - end] = gap;
        moved = true;
    }
    for (int32_t i = 0, *labels = seating->labels; moved && i < seating->n_seated; i++)
        if (labels[i] >= end)
            labels[i] = moved_to[labels[i] - end];
    /* One spare table serves one that comes and goes. Wide ones are too large to hoard. */
    for (int32_t k = end + 1; k < seating->end; k++) {
        free(places[k].table);
        places[k].table = NULL;
    }
    seating->end = end;
}

crp_status crp_seating_count(crp_seating *seating, int32_t n, crp_error *error) {
    const int32_t *labels = seating->labels;
    if (!seating->at.row) {
        int32_t last = 0;
        for (int32_t i = 0; i < n; i++)
            last = labels[i] > last ? labels[i] : last;
        CRP_TRY(reserve(seating, last + 1, error));
        for (int32_t k = 1; k < seating->end; k++)
            crp_component_clear(&seating->product, crp_seating_table(seating, k));
        seating->n_occupied = 0;
    }
    while (seating->at.row < n) {
        int32_t i = seating->at.row++;
        crp_component *table = crp_seating_table(seating, labels[i]);
        seating->n_occupied += !table->size;
        crp_component_observe(&seating->product, table, i);
        CRP_TRY(crp_product_pause(&seating->product));
    }
    seating->at.row = 0;
    seating->n_seated = n;
    crp_seating_compact(seating);
    return CRP_OK;
}

static crp_status run_pass(crp_seating *seating, int g, const crp_pass *pass) {
    crp_group *group = seating->product.groups[g];
    int32_t *at = &seating->at.row;
    if (pass->scope == CRP_ONCE)
        pass->run(group, NULL, 0);
    for (; pass->scope == CRP_EACH_TABLE && *at < seating->end; ++*at) {
        CRP_TRY(crp_product_pause(&seating->product));
        if (crp_seating_table(seating, *at)->size)
            pass->run(group, crp_seating_table(seating, *at)->parts[g], 0);
    }
    for (; pass->scope == CRP_EACH_ROW && *at < seating->n_seated; ++*at) {
        CRP_TRY(crp_product_pause(&seating->product));
        pass->run(group, crp_seating_table(seating, seating->labels[*at])->parts[g], *at);
    }
    *at = 0;
    return CRP_OK;
}

crp_status crp_seating_update(crp_seating *seating, bool guess) {
    for (; seating->at.group < seating->product.n_groups; seating->at.group++) {
        const crp_family *family = seating->product.groups[seating->at.group]->family;
        const crp_pass *passes = guess ? family->guess : family->resample;
        for (; passes && passes[seating->at.pass].scope != CRP_END; seating->at.pass++)
            CRP_TRY(run_pass(seating, seating->at.group, &passes[seating->at.pass]));
        seating->at.pass = 0;
    }
    seating->at.group = 0;
    return CRP_OK;
}

void crp_seating_summarise(crp_seating *seating, int g, int32_t table, double *summary) {
    crp_group *group = seating->product.groups[g];
    group->family->summarise(group, crp_seating_table(seating, table)->parts[g], summary);
}

void crp_seating_predict(crp_seating *seating, int32_t table, const int32_t *rows, int32_t n,
                         bool held, double *scores) {
    int32_t flags[CRP_LANES];
    CRP_EACH(lane) {
        flags[lane] = held;
    }
    for (int32_t first = 0; first < n; first += CRP_LANES) {
        double lanes[CRP_LANES];
        crp_product_load(&seating->product, rows + first, n - first, CRP_OBSERVED);
        crp_component_predict(&seating->product, crp_seating_table(seating, table), flags, lanes);
        for (int lane = 0; lane < CRP_LANES && first + lane < n; lane++)
            scores[first + lane] = lanes[lane];
    }
}
