/* A cluster's breadth. The prior's scale has to suit the tightest cluster. Without a breadth of its
 * own, a far wider one would pay so much for its covariance that it did better to join another
 * wide one, or to fall apart into single rows. */
#include <math.h>

#include "model.h"

static double breadth_at(int step) {
    return 1 << 2 * step;
}

static double chance_at(const crp_prior *prior, int step) {
    return step ? prior->broad_chance / (CRP_BREADTHS - 1) : 1 - prior->broad_chance;
}

/* Writes the rows' log density at each breadth until the rest are negligible. Returns how many. */
static int scan(crp_model *model, crp_cluster *cluster, double *logs) {
    double breadth = cluster->breadth, top = -INFINITY;
    int n = 0;
    while (n < CRP_BREADTHS && !*model->stop) {
        crp_cluster_set_breadth(cluster, breadth_at(n));
        crp_cluster_prepare(model, cluster);
        logs[n] = model->family->marginal(model, cluster);
        top = fmax(top, logs[n++]);
        /* By concavity, the next would fall at least as far as this one did. */
        if (n > 1 && 2 * logs[n - 1] - logs[n - 2] < top - CRP_NEGLIGIBLE)
            break;
    }
    crp_cluster_set_breadth(cluster, breadth);
    return n;
}

const crp_evidence *crp_cluster_weigh(crp_model *model, crp_cluster *cluster) {
    crp_evidence *evidence = &cluster->evidence;
    if (cluster->weighed)
        return evidence;
    double logs[CRP_BREADTHS] = {0}, total = 0;
    int n = cluster->size ? scan(model, cluster, logs) : CRP_BREADTHS, best = 0;
    for (int step = 0; step < n; step++) {
        logs[step] += log(chance_at(&model->prior, step));
        best = logs[step] > logs[best] ? step : best;
    }
    for (int step = 0; step < CRP_BREADTHS; step++)
        evidence->line[step] = total += step < n ? exp(logs[step] - logs[best]) : 0;
    evidence->marginal = logs[best] + log(total);
    evidence->likeliest = breadth_at(best);
    cluster->weighed = true;
    return evidence;
}

void crp_cluster_draw_breadth(crp_model *model, crp_cluster *cluster, crp_twister *twister) {
    const double *line = crp_cluster_weigh(model, cluster)->line;
    double roll = crp_twister_roll(twister) * line[CRP_BREADTHS - 1];
    int step = 0;
    while (step < CRP_BREADTHS - 1 && line[step] <= roll)
        step++;
    crp_cluster_set_breadth(cluster, breadth_at(step));
}
