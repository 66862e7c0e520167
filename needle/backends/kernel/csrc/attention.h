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

typedef Floats Scores[QUERIES][2];

INLINE void rotate(const float *from, const Rotation *by, float *to) {
    for (int i = 0; i < HEAD; i += 8) {
        Floats x = load(from + i);
        Floats crossed = mul(swap_pairs(x), load(by->sines + i));
        store(to + i, mul_add(x, load(by->cosines + i), crossed));
    }
}

// sums[query] += the sum over i < count of weights[query][i] * the 16 numbers at halves + i * stride.
INLINE void accumulate(Scores sums, const float *weights, int width, const Half *halves, int stride, int count) {
    for (int i = 0; i < count; i++, halves += stride) {
        Floats low = load_halves(halves), high = load_halves(halves + 8);
        UNROLLED for (int query = 0; query < QUERIES; query++) {
            Floats weight = splat(weights[query * width + i]);
            sums[query][0] = mul_add(weight, low, sums[query][0]);
            sums[query][1] = mul_add(weight, high, sums[query][1]);
        }
    }
}

INLINE void score_page(const float *queries, const HeadCache *cache, int count, Scores out, Floats *peaks) {
    Scores sums = {0};
    for (size_t line = 0; line < sizeof cache->values; line += 64)
        prefetch_for_later((const char *)cache->values + line);
    accumulate(sums, queries, HEAD, cache->keys[0], PAGE_TOKENS, HEAD);
    UNROLLED for (int half = 0; half < 2; half++) {
        UNROLLED for (int query = 0; query < QUERIES; query++) {
            out[query][half] = keep_first(count - 8 * half, sums[query][half], splat(-INFINITY));
            peaks[query] = maximum(peaks[query], out[query][half]);
        }
    }
}

// One token's QUERIES heads over pages[0..last], of which the last is seen up to `slot`.
// `scores` has room for every page.
static void attend(const float *queries, const PageEntry *pages, int last, int slot, int head, Scores *scores, float *out) {
    Floats peaks[QUERIES], totals[QUERIES] = {0};
    for (int query = 0; query < QUERIES; query++) peaks[query] = splat(-INFINITY);
    for (int page = 0; page <= last; page++) {
        if (page < last)
            for (size_t line = 0; line < sizeof(HeadCache) / 2; line += 64)
                prefetch((const char *)(pages[page + 1].heads + head) + line);
        int count = page < last ? pages[page].count : slot + 1;
        score_page(queries, pages[page].heads + head, count, scores[page], peaks);
    }
    for (int query = 0; query < QUERIES; query++) {
        Floats peak = splat(max_of(peaks[query]));
        for (int page = 0; page <= last; page++) {
            UNROLLED for (int half = 0; half < 2; half++) {
                Floats weights = exponential(sub(scores[page][query][half], peak));
                scores[page][query][half] = weights;
                totals[query] = add(totals[query], weights);
            }
        }
        totals[query] = splat(1 / sum_of(totals[query]));
    }
    for (int column = 0; column < HEAD; column += 16) {
        Scores sums = {0};
        for (int page = 0; page <= last; page++) {
            int count = page < last ? pages[page].count : slot + 1;
            accumulate(sums, (float *)scores[page], PAGE_TOKENS, pages[page].heads[head].values[0] + column, HEAD, count);
        }
        UNROLLED for (int part = 0; part < 2 * QUERIES; part++)
            store(out + part / 2 * HEAD + column + part % 2 * 8, mul(sums[part / 2][part % 2], totals[part / 2]));
    }
}
