/* One word's counts, spread over all topics, and the draw of a topic for one of its tokens.
 *
 * A topic's mass is (its tokens in the document + its weight) * its rate of the word. The first
 * term is summed over the document's short list (bucket.h), and the second, which is the same for
 * every document, is kept up to date: the two buckets of Yao, Mimno and McCallum (2009). */
#ifndef CRP_TOPICS_ROW_H
#define CRP_TOPICS_ROW_H

#include "chain.h"

/* The weights' bucket is summed in lanes, topic k in lane k % CRP_LANES. A draw finds its lane and
 * then its topic, and so looks at far fewer than all. */
enum { CRP_LANES = 16 };

typedef struct crp_row {
    int32_t word; /* -1 for none */
    double base;
    int32_t *counts;
    double *rates; /* (count + base) / (size + base_mass): the word's chance in each topic */
    double lanes[CRP_LANES], total; /* sums of weight * rate */
    int32_t *listed, n_listed;      /* the topics that have held the word since it was opened */
    bool *is_listed;
    double *masses; /* room for a document's bucket */
} crp_row;

void crp_row_open(crp_topics *chain, int32_t word);

/* With `keep`, writes the counts back to the word's tally. It does nothing if no word is open. */
void crp_row_close(crp_topics *chain, bool keep);

CRP_INLINE void crp_row_list(crp_row *row, int32_t topic) {
    row->listed[row->n_listed] = topic;
    row->n_listed += !row->is_listed[topic];
    row->is_listed[topic] = true;
}

CRP_INLINE void crp_row_set_rate(crp_topics *chain, int32_t topic, double rate) {
    crp_row *row = chain->row;
    double change = chain->weights[topic] * (rate - row->rates[topic]);
    row->rates[topic] = rate;
    row->lanes[(uint32_t)topic % CRP_LANES] += change;
    row->total += change;
}

/* Gives a topic one more token of the word, or one fewer. */
CRP_INLINE void crp_row_count(crp_topics *chain, int32_t topic, int32_t change) {
    crp_row *row = chain->row;
    if (change > 0)
        crp_row_list(row, topic);
    double inverse = chain->inverses[topic] =
        1 / ((chain->sizes[topic] += change) + chain->base_mass);
    crp_row_set_rate(chain, topic, ((row->counts[topic] += change) + row->base) * inverse);
}

/* The topic at a point in the weights' bucket, or -1 if rounding has left it just past the end. */
CRP_INLINE int32_t crp_row_find_in_weights(const crp_topics *chain, double point) {
    const crp_row *row = chain->row;
    int32_t k = 0;
    while (k < CRP_LANES - 1 && point >= row->lanes[k])
        point -= row->lanes[k++];
    for (; k < chain->n_topics; k += CRP_LANES)
        if ((point -= chain->weights[k] * row->rates[k]) < 0)
            return k;
    return -1;
}

#endif
