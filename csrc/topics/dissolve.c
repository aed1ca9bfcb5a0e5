/* The trial of doing without a topic. */
#include <float.h>

#include "bucket.h"
#include "search.h"

typedef struct {
    crp_topics *chain;
    double *entropies;
} survey;

/* A token that has its topic with chance p gives p, and stands for (1 - p) / p like it that do not,
 * each of which gives 1 - p. */
static crp_status weigh_tokens(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    const survey *asked = job;
    crp_topics *chain = asked->chain;
    crp_row *row = chain->row;
    for (int32_t i = from, w = crp_topics_word(chain, from); i < to; w++) {
        crp_row_open(chain, w);
        for (; i < to && i < chain->word_starts[w + 1]; i++) {
            crp_topics_fetch_ahead(chain, i);
            int32_t k = chain->topics[i];
            crp_bucket bucket = crp_bucket_weigh(row, &chain->by_document[chain->documents[i]], k);
            double others = bucket.total + (row->total - chain->weights[k] * row->rates[k]);
            double own =
                (bucket.own_count - 1 + chain->weights[k]) * (row->counts[k] - 1 + row->base);
            double against = others * (chain->sizes[k] - 1 + chain->base_mass) / own;
            if (against > DBL_MIN)
                asked->entropies[k] += crp_log(1 + against) + against * crp_log(1 + 1 / against);
        }
        crp_row_close(chain, false);
    }
    return CRP_OK;
}

crp_status crp_topic_search_entropies(crp_topic_search *search, double *entropies,
                                      crp_error *error) {
    crp_topics *chain = search->chain;
    const crp_topics_pass passes[] = {{weigh_tokens, chain->n_tokens, 100 + chain->n_topics}};
    return CRP_RUN(chain, (&(survey){chain, entropies}), passes, error);
}

typedef struct {
    crp_topic_search *search;
    int32_t topic;
    int32_t *received;
} trial;

static crp_status begin(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)from, (void)to, (void)error;
    const trial *asked = job;
    crp_topics *chain = asked->search->chain;
    chain->inverses[asked->topic] = 0; /* which bars the topic, by making its rates 0 */
    for (int32_t k = 0; k < chain->n_topics; k++)
        asked->received[k] = 0;
    asked->search->odds = (crp_long_product){0, 1};
    return CRP_OK;
}

/* As each token leaves, the ratio of its mass in the topic to its mass elsewhere multiplies the
 * odds. The first terms make up the topic's probability, and the second an unbiased estimate of
 * the tokens' probability without it. */
static crp_status reseat_members(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    const trial *asked = job;
    crp_topic_search *search = asked->search;
    crp_topics *chain = search->chain;
    crp_row *row = chain->row;
    int32_t k = asked->topic;
    for (int32_t i = search->starts[k] + from, left = chain->sizes[k] - from - 1;
         i < search->starts[k] + to; i++, left--) {
        crp_token token = search->tokens[i];
        if (row->word != token.word) {
            crp_row_close(chain, false);
            crp_row_open(chain, token.word);
        }
        crp_tally *document = &chain->by_document[token.document];
        crp_bucket bucket = crp_bucket_weigh(row, document, k);
        double others = bucket.total + row->total;
        double own = (bucket.own_count - 1 + chain->weights[k]) * (--row->counts[k] + row->base);
        crp_long_product_times(&search->odds, own / ((left + chain->base_mass) * others));

        int32_t heir = -1;
        while (heir < 0 || heir == k) {
            double point = crp_twister_roll(chain->twister) * others;
            if (point >= bucket.total)
                heir = crp_row_find_in_weights(chain, point - bucket.total);
            else if ((heir = crp_bucket_find(&bucket, document->length, point)) >= 0)
                heir = document->entries[heir].topic;
        }
        crp_tally_take(document, document->entries + bucket.own_place);
        crp_tally_add(document, heir);
        crp_row_count(chain, heir, 1);
        search->destinations[i] = heir;
        asked->received[heir]++;
    }
    return CRP_OK;
}

static crp_status restore_members(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    const trial *asked = job;
    crp_topic_search *search = asked->search;
    crp_topics *chain = search->chain;
    int32_t k = asked->topic;
    for (int32_t i = search->starts[k] + from; i < search->starts[k] + to; i++) {
        crp_tally *document = &chain->by_document[search->tokens[i].document];
        crp_tally_remove(document, search->destinations[i]);
        crp_tally_add(document, k);
        chain->sizes[search->destinations[i]]--;
    }
    return CRP_OK;
}

crp_status crp_topic_search_dissolve(crp_topic_search *search, int32_t topic, int32_t *received,
                                     crp_error *error) {
    crp_topics *chain = search->chain;
    int32_t size = chain->sizes[topic], cost = 100 + chain->n_topics;
    const crp_topics_pass passes[] = {
        {begin, 1, 1}, {reseat_members, size, cost}, {restore_members, size, cost}};
    CRP_TRY(CRP_RUN(chain, (&(trial){search, topic, received}), passes, error));
    crp_row_close(chain, false);
    for (int32_t k = 0; k < chain->n_topics; k++)
        chain->inverses[k] = 1 / (chain->sizes[k] + chain->base_mass);
    search->gain = crp_long_product_log(search->odds);
    return CRP_OK;
}
