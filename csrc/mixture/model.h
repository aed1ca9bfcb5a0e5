/* What the sampler needs to know about a cluster's rows. It sees nothing of a family of
 * distributions but this interface, so that another kind of column is one more crp_family. */
#ifndef CRP_MIXTURE_MODEL_H
#define CRP_MIXTURE_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/status.h"
#include "base/twister.h"

/* python: begin */
typedef enum { CRP_FULL_GAUSSIAN, CRP_DIAGONAL_GAUSSIAN } crp_family_name;

/* The prior, for a group of columns that vary together (all of them, or each alone):
 *     scale      ~ Wishart(scale_degrees), with mean scale_mean * I
 *     covariance ~ inverse Wishart(degrees, breadth * scale)
 *     mean       ~ normal(0, covariance / mean_rows)
 * Each cluster has one breadth for all its columns. It is 1, except that with `broad_chance` it is
 * any of 4, 16, ..., 4^10. */
typedef struct {
    crp_family_name family;
    int32_t columns;
    double mean_rows;
    double degrees;
    double scale_degrees;
    double scale_mean;
    double broad_chance;
} crp_prior;

/* How many numbers sum up a cluster's rows, and how many the clusters share and learn. */
int64_t crp_prior_statistics(const crp_prior *prior);
int64_t crp_prior_shared(const crp_prior *prior);

/* Writes the log predictive density of each row under each cluster, a line of n_rows a cluster.
 * It ends early once *stop is set. */
crp_status crp_prior_predict(const crp_prior *prior, const double *shared, const int64_t *sizes,
                             const double *breadths, const double *statistics, int64_t n_clusters,
                             const double *rows, int64_t n_rows, double *densities, crp_path path,
                             const volatile int *stop, crp_error *error);
/* python: end */

/* Rows are scored this many at a time, one to each vector lane. */
#define CRP_LANES 32

/* Left to itself, GCC unrolls so short a loop whole and then fails to vectorise it. */
#define CRP_EACH(lane) _Pragma("GCC unroll 16") for (int lane = 0; lane < CRP_LANES; lane++)

/* The label of no cluster at all. */
#define CRP_NO_LABEL (-1)

typedef struct {
    int32_t labels[CRP_LANES];
    double (*values)[CRP_LANES]; /* by column, then lane */
} crp_block;

#define CRP_BREADTHS 11

/* A weight this many nats below the largest is lost in their sum, and in a 53-bit roll. */
#define CRP_NEGLIGIBLE 45

/* What a cluster's rows say about its breadth. */
typedef struct {
    double marginal;           /* their log density, summed over the breadths */
    double likeliest;          /* breadth */
    double line[CRP_BREADTHS]; /* the running sum of the breadths' weights */
} crp_evidence;

typedef struct {
    int64_t size;
    double breadth;
    crp_evidence evidence;
    bool weighed;     /* whether that is up to date */
    bool ready;       /* whether what the family caches is up to date */
    double numbers[]; /* the statistics, then that cache */
} crp_cluster;

typedef struct crp_model crp_model;

typedef struct {
    int width;                                 /* how many columns vary together */
    size_t statistics, cache, shared, scratch; /* counts of doubles */
} crp_layout;

typedef struct {
    crp_layout (*layout)(size_t columns);

    /* Gives the shared numbers their first values. */
    void (*start)(crp_model *model);

    /* These change the statistics only, and see the size from before the change. A weight of 1
     * adds the row, and -1 removes it. */
    void (*add)(crp_path path, crp_model *model, crp_cluster *cluster, const double *row,
                double weight);
    void (*absorb)(crp_model *model, crp_cluster *cluster, const crp_cluster *other);

    /* Fills the cache, on which the rest may rely. */
    void (*prepare)(crp_model *model, crp_cluster *cluster);

    /* The log density of each lane's row given the cluster's other rows. The cluster holds the
     * rows that carry its label. */
    void (*predict)(crp_path path, const crp_model *model, const crp_cluster *cluster,
                    int32_t label, const crp_block *block, double *densities);

    /* The log density of all the cluster's rows together, given its breadth. It must be concave
     * in the logarithm of the breadth. */
    double (*marginal)(const crp_model *model, const crp_cluster *cluster);

    /* A Gibbs step on the shared numbers: each occupied cluster is heard, then they are drawn. */
    void (*hear)(crp_model *model, const crp_cluster *cluster, bool first, crp_twister *twister);
    void (*learn)(crp_model *model, int64_t n_clusters, crp_twister *twister);
} crp_family;

struct crp_model {
    const crp_family *family;
    crp_prior prior;
    crp_layout layout;
    crp_path path;
    const volatile int *stop; /* once it is set, results are void */
    double *shared, *scratch;
    crp_cluster *empty; /* always ready, and of breadth 1 */
    crp_block block;
};

extern const crp_family crp_full_gaussian, crp_diagonal_gaussian;

/* The model must be zeroed first, and freed even if this fails. */
crp_status crp_model_init(crp_model *model, const crp_prior *prior, crp_path path,
                          const volatile int *stop, crp_error *error);
void crp_model_free(crp_model *model);

/* Call after changing the shared numbers, which leaves no other cluster ready. */
void crp_model_refresh(crp_model *model);

/* Fills the block with up to CRP_LANES unlabelled rows: those numbered by `members`, or without
 * them the first. */
void crp_model_load(crp_model *model, const double *rows, const int32_t *members, int64_t n);

/* An empty cluster for free() to release, or NULL. */
crp_cluster *crp_cluster_new(const crp_model *model);

/* Call after changing the cluster's rows or the shared numbers. */
static inline void crp_cluster_outdate(crp_cluster *cluster) {
    cluster->ready = cluster->weighed = false;
}

static inline void crp_cluster_set_breadth(crp_cluster *cluster, double breadth) {
    cluster->ready &= cluster->breadth == breadth;
    cluster->breadth = breadth;
}

void crp_cluster_clear(const crp_model *model, crp_cluster *cluster);
void crp_cluster_add(crp_model *model, crp_cluster *cluster, const double *row);
void crp_cluster_remove(crp_model *model, crp_cluster *cluster, const double *row);
void crp_cluster_unite(crp_model *model, crp_cluster *both, const crp_cluster *one,
                       const crp_cluster *other);
void crp_cluster_prepare(crp_model *model, crp_cluster *cluster);
void crp_cluster_predict(crp_model *model, crp_cluster *cluster, int32_t label, double *densities);

/* In breadth.c. Weighing leaves the cluster's breadth as it was. The draw is a Gibbs step, which
 * for an empty cluster is a draw from the prior. */
const crp_evidence *crp_cluster_weigh(crp_model *model, crp_cluster *cluster);
void crp_cluster_draw_breadth(crp_model *model, crp_cluster *cluster, crp_twister *twister);

crp_status crp_mixture_no_memory(crp_error *error);

#endif
