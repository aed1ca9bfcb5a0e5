#include "chain.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "math/variates.h"
#include "split.h"

/* Makes sure that the tables below `end` exist. */
static crp_status reserve(crp_chain *chain, int32_t end, crp_error *error) {
    if (end > chain->room) {
        int32_t room = end + end / 2;
        crp_chain_table *tables = realloc(chain->tables, (size_t)room * sizeof *tables);
        if (!tables)
            return crp_mixture_no_memory(error);
        memset(tables + chain->room, 0, (size_t)(room - chain->room) * sizeof *tables);
        chain->tables = tables;
        chain->room = room;
    }
    for (; chain->end < end; chain->end++) {
        crp_chain_table *table = &chain->tables[chain->end];
        if (!table->cluster && !(table->cluster = crp_cluster_new(&chain->model)))
            return crp_mixture_no_memory(error);
    }
    return CRP_OK;
}

static crp_status allocate(crp_chain *chain, const crp_prior *prior, crp_error *error) {
    CRP_TRY(
        crp_model_init(&chain->model, prior, chain->data.twister->path, chain->data.stop, error));
    chain->parts[0] = crp_cluster_new(&chain->model);
    chain->parts[1] = crp_cluster_new(&chain->model);
    chain->whole = crp_cluster_new(&chain->model);
    chain->members = malloc(((size_t)chain->data.n_rows + 2) * sizeof *chain->members);
    chain->sides = malloc((size_t)chain->data.n_rows);
    if (!chain->parts[0] || !chain->parts[1] || !chain->whole || !chain->members || !chain->sides)
        return crp_mixture_no_memory(error);
    return reserve(chain, 1, error);
}

crp_status crp_chain_new(crp_chain **chain, const crp_prior *prior, const crp_process *process,
                         const crp_borrowed *borrowed, crp_error *error) {
    if (!(*chain = calloc(1, sizeof **chain)))
        return crp_mixture_no_memory(error);
    (*chain)->data = *borrowed;
    (*chain)->process = *process;
    crp_status status = allocate(*chain, prior, error);
    if (status != CRP_OK) {
        crp_chain_free(*chain);
        *chain = NULL;
    }
    return status;
}

void crp_chain_free(crp_chain *chain) {
    if (!chain)
        return;
    for (int32_t k = 0; k < chain->room; k++)
        free(chain->tables[k].cluster);
    free(chain->tables);
    free(chain->parts[0]);
    free(chain->parts[1]);
    free(chain->whole);
    free(chain->members);
    free(chain->sides);
    crp_model_free(&chain->model);
    free(chain);
}

crp_status crp_chain_open(crp_chain *chain, int32_t *table, crp_error *error) {
    for (*table = 1; *table < chain->end && chain->tables[*table].cluster->size;)
        ++*table;
    CRP_TRY(reserve(chain, *table + 1, error));
    chain->n_occupied++;
    return CRP_OK;
}

void crp_chain_compact(crp_chain *chain) {
    /* The tables past the new end fill the gaps, and leave their new numbers in `members`. */
    int32_t end = chain->n_occupied + 1, gap = 1, *moved_to = chain->members;
    bool moved = false;
    for (int32_t k = end; k < chain->end; k++) {
        crp_chain_table table = chain->tables[k];
        if (!table.cluster->size)
            continue;
        while (chain->tables[gap].cluster->size)
            gap++;
        chain->tables[k] = chain->tables[gap];
        chain->tables[gap] = table;
        moved_to[k - end] = gap;
        moved = true;
    }
    for (int32_t i = 0, *labels = chain->data.labels; moved && i < chain->n_seated; i++)
        if (labels[i] >= end)
            labels[i] = moved_to[labels[i] - end];
    /* One spare cluster serves a table that comes and goes. Wide ones are too large to hoard. */
    for (int32_t k = end + 1; k < chain->end; k++) {
        free(chain->tables[k].cluster);
        chain->tables[k].cluster = NULL;
    }
    chain->end = end;
}

crp_status crp_chain_seat(crp_chain *chain, int32_t n, crp_error *error) {
    const int32_t *labels = chain->data.labels;
    int32_t last = 0;
    for (int32_t i = 0; i < n; i++)
        last = labels[i] > last ? labels[i] : last;
    CRP_TRY(reserve(chain, last + 1, error));
    for (int32_t k = 1; k < chain->end; k++)
        crp_cluster_clear(&chain->model, chain->tables[k].cluster);
    chain->n_occupied = 0;
    for (int32_t i = 0; i < n && !crp_chain_stopped(chain); i++) {
        crp_cluster *cluster = chain->tables[labels[i]].cluster;
        chain->n_occupied += !cluster->size;
        crp_cluster_add(&chain->model, cluster, crp_chain_row(chain, i));
    }
    chain->n_seated = n;
    if (!crp_chain_stopped(chain))
        crp_chain_compact(chain);
    return CRP_OK;
}

