/* The trial of doing without a topic. */
#include <float.h>

#include "row.h"
#include "search.h"

typedef struct {
    crp_topic_search *search;
    int32_t topic;
    int32_t *received;
} trial;

/* Opens a word with the topic on trial barred. Its inverse is 0, which makes its rate 0. */
static void turn_to(crp_topics *chain, int32_t word) {
    if (chain->row->word != word) {
        crp_row_close(chain, false);
        crp_row_open(chain, word);
    }
}

static crp_status begin(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)from, (void)to, (void)error;
    const trial *asked = job;
    crp_topics *chain = asked->search->chain;
    chain->inverses[asked->topic] = 0;
    for (int32_t k = 0; k < chain->n_topics; k++)
        asked->received[k] = 0;
    asked->search->odds = (crp_long_product){0, 1};
    return CRP_OK;
}

/* Divides the odds by the chance that just these tokens have the topic. One that has it with chance
 * p gives p, and stands for (1 - p) / p like it that do not, each of which gives 1 - p. */
static crp_status weigh_members(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    const trial *asked = job;
    crp_topic_search *search = asked->search;
    crp_topics *chain = search->chain;
    const crp_row *row = chain->row;
    int32_t k = asked->topic;
    crp_entry *entry;
    double inverse = 1 / (chain->sizes[k] - 1 + chain->base_mass);
    for (int32_t i = search->starts[k] + from; i < search->starts[k] + to; i++) {
        crp_token token = search->tokens[i];
        turn_to(chain, token.word);
        const crp_tally *document = &chain->by_document[token.document];
        double others = crp_row_document_mass(row, document, k, &entry) + row->total;
        double own =
            (entry->count - 1 + chain->weights[k]) * (row->counts[k] - 1 + row->base) * inverse;
        double against = others / own, whole = 1 + against;
        crp_long_product_times(&search->odds, whole);
        search->odds.log -= against * crp_log(against / whole + DBL_MIN);
    }
    search->entropy = crp_long_product_log(search->odds);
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
    crp_entry *entry;
    for (int32_t i = search->starts[k] + from, left = chain->sizes[k] - from - 1;
         i < search->starts[k] + to; i++, left--) {
        crp_token token = search->tokens[i];
        turn_to(chain, token.word);
        crp_tally *document = &chain->by_document[token.document];
        double by_document = crp_row_document_mass(row, document, k, &entry);
        double others = by_document + row->total;
        double own = (entry->count - 1 + chain->weights[k]) * (--row->counts[k] + row->base);
        crp_long_product_times(&search->odds, own / ((left + chain->base_mass) * others));

        int32_t heir = -1;
        while (heir < 0 || heir == k) {
            double point = crp_twister_roll(chain->twister) * others;
            if (point >= by_document)
                heir = crp_row_find_in_weights(chain, point - by_document);
            else if ((heir = crp_row_find_in_document(row, document, point)) >= 0)
                heir = document->entries[heir].topic;
        }
        crp_tally_take(document, entry);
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
    const crp_topics_pass passes[] = {{begin, 1, 1},
                                      {weigh_members, size, cost},
                                      {reseat_members, size, cost},
                                      {restore_members, size, cost}};
    CRP_TRY(CRP_RUN(chain, (&(trial){search, topic, received}), passes, error));
    crp_row_close(chain, false);
    for (int32_t k = 0; k < chain->n_topics; k++)
        chain->inverses[k] = 1 / (chain->sizes[k] + chain->base_mass);
    search->gain = crp_long_product_log(search->odds);
    return CRP_OK;
}
