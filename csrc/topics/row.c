#include "row.h"

CRP_INLINE void spread_body(double *restrict rates, double *restrict lanes,
                            const int32_t *restrict counts, const double *restrict inverses,
                            const double *restrict weights, double base, int64_t n) {
    double sums[CRP_LANES] = {0};
    for (int64_t k = 0; k < n; k += CRP_LANES)
#pragma GCC unroll 1
        for (int j = 0; j < CRP_LANES; j++) {
            rates[k + j] = (counts[k + j] + base) * inverses[k + j];
            sums[j] += weights[k + j] * rates[k + j];
        }
    for (int j = 0; j < CRP_LANES; j++)
        lanes[j] = sums[j];
}

CRP_VECTORISE(spread, spread_body,
              (double *restrict rates, double *restrict lanes, const int32_t *restrict counts,
               const double *restrict inverses, const double *restrict weights, double base,
               int64_t n),
              (rates, lanes, counts, inverses, weights, base, n))

void crp_row_open(crp_topics *chain, int32_t word) {
    crp_row *row = chain->row;
    const crp_tally *tally = &chain->by_word[word];
    row->word = word;
    row->base = chain->base[word];
    int32_t n = row->n_listed = tally->length;
    for (int32_t j = 0; j < n; j++) {
        crp_entry entry = tally->entries[j];
        row->counts[entry.topic] = entry.count;
        row->listed[j] = entry.topic;
        row->is_listed[entry.topic] = true;
    }
    spread(chain->twister->path, row->rates, row->lanes, row->counts, chain->inverses,
           chain->weights, row->base, chain->n_topics);
    double total = 0;
    for (int j = 0; j < CRP_LANES; j += 4)
        total += (row->lanes[j] + row->lanes[j + 1]) + (row->lanes[j + 2] + row->lanes[j + 3]);
    row->total = total;
}

void crp_row_close(crp_topics *chain, bool keep) {
    crp_row *row = chain->row;
    if (row->word < 0)
        return;
    crp_tally *tally = &chain->by_word[row->word];
    if (keep)
        tally->length = 0;
    for (int32_t j = 0, n = row->n_listed; j < n; j++) {
        int32_t k = row->listed[j];
        if (keep && row->counts[k])
            crp_tally_append(tally, k, row->counts[k]);
        row->counts[k] = 0;
        row->is_listed[k] = false;
    }
    row->word = -1;
}
