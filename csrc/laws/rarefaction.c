#include "rarefaction.h"

#include <math.h>
#include <stddef.h>

#include "rising.h"

/* A table with a lower log chance of being missed changes no digit of a sum over 1e12 tables. */
static const double NEVER_MISSED = -80;

/* The mean is Hurlbert's (1971): n of N customers miss a table of size s with the chance
 * C(N - s, n) / C(N, n). The exact variance is a sum over all pairs of sizes. Instead, let each
 * customer stay with chance n / N, so that tables are missed independently, and take away the part
 * of their variance that the number who stay explains. */
static void rarefy(const int64_t *sizes, const int64_t *counts, int64_t length, double all,
                   double kept, double values[3]) {
    double found = 0, unseen = 0, variance = 0, covariance = 0;
    double left = all - kept, log_leaves = log1p(-kept / all), log_missed = 0;
    for (int64_t i = 0; i < length; i++) {
        double size = (double)sizes[i], tables = (double)counts[i];
        if (size > left || log_missed < NEVER_MISSED) {
            found += tables;
            continue;
        }
        log_missed = crp_log_rising_ratio(NULL, left - size + 1, all - size + 1, -kept, size);
        found -= tables * expm1(log_missed);
        unseen += tables * size * exp(log_missed);
        double missed = exp(size * log_leaves);
        variance -= tables * missed * expm1(size * log_leaves);
        covariance += tables * size * missed;
    }
    values[0] = fmin(found, kept);
    values[1] = fmax(variance - covariance * covariance * kept / (all * left), 0);
    values[2] = fmin(unseen / left, 1);
}

void crp_rarefy(const int64_t *sizes, const int64_t *counts, int64_t length, double customers,
                const int64_t *kept, int64_t count, double *values) {
    for (int64_t j = 0; j < count; j++)
        rarefy(sizes, counts, length, customers, (double)kept[j], values + 3 * j);
}
