#include "twister.h"

#include <string.h>

enum { N = CRP_TWISTER_WORDS, M = 397 };

void crp_twister_seed(crp_twister *twister, uint32_t seed) {
    for (uint32_t i = 0; i < N; i++) {
        twister->state[i] = seed;
        seed = 1812433253u * (seed ^ seed >> 30) + i + 1;
    }
    twister->used = N;
    twister->path = crp_cpu_path();
}

/* The finaliser of SplitMix64 (Steele, Lea and Flood, 2014): every bit in affects every bit out. */
CRP_INLINE uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

/* Each pair of words is its own hash of the whole key. MT19937's own keying is one serial chain,
 * which would cost as much as seating two thousand customers. */
CRP_INLINE void hash_key_body(uint32_t *restrict state, const uint32_t *restrict key, int length) {
    uint64_t pairs[N / 2];
    for (int i = 0; i < N / 2; i++)
        pairs[i] = (uint64_t)(i + 1) * 0x9e3779b97f4a7c15u;
    for (int j = 0; j < length; j += 2) {
        uint64_t part = key[j] | (uint64_t)(j + 1 < length ? key[j + 1] : 0) << 32;
        for (int i = 0; i < N / 2; i++)
            pairs[i] = mix(pairs[i] + part);
    }
    for (int i = 0; i < N / 2; i++) {
        state[i] = (uint32_t)pairs[i];
        state[N / 2 + i] = (uint32_t)(pairs[i] >> 32);
    }
    state[0] |= 0x80000000u; /* never all zeros */
}
CRP_VECTORISE(hash_key, hash_key_body,
              (uint32_t *restrict state, const uint32_t *restrict key, int length),
              (state, key, length))

void crp_twister_key(crp_twister *twister, const uint32_t *key, int length) {
    twister->used = N;
    twister->path = crp_cpu_path();
    hash_key(twister->path, twister->state, key, length);
}

CRP_INLINE uint32_t twist(uint32_t word, uint32_t next, uint32_t far) {
    uint32_t joined = (word & 0x80000000u) | (next & 0x7fffffffu);
    return far ^ joined >> 1 ^ (-(next & 1) & 0x9908b0dfu);
}

CRP_INLINE uint32_t temper(uint32_t word) {
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680u;
    word ^= word << 15 & 0xefc60000u;
    return word ^ word >> 18;
}

/* No word depends on a new one closer than N - M places back, so each loop vectorises. */
CRP_INLINE void generate_body(uint32_t *restrict state, uint32_t *restrict words) {
    for (int i = 0; i < N - M; i++)
        state[i] = twist(state[i], state[i + 1], state[i + M]);
    for (int i = N - M; i < N - 1; i++)
        state[i] = twist(state[i], state[i + 1], state[i + M - N]);
    state[N - 1] = twist(state[N - 1], state[0], state[M - 1]);
    for (int i = 0; i < N; i++)
        words[i] = temper(state[i]);
}
CRP_VECTORISE(generate, generate_body, (uint32_t *restrict state, uint32_t *restrict words),
              (state, words))

void crp_twister_refill(crp_twister *twister) {
    generate(twister->path, twister->state, twister->words);
    twister->used = 0;
}

uint64_t crp_twister_pair_slowly(crp_twister *twister) {
    uint32_t first = crp_twister_word(twister);
    return first | (uint64_t)crp_twister_word(twister) << 32;
}

crp_status crp_twister_restore(crp_twister *twister, const uint32_t *state, int64_t used,
                               crp_error *error) {
    uint32_t any_bit = state[0] & 0x80000000u;
    for (int i = 1; i < N; i++)
        any_bit |= state[i];
    /* From all zeros it would roll 0 for ever, and a rejection sampler would never return. */
    if (!any_bit || used < 0 || used > N)
        return crp_fail(error, CRP_INVALID, "the saved generator is not a state of MT19937");
    for (int i = 0; i < N; i++) {
        twister->state[i] = state[i];
        twister->words[i] = temper(state[i]);
    }
    twister->used = (int)used;
    twister->path = crp_cpu_path();
    return CRP_OK;
}

void crp_twister_words(crp_twister *twister, uint32_t *words, int64_t n) {
    while (n > 0) {
        if (twister->used == N)
            crp_twister_refill(twister);
        int take = n < N - twister->used ? (int)n : N - twister->used;
        memcpy(words, twister->words + twister->used, (size_t)take * sizeof *words);
        twister->used += take;
        words += take;
        n -= take;
    }
}

CRP_INLINE void join_body(const uint32_t *restrict words, double *restrict rolls, int n) {
    for (int i = 0; i < n; i++)
        rolls[i] = crp_twister_join(words[2 * i], words[2 * i + 1]);
}
CRP_VECTORISE(join, join_body, (const uint32_t *restrict words, double *restrict rolls, int n),
              (words, rolls, n))

void crp_twister_rolls(crp_twister *twister, double *rolls, int64_t n) {
    while (n > 0) {
        if (twister->used == N)
            crp_twister_refill(twister);
        int pairs = (N - twister->used) / 2;
        int take = n < pairs ? (int)n : pairs;
        join(twister->path, twister->words + twister->used, rolls, take);
        twister->used += 2 * take;
        if (take == 0) /* This roll straddles two blocks. */
            rolls[take++] = crp_twister_roll(twister);
        rolls += take;
        n -= take;
    }
}
