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

typedef float Scores[QUERIES][PAGE_TOKENS];
typedef WideFloats Sums[QUERIES][2];

INLINE void rotate(const float *from, const Rotation *by, float *to) {
    for (int i = 0; i < HEAD; i += 8) {
        Floats x = load(from + i);
        Floats crossed = mul(swap_pairs(x), load(by->sines + i));
        store(to + i, mul_add(x, load(by->cosines + i), crossed));
    }
}

// sums[query][0] += the sum over i < count of weights[query][i] * the wide vector at first + i * stride.
// sums[query][1] gets the same from `second`, since eight sums at once hide each product's latency.
INLINE void accumulate(Sums sums, const float *weights, int width, const Half *first, const Half *second, int stride, int count) {
    for (int i = 0; i < count; i++) {
        WideFloats low = wide_load_halves(first + i * stride), high = wide_load_halves(second + i * stride);
        UNROLLED for (int query = 0; query < QUERIES; query++) {
            WideFloats weight = wide_splat(weights[query * width + i]);
            sums[query][0] = wide_mul_add(weight, low, sums[query][0]);
            sums[query][1] = wide_mul_add(weight, high, sums[query][1]);
        }
    }
}

// Two wide vectors of keys are the halves of one page, or two pages. An odd last page is scored twice.
static void score_pages(const float *queries, const PageEntry *pages, int last, int head, Scores *scores) {
    enum { AT_ONCE = 2 * LANES / PAGE_TOKENS, SECOND_SLOT = LANES % PAGE_TOKENS };
    for (int page = 0; page <= last; page += AT_ONCE) {
        int other = page + AT_ONCE - 1 < last ? page + AT_ONCE - 1 : last;
        for (int ahead = page; ahead <= other; ahead++) {
            const HeadCache *next = pages[ahead + AT_ONCE < last ? ahead + AT_ONCE : last].heads + head;
            for (size_t line = 0; line < sizeof next->keys; line += 64) prefetch((const char *)next->keys + line);
        }
        Sums sums = {0};
        const Half *first = pages[page].heads[head].keys[0], *second = pages[other].heads[head].keys[0] + SECOND_SLOT;
        accumulate(sums, queries, HEAD, first, second, PAGE_TOKENS, HEAD);
        UNROLLED for (int query = 0; query < QUERIES; query++) {
            wide_store(scores[page][query], sums[query][0]);
            wide_store(scores[other][query] + SECOND_SLOT, sums[query][1]);
        }
    }
}

INLINE void copy_sums(Sums to, Sums from) {
    UNROLLED for (int part = 0; part < 2 * QUERIES; part++) to[part / 2][part % 2] = from[part / 2][part % 2];
}

// Each query's sum of the values, by its weights and then its factor. It reads each page once.
INLINE void mix_values(const PageEntry *pages, int last, int slot, int head, Scores *weights, const float *factors, float *out) {
    enum { STRIPS = HEAD / 2 / LANES, STRIP_BYTES = 2 * LANES * PAGE_TOKENS * sizeof(Half) };
    Sums strips[STRIPS] = {0};
    for (int page = 0; page <= last; page++) {
        const char *ahead = (const char *)pages[page + 2 < last ? page + 2 : last].heads[head].values;
        int count = page < last ? pages[page].count : slot + 1;
        for (int strip = 0; strip < STRIPS; strip++) {
            UNROLLED for (int line = 0; line < STRIP_BYTES; line += 64) prefetch(ahead + strip * STRIP_BYTES + line);
            const Half *values = pages[page].heads[head].values[0] + strip * 2 * LANES;
            Sums sums;  // a copy, which can stay in registers
            copy_sums(sums, strips[strip]);
            accumulate(sums, weights[page][0], PAGE_TOKENS, values, values + LANES, HEAD, count);
            copy_sums(strips[strip], sums);
        }
    }
    for (int query = 0; query < QUERIES; query++)
        for (int part = 0; part < 2 * STRIPS; part++, out += LANES)
            wide_store(out, wide_mul(strips[part / 2][query][part % 2], wide_splat(factors[query])));
}

// One token's QUERIES heads over pages[0..last], of which the last is seen up to `slot`.
// `scores` has room for every page.
static void attend(const float *queries, const PageEntry *pages, int last, int slot, int head, Scores *scores, float *out) {
    score_pages(queries, pages, last, head, scores);
    Floats peaks[QUERIES];
    for (int query = 0; query < QUERIES; query++) peaks[query] = splat(-INFINITY);
    for (int page = 0; page <= last; page++) {
        int count = page < last ? pages[page].count : slot + 1;
        UNROLLED for (int part = 0; part < 2 * QUERIES; part++) {
            float *at = scores[page][part / 2] + part % 2 * 8;
            if (count < PAGE_TOKENS) store(at, keep_first(count - part % 2 * 8, load(at), splat(-INFINITY)));
            peaks[part / 2] = maximum(peaks[part / 2], load(at));
        }
    }
    float factors[QUERIES];
    for (int query = 0; query < QUERIES; query++) {
        Floats peak = splat(max_of(peaks[query])), total = splat(0);
        for (int page = 0; page <= last; page++) {
            UNROLLED for (int i = 0; i < PAGE_TOKENS; i += 8) {
                Floats weights = exponential(sub(load(scores[page][query] + i), peak));
                store(scores[page][query] + i, weights);
                total = add(total, weights);
            }
        }
        factors[query] = 1 / sum_of(total);
    }
    mix_values(pages, last, slot, head, scores, factors, out);
}
