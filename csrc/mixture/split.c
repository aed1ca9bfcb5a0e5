/* Sequentially allocated split-merge proposals, after Dahl. Two random rows are the anchors. If
 * they share a table, its other rows join one or the other in random order, each by the predictive
 * densities of the rows before it. If not, their tables may merge. */
#include "split.h"

#include <math.h>

#include "math/variates.h"

static void swap_clusters(crp_cluster **one, crp_cluster **other) {
    crp_cluster *kept = *one;
    *one = *other;
    *other = kept;
}

int32_t crp_split_gather(crp_chain *chain, int32_t table, int32_t other) {
    const int32_t *labels = chain->data.labels;
    int32_t n = 0, *members = chain->members;
    for (int32_t i = 0, end = chain->n_seated; i < end; i++) {
        members[n] = i;
        n += (labels[i] == table) | (labels[i] == other);
    }
    return n;
}

double crp_split_allocate(crp_chain *chain, int32_t first, int32_t end, bool given) {
    double discount = chain->process.discount, log_probability = 0;
    double prior_odds = log(((double)chain->parts[1]->size - discount) /
                            ((double)chain->parts[0]->size - discount));
    for (; first < end && !crp_chain_stopped(chain); first += CRP_LANES) {
        double scores[2][CRP_LANES], normaliser = 1;
        crp_model_load(&chain->model, chain->data.rows, chain->members + first, end - first);
        for (int side = 0; side < 2; side++)
            crp_cluster_predict(&chain->model, chain->parts[side], CRP_NO_LABEL, scores[side]);
        for (int lane = 0; lane < CRP_LANES && first + lane < end; lane++) {
            double odds = prior_odds + scores[1][lane] - scores[0][lane];
            double total = 1 + exp(-fabs(odds));
            bool likelier = odds > 0;
            uint8_t *side = &chain->sides[first + lane];
            if (!given)
                *side = likelier == (crp_twister_roll(chain->data.twister) * total < 1);
            log_probability -= *side == likelier ? 0 : fabs(odds);
            normaliser *= total;
        }
        log_probability -= log(normaliser);
    }
    return log_probability;
}

void crp_split_fill(crp_chain *chain, int32_t first, int32_t end) {
    for (int32_t i = first; i < end && !crp_chain_stopped(chain); i++) {
        __builtin_prefetch(crp_chain_row(chain, chain->members[i + 8 < end ? i + 8 : i]));
        crp_cluster_add(&chain->model, chain->parts[chain->sides[i]],
                        crp_chain_row(chain, chain->members[i]));
    }
}

/* A table's factor in the posterior. */
static double log_factor(crp_chain *chain, crp_cluster *cluster) {
    if (crp_chain_stopped(chain))
        return NAN;
    return crp_cluster_weigh(&chain->model, cluster)->marginal +
           lgamma((double)cluster->size - chain->process.discount) -
           lgamma(1 - chain->process.discount);
}

double crp_split_odds(crp_chain *chain, crp_cluster *one, crp_cluster *other, int32_t tables) {
    crp_cluster_unite(&chain->model, chain->whole, one, other);
    return log(crp_process_notional(&chain->process, tables)) + log_factor(chain, one) +
           log_factor(chain, other) - log_factor(chain, chain->whole);
}

crp_status crp_split_commit(crp_chain *chain, int32_t table, int32_t n, crp_error *error) {
    int32_t numbers[2] = {table};
    CRP_TRY(crp_chain_open(chain, &numbers[1], error));
    for (int side = 0; side < 2; side++)
        swap_clusters(&chain->tables[numbers[side]].cluster, &chain->parts[side]);
    for (int32_t i = 0; i < n; i++)
        chain->data.labels[chain->members[i]] = numbers[chain->sides[i]];
    return CRP_OK;
}

void crp_split_undo(crp_chain *chain, int32_t table, int32_t other) {
    swap_clusters(&chain->tables[table].cluster, &chain->whole);
    crp_cluster_clear(&chain->model, chain->tables[other].cluster);
    chain->n_occupied--;
    for (int32_t i = 0, *labels = chain->data.labels, end = chain->n_seated; i < end; i++)
        labels[i] = labels[i] == other ? table : labels[i];
}

/* Lists the rows of the anchors' tables: the anchors, then the others in random order. */
static int32_t line_up(crp_chain *chain, const int32_t *anchors) {
    const int32_t *labels = chain->data.labels;
    int32_t n = crp_split_gather(chain, labels[anchors[0]], labels[anchors[1]]);
    int32_t *members = chain->members;
    for (int32_t i = 0; i < 2; i++) {
        int32_t j = i;
        while (members[j] != anchors[i])
            j++;
        members[j] = members[i];
        members[i] = anchors[i];
    }
    crp_shuffle(members + 2, n - 2, chain->data.twister, chain->data.stop);
    return n;
}

/* Grows the parts from the anchors, and returns the log probability of the sides, unless it gives
 * up below `least`. The parts catch up only after growing by a quarter: any rule will do that a
 * split and its merge share, and this one needs few factorisations. So both take the likeliest
 * breadth of their union. */
static double allocate_all(crp_chain *chain, crp_cluster *both, int32_t n, bool given,
                           double least) {
    double breadth = crp_cluster_weigh(&chain->model, both)->likeliest;
    for (uint8_t side = 0; side < 2; side++) {
        crp_cluster_clear(&chain->model, chain->parts[side]);
        crp_cluster_set_breadth(chain->parts[side], breadth);
        chain->sides[side] = side;
    }
    crp_split_fill(chain, 0, 2);
    double log_probability = 0;
    for (int32_t first = 2, end; first < n && log_probability >= least; first = end) {
        end = n - first <= first / 4 ? n : first + first / 4 + 1;
        log_probability += crp_split_allocate(chain, first, end, given);
        crp_split_fill(chain, first, end);
    }
    return log_probability;
}

crp_status crp_chain_split_or_merge(crp_chain *chain, crp_error *error) {
    if (chain->n_seated < 2)
        return CRP_OK;
    int32_t anchors[2];
    anchors[0] = crp_chain_pick(chain, chain->n_seated);
    anchors[1] = crp_chain_pick(chain, chain->n_seated - 1);
    anchors[1] += anchors[1] >= anchors[0];
    int32_t table = chain->data.labels[anchors[0]], other = chain->data.labels[anchors[1]];
    double log_roll = -crp_draw_exponential(chain->data.twister);

    if (table == other) {
        int32_t n = line_up(chain, anchors);
        double proposed = allocate_all(chain, chain->tables[table].cluster, n, false, -INFINITY);
        if (crp_chain_stopped(chain))
            return CRP_OK;
        double odds = crp_split_odds(chain, chain->parts[0], chain->parts[1], chain->n_occupied);
        return log_roll < odds - proposed ? crp_split_commit(chain, table, n, error) : CRP_OK;
    }

    /* The way back has a probability of at most 1, so most merges fail without a look at a row. */
    double least = log_roll + crp_split_odds(chain, chain->tables[table].cluster,
                                             chain->tables[other].cluster, chain->n_occupied - 1);
    if (!(least < 0))
        return CRP_OK;
    int32_t n = line_up(chain, anchors);
    for (int32_t i = 0; i < n; i++)
        chain->sides[i] = chain->data.labels[chain->members[i]] == other;
    if (allocate_all(chain, chain->whole, n, true, least) > least)
        crp_split_undo(chain, table, other);
    return CRP_OK;
}
