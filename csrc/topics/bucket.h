/* A document's bucket: for each of its topics, its tokens times the open word's rate (row.h). */
#ifndef CRP_TOPICS_BUCKET_H
#define CRP_TOPICS_BUCKET_H

#include <string.h>

#include "row.h"

/* A group of entries is weighed at once. Two doubles are what every processor's vectors hold. */
typedef int32_t crp_four_ints __attribute__((vector_size(16)));
typedef double crp_two_doubles __attribute__((vector_size(16)));
typedef double crp_four_doubles __attribute__((vector_size(32)));

#ifdef __clang__
#define CRP_PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define CRP_PICK(a, b, ...) __builtin_shuffle(a, b, (crp_four_ints){__VA_ARGS__})
#endif

/* One topic, the token's own, is set apart and has no mass here. */
typedef struct {
    const double *masses;          /* of the document's entries, until the next is weighed */
    double lanes[CRP_TALLY_GROUP]; /* their sums: entry j is in lane j % CRP_TALLY_GROUP */
    double total;
    int32_t own_place, own_count;
} crp_bucket;

CRP_INLINE int32_t crp_any_of_four(crp_four_ints values) {
    values |= CRP_PICK(values, values, 2, 3, 0, 1);
    return (values | CRP_PICK(values, values, 1, 0, 3, 2))[0];
}

CRP_INLINE crp_bucket crp_bucket_weigh(crp_row *row, const crp_tally *document, int32_t own) {
    const double *rates = row->rates;
    double *masses = row->masses;
    crp_two_doubles lows = {0}, highs = {0};
    crp_four_ints places = {0, 1, 2, 3}, own_place = {0}, own_count = {0};
    const crp_entry *group = document->entries, *end = group + document->length;
    do {
        crp_four_ints a, b;
        memcpy(&a, group, sizeof a);
        memcpy(&b, group + 2, sizeof b);
        crp_four_ints counts = CRP_PICK(a, b, 1, 3, 5, 7);
        crp_four_ints is_own = CRP_PICK(a, b, 0, 2, 4, 6) == own;
        own_count |= counts & is_own;
        own_place |= places & is_own & (counts > 0); /* or padding could pass for it */
        crp_four_doubles others = __builtin_convertvector(counts & ~is_own, crp_four_doubles);
        crp_two_doubles low = {rates[group[0].topic], rates[group[1].topic]};
        crp_two_doubles high = {rates[group[2].topic], rates[group[3].topic]};
        lows += low *= (crp_two_doubles){others[0], others[1]};
        highs += high *= (crp_two_doubles){others[2], others[3]};
        masses[0] = low[0], masses[1] = low[1], masses[2] = high[0], masses[3] = high[1];
        masses += CRP_TALLY_GROUP;
        places += CRP_TALLY_GROUP;
    } while ((group += CRP_TALLY_GROUP) < end);
    crp_two_doubles both = lows + highs;
    return (crp_bucket){row->masses,
                        {lows[0], lows[1], highs[0], highs[1]},
                        both[0] + both[1],
                        crp_any_of_four(own_place),
                        crp_any_of_four(own_count)};
}

/* The entry at a point in the bucket, or -1 if rounding has left the point just past a lane's end.
 * It counts what lies before the point, since a loop that stopped there could not be predicted. */
CRP_INLINE int32_t crp_bucket_find(const crp_bucket *bucket, int32_t length, double point) {
    const double *lanes = bucket->lanes, half = lanes[0] + lanes[1];
    const double starts[] = {0, lanes[0], half, half + lanes[2]};
    int32_t lane = (point >= starts[1]) + (point >= starts[2]) + (point >= starts[3]), place = lane;
    point -= starts[lane];
    for (int32_t j = 0; j < length; j += CRP_TALLY_GROUP)
        place += CRP_TALLY_GROUP * ((point -= bucket->masses[j + lane]) >= 0);
    return place < length ? place : -1;
}

/* The documents come in no useful order, so in a large corpus each would miss the cache. */
CRP_INLINE void crp_topics_fetch_ahead(const crp_topics *chain, int32_t token) {
    enum { AHEAD = 4 }; /* tokens, for a document's tally; and twice that for where it lies */
    if (token + 2 * AHEAD >= chain->n_tokens)
        return;
    __builtin_prefetch(&chain->by_document[chain->documents[token + 2 * AHEAD]]);
    uintptr_t entries = (uintptr_t)chain->by_document[chain->documents[token + AHEAD]].entries;
    for (int line = 0; line < 3; line++)
        __builtin_prefetch((const void *)(entries + 64 * (uintptr_t)line));
}

#endif
