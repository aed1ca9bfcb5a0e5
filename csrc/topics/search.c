#include "search.h"

#include "base/grow.h"

crp_status crp_topic_search_init(crp_topic_search *search, crp_error *error) {
    const crp_topics *chain = search->chain;
    size_t n = (size_t)chain->n_tokens, documents = (size_t)chain->n_documents;
    if (!(search->tokens = crp_reallocate(NULL, n * sizeof *search->tokens)) ||
        !(search->destinations = crp_reallocate(NULL, n * sizeof *search->destinations)) ||
        !(search->by_document = calloc(documents + (size_t)chain->n_words, sizeof(crp_note))) ||
        !(search->present = malloc(documents * sizeof *search->present)))
        return crp_fail(error, CRP_NO_MEMORY, "no memory for %" PRId32 " tokens", chain->n_tokens);
    search->by_word = search->by_document + documents;
    return CRP_OK;
}

void crp_topic_search_free(crp_topic_search *search) {
    free(search->tokens);
    free(search->destinations);
    free(search->starts);
    free(search->by_document);
    free(search->present);
}

/* Where each topic's next token lies among the sorted ones, from the chain's token `from` on. */
static int32_t *cursors(crp_topic_search *search, int32_t from) {
    const crp_topics *chain = search->chain;
    int32_t *next = search->starts + chain->n_topics;
    if (from == 0)
        for (int32_t k = 0, start = 0; k < chain->n_topics; start += chain->sizes[k++])
            search->starts[k] = next[k] = start;
    return next;
}

static crp_status sort_tokens(void *job, int32_t from, int32_t to, crp_error *error) {
    crp_topic_search *search = job;
    const crp_topics *chain = search->chain;
    CRP_GROW(search->starts, search->starts_room, 2 * (int64_t)chain->n_topics, error);
    int32_t *next = cursors(search, from);
    for (int32_t i = from, w = crp_topics_word(chain, from); i < to; i++) {
        w += i == chain->word_starts[w + 1];
        search->tokens[next[chain->topics[i]]++] = (crp_token){chain->documents[i], w};
    }
    return CRP_OK;
}

crp_status crp_topic_search_sort(crp_topic_search *search, crp_error *error) {
    const crp_topics_pass passes[] = {{sort_tokens, search->chain->n_tokens, 20}};
    return CRP_RUN(search->chain, search, passes, error);
}

typedef struct {
    crp_topic_search *search;
    const bool *follows;
    const int32_t *numbers;
} plan;

static crp_status renumber(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    const plan *asked = job;
    int32_t *next = cursors(asked->search, from), *topics = asked->search->chain->topics;
    for (int32_t i = from; i < to; i++) {
        int32_t k = topics[i];
        topics[i] = asked->numbers[asked->follows[k] ? asked->search->destinations[next[k]++] : k];
    }
    return CRP_OK;
}

crp_status crp_topic_search_apply(crp_topic_search *search, const bool *follows,
                                  const int32_t *numbers, crp_error *error) {
    const crp_topics_pass passes[] = {{renumber, search->chain->n_tokens, 20}};
    return CRP_RUN(search->chain, (&(plan){search, follows, numbers}), passes, error);
}
