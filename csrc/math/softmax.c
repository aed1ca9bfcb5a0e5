#include "softmax.h"

#include <float.h>
#include <math.h>

#include "elementary.h"

/* So many columns are done together, which keeps a few dozen lines of them in the first cache. */
enum { RUN = 128 };

/* A term this many nats below the largest counts as 0. Smaller ones would soon be subnormal, on
 * which arithmetic is slow. */
#define DEPTH 500

CRP_INLINE void run_body(double *restrict scores, int64_t lines, int64_t stride, int n,
                         double *restrict totals, bool share) {
    double top[RUN], sum[RUN];
    for (int i = 0; i < n; i++)
        top[i] = -DBL_MAX, sum[i] = 0;
    for (int64_t k = 0; k < lines; k++)
        for (int i = 0; i < n; i++)
            top[i] = scores[k * stride + i] > top[i] ? scores[k * stride + i] : top[i];
    for (int64_t k = 0; k < lines; k++) {
        double unwanted[RUN], *line = scores + k * stride, *terms = share ? line : unwanted;
        for (int i = 0; i < n; i++) {
            double depth = line[i] - top[i], term = crp_exp(depth < -DEPTH ? -DEPTH : depth);
            sum[i] += terms[i] = depth < -DEPTH ? 0 : term;
        }
    }
    for (int i = 0; i < n; i++) {
        totals[i] = sum[i] == 0 ? -INFINITY : top[i] + crp_log(sum[i]);
        sum[i] = sum[i] == 0 ? 0 : 1 / sum[i];
    }
    for (int64_t k = 0; share && k < lines; k++)
        for (int i = 0; i < n; i++)
            scores[k * stride + i] *= sum[i];
}

CRP_INLINE void softmax_body(double *scores, int64_t lines, int64_t columns, double *totals,
                             bool share) {
    for (int64_t first = 0; first < columns; first += RUN) {
        int n = columns - first < RUN ? (int)(columns - first) : RUN;
        if (share)
            run_body(scores + first, lines, columns, n, totals + first, true);
        else
            run_body(scores + first, lines, columns, n, totals + first, false);
    }
}
CRP_VECTORISE(softmax, softmax_body,
              (double *scores, int64_t lines, int64_t columns, double *totals, bool share),
              (scores, lines, columns, totals, share))

void crp_softmax(double *scores, int64_t lines, int64_t columns, double *totals, bool share,
                 crp_path path) {
    softmax(path, scores, lines, columns, totals, share);
}
