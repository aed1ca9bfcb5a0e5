/* Gaussians with diagonal covariances: the full family's prior on each column alone.
 *     statistics: each column's mean, then its sum of squares about that
 *     cache:      a crp_student, the posterior's centres, and the reciprocals of its scales
 *     shared:     the prior's scale for each column */
#include "math/variates.h"
#include "student.h"

static crp_layout layout(size_t d) {
    return (crp_layout){.width = 1,
                        .statistics = 2 * d,
                        .cache = CRP_STUDENT_DOUBLES + 2 * d,
                        .shared = d,
                        .scratch = d};
}

static void start(crp_model *model) {
    for (int32_t j = 0; j < model->prior.columns; j++)
        model->shared[j] = model->prior.scale_mean;
}

/* Welford's update for `weight` rows at one point; a negative weight takes them away. */
CRP_INLINE void add_body(crp_model *model, crp_cluster *cluster, const double *point,
                         double weight) {
    size_t d = (size_t)model->prior.columns;
    double size = (double)cluster->size, share = weight / (size + weight);
    double *mean = cluster->numbers, *squares = mean + d;
    for (size_t j = 0; j < d; j++) {
        double offset = point[j] - mean[j];
        mean[j] += share * offset;
        squares[j] += size * share * offset * offset;
    }
}
CRP_VECTORISE(add, add_body,
              (crp_model * model, crp_cluster *cluster, const double *point, double weight),
              (model, cluster, point, weight))

static void prepare(crp_model *model, crp_cluster *cluster) {
    size_t d = (size_t)model->prior.columns;
    const double *mean = cluster->numbers, *squares = mean + d;
    double *reciprocal = crp_student_tail(model, cluster) + d;
    double pull = crp_student_centre(model, cluster);
    crp_log_product determinant = {1, 0};
    for (size_t j = 0; j < d; j++) {
        /* Removals can leave a sum of squares a rounding error below 0. */
        double scale =
            cluster->breadth * model->shared[j] + fabs(squares[j]) + pull * mean[j] * mean[j];
        reciprocal[j] = 1 / scale;
        crp_log_product_times(&determinant, scale);
    }
    crp_student_prepare(model, cluster, crp_log_product_value(determinant));
}

CRP_INLINE void predict_body(const crp_model *model, const crp_cluster *cluster, int32_t label,
                             const crp_block *block, double *restrict densities) {
    /* So many columns share a logarithm. Their product is finite while each base is below 1e77. */
    enum { RUN = 4 };
    size_t d = (size_t)model->prior.columns;
    const double *centre = crp_student_tail(model, cluster), *reciprocal = centre + d;
    double logarithms[CRP_LANES] = {0};
    crp_curves curves;
    crp_student_curves(crp_student_of(model, cluster), label, block, &curves);
    for (size_t first = 0; first < d; first += RUN) {
        double products[CRP_LANES];
        CRP_EACH(lane) {
            products[lane] = 1;
        }
        for (size_t j = first; j < first + RUN && j < d; j++)
            CRP_EACH(lane) {
                double offset = block->values[j][lane] - centre[j];
                products[lane] *=
                    crp_student_base(curves.stretch[lane], offset * offset * reciprocal[j]);
            }
        CRP_EACH(lane) {
            logarithms[lane] += crp_lane_log(products[lane]);
        }
    }
    CRP_EACH(lane) {
        densities[lane] = curves.offset[lane] + curves.power[lane] * logarithms[lane];
    }
}
CRP_VECTORISE(predict, predict_body,
              (const crp_model *model, const crp_cluster *cluster, int32_t label,
               const crp_block *block, double *restrict densities),
              (model, cluster, label, block, densities))

static double draw_chi_square(crp_twister *twister, double degrees) {
    return 2 * crp_draw_gamma(twister, degrees / 2);
}

/* Given a draw of each cluster's precision, a column's scale is a scaled chi-square again. Its
 * rate, the prior's plus those draws times their breadths, gathers in the scratch space. */
static void hear(crp_model *model, const crp_cluster *cluster, bool first, crp_twister *twister) {
    const crp_prior *prior = &model->prior;
    const double *reciprocal = crp_student_tail(model, cluster) + prior->columns;
    double *rate = model->scratch;
    for (int32_t j = 0; j < prior->columns; j++)
        rate[j] = (first ? prior->scale_degrees / prior->scale_mean : rate[j]) +
                  cluster->breadth * reciprocal[j] *
                      draw_chi_square(twister, prior->degrees + (double)cluster->size);
}

static void learn(crp_model *model, int64_t n_clusters, crp_twister *twister) {
    double degrees = model->prior.scale_degrees + (double)n_clusters * model->prior.degrees;
    for (int32_t j = 0; j < model->prior.columns; j++)
        model->shared[j] = draw_chi_square(twister, degrees) / model->scratch[j];
}

const crp_family crp_diagonal_gaussian = {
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
