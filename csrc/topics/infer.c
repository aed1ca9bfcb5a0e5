#include "infer.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/grow.h"
#include "math/elementary.h"

/* Sums over topics are kept in so many lanes, so that every vector path adds in one order. */
enum { LANES = 16 };

/* Updates stop once they move less than this share of the tokens, or after so many. */
#define TOLERANCE 2e-3
enum { MOST_ITERATIONS = 50 };

/* The pairs of a word and a topic that are visited between pauses. */
enum { STRETCH = 1 << 23 };

/* One document's working space. Each row has a number for each topic, padded with zeros. */
typedef struct {
    int64_t width, n_words;
    const int32_t *counts;
    float *weights, *expected, *before, *masses; /* one row each */
    float *rates, *chances;                      /* one row for each word */
} space;

CRP_INLINE void update_word(int64_t width, float count, const float *restrict weights,
                            float *restrict expected, float *restrict masses,
                            const float *restrict rates, float *restrict chances) {
    float sums[LANES] = {0};
    for (int64_t k = 0; k < width; k += LANES)
#pragma GCC unroll 1
        for (int j = 0; j < LANES; j++) {
            float others = expected[k + j] - chances[k + j];
            masses[k + j] = rates[k + j] * ((others > 0 ? others : 0) + weights[k + j]);
            sums[j] += masses[k + j];
        }
    for (int half = LANES / 2; half; half /= 2)
        for (int j = 0; j < half; j++)
            sums[j] += sums[j + half];
    float scale = 1 / sums[0];
    for (int64_t k = 0; k < width; k += LANES)
#pragma GCC unroll 1
        for (int j = 0; j < LANES; j++) {
            float chance = masses[k + j] * scale;
            expected[k + j] += count * (chance - chances[k + j]);
            chances[k + j] = chance;
        }
}

/* The first pass gives each word its chances by the weights alone, so that none sways the next. */
CRP_INLINE void update_body(const space *s, bool is_first) {
    for (int64_t i = 0; i < s->n_words; i++)
        if (s->counts[i])
            update_word(s->width, is_first ? 0 : (float)s->counts[i], s->weights, s->expected,
                        s->masses, s->rates + i * s->width, s->chances + i * s->width);
    for (int64_t i = 0; is_first && i < s->n_words; i++)
        for (int64_t k = 0; k < s->width; k++)
            s->expected[k] += (float)s->counts[i] * s->chances[i * s->width + k];
}

CRP_VECTORISE(update, update_body, (const space *s, bool is_first), (s, is_first))

/* `masses` is free here and in finish, and serves as a spare row. */
static void load(const crp_inference *job, const space *s, const int32_t *words) {
    memset(s->weights, 0, (size_t)((4 + 2 * s->n_words) * s->width) * sizeof(float));
    for (int64_t k = 0; k < job->n_topics; k++) {
        s->weights[k] = (float)job->weights[k];
        s->masses[k] = (float)(1 / job->totals[k]);
    }
    for (int64_t i = 0; i < s->n_words; i++)
        for (int64_t k = 0; k < job->n_topics; k++)
            s->rates[i * s->width + k] =
                (float)job->components[words[i] * job->n_topics + k] * s->masses[k];
}

static bool has_settled(const space *s) {
    double moved = 0, tokens = 0;
    for (int64_t k = 0; k < s->width; k++) {
        moved += fabsf(s->expected[k] - s->before[k]);
        tokens += s->before[k] = s->expected[k];
    }
    return moved <= 2 * TOLERANCE * tokens;
}

static void finish(crp_inference *job, const space *s, int64_t start) {
    double total = 0;
    for (int64_t k = 0; k < job->n_topics; k++)
        total += s->masses[k] = (s->expected[k] > 0 ? s->expected[k] : 0) + s->weights[k];
    for (int64_t k = 0; job->shares && k < job->n_topics; k++)
        job->shares[job->document * job->n_topics + k] = s->masses[k] / total;
    for (int64_t i = 0; job->held_out && i < s->n_words; i++) {
        if (!job->held_out[start + i])
            continue;
        double chance = 0;
        for (int64_t k = 0; k < job->n_topics; k++)
            chance += (double)s->masses[k] * s->rates[i * s->width + k];
        job->log_likelihood += job->held_out[start + i] * crp_log(chance / total);
    }
}

crp_status crp_inference_run(crp_inference *job, crp_error *error) {
    int64_t width = (job->n_topics + LANES - 1) / LANES * LANES;
    for (int64_t work = 0; job->document < job->n_documents;) {
        if (work > STRETCH)
            return CRP_PAUSED;
        int64_t start = job->starts[job->document], n = job->starts[job->document + 1] - start;
        CRP_GROW(job->numbers, job->numbers_room, (4 + 2 * n) * width, error);
        float *rows = job->numbers;
        space s = {width,
                   n,
                   job->counts + start,
                   rows,
                   rows + width,
                   rows + 2 * width,
                   rows + 3 * width,
                   rows + 4 * width,
                   rows + (4 + n) * width};
        if (job->iteration == 0)
            load(job, &s, job->words + start);
        update(job->path, &s, job->iteration == 0);
        work += (n + 4) * width;
        if (++job->iteration == MOST_ITERATIONS || has_settled(&s)) {
            finish(job, &s, start);
            job->document++;
            job->iteration = 0;
        }
    }
    return CRP_OK;
}

void crp_inference_free(crp_inference *job) {
    free(job->numbers);
}
