#include "tied.h"

#include "likelihood.h"

double crp_tied_log_likelihood(const crp_tied *tied, double weight, double discount) {
    const crp_histogram *customers = &tied->customers, *tables = &tied->tables,
                        *sizes = &tied->sizes;
    double sum = crp_likelihood_joining(sizes->values, sizes->counts, sizes->length, discount);
    /* The opening part is a term in the customers plus one in the tables, and each is 0 at 1. */
    for (int64_t i = 0; i < customers->length; i++)
        sum += (double)customers->counts[i] *
               crp_likelihood_opening((double)customers->values[i], 1, weight, discount);
    for (int64_t i = 0; i < tables->length; i++)
        sum += (double)tables->counts[i] *
               crp_likelihood_opening(1, (double)tables->values[i], weight, discount);
    return sum;
}