static void refresh(crp_chain *chain) {
    crp_model_refresh(&chain->model);
    for (int32_t k = 0; k < chain->end; k++)
        crp_cluster_outdate(chain->tables[k].cluster);
}

void crp_chain_share(crp_chain *chain, const double *shared) {
    memcpy(chain->model.shared, shared, chain->model.layout.shared * sizeof *shared);
    refresh(chain);
}

static void learn_breadths(crp_chain *chain) {
    for (int32_t k = 0; k < chain->end; k++)
        crp_cluster_draw_breadth(&chain->model, chain->tables[k].cluster, chain->data.twister);
}

static void learn_shared(crp_chain *chain) {
    crp_model *model = &chain->model;
    for (int32_t k = 1; k < chain->end && !crp_chain_stopped(chain); k++)
        crp_cluster_prepare(model, chain->tables[k].cluster);
    for (int32_t k = 1; k < chain->end && !crp_chain_stopped(chain); k++)
        model->family->hear(model, chain->tables[k].cluster, k == 1, chain->data.twister);
    if (crp_chain_stopped(chain))
        return;
    model->family->learn(model, chain->n_occupied, chain->data.twister);
    refresh(chain);
}

/* The likelihood of a concentration c is (c + d)...(c + (K - 1) d) / (c + 1)...(c + n - 1). A beta
 * variable stands in for the denominator, and a coin picks c or k d from each factor above. Given
 * those, c has a gamma distribution. */
static void learn_concentration(crp_chain *chain) {
    crp_twister *twister = chain->data.twister;
    double c = chain->process.concentration, d = chain->process.discount, shape = 1;
    double rate =
        1 + log1p(crp_draw_gamma(twister, chain->n_seated - 1.0) / crp_draw_gamma(twister, c + 1));
    for (int32_t k = 1; k < chain->n_occupied; k++)
        shape += crp_twister_roll(twister) * (c + k * d) <= c;
    chain->process.concentration = crp_draw_gamma(twister, shape) / rate;
}

crp_status crp_chain_run(crp_chain *chain, const crp_moves *moves, int64_t iterations,
                         int32_t *table_counts, crp_error *error) {
    for (int64_t done = 0; done < iterations && !crp_chain_stopped(chain); done++) {
        for (int64_t i = 0; i < moves->proposals && !crp_chain_stopped(chain); i++)
            CRP_TRY(crp_chain_split_or_merge(chain, error));
        /* Those moves sum over the breadths, and the next ones need them. */
        learn_breadths(chain);
        if (moves->sweep)
            CRP_TRY(crp_chain_sweep(chain, error));
        crp_chain_compact(chain);
        if (moves->learn_shared)
            learn_shared(chain);
        if (moves->learn_concentration)
            learn_concentration(chain);
        table_counts[done] = chain->n_occupied;
    }
    return CRP_OK;
}

void crp_shuffle(int32_t *numbers, int32_t n, crp_twister *twister, const volatile int *stop) {
    for (; n > 1 && !*stop; n--) {
        int32_t i = (int32_t)(crp_twister_roll(twister) * n), number = numbers[i];
        numbers[i] = numbers[n - 1];
        numbers[n - 1] = number;
    }
}

int32_t crp_chain_tables(const crp_chain *chain) {
    return chain->n_occupied;
}

double crp_chain_concentration(const crp_chain *chain) {
    return chain->process.concentration;
}

void crp_chain_save(const crp_chain *chain, double *shared, double *weights, int64_t *sizes,
                    double *breadths, double *statistics) {
    const crp_process *process = &chain->process;
    const crp_layout *layout = &chain->model.layout;
    memcpy(shared, chain->model.shared, layout->shared * sizeof *shared);
    for (int32_t k = 0; k <= chain->n_occupied; k++, statistics += layout->statistics) {
        const crp_cluster *cluster = chain->tables[k].cluster;
        sizes[k] = cluster->size;
        breadths[k] = cluster->breadth;
        weights[k] = k ? (double)cluster->size - process->discount
                       : crp_process_notional(process, chain->n_occupied);
        weights[k] /= chain->n_seated + process->concentration;
        memcpy(statistics, cluster->numbers, layout->statistics * sizeof *statistics);
    }
}
