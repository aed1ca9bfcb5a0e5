/* One step down the line's tree, for each vector path: where all 16 children start, at once.
 * Those that start past the point are exactly the ones whose counts gain the joiner. */
#ifndef CRP_NODE_JOIN_H
#define CRP_NODE_JOIN_H

#include "line.h"

/* Pairs of doubles, which the compiler maps to SSE2, NEON or plain arithmetic. */
static inline int crp_node_join_portable(crp_node *node, crp_scale scale, crp_counts before,
                                         double point) {
    typedef double pair __attribute__((vector_size(16), may_alias));
    typedef int64_t mask __attribute__((vector_size(16)));
    pair *joiners = (pair *)node->joiners, *tables = (pair *)node->tables;
    mask past = {0, 0};
    for (int i = 0; i < CRP_FAN / 2; i++) {
        pair starts = CRP_LINE_POINT(scale, joiners[i] + before.joiners, tables[i] + before.tables);
        mask is_past = (mask)(starts > point);
        joiners[i] += (pair)(is_past & (mask)(pair){1, 1});
        past -= is_past;
    }
    return CRP_FAN - 1 - (int)(past[0] + past[1]);
}

#ifdef __x86_64__
#include <immintrin.h>

CRP_FOR_AVX2 static inline int crp_node_join_avx2(crp_node *node, crp_scale scale,
                                                  crp_counts before, double point) {
    __m256d *joiners = (__m256d *)node->joiners, *tables = (__m256d *)node->tables;
    __m256i past[CRP_FAN / 4];
    for (int i = 0; i < CRP_FAN / 4; i++) {
        __m256d starts =
            CRP_LINE_POINT(scale, joiners[i] + before.joiners, tables[i] + before.tables);
        __m256d is_past = _mm256_cmp_pd(starts, _mm256_set1_pd(point), _CMP_GT_OQ);
        joiners[i] += _mm256_and_pd(is_past, _mm256_set1_pd(1));
        past[i] = _mm256_castpd_si256(is_past);
    }
    /* Packed, the masks have two bytes for each child. */
    __m256i packed = _mm256_packs_epi16(_mm256_packs_epi32(past[0], past[1]),
                                        _mm256_packs_epi32(past[2], past[3]));
    return CRP_FAN - 1 - __builtin_popcount((unsigned)_mm256_movemask_epi8(packed)) / 2;
}

CRP_FOR_AVX512 static inline int crp_node_join_avx512(crp_node *node, crp_scale scale,
                                                      crp_counts before, double point) {
    __m512d *joiners = (__m512d *)node->joiners, *tables = (__m512d *)node->tables;
    int past = 0;
    for (int i = 0; i < CRP_FAN / 8; i++) {
        __m512d starts =
            CRP_LINE_POINT(scale, joiners[i] + before.joiners, tables[i] + before.tables);
        __mmask8 is_past = _mm512_cmp_pd_mask(starts, _mm512_set1_pd(point), _CMP_GT_OQ);
        joiners[i] = _mm512_mask_add_pd(joiners[i], is_past, joiners[i], _mm512_set1_pd(1));
        past += __builtin_popcount(is_past);
    }
    return CRP_FAN - 1 - past;
}
#endif

#endif
