/* The trial of making two topics one. No other topic comes into it. */
#include "search.h"

typedef struct {
    crp_topic_search *search;
    int32_t topics[2];
    double weights[2];
} trial;

typedef struct {
    crp_note *document, *word;
    double base;
    int side;
} member;

/* The first topic's tokens, and then the second's. */
CRP_INLINE member member_at(const trial *pair, int32_t place) {
    crp_topic_search *search = pair->search;
    int32_t n_first = search->chain->sizes[pair->topics[0]];
    int side = place >= n_first;
    crp_token token = search->tokens[search->starts[pair->topics[side]] + place - side * n_first];
    return (member){&search->by_document[token.document], &search->by_word[token.word],
                    search->chain->base[token.word], side};
}

/* Each token's chance given those before it, apart and together. */
static crp_status count_members(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    const trial *pair = job;
    crp_topic_search *search = pair->search;
    const double *weights = pair->weights, mass = search->chain->base_mass;
    if (from == 0) {
        search->odds = (crp_long_product){0, 1};
        search->seen[0] = search->seen[1] = 0;
    }
    crp_long_product odds = search->odds;
    for (int32_t place = from; place < to; place++) {
        member m = member_at(pair, place);
        int32_t *in_document = m.document->counts, *in_word = m.word->counts;
        double together = (in_document[0] + in_document[1] + (weights[0] + weights[1])) *
                          (in_word[0] + in_word[1] + m.base) * (search->seen[m.side]++ + mass);
        double apart = (in_document[m.side]++ + weights[m.side]) * (in_word[m.side]++ + m.base) *
                       (place + mass);
        crp_long_product_times(&odds, apart / together);
    }
    search->odds = odds;
    return CRP_OK;
}

/* Divides the odds by each token's chance of its own side, given all the others. */
static crp_status weigh_members(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    const trial *pair = job;
    crp_topic_search *search = pair->search;
    const double *weights = pair->weights, mass = search->chain->base_mass;
    crp_long_product odds = search->odds;
    for (int32_t place = from; place < to; place++) {
        member m = member_at(pair, place);
        int own = m.side, other = !own;
        double staying = (m.document->counts[own] - 1 + weights[own]) *
                         (m.word->counts[own] - 1 + m.base) * (search->seen[other] + mass);
        double crossing = (m.document->counts[other] + weights[other]) *
                          (m.word->counts[other] + m.base) * (search->seen[own] - 1 + mass);
        crp_long_product_times(&odds, 1 + crossing / staying);
    }
    search->odds = odds;
    search->gain = crp_long_product_log(odds);
    return CRP_OK;
}

static crp_status forget_members(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    for (int32_t place = from; place < to; place++) {
        member m = member_at(job, place);
        *m.document = *m.word = (crp_note){{0, 0}, 0, 0};
    }
    return CRP_OK;
}

crp_status crp_topic_search_merge(crp_topic_search *search, int32_t first, int32_t second,
                                  crp_error *error) {
    crp_topics *chain = search->chain;
    trial pair = {search, {first, second}, {chain->weights[first], chain->weights[second]}};
    int32_t n = chain->sizes[first] + chain->sizes[second];
    const crp_topics_pass passes[] = {
        {count_members, n, 50}, {weigh_members, n, 50}, {forget_members, n, 50}};
    return CRP_RUN(chain, &pair, passes, error);
}
