/* The grid is a midpoint rule in s = sqrt(x), and within each slice of s another in log a. Each
 * slice finds its own range, since on a large sample the posterior is a thin, slanting ridge.
 *
 * The prior is uniform in s. That favours x near 0, without which an even community, at the very
 * end of the range, would too often fall outside the interval. */
#include "rare.h"

#include <math.h>
#include <stdbool.h>

enum { SIDE = CRP_RARE_SIDE, MOST_ZOOMS = 12 };

/* A range is narrowed to where the log density is within so much of its peak. */
static const double KEPT_DEPTH = 10;

typedef struct {
    double low, high;
} range;

/* a is about 2 f_2 / f_1, for f_j tables of size j. The lower end is below that of a fit's most
 * tables with no pair among them; beyond the upper end, no table is left to find. */
static const range LOG_A = {-36, 4};

static double midpoint(range over, int i) {
    return over.low + (over.high - over.low) * (i + 0.5) / SIDE;
}

/* Narrows the range to the cells that matter and one more each side, if that would halve it. */
static bool zoom(range *over, const double log_density[SIDE]) {
    double peak = -INFINITY;
    for (int i = 0; i < SIDE; i++)
        peak = fmax(peak, log_density[i]);
    int first = 0, last = SIDE - 1;
    while (first < last && log_density[first + 1] < peak - KEPT_DEPTH)
        first++;
    while (last > first && log_density[last - 1] < peak - KEPT_DEPTH)
        last--;
    if (last - first >= SIDE / 2)
        return false;
    double cell = (over->high - over->low) / SIDE;
    *over = (range){over->low + cell * first, over->low + cell * (last + 1)};
    return true;
}

/* One slice's nodes. A is integrated out under Jeffreys' prior, which adds the half table, and a
 * has the prior density 1 / (1 + a)^2. */
static void evaluate(const crp_rare_bins *bins, double x, range log_a, double *restrict a,
                     double *restrict singletons, double *restrict log_mass) {
    double r[SIDE], expected[SIDE], observed = 0.5;
    for (int i = 0; i < SIDE; i++) {
        a[i] = exp(midpoint(log_a, i));
        log_mass[i] = log(a[i] / ((1 + a[i]) * (1 + a[i])) * (log_a.high - log_a.low));
        r[i] = 1;
        expected[i] = 0;
    }
    for (int64_t b = 0, size = 1; b < bins->count; b++) {
        double in_bin[SIDE] = {0};
        for (; size <= bins->tops[b]; size++) {
            double step = x * (double)(size - 1), per_next = 1 / (double)(size + 1);
            for (int i = 0; i < SIDE; i++) {
                in_bin[i] += r[i];
                /* The floor keeps the logs finite, and the products clear of slow subnormals. */
                r[i] = r[i] * (a[i] + step) * per_next + 1e-250;
            }
        }
        double trusted = bins->trust[b] * bins->tables[b];
        observed += trusted;
        for (int i = 0; i < SIDE; i++) {
            expected[i] += bins->trust[b] * in_bin[i];
            if (trusted > 0)
                log_mass[i] += trusted * log(in_bin[i]);
        }
    }
    for (int i = 0; i < SIDE; i++) {
        log_mass[i] -= observed * log(expected[i]);
        singletons[i] = observed / expected[i];
    }
}

/* Fills one slice over its own range of a, and returns its highest log mass. */
static double fill_slice(const crp_rare_bins *bins, double x, double *a, double *singletons,
                         double *log_mass) {
    range log_a = LOG_A;
    int zooms = 0;
    do
        evaluate(bins, x, log_a, a, singletons, log_mass);
    while (++zooms < MOST_ZOOMS && zoom(&log_a, log_mass));
    double peak = -INFINITY;
    for (int i = 0; i < SIDE; i++)
        peak = fmax(peak, log_mass[i]);
    return peak;
}

void crp_rare_posterior(const crp_rare_bins *bins, double *a, double *x, double *singletons,
                        double *log_mass) {
    range s = {0, 1};
    double peaks[SIDE];
    int zooms = 0;
    do
        for (int slice = 0, first = 0; slice < SIDE; slice++, first += SIDE) {
            double root = midpoint(s, slice), at = root * root;
            peaks[slice] = fill_slice(bins, at, a + first, singletons + first, log_mass + first);
            for (int i = 0; i < SIDE; i++)
                x[first + i] = at;
        }
    while (++zooms < MOST_ZOOMS && zoom(&s, peaks));
}
