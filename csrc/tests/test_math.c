/* The exponential and the logarithm against the C library's, the categorical draw against a
 * plain scan, and the binomial against its law. */
#include "check.h"
#include "math/categorical.h"
#include "math/elementary.h"
#include "math/variates.h"

#include <float.h>
#include <math.h>

static crp_twister twister;

static bool close_to(double found, double exact) {
    return fabs(found - exact) <= 3 * DBL_EPSILON * fabs(exact);
}

static void test_elementary(void) {
    for (int i = 0; i < 200000; i++) {
        double x = -708 + 1417 * crp_twister_roll(&twister), small = ldexp(x, -(i % 60));
        CHECK(close_to(crp_exp(x), exp(x)) && close_to(crp_exp(small), exp(small)));
        CHECK(close_to(crp_expm1(small), expm1(small)));
        CHECK(close_to(crp_log(exp(small)), log(exp(small))));
    }
    CHECK(crp_exp(0) == 1 && crp_log(1) == 0 && close_to(crp_exp(709), exp(709)));
    CHECK(crp_exp(-709) == 0 && crp_exp(-INFINITY) == 0 && crp_expm1(-INFINITY) == -1);
    CHECK(close_to(crp_log(DBL_MIN), log(DBL_MIN)) && close_to(crp_log(DBL_MAX), log(DBL_MAX)));
    puts("elementary: as the C library");
}

static void test_categorical(void) {
    const double sums[] = {0, 0, 1, 1, 1.5, 4, 4, 4.25, 7, 7, 7};
    for (int i = 0; i < 20000; i++) {
        int64_t n = 3 + i % 9, scanned = 0;
        crp_twister twin = twister;
        for (double point = crp_twister_roll(&twin) * sums[n - 1]; sums[scanned] <= point;)
            scanned++;
        CHECK(crp_draw_categorical(&twister, sums, n) == scanned);
        CHECK(crp_draw_categorical(&twister, (double[]){0, DBL_TRUE_MIN, DBL_TRUE_MIN}, 3) == 1);
    }
    puts("categorical: as a scan");
}

/* Pearson's statistic over 22 bins, a quarter of a standard deviation or so wide, for draws at the
 * chance `drawn` against the law at p. */
static double misfit(int64_t n, double p, double drawn) {
    enum { BINS = 22, DRAWS = 100000 };
    double mean = (double)n * p, deviation = sqrt(mean * (1 - p)), width = ceil(deviation / 4);
    double law[BINS] = {0}, seen[BINS] = {0}, total = 0, chance = 1, statistic = 0;
    for (double k = fmax(0, round(mean - 8 * deviation)); k < mean + 8 * deviation; k++) {
        law[(int)fmin(fmax((k - mean) / width + BINS / 2, 0), BINS - 1)] += chance;
        total += chance;
        chance *= ((double)n - k) / (k + 1) * p / (1 - p);
    }
    for (int i = 0; i < DRAWS; i++) {
        double k = (double)crp_draw_binomial(&twister, n, drawn);
        seen[(int)fmin(fmax((k - mean) / width + BINS / 2, 0), BINS - 1)]++;
    }
    for (int bin = 0; bin < BINS; bin++)
        statistic += pow(seen[bin] - DRAWS * law[bin] / total, 2) / (DRAWS * law[bin] / total);
    return statistic;
}

static void test_binomial(void) {
    const double limit = 54; /* chi-square with 21 degrees of freedom passes it once in 10,000 */
    const double cases[][2] = {{400, 0.07}, {400, 0.09},     {400, 0.5},   {1000, 0.9},
                               {1e6, 1e-4}, {1e12, 2.9e-11}, {1e12, 1e-8}, {1e12, 0.5}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double n = cases[i][0], p = cases[i][1];
        CHECK(misfit((int64_t)n, p, p) < limit);
        CHECK(misfit((int64_t)n, p, p + 0.05 * sqrt(p * (1 - p) / n)) > limit);
    }
    puts("binomial: follows its law");
}

int main(void) {
    crp_twister_seed(&twister, 1);
    test_elementary();
    test_categorical();
    test_binomial();
}
