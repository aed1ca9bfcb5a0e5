/* A new document's shares of fitted topics.
 *
 * Each token's chances of the topics are updated in turn from the expected counts of all the
 * others: the zeroth-order collapsed variational method of Asuncion, Welling, Smyth and Teh (2009).
 * It draws nothing, so a document's shares depend on that document alone. */
#ifndef CRP_TOPICS_INFER_H
#define CRP_TOPICS_INFER_H

#include <stdint.h>

#include "base/cpu.h"
#include "base/status.h"

/* python: begin */
/* Zero it, set the fields down to `path`, and run it. */
typedef struct {
    int64_t n_topics;
    const double *components; /* positive: a row for each word, and a column for each topic */
    const double *totals;     /* of those columns */
    const double *weights;    /* each topic's pseudo-count in every document */

    /* The documents, as compressed sparse rows. */
    int64_t n_documents;
    const int64_t *starts;
    const int32_t *words, *counts;

    double *shares;          /* NULL, or gets a row for each document */
    const int32_t *held_out; /* NULL, or further counts of the same words, which are scored */
    crp_path path;

    double log_likelihood; /* of the held-out tokens */
    /* python: skip */
    int64_t document, iteration; /* where to resume */
    float *numbers;
    int64_t numbers_room;
    /* python: resume */
} crp_inference;

crp_status crp_inference_run(crp_inference *job, crp_error *error);
void crp_inference_free(crp_inference *job);
/* python: end */

#endif
