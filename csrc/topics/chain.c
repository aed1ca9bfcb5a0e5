#include "chain.h"

#include <string.h>

#include "base/grow.h"
#include "row.h"

/* The nanoseconds of work between pauses, by the passes' own generous estimates. */
enum { STRETCH = 1 << 24 };

crp_status crp_topics_run(crp_topics *chain, void *job, const crp_topics_pass *passes, int n_passes,
                          crp_error *error) {
    crp_status status = CRP_OK;
    for (int64_t budget = STRETCH; status == CRP_OK && chain->pass < n_passes;) {
        if (budget <= 0)
            return CRP_PAUSED;
        const crp_topics_pass *pass = &passes[chain->pass];
        int64_t left = pass->items - chain->done, afforded = budget / pass->cost + 1;
        int32_t n = (int32_t)(left < afforded ? left : afforded);
        status = pass->visit(job, chain->done, chain->done + n, error);
        budget -= (int64_t)n * pass->cost;
        chain->done = n == left ? 0 : chain->done + n;
        chain->pass += n == left;
    }
    chain->pass = chain->done = 0;
    return status;
}

int32_t crp_topics_word(const crp_topics *chain, int32_t token) {
    int32_t word = 0;
    for (int32_t n = chain->n_words; n > 1; n -= n / 2)
        word += chain->word_starts[word + n / 2] <= token ? n / 2 : 0;
    return word;
}

crp_status crp_topics_init(crp_topics *chain, crp_error *error) {
    int64_t n_tallies = (int64_t)chain->n_documents + chain->n_words;
    /* Each token counts once in its document's tally and once in its word's. */
    int64_t n_entries = 2 * (int64_t)chain->n_tokens + n_tallies * (CRP_TALLY_GROUP - 1);
    if (!(chain->row = calloc(1, sizeof *chain->row)) ||
        !(chain->by_document = malloc((size_t)n_tallies * sizeof(crp_tally))) ||
        !(chain->entries = crp_reallocate(NULL, (size_t)n_entries * sizeof(crp_entry))))
        return crp_fail(error, CRP_NO_MEMORY, "no memory for %" PRId32 " tokens", chain->n_tokens);
    chain->row->word = -1;
    chain->by_word = chain->by_document + chain->n_documents;
    crp_entry *next = chain->entries;
    for (int64_t i = 0; i < n_tallies; i++) {
        int64_t w = i - chain->n_documents;
        int32_t tokens =
            w < 0 ? chain->lengths[i] : chain->word_starts[w + 1] - chain->word_starts[w];
        chain->by_document[i] = (crp_tally){next, 0, tokens};
        next += crp_tally_room(tokens);
    }
    return CRP_OK;
}

void crp_topics_free(crp_topics *chain) {
    if (chain->row) {
        free(chain->row->counts);
        free(chain->row->rates);
        free(chain->row->masses);
        free(chain->row->listed);
        free(chain->row->is_listed);
    }
    free(chain->row);
    free(chain->sizes);
    free(chain->weights);
    free(chain->inverses);
    free(chain->tables);
    free(chain->by_document);
    free(chain->entries);
}

crp_status crp_topics_reserve(crp_topics *chain, int32_t needed, crp_error *error) {
    /* Whole lanes are read, and the list of the row's topics is written one past its end. */
    if (needed < chain->room)
        return CRP_OK;
    size_t old = (size_t)chain->room, room = ((size_t)needed * 3 / 2 / CRP_LANES + 1) * CRP_LANES;
#define WIDEN(array)                                                                               \
    do {                                                                                           \
        void *wider = realloc(array, room * sizeof *(array));                                      \
        if (!wider)                                                                                \
            return crp_fail(error, CRP_NO_MEMORY, "no memory for %" PRId32 " topics", needed);     \
        (array) = wider;                                                                           \
        memset((array) + old, 0, (room - old) * sizeof *(array));                                  \
    } while (0)
    WIDEN(chain->sizes);
    WIDEN(chain->weights);
    WIDEN(chain->inverses);
    WIDEN(chain->tables);
    WIDEN(chain->row->counts);
    WIDEN(chain->row->rates);
    WIDEN(chain->row->masses);
    WIDEN(chain->row->listed);
    WIDEN(chain->row->is_listed);
    chain->room = (int32_t)room;
    return CRP_OK;
}

void crp_topics_refresh(crp_topics *chain) {
    double mass = 0;
    for (int32_t w = 0; w < chain->n_words; w++)
        mass += chain->base[w];
    chain->base_mass = mass;
    for (int32_t k = 0; k < chain->n_topics; k++)
        chain->inverses[k] = 1 / (chain->sizes[k] + mass);
}

typedef struct {
    crp_topics *chain;
    const double *shares;
    int32_t n;
} seating;

static crp_status clear(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)from, (void)to;
    const seating *asked = job;
    crp_topics *chain = asked->chain;
    CRP_TRY(crp_topics_reserve(chain, asked->n, error));
    for (int32_t k = 0; k < chain->room; k++) {
        chain->sizes[k] = 0;
        chain->weights[k] = k < asked->n ? chain->document_concentration * asked->shares[k] : 0;
    }
    chain->unopened = chain->document_concentration * asked->shares[asked->n];
    chain->n_topics = chain->n_seated = asked->n;
    return CRP_OK;
}

static crp_status count_sizes(void *job, int32_t from, int32_t to, crp_error *error) {
    crp_topics *chain = ((seating *)job)->chain;
    for (int32_t i = from; i < to; i++) {
        if (chain->topics[i] < 0 || chain->topics[i] >= chain->n_topics)
            return crp_fail(error, CRP_INVALID, "there is no topic %" PRId32, chain->topics[i]);
        chain->sizes[chain->topics[i]]++;
    }
    return CRP_OK;
}

crp_status crp_topics_seat(crp_topics *chain, const double *shares, int32_t n, crp_error *error) {
    const crp_topics_pass passes[] = {{clear, 1, 1}, {count_sizes, chain->n_tokens, 10}};
    CRP_TRY(CRP_RUN(chain, (&(seating){chain, shares, n}), passes, error));
    crp_topics_refresh(chain);
    return CRP_OK;
}

static crp_status tally_tokens(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    crp_topics *chain = job;
    if (from == 0)
        for (int64_t i = 0; i < (int64_t)chain->n_documents + chain->n_words; i++)
            chain->by_document[i].length = 0;
    crp_row *row = chain->row;
    for (int32_t i = from, w = crp_topics_word(chain, from); i < to; w++) {
        crp_row_open(chain, w);
        for (; i < to && i < chain->word_starts[w + 1]; i++) {
            int32_t k = chain->topics[i];
            crp_tally_add(&chain->by_document[chain->documents[i]], k);
            crp_row_list(row, k);
            row->counts[k]++;
        }
        crp_row_close(chain, true);
    }
    return CRP_OK;
}

crp_status crp_topics_tally(crp_topics *chain, crp_error *error) {
    const crp_topics_pass passes[] = {{tally_tokens, chain->n_tokens, 100 + chain->n_topics}};
    return CRP_RUN(chain, chain, passes, error);
}
