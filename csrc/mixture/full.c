/* Gaussians with full covariances, under a normal-inverse-Wishart prior.
 *     statistics: the mean, and the scatter matrix about it
 *     cache:      a crp_student, the posterior's centre, and its scale matrix, factored
 *     shared:     the prior's scale matrix */
#include "math/matrix.h"
#include "student.h"

static crp_layout layout(size_t d) {
    return (crp_layout){.width = (int)d,
                        .statistics = d + d * d,
                        .cache = CRP_STUDENT_DOUBLES + d + d * d,
                        .shared = d * d,
                        .scratch = 2 * d * d + CRP_LANES * d};
}

static void set_diagonal(double *matrix, size_t d, double value) {
    memset(matrix, 0, d * d * sizeof *matrix);
    for (size_t j = 0; j < d; j++)
        matrix[j * d + j] = value;
}

static void start(crp_model *model) {
    set_diagonal(model->shared, (size_t)model->prior.columns, model->prior.scale_mean);
}

/* Welford's update for `weight` rows at one point; a negative weight takes them away. */
CRP_INLINE void add_body(crp_model *model, crp_cluster *cluster, const double *point,
                         double weight) {
    size_t d = (size_t)model->prior.columns;
    double size = (double)cluster->size, share = weight / (size + weight);
    double *restrict mean = cluster->numbers, *restrict offset = model->scratch;
    for (size_t j = 0; j < d; j++) {
        offset[j] = point[j] - mean[j];
        mean[j] += share * offset[j];
    }
    crp_matrix_add_outer(mean + d, d, size * share, offset);
}
CRP_VECTORISE(add, add_body,
              (crp_model * model, crp_cluster *cluster, const double *point, double weight),
              (model, cluster, point, weight))

static void prepare(crp_model *model, crp_cluster *cluster) {
    size_t d = (size_t)model->prior.columns;
    const double *mean = cluster->numbers, *scatter = mean + d;
    double *scale = crp_student_tail(model, cluster) + d;
    double pull = crp_student_centre(model, cluster);
    for (size_t i = 0; i < d * d; i++)
        scale[i] = cluster->breadth * model->shared[i] + scatter[i];
    crp_matrix_add_outer(scale, d, pull, mean);
    crp_student_prepare(model, cluster, crp_matrix_factor(model->path, scale, d));
}

CRP_INLINE void predict_body(const crp_model *model, const crp_cluster *cluster, int32_t label,
                             const crp_block *block, double *restrict densities) {
    size_t d = (size_t)model->prior.columns;
    const double *centre = crp_student_tail(model, cluster), *factor = centre + d;
    double (*whitened)[CRP_LANES] = (double (*)[CRP_LANES])model->scratch;
    double squares[CRP_LANES] = {0};
    /* Forward substitution, on all lanes at once. */
    for (size_t i = 0; i < d; i++, factor += d) {
        double rest[CRP_LANES];
        CRP_EACH(lane) {
            rest[lane] = block->values[i][lane] - centre[i];
        }
        for (size_t j = 0; j < i; j++)
            CRP_EACH(lane) {
                rest[lane] -= factor[j] * whitened[j][lane];
            }
        double reciprocal = factor[i];
        CRP_EACH(lane) {
            whitened[i][lane] = rest[lane] * reciprocal;
            squares[lane] += whitened[i][lane] * whitened[i][lane];
        }
    }
    crp_curves curves;
    crp_student_curves(crp_student_of(model, cluster), label, block, &curves);
    CRP_EACH(lane) {
        double base = crp_student_base(curves.stretch[lane], squares[lane]);
        densities[lane] = curves.offset[lane] + curves.power[lane] * crp_lane_log(base);
    }
}
CRP_VECTORISE(predict, predict_body,
              (const crp_model *model, const crp_cluster *cluster, int32_t label,
               const crp_block *block, double *restrict densities),
              (model, cluster, label, block, densities))

/* Given a draw of each cluster's precision matrix, the scale is Wishart again. Its rate, the
 * prior's plus those draws times their breadths, gathers in the second matrix of the scratch space.
 */
static void hear(crp_model *model, const crp_cluster *cluster, bool first, crp_twister *twister) {
    const crp_prior *prior = &model->prior;
    size_t d = (size_t)prior->columns;
    double *rate = model->scratch + d * d;
    if (first)
        set_diagonal(rate, d, prior->scale_degrees / prior->scale_mean);
    crp_matrix_add_wishart(rate, cluster->breadth, crp_student_tail(model, cluster) + d, d,
                           prior->degrees + (double)cluster->size, model->scratch, twister);
}

static void learn(crp_model *model, int64_t n_clusters, crp_twister *twister) {
    const crp_prior *prior = &model->prior;
    size_t d = (size_t)prior->columns;
    double *rate = model->scratch + d * d;
    crp_matrix_factor(model->path, rate, d);
    set_diagonal(model->shared, d, 0);
    crp_matrix_add_wishart(model->shared, 1, rate, d,
                           prior->scale_degrees + (double)n_clusters * prior->degrees,
                           model->scratch, twister);
}

const crp_family crp_full_gaussian = {
    .layout = layout,
    .start = start,
    .add = add,
    .absorb = crp_student_absorb,
    .prepare = prepare,
    .predict = predict,
    .marginal = crp_student_marginal,
    .hear = hear,
    .learn = learn,
};
