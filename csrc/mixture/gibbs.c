/* The collapsed Gibbs step: a row leaves its table and is seated again, by weights times
 * predictive densities. A block of rows is scored at once; when one of them moves, the two tables
 * that changed are scored again, so each row still sees the state that the last one left.
 *
 * The notional table offers one breadth, drawn from the prior. A new table takes it, and a table
 * that empties hands its own back: Favaro and Teh's reuse of Neal's auxiliary tables. */
#include <math.h>

#include "chain.h"

/* While new rows arrive, a table of this size is known well enough to wait for a recount. */
#define SETTLED 64

static void score(crp_chain *chain, int32_t k) {
    crp_chain_table *table = &chain->tables[k];
    int64_t size = table->cluster->size;
    if (crp_chain_stopped(chain))
        return;
    if (k == 0) {
        crp_cluster_predict(&chain->model, table->cluster, CRP_NO_LABEL, table->scores);
        table->stranger = log(crp_process_notional(&chain->process, chain->n_occupied));
        return;
    }
    if (size)
        crp_cluster_predict(&chain->model, table->cluster, k, table->scores);
    if (size != table->weighed || !size) {
        table->weighed = size;
        table->stranger = size ? log((double)size - chain->process.discount) : -INFINITY;
        table->member = size > 1 ? log((double)(size - 1) - chain->process.discount) : -INFINITY;
    }
}

/* Rolls for the row in this lane. For a row that sits alone, its own table is the notional one. */
static int32_t choose(crp_chain *chain, int lane, int32_t own) {
    crp_chain_table *tables = chain->tables;
    bool alone = own && tables[own].cluster->size == 1;
    double top = -INFINITY;
    if (alone)
        tables[own].member = log(crp_process_notional(&chain->process, chain->n_occupied - 1));
    for (int32_t k = 0; k < chain->end; k++) {
        double weight = k == 0 && alone ? -INFINITY : tables[k].stranger;
        tables[k].line = tables[k].scores[lane] + (k && k == own ? tables[k].member : weight);
        top = tables[k].line > top ? tables[k].line : top;
    }

    int32_t *rivals = chain->members, n = 0;
    for (int32_t k = 0; k < chain->end; k++) {
        rivals[n] = k;
        n += tables[k].line > top - CRP_NEGLIGIBLE;
    }
    int32_t winner = 0;
    if (n > 1) {
        double total = 0;
        for (int32_t i = 0; i < n; i++)
            tables[rivals[i]].line = total += exp(tables[rivals[i]].line - top);
        double roll = crp_twister_roll(chain->data.twister) * total;
        while (winner < n - 1 && tables[rivals[winner]].line <= roll)
            winner++;
    }
    return rivals[winner];
}

static crp_status reseat(crp_chain *chain, int32_t i, int lane, crp_error *error) {
    int32_t from = chain->data.labels[i], to = choose(chain, lane, from);
    int32_t occupied = chain->n_occupied;
    crp_cluster *notional = chain->tables[0].cluster;
    if (to == 0) {
        CRP_TRY(crp_chain_open(chain, &to, error));
        crp_cluster_set_breadth(chain->tables[to].cluster, notional->breadth);
        crp_cluster_draw_breadth(&chain->model, notional, chain->data.twister);
    }
    chain->data.labels[i] = to;
    if (to == from || (!from && chain->tables[to].cluster->size >= SETTLED))
        return CRP_OK;

    crp_cluster_add(&chain->model, chain->tables[to].cluster, crp_chain_row(chain, i));
    score(chain, to);
    if (from) {
        crp_cluster_remove(&chain->model, chain->tables[from].cluster, crp_chain_row(chain, i));
        if (!chain->tables[from].cluster->size) {
            chain->n_occupied--;
            crp_cluster_set_breadth(notional, chain->tables[from].cluster->breadth);
        }
        score(chain, from);
    }
    if (chain->n_occupied != occupied)
        score(chain, 0);
    return CRP_OK;
}

static crp_status visit(crp_chain *chain, int32_t first, int32_t end, crp_error *error) {
    for (; first < end && !crp_chain_stopped(chain); first += CRP_LANES) {
        int n = end - first < CRP_LANES ? end - first : CRP_LANES;
        crp_model_load(&chain->model, crp_chain_row(chain, first), NULL, n);
        for (int lane = 0; lane < n; lane++)
            chain->model.block.labels[lane] = chain->data.labels[first + lane];
        crp_cluster_draw_breadth(&chain->model, chain->tables[0].cluster, chain->data.twister);
        for (int32_t k = 0; k < chain->end; k++)
            score(chain, k);
        for (int lane = 0; lane < n && !crp_chain_stopped(chain); lane++)
            CRP_TRY(reseat(chain, first + lane, lane, error));
    }
    return CRP_OK;
}

crp_status crp_chain_sweep(crp_chain *chain, crp_error *error) {
    return visit(chain, 0, chain->n_seated, error);
}

crp_status crp_chain_extend(crp_chain *chain, int32_t n, crp_error *error) {
    for (int32_t i = chain->n_seated; i < n; i++)
        chain->data.labels[i] = 0;
    return visit(chain, chain->n_seated, n, error);
}
