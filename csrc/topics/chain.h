/* A Markov chain over the topic of each token, under the hierarchical Dirichlet process.
 *
 * This is the direct assignment of Teh, Jordan, Beal and Blei (2006). Each document's shares of the
 * topics, and each topic's shares of the words, are integrated out. The corpus's own shares are
 * kept: times the documents' concentration, they are the topics' `weights`. Given all the others, a
 * token of word w in document d takes topic k with a chance in proportion to
 *
 *     (tokens of k in d + weights[k]) * (tokens of w in k + base[w]) / (tokens of k + base_mass),
 *
 * or opens a new one, in proportion to unopened * base[w] / base_mass.
 *
 * Tokens lie in order of word, and of document within a word. So one word's counts at a time are
 * spread over a dense row (row.h), and all other counts stay in sparse lists (tally.h).
 *
 * Every function that takes a chain may return CRP_PAUSED, and must then be called again with the
 * same arguments before any other. */
#ifndef CRP_TOPICS_CHAIN_H
#define CRP_TOPICS_CHAIN_H

#include <stdbool.h>

#include "base/twister.h"
#include "tally.h"

/* python: begin */
#define CRP_TOPICS_MOST_TOKENS 1000000000

/* Zero it, set the first two groups of fields, and call crp_topics_init. */
typedef struct {
    /* Borrowed. Every word and every document has a token. */
    int32_t n_tokens, n_words, n_documents;
    const int32_t *word_starts; /* each word's first token, and then n_tokens */
    const int32_t *lengths;     /* of the documents */
    const int32_t *documents;   /* of the tokens */
    int32_t *topics;            /* of the tokens */
    double *base;               /* each word's pseudo-count in every topic */
    crp_twister *twister;

    double document_concentration, corpus_concentration;
    double base_rate; /* of the exponential prior on each word's pseudo-count */

    int32_t n_topics; /* some of which may have emptied */
    int32_t n_seated; /* at the last seating; topics opened since then have higher numbers */
    int32_t *sizes;
    int32_t *tables; /* in the documents' restaurants, as last drawn */
    double *weights;
    double unopened; /* the weight of all topics not yet opened */
    double base_mass;
    /* python: skip */
    int32_t room;     /* of each array by topic; past n_topics, sizes and weights are 0 */
    double *inverses; /* 1 / (size + base_mass) */
    crp_tally *by_document, *by_word;
    crp_entry *entries; /* of all the tallies */
    struct crp_row *row;
    int32_t pass, done; /* where a paused job resumes */
    double sum;         /* what that job has added up so far */
    /* python: resume */
} crp_topics;

crp_status crp_topics_init(crp_topics *chain, crp_error *error);
void crp_topics_free(crp_topics *chain);

/* Takes `topics` afresh, and counts their sizes. `shares` has the corpus's share of each of the n
 * topics, and then that of all the unopened ones. */
crp_status crp_topics_seat(crp_topics *chain, const double *shares, int32_t n, crp_error *error);

/* Counts the topics in each document and word. After a seating, all that follows needs this. */
crp_status crp_topics_tally(crp_topics *chain, crp_error *error);

/* Draws each token's topic given all the others. Either output may be NULL, and is added to.
 *
 * `counts` has a row for each word and a column for each topic, and gains an unbiased estimate of
 * their counts. Such a sweep is conditional on the topics that there are, and opens none.
 * `fits` gains, for each document, the log of its tokens' chances given all the others, over their
 * words' frequencies in the corpus. */
crp_status crp_topics_sweep(crp_topics *chain, double *counts, double *fits, crp_error *error);

/* Draws the weights given the tokens' topics; and with `learn`, both concentrations and the base.
 */
crp_status crp_topics_resample(crp_topics *chain, bool learn, crp_error *error);
/* python: end */

/* Makes the arrays by topic hold `needed`. */
crp_status crp_topics_reserve(crp_topics *chain, int32_t needed, crp_error *error);

/* Works out base_mass and the inverses again. */
void crp_topics_refresh(crp_topics *chain);

/* A job is a list of passes, each over so many items, which it can take a stretch at a time. */
typedef struct {
    crp_status (*visit)(void *job, int32_t from, int32_t to, crp_error *error);
    int32_t items;
    int32_t cost; /* of one item, at most about so many nanoseconds */
} crp_topics_pass;

/* Runs the passes, or resumes them. */
crp_status crp_topics_run(crp_topics *chain, void *job, const crp_topics_pass *passes, int n_passes,
                          crp_error *error);

#define CRP_RUN(chain, job, passes, error)                                                         \
    crp_topics_run(chain, job, passes, (int)(sizeof(passes) / sizeof *(passes)), error)

/* The word of a token. */
int32_t crp_topics_word(const crp_topics *chain, int32_t token);

#endif
