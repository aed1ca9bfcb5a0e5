/* The counts that are not zero: for each document, or each word, a short list of its topics.
 *
 * A list has room for one topic for each of its tokens, so it never has to grow. It is in no order,
 * and is padded with zeros to a whole number of groups, so that a loop can take a group at a time.
 */
#ifndef CRP_TALLY_H
#define CRP_TALLY_H

#include <stdint.h>

#include "base/cpu.h"

enum { CRP_TALLY_GROUP = 4 };

typedef struct {
    int32_t topic, count;
} crp_entry;

typedef struct {
    crp_entry *entries;
    int32_t length, tokens;
} crp_tally;

CRP_INLINE int64_t crp_tally_room(int32_t tokens) {
    return ((int64_t)tokens + CRP_TALLY_GROUP - 1) & -CRP_TALLY_GROUP;
}

CRP_INLINE void crp_tally_append(crp_tally *tally, int32_t topic, int32_t count) {
    crp_entry *last = tally->entries + tally->length;
    if (tally->length++ % CRP_TALLY_GROUP == 0)
        for (int j = 1; j < CRP_TALLY_GROUP; j++)
            last[j] = (crp_entry){0, 0};
    *last = (crp_entry){topic, count};
}

CRP_INLINE void crp_tally_add(crp_tally *tally, int32_t topic) {
    for (int32_t j = 0; j < tally->length; j++)
        if (tally->entries[j].topic == topic) {
            tally->entries[j].count++;
            return;
        }
    crp_tally_append(tally, topic, 1);
}

/* Takes a token from an entry. If it empties, the last entry takes its place: without a branch,
 * since that is as likely as not. */
CRP_INLINE void crp_tally_take(crp_tally *tally, crp_entry *entry) {
    int32_t empties = --entry->count == 0;
    crp_entry *last = tally->entries + tally->length - 1;
    crp_entry *source = entry + ((last - entry) & -empties);
    *entry = *source;
    source->count &= empties - 1;
    tally->length -= empties;
}

/* The topic must be in the list. */
CRP_INLINE void crp_tally_remove(crp_tally *tally, int32_t topic) {
    crp_entry *entry = tally->entries;
    while (entry->topic != topic)
        entry++;
    crp_tally_take(tally, entry);
}

#endif
