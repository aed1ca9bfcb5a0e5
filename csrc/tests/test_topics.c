/* The topics' chain stays whole whichever allocation fails, and the trials leave it as it was. */
#include <math.h>
#include <string.h>

#include "check.h"
#include "topics/infer.h"
#include "topics/search.h"

enum { WORDS = 30, DOCUMENTS = 20, TOKENS = 1200, MOST_TOPICS = 1000 };

static int32_t word_starts[WORDS + 1], lengths[DOCUMENTS], documents[TOKENS], topics[TOKENS];
static double base[WORDS], shares[2 * MOST_TOPICS + 1];
static crp_twister twister;
static crp_error error;

/* Runs a function to its end, and passes a failure on. */
#define FINISH(call)                                                                               \
    do {                                                                                           \
        crp_status last;                                                                           \
        while ((last = (call)) == CRP_PAUSED) {                                                    \
        }                                                                                          \
        CRP_TRY(last);                                                                             \
    } while (0)

/* Concentrations so large that topics keep opening, and their arrays must grow within a sweep. */
static crp_topics new_chain(void) {
    crp_twister_seed(&twister, 1);
    memset(lengths, 0, sizeof lengths);
    memset(topics, 0, sizeof topics);
    for (int i = 0; i < TOKENS; i++)
        lengths[documents[i] = i % (TOKENS / WORDS) / 2]++;
    for (int w = 0; w < WORDS; w++) {
        word_starts[w + 1] = (w + 1) * (TOKENS / WORDS);
        base[w] = 0.5;
    }
    return (crp_topics){.n_tokens = TOKENS,
                        .n_words = WORDS,
                        .n_documents = DOCUMENTS,
                        .word_starts = word_starts,
                        .lengths = lengths,
                        .documents = documents,
                        .topics = topics,
                        .base = base,
                        .twister = &twister,
                        .document_concentration = 60,
                        .corpus_concentration = 40,
                        .base_rate = 1};
}

static int32_t counted(const crp_tally *tally, int32_t topic) {
    int32_t count = 0;
    for (int64_t j = 0; j < crp_tally_room(tally->length); j++) {
        CHECK((tally->entries[j].count > 0) == (j < tally->length));
        count += tally->entries[j].topic == topic ? tally->entries[j].count : 0;
    }
    return count;
}

static void check_whole(const crp_topics *chain) {
    int32_t seated = 0;
    double weight = chain->unopened;
    for (int32_t k = 0; k < chain->n_topics; k++) {
        int32_t by_document[DOCUMENTS] = {0}, by_word[WORDS] = {0}, size = 0;
        for (int i = 0; i < TOKENS; i++)
            if (topics[i] == k)
                by_document[documents[i]]++, by_word[i / (TOKENS / WORDS)]++, size++;
        for (int d = 0; d < DOCUMENTS; d++)
            CHECK(counted(&chain->by_document[d], k) == by_document[d]);
        for (int w = 0; w < WORDS; w++)
            CHECK(counted(&chain->by_word[w], k) == by_word[w]);
        CHECK(chain->sizes[k] == size && chain->inverses[k] == 1 / (size + chain->base_mass));
        seated += size;
        weight += chain->weights[k];
    }
    CHECK(seated == TOKENS && fabs(weight / chain->document_concentration - 1) < 1e-9);
}

static crp_status sample(crp_topics *chain) {
    double fits[DOCUMENTS] = {0};
    FINISH(crp_topics_tally(chain, &error));
    for (int i = 0; i < 4; i++) {
        FINISH(crp_topics_sweep(chain, NULL, fits, &error));
        FINISH(crp_topics_resample(chain, i > 1, &error));
    }
    return CRP_OK;
}

/* Tries everything on every topic, and then splits them all. */
static crp_status search_once(crp_topic_search *search) {
    static int32_t received[MOST_TOPICS], numbers[2 * MOST_TOPICS];
    static bool follows[MOST_TOPICS];
    crp_topics *chain = search->chain;
    int32_t n = chain->n_topics, moved;
    CHECK(n > 20 && n < MOST_TOPICS);
    CRP_TRY(crp_topic_search_init(search, &error));
    FINISH(crp_topic_search_sort(search, &error));
    double entropies[MOST_TOPICS] = {0};
    FINISH(crp_topic_search_entropies(search, entropies, &error));
    for (int32_t k = 0; k < n; k++) {
        numbers[k] = k, numbers[n + k] = n + k;
        if (!(follows[k] = chain->sizes[k] > 0))
            continue;
        FINISH(crp_topic_search_dissolve(search, k, received, &error));
        CHECK(isfinite(search->gain) && entropies[k] > 0 && received[k] == 0);
        if (k != topics[0])
            FINISH(crp_topic_search_merge(search, k, topics[0], &error));
        FINISH(crp_topic_search_split(search, k, n + k, &moved, &error));
        CHECK(isfinite(search->gain) && moved <= chain->sizes[k]);
    }
    check_whole(chain);
    for (int i = 0; i < DOCUMENTS + WORDS; i++)
        CHECK(!memcmp(&search->by_document[i], &(crp_note){{0, 0}, 0, 0}, sizeof(crp_note)));
    FINISH(crp_topic_search_apply(search, follows, numbers, &error));
    for (int32_t k = 0; k <= 2 * n; k++)
        shares[k] = 1. / (2 * n + 1);
    FINISH(crp_topics_seat(chain, shares, 2 * n, &error));
    FINISH(crp_topics_tally(chain, &error));
    check_whole(chain);
    return CRP_OK;
}

static bool fit(void) {
    crp_topics chain = new_chain();
    crp_topic_search search = {.chain = &chain};
    crp_status status = crp_topics_init(&chain, &error);
    if (status == CRP_OK)
        status = crp_topics_seat(&chain, (double[]){0.1, 0.9}, 1, &error);
    if (status == CRP_OK) {
        status = sample(&chain);
        check_whole(&chain);
    }
    if (status == CRP_OK)
        status = search_once(&search);
    crp_topic_search_free(&search);
    crp_topics_free(&chain);
    CHECK(status == CRP_OK || status == CRP_NO_MEMORY);
    return status != CRP_OK;
}

/* Documents of no, one and three words, so that the working space grows. */
static bool infer(void) {
    double found[3][2] = {{0}};
    crp_inference job = {.n_topics = 2,
                         .components = (double[]){8, 1, 1, 1, 1, 8},
                         .totals = (double[]){10, 10},
                         .weights = (double[]){1, 1},
                         .n_documents = 3,
                         .starts = (int64_t[]){0, 0, 1, 4},
                         .words = (int32_t[]){0, 0, 1, 2},
                         .counts = (int32_t[]){1, 5, 0, 5},
                         .shares = found[0],
                         .held_out = (int32_t[]){0, 0, 1, 0},
                         .path = crp_cpu_path()};
    crp_status status = crp_inference_run(&job, &error);
    crp_inference_free(&job);
    if (status == CRP_OK) {
        CHECK(found[0][0] == 0.5 && fabs(found[1][0] - 17. / 27) < 1e-6);
        CHECK(fabs(job.log_likelihood - log(0.1)) < 1e-6);
    }
    return status != CRP_OK;
}

int main(void) {
    fail_each_allocation("topics' chain", fit);
    fail_each_allocation("topics' shares", infer);
}
