// Attention over pages of keys and values, which sequences share.
#pragma once

#include <math.h>

#include "vector.h"

enum { HEAD = 64, QUERIES = 4, PAGE_TOKENS = 16 };  // QUERIES heads read each head of keys and values

typedef struct {
    Half keys[HEAD][PAGE_TOKENS];
    Half values[PAGE_TOKENS][HEAD];
} HeadCache;

typedef struct {
    float cosines[HEAD], sines[HEAD];  // each twice over, and the first sine of a pair negated
} Rotation;

typedef struct {
    HeadCache *heads;  // one for each layer and head of keys
    int32_t count;
} PageEntry;

typedef __m256 Scores[QUERIES][2];

INLINE void rotate(const float *from, const Rotation *by, float *to) {
    for (int i = 0; i < HEAD; i += 8) {
        __m256 x = _mm256_loadu_ps(from + i);
        __m256 crossed = _mm256_mul_ps(_mm256_permute_ps(x, 0xb1), _mm256_loadu_ps(by->sines + i));
        _mm256_storeu_ps(to + i, _mm256_fmadd_ps(x, _mm256_loadu_ps(by->cosines + i), crossed));
    }
}

// sums[query] += the sum over i < count of weights[query][i] * the 16 numbers at halves + i * stride.
INLINE void accumulate(Scores sums, const float *weights, int width, const Half *halves, int stride, int count) {
    for (int i = 0; i < count; i++, halves += stride) {
        __m256 low = load_halves(halves), high = load_halves(halves + 8);
        UNROLLED for (int query = 0; query < QUERIES; query++) {
            __m256 weight = _mm256_broadcast_ss(weights + query * width + i);
            sums[query][0] = _mm256_fmadd_ps(weight, low, sums[query][0]);
            sums[query][1] = _mm256_fmadd_ps(weight, high, sums[query][1]);
        }
    }
}

INLINE void score_page(const float *queries, const HeadCache *cache, int count, Scores out, __m256 *peaks) {
    Scores sums = {0};
    for (size_t line = 0; line < sizeof cache->values; line += 64)
        _mm_prefetch((const char *)cache->values + line, _MM_HINT_T1);
    accumulate(sums, queries, HEAD, cache->keys[0], PAGE_TOKENS, HEAD);
    UNROLLED for (int half = 0; half < 2; half++) {
        __m256i used = _mm256_cmpgt_epi32(_mm256_set1_epi32(count - 8 * half), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
        UNROLLED for (int query = 0; query < QUERIES; query++) {
            out[query][half] = _mm256_blendv_ps(_mm256_set1_ps(-INFINITY), sums[query][half], _mm256_castsi256_ps(used));
            peaks[query] = _mm256_max_ps(peaks[query], out[query][half]);
        }
    }
}

// One token's QUERIES heads over pages[0..last], of which the last is seen up to `slot`.
// `scores` has room for every page.
static void attend(const float *queries, const PageEntry *pages, int last, int slot, int head, Scores *scores, float *out) {
    __m256 peaks[QUERIES], totals[QUERIES] = {0};
    for (int query = 0; query < QUERIES; query++) peaks[query] = _mm256_set1_ps(-INFINITY);
    for (int page = 0; page <= last; page++) {
        if (page < last)
            for (size_t line = 0; line < sizeof(HeadCache) / 2; line += 64)
                _mm_prefetch((const char *)(pages[page + 1].heads + head) + line, _MM_HINT_T0);
        int count = page < last ? pages[page].count : slot + 1;
        score_page(queries, pages[page].heads + head, count, scores[page], peaks);
    }
    for (int query = 0; query < QUERIES; query++) {
        __m256 peak = _mm256_set1_ps(max_of(peaks[query]));
        for (int page = 0; page <= last; page++) {
            UNROLLED for (int half = 0; half < 2; half++)
                totals[query] += scores[page][query][half] = exponential(scores[page][query][half] - peak);
        }
        totals[query] = _mm256_set1_ps(1 / sum_of(totals[query]));
    }
    for (int column = 0; column < HEAD; column += 16) {
        Scores sums = {0};
        for (int page = 0; page <= last; page++) {
            int count = page < last ? pages[page].count : slot + 1;
            accumulate(sums, (float *)scores[page], PAGE_TOKENS, pages[page].heads[head].values[0] + column, HEAD, count);
        }
        UNROLLED for (int part = 0; part < 2 * QUERIES; part++)
            _mm256_storeu_ps(out + part / 2 * HEAD + column + part % 2 * 8, sums[part / 2][part % 2] * totals[part / 2]);
    }
}
