/* The Gibbs sweep. */
#include <stddef.h>

#include "math/elementary.h"
#include "math/variates.h"
#include "bucket.h"

typedef struct {
    crp_topics *chain;
    double *counts, *fits;
} sweep;

/* Breaks a Beta(1, concentration) share off the unopened weight, for a new topic. */
static crp_status open_topic(crp_topics *chain, int32_t *topic, crp_error *error) {
    int32_t k = chain->n_seated;
    while (k < chain->n_topics && (chain->sizes[k] || chain->weights[k]))
        k++;
    CRP_TRY(crp_topics_reserve(chain, k + 1, error));
    chain->n_topics += k == chain->n_topics;
    double log_left = -crp_draw_exponential(chain->twister) / chain->corpus_concentration;
    chain->weights[k] = chain->unopened * -crp_expm1(log_left);
    chain->unopened *= crp_exp(log_left);
    chain->row->rates[k] = 0;
    *topic = k;
    return CRP_OK;
}

/* What is the same for all the tokens of a word. */
typedef struct {
    double unopened; /* the mass of a new topic */
    double *counts;  /* NULL, or the word's row of that output */
    double *fits;
} turn;

/* Adds the chances of the token's own topic and of the document's bucket, not their outcome, which
 * takes most of the noise out of the estimate. A draw from the weights' bucket counts as it falls.
 */
CRP_INLINE void add_chances(double *counts, const crp_bucket *bucket, const crp_tally *document,
                            int32_t own, double staying, double total) {
    double scale = 1 / total;
    counts[own] += staying * scale;
    for (int32_t j = 0; j < document->length; j++)
        counts[document->entries[j].topic] += bucket->masses[j] * scale;
}

CRP_INLINE crp_status reseat(crp_topics *chain, int32_t token, const turn *word, crp_error *error) {
    crp_row *row = chain->row;
    crp_tally *document = &chain->by_document[chain->documents[token]];
    int32_t own = chain->topics[token], topic;
    double roll = crp_twister_roll(chain->twister);

    /* Most tokens stay, so the own topic is weighed apart, with no count changed yet. */
    double rate = row->rates[own], weight = chain->weights[own];
    double own_rate =
        (row->counts[own] - 1 + row->base) / (chain->sizes[own] - 1 + chain->base_mass);
    crp_bucket bucket = crp_bucket_weigh(row, document, own);
    double staying = (bucket.own_count - 1 + weight) * own_rate;
    double by_weight = row->total - weight * rate;
    double total = staying + (bucket.total + (by_weight + word->unopened));
    if (word->fits) {
        double chance = total / (document->tokens - 1 + chain->document_concentration);
        double frequency = (double)chain->by_word[row->word].tokens / chain->n_tokens;
        word->fits[chain->documents[token]] += crp_log(chance / frequency);
    }
    if (word->counts)
        add_chances(word->counts, &bucket, document, own, staying, total);

    double point = roll * total - staying;
    if (point < 0)
        return CRP_OK;
    crp_entry *own_entry = document->entries + bucket.own_place;
    if (point < bucket.total) {
        int32_t j = crp_bucket_find(&bucket, document->length, point);
        if (j < 0)
            return CRP_OK;
        topic = document->entries[j].topic;
        document->entries[j].count++;
        crp_tally_take(document, own_entry);
    } else {
        crp_row_set_rate(chain, own, 0);
        topic = crp_row_find_in_weights(chain, point -= bucket.total);
        crp_row_set_rate(chain, own, rate);
        if (point >= by_weight && word->unopened > 0)
            CRP_TRY(open_topic(chain, &topic, error));
        if (topic < 0 || topic == own)
            return CRP_OK;
        if (word->counts)
            word->counts[topic]++;
        crp_tally_take(document, own_entry);
        crp_tally_add(document, topic);
    }
    crp_row_count(chain, own, -1);
    crp_row_count(chain, topic, 1);
    chain->topics[token] = topic;
    return CRP_OK;
}

static crp_status reseat_tokens(void *job, int32_t from, int32_t to, crp_error *error) {
    const sweep *asked = job;
    crp_topics *chain = asked->chain;
    crp_status status = CRP_OK;
    for (int32_t i = from, w = crp_topics_word(chain, from); i < to && status == CRP_OK; w++) {
        crp_row_open(chain, w);
        double fresh_rate = asked->counts ? 0 : chain->base[w] / chain->base_mass;
        turn word = {0, asked->counts ? asked->counts + (int64_t)w * chain->n_topics : NULL,
                     asked->fits};
        int32_t end = chain->word_starts[w + 1] < to ? chain->word_starts[w + 1] : to;
        for (; i < end && status == CRP_OK; i++) {
            crp_topics_fetch_ahead(chain, i);
            word.unopened = chain->unopened * fresh_rate;
            status = reseat(chain, i, &word, error);
        }
        crp_row_close(chain, true);
    }
    return status;
}

crp_status crp_topics_sweep(crp_topics *chain, double *counts, double *fits, crp_error *error) {
    const crp_topics_pass passes[] = {{reseat_tokens, chain->n_tokens, 100 + chain->n_topics}};
    return CRP_RUN(chain, (&(sweep){chain, counts, fits}), passes, error);
}
