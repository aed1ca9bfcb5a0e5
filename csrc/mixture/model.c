#include "model.h"

#include <stdlib.h>
#include <string.h>

static const crp_family *family_of(const crp_prior *prior) {
    return prior->family == CRP_FULL_GAUSSIAN ? &crp_full_gaussian : &crp_diagonal_gaussian;
}

int64_t crp_prior_statistics(const crp_prior *prior) {
    return (int64_t)family_of(prior)->layout((size_t)prior->columns).statistics;
}

int64_t crp_prior_shared(const crp_prior *prior) {
    return (int64_t)family_of(prior)->layout((size_t)prior->columns).shared;
}

crp_status crp_mixture_no_memory(crp_error *error) {
    return crp_fail(error, CRP_NO_MEMORY, "not enough memory for the mixture's clusters");
}

crp_status crp_model_init(crp_model *model, const crp_prior *prior, crp_path path,
                          const volatile int *stop, crp_error *error) {
    model->family = family_of(prior);
    model->prior = *prior;
    model->layout = model->family->layout((size_t)prior->columns);
    model->path = path;
    model->stop = stop;
    size_t block = (size_t)prior->columns * CRP_LANES;
    model->shared =
        calloc(model->layout.shared + 8 + block + model->layout.scratch, sizeof(double));
    model->empty = crp_cluster_new(model);
    if (!model->shared || !model->empty)
        return crp_mixture_no_memory(error);
    /* The block and the scratch space follow on a 64-byte line: a vector astride two is slow. */
    double *next = model->shared + model->layout.shared;
    next += -(uintptr_t)next % 64 / sizeof(double);
    model->block.values = (double (*)[CRP_LANES])next;
    model->scratch = next + block;
    model->family->start(model);
    crp_model_refresh(model);
    return CRP_OK;
}

void crp_model_free(crp_model *model) {
    free(model->shared);
    free(model->empty);
    *model = (crp_model){0};
}

void crp_model_refresh(crp_model *model) {
    crp_cluster_outdate(model->empty);
    crp_cluster_prepare(model, model->empty);
}

void crp_model_load(crp_model *model, const double *rows, const int32_t *members, int64_t n) {
    int64_t columns = model->prior.columns;
    for (int lane = 0; lane < CRP_LANES && lane < n; lane++) {
        const double *row = rows + columns * (members ? members[lane] : lane);
        for (int64_t j = 0; j < columns; j++)
            model->block.values[j][lane] = row[j];
    }
    for (int lane = CRP_LANES; members && lane < 2 * CRP_LANES && lane < n; lane++) {
        __builtin_prefetch(rows + columns * members[lane]);
        __builtin_prefetch(rows + columns * (members[lane] + 1) - 1);
    }
    memset(model->block.labels, 0, sizeof model->block.labels);
}

crp_cluster *crp_cluster_new(const crp_model *model) {
    size_t numbers = model->layout.statistics + model->layout.cache;
    crp_cluster *cluster = calloc(1, sizeof *cluster + numbers * sizeof(double));
    if (cluster)
        cluster->breadth = 1;
    return cluster;
}

void crp_cluster_clear(const crp_model *model, crp_cluster *cluster) {
    cluster->size = 0;
    crp_cluster_outdate(cluster);
    memset(cluster->numbers, 0, model->layout.statistics * sizeof(double));
}

void crp_cluster_add(crp_model *model, crp_cluster *cluster, const double *row) {
    model->family->add(model->path, model, cluster, row, 1);
    cluster->size++;
    crp_cluster_outdate(cluster);
}

void crp_cluster_remove(crp_model *model, crp_cluster *cluster, const double *row) {
    if (cluster->size == 1) {
        crp_cluster_clear(model, cluster);
        return;
    }
    model->family->add(model->path, model, cluster, row, -1);
    cluster->size--;
    crp_cluster_outdate(cluster);
}

static void assign(const crp_model *model, crp_cluster *cluster, int64_t size,
                   const double *statistics) {
    cluster->size = size;
    crp_cluster_outdate(cluster);
    memcpy(cluster->numbers, statistics, model->layout.statistics * sizeof(double));
}

void crp_cluster_unite(crp_model *model, crp_cluster *both, const crp_cluster *one,
                       const crp_cluster *other) {
    assign(model, both, one->size, one->numbers);
    model->family->absorb(model, both, other);
    both->size += other->size;
}

void crp_cluster_prepare(crp_model *model, crp_cluster *cluster) {
    if (!cluster->ready)
        model->family->prepare(model, cluster);
    cluster->ready = true;
}

void crp_cluster_predict(crp_model *model, crp_cluster *cluster, int32_t label, double *densities) {
    crp_cluster_prepare(model, cluster);
    model->family->predict(model->path, model, cluster, label, &model->block, densities);
}

crp_status crp_prior_predict(const crp_prior *prior, const double *shared, const int64_t *sizes,
                             const double *breadths, const double *statistics, int64_t n_clusters,
                             const double *rows, int64_t n_rows, double *densities, crp_path path,
                             const volatile int *stop, crp_error *error) {
    /* So many clusters share each loading of a block, which costs as much as scoring it. */
    enum { GROUP = 8 };
    crp_model model = {0};
    crp_cluster *group[GROUP] = {0};
    crp_status status = crp_model_init(&model, prior, path, stop, error);
    for (int k = 0; k < GROUP && k < n_clusters && status == CRP_OK; k++)
        if (!(group[k] = crp_cluster_new(&model)))
            status = crp_mixture_no_memory(error);
    if (status == CRP_OK)
        memcpy(model.shared, shared, model.layout.shared * sizeof(double));

    for (int64_t first = 0; first < n_clusters && status == CRP_OK && !*stop; first += GROUP) {
        int64_t n = n_clusters - first < GROUP ? n_clusters - first : GROUP;
        for (int64_t k = 0; k < n; k++) {
            group[k]->breadth = breadths[first + k];
            assign(&model, group[k], sizes[first + k],
                   statistics + (size_t)(first + k) * model.layout.statistics);
        }
        for (int64_t i = 0; i < n_rows && !*stop; i += CRP_LANES) {
            crp_model_load(&model, rows + i * prior->columns, NULL, n_rows - i);
            for (int64_t k = 0; k < n && !*stop; k++) {
                double lanes[CRP_LANES];
                crp_cluster_predict(&model, group[k], CRP_NO_LABEL, lanes);
                for (int lane = 0; lane < CRP_LANES && i + lane < n_rows; lane++)
                    densities[(first + k) * n_rows + i + lane] = lanes[lane];
            }
        }
    }
    for (int k = 0; k < GROUP; k++)
        free(group[k]);
    crp_model_free(&model);
    return status;
}
