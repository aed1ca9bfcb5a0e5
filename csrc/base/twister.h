/* MT19937 (Matsumoto and Nishimura, 1998), generated a block at a time. */
#ifndef CRP_TWISTER_H
#define CRP_TWISTER_H

#include <stdint.h>

#include "cpu.h"
#include "status.h"

/* python: begin */
#define CRP_TWISTER_WORDS 624

typedef struct {
    uint32_t state[CRP_TWISTER_WORDS];
    uint32_t words[CRP_TWISTER_WORDS]; /* the state, tempered */
    int used;                          /* how many of the words are spent */
    crp_path path;                     /* for this twister and for the sampler that it feeds */
} crp_twister;

/* The standard seeding, that of std::mt19937. */
void crp_twister_seed(crp_twister *twister, uint32_t seed);

/* Seeds from a few words, by hashing them into the whole state. */
void crp_twister_key(crp_twister *twister, const uint32_t *key, int length);

/* Resumes from a saved `state` and `used`. */
crp_status crp_twister_restore(crp_twister *twister, const uint32_t *state, int64_t used,
                               crp_error *error);

/* The next n words, and the next n rolls. */
void crp_twister_words(crp_twister *twister, uint32_t *words, int64_t n);
void crp_twister_rolls(crp_twister *twister, double *rolls, int64_t n);
/* python: end */

/* Samplers work on a party of customers at a time: as many as one block has rolls for. */
enum { CRP_PARTY = CRP_TWISTER_WORDS / 2 };

void crp_twister_refill(crp_twister *twister);
uint64_t crp_twister_pair_slowly(crp_twister *twister);

static inline uint32_t crp_twister_word(crp_twister *twister) {
    if (twister->used == CRP_TWISTER_WORDS)
        crp_twister_refill(twister);
    return twister->words[twister->used++];
}

/* The standard 53-bit double in [0, 1). The signed casts are what vector units can convert. */
CRP_INLINE double crp_twister_join(uint32_t first, uint32_t second) {
    return ((int32_t)(first >> 5) * 0x1p26 + (int32_t)(second >> 6)) * 0x1p-53;
}

/* Two words, the first in the low half. */
static inline uint64_t crp_twister_pair(crp_twister *twister) {
    int used = twister->used;
    if (used > CRP_TWISTER_WORDS - 2)
        return crp_twister_pair_slowly(twister);
    twister->used = used + 2;
    return twister->words[used] | (uint64_t)twister->words[used + 1] << 32;
}

static inline double crp_twister_roll(crp_twister *twister) {
    uint64_t pair = crp_twister_pair(twister);
    return crp_twister_join((uint32_t)pair, (uint32_t)(pair >> 32));
}

#endif
