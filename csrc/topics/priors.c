/* The weights, the concentrations and the base, each drawn from its exact conditional law.
 *
 * All become conjugate given two kinds of auxiliary variable (Teh, Jordan, Beal and Blei, 2006):
 * the tables at which n tokens sit in a restaurant of concentration a, and q ~ Beta(a, n), since
 * Gamma(a) / Gamma(a + n) is the integral of q^(a - 1) (1 - q)^(n - 1), up to a constant. */
#include "chain.h"
#include "math/elementary.h"
#include "math/variates.h"

/* Both concentrations have exponential priors of this rate. So has base_rate, which is itself the
 * rate of the exponential prior on each word's pseudo-count. */
#define PRIOR_RATE 0.1

/* Once a customer opens a table less often than one time in this many, skipping beats rolling. */
enum { RARELY = 16 };

/* What a document or a word is taken to cost, in nanoseconds. */
enum { TALLY_COST = 20000 };

static int32_t draw_tables(crp_twister *twister, double concentration, int32_t customers) {
    int32_t tables = 1;
    double seated = 1, common = RARELY * concentration + RARELY;
    for (; seated < customers && seated < common; seated++)
        tables += crp_twister_roll(twister) * (concentration + seated) < concentration;
    /* Skip ahead as if the chance stayed as it is, and then thin by how far it has fallen. */
    while (seated < customers) {
        double hazard = crp_log(1 + concentration / seated), before = concentration + seated;
        double skip = crp_draw_exponential(twister);
        if (skip >= hazard * (customers - seated))
            break;
        seated += (int32_t)(skip / hazard);
        tables += crp_twister_roll(twister) * (concentration + seated++) < before;
    }
    return tables;
}

/* log Beta(a, n) for n >= 1. Gamma(a) is Gamma(a + 1) U^(1/a), which cannot underflow as a log. */
static double draw_log_beta(crp_twister *twister, double a, double n) {
    double log_first = crp_log(crp_draw_gamma(twister, a + 1));
    log_first -= crp_draw_exponential(twister) / a;
    return log_first - crp_log(crp_exp(log_first) + crp_draw_gamma(twister, n));
}

static crp_status seat_documents(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    crp_topics *chain = job;
    if (from == 0)
        for (int32_t k = 0; k < chain->n_topics; k++)
            chain->tables[k] = 0;
    for (const crp_tally *d = chain->by_document + from; d < chain->by_document + to; d++)
        for (const crp_entry *entry = d->entries; entry < d->entries + d->length; entry++)
            chain->tables[entry->topic] +=
                draw_tables(chain->twister, chain->weights[entry->topic], entry->count);
    return CRP_OK;
}

static crp_status draw_concentrations(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    crp_topics *chain = job;
    if (from == 0)
        chain->sum = 0;
    for (int32_t d = from; d < to; d++)
        chain->sum -=
            draw_log_beta(chain->twister, chain->document_concentration, chain->lengths[d]);
    if (to < chain->n_documents)
        return CRP_OK;
    double tables = 0, served = 0;
    for (int32_t k = 0; k < chain->n_topics; k++) {
        tables += chain->tables[k];
        served += chain->tables[k] > 0;
    }
    chain->document_concentration =
        crp_draw_gamma(chain->twister, 1 + tables) / (PRIOR_RATE + chain->sum);
    double rate = PRIOR_RATE - draw_log_beta(chain->twister, chain->corpus_concentration, tables);
    chain->corpus_concentration = crp_draw_gamma(chain->twister, 1 + served) / rate;
    return CRP_OK;
}

/* The shares are Dirichlet(tables, corpus concentration). An emptied topic's returns to the rest.
 */
static crp_status draw_weights(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)from, (void)to, (void)error;
    crp_topics *chain = job;
    double total = chain->unopened = crp_draw_gamma(chain->twister, chain->corpus_concentration);
    for (int32_t k = 0; k < chain->n_topics; k++)
        total += chain->weights[k] = crp_draw_gamma(chain->twister, chain->tables[k]);
    double scale = chain->document_concentration / total;
    chain->unopened *= scale;
    for (int32_t k = 0; k < chain->n_topics; k++)
        chain->weights[k] *= scale;
    while (chain->n_topics > chain->n_seated && !chain->sizes[chain->n_topics - 1])
        chain->n_topics--;
    return CRP_OK;
}

/* Each topic is a restaurant too, whose dishes are words. */
static crp_status draw_base(void *job, int32_t from, int32_t to, crp_error *error) {
    (void)error;
    crp_topics *chain = job;
    if (from == 0) {
        chain->sum = chain->base_rate;
        for (int32_t k = 0; k < chain->n_topics; k++)
            if (chain->sizes[k])
                chain->sum -= draw_log_beta(chain->twister, chain->base_mass, chain->sizes[k]);
    }
    for (int32_t w = from; w < to; w++) {
        const crp_tally *word = &chain->by_word[w];
        double shape = 1;
        for (int32_t j = 0; j < word->length; j++)
            shape += draw_tables(chain->twister, chain->base[w], word->entries[j].count);
        chain->base[w] = crp_draw_gamma(chain->twister, shape) / chain->sum;
    }
    if (to == chain->n_words) {
        crp_topics_refresh(chain);
        chain->base_rate =
            crp_draw_gamma(chain->twister, 1. + chain->n_words) / (PRIOR_RATE + chain->base_mass);
    }
    return CRP_OK;
}

crp_status crp_topics_resample(crp_topics *chain, bool learn, crp_error *error) {
    const crp_topics_pass tables = {seat_documents, chain->n_documents, TALLY_COST};
    const crp_topics_pass weights = {draw_weights, 1, 1};
    const crp_topics_pass some[] = {tables, weights};
    const crp_topics_pass all[] = {tables,
                                   {draw_concentrations, chain->n_documents, 200},
                                   weights,
                                   {draw_base, chain->n_words, TALLY_COST}};
    return learn ? CRP_RUN(chain, chain, all, error) : CRP_RUN(chain, chain, some, error);
}
