/* The trial of dividing a topic in two.
 *
 * Each document gets a score. A word's score is the mean of its other documents', and a document's
 * the mean of its words'. Repeating this is the power method for the first axis of a
 * correspondence analysis, and the documents divide by their sign on it. A word counts once in a
 * document, however often it is repeated there. */
#include <math.h>

#include "search.h"

enum { ITERATIONS = 12 };

/* Means are taken as if over so many more zeros, and scores held within so many standard
 * deviations. Otherwise the axis would single out a few documents that share rare words. */
#define WORD_DAMPING 2.f
#define DOCUMENT_DAMPING 4.f
#define LIMIT 1.5f

/* How much of its old score a document keeps, without which scores can flip for ever. */
#define INERTIA 0.3f

typedef struct {
    crp_topic_search *search;
    const crp_token *tokens; /* the topic's */
    int32_t *links;          /* some of their places, kept where the destinations will go */
    int32_t topic, twin, *moved;
} trial;

CRP_INLINE bool is_first_in_document(const crp_token *tokens, int32_t i) {
    return i == 0 || ((tokens[i].document != tokens[i - 1].document) |
                      (tokens[i].word != tokens[i - 1].word));
}

static crp_status meet_documents(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    const trial *asked = job;
    crp_topic_search *search = asked->search;
    const crp_token *tokens = asked->tokens;
    if (from == 0)
        search->n_present = search->n_links = *asked->moved = 0;
    for (int32_t i = from; i < to; i++) {
        crp_note *document = &search->by_document[tokens[i].document];
        if (!document->counts[0]) {
            search->present[search->n_present++] = tokens[i].document;
            /* The signs alternate, so that even documents with no word in common are divided. */
            double size = crp_twister_roll(search->chain->twister) / 2;
            document->score = (float)(search->n_present % 2 ? size : -size);
        }
        document->counts[0] += is_first_in_document(tokens, i);
        search->by_word[tokens[i].word].counts[0] += is_first_in_document(tokens, i);
    }
    return CRP_OK;
}

/* Only a word's first token in a document counts, and only if another document has the word. */
static crp_status find_links(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    const trial *asked = job;
    crp_topic_search *search = asked->search;
    int32_t n = search->n_links;
    for (int32_t i = from; i < to; i++) {
        asked->links[n] = i;
        n += is_first_in_document(asked->tokens, i) &
             (search->by_word[asked->tokens[i].word].counts[0] > 1);
    }
    search->n_links = n;
    return CRP_OK;
}

static crp_status score_words(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    const trial *asked = job;
    crp_topic_search *search = asked->search;
    if (from >= search->n_links)
        return CRP_OK;
    int32_t word = from ? asked->tokens[asked->links[from - 1]].word : -1;
    float sum = from ? search->by_word[word].score : 0;
    for (int32_t j = from; j < to && j < search->n_links; j++) {
        crp_token token = asked->tokens[asked->links[j]];
        sum = sum * (token.word == word) + search->by_document[token.document].score;
        word = token.word;
        search->by_word[word].score = sum;
    }
    return CRP_OK;
}

static crp_status score_documents(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    const trial *asked = job;
    crp_topic_search *search = asked->search;
    for (int32_t j = from; j < to && j < search->n_links; j++) {
        crp_token token = asked->tokens[asked->links[j]];
        crp_note *document = &search->by_document[token.document];
        const crp_note *word = &search->by_word[token.word];
        document->next +=
            (word->score - document->score) / ((float)word->counts[0] - 1 + WORD_DAMPING);
    }
    return CRP_OK;
}

/* Also takes the Rayleigh quotient, which tends to the axis's eigenvalue. */
static crp_status standardise(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)from, (void)to, (void)error;
    crp_topic_search *search = ((trial *)job)->search;
    double count = 0, sum = 0, squares = 0, agreement = 0, before = 0;
    for (int32_t j = 0; j < search->n_present; j++) {
        crp_note *document = &search->by_document[search->present[j]];
        double n = document->counts[0];
        agreement += document->score * document->next;
        before += n * document->score * document->score;
        double next = document->next /= (float)n + DOCUMENT_DAMPING;
        count += n, sum += n * next, squares += n * next * next;
    }
    search->gain = before > 0 ? count * agreement / before : 0;
    double mean = sum / count, variance = squares / count - mean * mean;
    double scale = variance > 1e-30 ? 1 / sqrt(variance) : 0;
    for (int32_t j = 0; j < search->n_present; j++) {
        crp_note *document = &search->by_document[search->present[j]];
        float score = (float)((document->next - mean) * scale);
        score = score > LIMIT ? LIMIT : score < -LIMIT ? -LIMIT : score;
        document->score = INERTIA * document->score + score;
        document->next = 0;
    }
    return CRP_OK;
}

static crp_status take_sides(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    const trial *asked = job;
    crp_topic_search *search = asked->search;
    const crp_token *tokens = asked->tokens;
    int32_t *destinations = search->destinations + search->starts[asked->topic];
    for (int32_t i = from; i < to; i++) {
        crp_note *document = &search->by_document[tokens[i].document];
        destinations[i] = document->score > 0 ? asked->twin : asked->topic;
        *asked->moved += document->score > 0;
        search->by_word[tokens[i].word] = (crp_note){{0, 0}, 0, 0};
    }
    return CRP_OK;
}

static crp_status forget_documents(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)from, (void)to, (void)error;
    crp_topic_search *search = ((trial *)job)->search;
    for (int32_t j = 0; j < search->n_present; j++)
        search->by_document[search->present[j]] = (crp_note){{0, 0}, 0, 0};
    return CRP_OK;
}

crp_status crp_topic_search_split(crp_topic_search *search, int32_t topic, int32_t twin,
                                  int32_t *moved, crp_error *error) {
    int32_t start = search->starts[topic];
    trial asked = {search, search->tokens + start, search->destinations + start, topic, twin,
                   moved};
    int32_t size = search->chain->sizes[topic];
    crp_topics_pass passes[2 + 3 * ITERATIONS + 2], *next = passes;
    *next++ = (crp_topics_pass){meet_documents, size, 50};
    *next++ = (crp_topics_pass){find_links, size, 20};
    for (int i = 0; i < ITERATIONS; i++) {
        *next++ = (crp_topics_pass){score_words, size, 20};
        *next++ = (crp_topics_pass){score_documents, size, 20};
        *next++ = (crp_topics_pass){standardise, 1, 1};
    }
    *next++ = (crp_topics_pass){take_sides, size, 50};
    *next = (crp_topics_pass){forget_documents, 1, 1};
    return CRP_RUN(search->chain, &asked, passes, error);
}
