/* Trials for the search over the number of topics: dissolving one, merging two, splitting one.
 *
 * None changes the chain. Each notes where the tokens would go, or estimates a topic's gain: the
 * log probability of the corpus with it, less that without it. As in Chib (1995), the probability
 * with the topic is that of the current assignment over the assignment's posterior chance, for
 * which we take the product of each token's chance given all the others. These are estimates, and
 * acting on them is a search, not a Markov chain move. */
#ifndef CRP_TOPICS_SEARCH_H
#define CRP_TOPICS_SEARCH_H

#include "chain.h"
#include "math/elementary.h"

typedef struct {
    int32_t document, word;
} crp_token;

/* A product that may leave the range of a double. */
typedef struct {
    double log, factor;
} crp_long_product;

/* What the trials note about one document or word. Between trials it is all zeros. */
typedef struct {
    int32_t counts[2]; /* on each side of a merger; a split uses the first */
    float score, next; /* for a split */
} crp_note;

/* python: begin */
/* Zero it, set `chain`, and call crp_topic_search_init. */
typedef struct {
    crp_topics *chain;
    double gain; /* in nats, by the last trial */
    /* python: skip */
    crp_token *tokens;     /* in order of topic, and then as in the chain */
    int32_t *destinations; /* of those tokens, by their topic's last trial */
    int32_t *starts;       /* each topic's first token; and then as many cursors */
    int64_t starts_room;
    crp_note *by_document, *by_word;
    int32_t *present, n_present; /* the documents of the topic being split */
    int32_t n_links;             /* its tokens that link two documents */
    int32_t seen[2];             /* the tokens so far on each side of a merger */
    crp_long_product odds;
    /* python: resume */
} crp_topic_search;

crp_status crp_topic_search_init(crp_topic_search *search, crp_error *error);
void crp_topic_search_free(crp_topic_search *search);

/* Sorts the tokens by topic. The trials need this after any change to the chain. Only entropies and
 * dissolving need its tallies. */
crp_status crp_topic_search_sort(crp_topic_search *search, crp_error *error);

/* Adds to each topic's entropy: minus the log of the chance that just its tokens have it. */
crp_status crp_topic_search_entropies(crp_topic_search *search, double *entropies,
                                      crp_error *error);

/* Reseats a topic's tokens one by one among the others, and counts in `received` how many each
 * takes. The gain leaves out its entropy, and that the documents' concentration falls by the
 * topic's weight. */
crp_status crp_topic_search_dissolve(crp_topic_search *search, int32_t topic, int32_t *received,
                                     crp_error *error);

/* The gain of two topics over their union. */
crp_status crp_topic_search_merge(crp_topic_search *search, int32_t first, int32_t second,
                                  crp_error *error);

/* Divides a topic's documents in two by their words. One half is bound for `twin`, and `moved`
 * gets its number of tokens. Here the gain is only a chi-square, which says how clear the cut is.
 */
crp_status crp_topic_search_split(crp_topic_search *search, int32_t topic, int32_t twin,
                                  int32_t *moved, crp_error *error);

/* Sends the tokens of each topic that `follows` to their destinations, and then gives every token
 * its topic's new number. The chain must be seated again. */
crp_status crp_topic_search_apply(crp_topic_search *search, const bool *follows,
                                  const int32_t *numbers, crp_error *error);
/* python: end */

CRP_INLINE void crp_long_product_times(crp_long_product *product, double factor) {
    product->factor *= factor;
    if (!(product->factor > 1e-100 && product->factor < 1e100))
        *product = (crp_long_product){product->log + crp_log(product->factor), 1};
}

CRP_INLINE double crp_long_product_log(crp_long_product product) {
    return product.log + crp_log(product.factor);
}

#endif
