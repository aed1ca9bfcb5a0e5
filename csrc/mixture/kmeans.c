#include "kmeans.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 5

typedef struct {
    crp_chain *chain;
    int32_t n;
    size_t columns;
    double *centres;
    double *distances; /* squared, from each member to the centre of its side */
} crp_sorting;

/* Moves each member to the nearest of these centres, if that is nearer than its own. */
static void attract(crp_sorting *sorting, int32_t first_side, int32_t end_side) {
    crp_chain *chain = sorting->chain;
    for (int32_t first = 0; first < sorting->n && !crp_chain_stopped(chain); first += CRP_LANES) {
        crp_model_load(&chain->model, chain->data.rows, chain->members + first, sorting->n - first);
        for (int32_t side = first_side; side < end_side; side++) {
            const double *centre = sorting->centres + (size_t)side * sorting->columns;
            double squares[CRP_LANES] = {0};
            for (size_t j = 0; j < sorting->columns; j++)
                CRP_EACH(lane) {
                    double offset = chain->model.block.values[j][lane] - centre[j];
                    squares[lane] += offset * offset;
                }
            for (int lane = 0; lane < CRP_LANES && first + lane < sorting->n; lane++)
                if (side == 0 || squares[lane] < sorting->distances[first + lane]) {
                    sorting->distances[first + lane] = squares[lane];
                    chain->sides[first + lane] = (uint8_t)side;
                }
        }
    }
}

/* A member, drawn in proportion to its squared distance. */
static int32_t draw_far(crp_sorting *sorting) {
    double total = 0;
    for (int32_t i = 0; i < sorting->n; i++)
        total += sorting->distances[i];
    double roll = crp_twister_roll(sorting->chain->data.twister) * total;
    int32_t i = 0;
    while (i < sorting->n - 1 && (roll -= sorting->distances[i]) >= 0)
        i++;
    return i;
}

static void recentre(crp_sorting *sorting) {
    crp_chain *chain = sorting->chain;
    double sizes[UINT8_MAX] = {0};
    for (int32_t i = 0; i < sorting->n && !crp_chain_stopped(chain); i++) {
        const double *row = crp_chain_row(chain, chain->members[i]);
        double *centre = sorting->centres + chain->sides[i] * sorting->columns;
        double share = 1 / ++sizes[chain->sides[i]];
        for (size_t j = 0; j < sorting->columns; j++)
            centre[j] += share * (row[j] - centre[j]);
    }
}

crp_status crp_kmeans(crp_chain *chain, int32_t n, int32_t k, crp_error *error) {
    size_t columns = (size_t)chain->model.prior.columns;
    double *space = calloc((size_t)n + (size_t)k * columns, sizeof *space);
    if (!space)
        return crp_mixture_no_memory(error);
    crp_sorting sorting = {chain, n, columns, .centres = space + n, .distances = space};
    memset(chain->sides, 0, (size_t)n);
    for (int32_t side = 0; side < k; side++) {
        int32_t seed = chain->members[side ? draw_far(&sorting) : crp_chain_pick(chain, n)];
        memcpy(sorting.centres + (size_t)side * columns, crp_chain_row(chain, seed),
               columns * sizeof *space);
        attract(&sorting, side, side + 1);
    }
    for (int round = 0; round < ROUNDS; round++) {
        recentre(&sorting);
        attract(&sorting, 0, k);
    }
    free(space);
    return CRP_OK;
}
