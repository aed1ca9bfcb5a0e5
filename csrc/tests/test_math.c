/* The exponential and the logarithm against the C library's, and the categorical draw against a
 * plain scan. */
#include "check.h"
#include "math/categorical.h"
#include "math/elementary.h"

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

int main(void) {
    crp_twister_seed(&twister, 1);
    test_elementary();
    test_categorical();
}
