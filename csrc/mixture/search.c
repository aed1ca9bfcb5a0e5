#include "search.h"

#include <math.h>
#include <string.h>

#include "kmeans.h"
#include "split.h"

/* A split is worked out on so many rows at most, in so many rounds, and then put to all. */
#define PILOT 2048
#define ROUNDS 6

crp_status crp_search_scatter(crp_chain *chain, int32_t n, int32_t tables, crp_error *error) {
    for (int32_t i = 0; i < n; i++)
        chain->members[i] = i;
    CRP_TRY(crp_kmeans(chain, n, tables, error));
    for (int32_t i = 0; i < n; i++)
        chain->data.labels[i] = chain->sides[i] + 1;
    return crp_chain_seat(chain, n, error);
}

crp_status crp_search_admit(crp_chain *chain, int32_t n, crp_error *error) {
    crp_status status = crp_chain_extend(chain, n, error);
    /* After a failure, the rows that had been seated before are counted again. */
    crp_status recount = crp_chain_seat(chain, status == CRP_OK ? n : chain->n_seated, error);
    return status == CRP_OK ? recount : status;
}

static double odds_apart(crp_chain *chain, int32_t table, int32_t other) {
    return crp_split_odds(chain, chain->tables[table].cluster, chain->tables[other].cluster,
                          chain->n_occupied - 1);
}

void crp_search_merge(crp_chain *chain) {
    for (int32_t table = 1; table < chain->end; table++) {
        int32_t partner = 0;
        double least = 0;
        for (int32_t other = 1; other < chain->end && !crp_chain_stopped(chain); other++) {
            if (other == table || !chain->tables[table].cluster->size ||
                !chain->tables[other].cluster->size)
                continue;
            double odds = odds_apart(chain, table, other);
            if (odds < least) {
                least = odds;
                partner = other;
            }
        }
        if (partner) {
            odds_apart(chain, table, partner);
            crp_split_undo(chain, table, partner);
        }
    }
    crp_chain_compact(chain);
}

/* Rebuilds the parts from the sides of a table's first n members. False if one is left empty. */
static bool refill(crp_chain *chain, int32_t n) {
    crp_cluster_clear(&chain->model, chain->parts[0]);
    crp_cluster_clear(&chain->model, chain->parts[1]);
    crp_split_fill(chain, 0, n);
    for (int side = 0; side < 2; side++) {
        crp_cluster *part = chain->parts[side];
        crp_cluster_set_breadth(part, crp_cluster_weigh(&chain->model, part)->likeliest);
    }
    return chain->parts[0]->size && chain->parts[1]->size;
}

/* Improves the sides of the first members, lets all n choose by them, and splits the table if the
 * odds for that beat the chance of drawing just those sides. */
static crp_status try_sides(crp_chain *chain, int32_t table, int32_t pilot, int32_t n,
                            crp_error *error) {
    double proposed = 0;
    for (int round = 1; round <= ROUNDS + 1; round++) {
        if (!refill(chain, pilot))
            return CRP_OK;
        proposed = crp_split_allocate(chain, 0, pilot, false);
    }
    proposed += crp_split_allocate(chain, pilot, n, false);
    if (refill(chain, n) &&
        crp_split_odds(chain, chain->parts[0], chain->parts[1], chain->n_occupied) > proposed)
        return crp_split_commit(chain, table, n, error);
    return CRP_OK;
}

static crp_status try_halves(crp_chain *chain, int32_t table, crp_error *error) {
    /* A far larger table filled a pilot before the last rows arrived, and was tried then. */
    int64_t size = chain->tables[table].cluster->size;
    if (size < 2 || size > 16 * PILOT)
        return CRP_OK;
    int32_t n = crp_split_gather(chain, table, table), pilot = n < PILOT ? n : PILOT;
    CRP_TRY(crp_kmeans(chain, pilot, 2, error));
    return try_sides(chain, table, pilot, n, error);
}

/* A rare cluster inside a large table is too seldom the anchor of a random proposal. */
static crp_status try_outlier(crp_chain *chain, int32_t table, crp_error *error) {
    int32_t *members = chain->members, worst = 0;
    int32_t n = crp_split_gather(chain, table, table), pilot = n < PILOT ? n : PILOT;
    if (n < 2)
        return CRP_OK;
    double least = INFINITY;
    for (int32_t first = 0; first < n && !crp_chain_stopped(chain); first += CRP_LANES) {
        double scores[CRP_LANES];
        crp_model_load(&chain->model, chain->data.rows, members + first, n - first);
        crp_cluster_predict(&chain->model, chain->tables[table].cluster, CRP_NO_LABEL, scores);
        for (int lane = 0; lane < CRP_LANES && first + lane < n; lane++)
            if (scores[lane] < least) {
                least = scores[lane];
                worst = first + lane;
            }
    }
    int32_t row = members[worst];
    members[worst] = members[0];
    members[0] = row;
    memset(chain->sides, 0, (size_t)pilot);
    chain->sides[0] = 1;
    return try_sides(chain, table, pilot, n, error);
}

crp_status crp_search_split(crp_chain *chain, crp_error *error) {
    for (int32_t table = 1; table < chain->end && !crp_chain_stopped(chain); table++) {
        CRP_TRY(try_halves(chain, table, error));
        CRP_TRY(try_outlier(chain, table, error));
    }
    crp_chain_compact(chain);
    return CRP_OK;
}
