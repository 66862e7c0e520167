// The coarse head: rough logits for the whole vocabulary, from the signs of the embedding alone.
//
// Four signs choose among 16 sums of four numbers. An output's sums are worked out once, as a table, and one
// look-up then does four columns of 32 tokens.
#pragma once

#include <math.h>

#include "vector.h"

enum { BLOCK_TOKENS = 32, MAX_WIDTH = 4096, TOP_ENTRY = 63 };  // four entries fit a byte, and a row's fit two

// An entry is (a sum + the sizes of its four numbers) / step.
typedef struct {
    uint8_t entries[MAX_WIDTH / 4][16];
    float step, sizes;
} Tables;

// A block of tokens has their scales, and then a vector for every eight columns, with a byte for each token.
INLINE size_t block_bytes(int width) { return BLOCK_TOKENS * (sizeof(float) + width / 8); }

// The scale makes the row's product with itself come out right, so that logits do not shrink.
static void pack_signs(const float *row, int width, int token, uint8_t *block) {
    uint8_t *signs = block + BLOCK_TOKENS * sizeof(float) + token % 16 * 2 + token / 16;
    Floats squares = splat(0), sizes = splat(1e-30f);
    for (int i = 0; i < width; i += 8, signs += BLOCK_TOKENS) {
        Floats weights = load(row + i);
        *signs = bits_above(weights, 0);
        squares = mul_add(weights, weights, squares), sizes = add(sizes, absolute(weights));
    }
    ((float *)block)[token] = sum_of(squares) / sum_of(sizes);
}

static void make_tables(const float *state, int width, float logit_scale, Tables *out) {
    float sizes[MAX_WIDTH / 4], peak = 1e-30f, total = 0;
    for (int table = 0; table < width / 4; table++) {
        const float *four = state + 4 * table;
        total += sizes[table] = fabsf(four[0]) + fabsf(four[1]) + fabsf(four[2]) + fabsf(four[3]);
        peak = sizes[table] > peak ? sizes[table] : peak;
    }
    static const float signs[3][8] = {{-1, 1, -1, 1, -1, 1, -1, 1}, {-1, -1, 1, 1, -1, -1, 1, 1}, {-1, -1, -1, -1, 1, 1, 1, 1}};
    float step = 2 * peak / TOP_ENTRY;
    for (int table = 0; table < width / 4; table += 2) {
        Floats halves[4];
        UNROLLED for (int half = 0; half < 4; half++) {
            const float *four = state + 4 * (table + half / 2);
            Floats sums = splat(sizes[table + half / 2] + (half % 2 ? four[3] : -four[3]));
            UNROLLED for (int i = 0; i < 3; i++) sums = mul_add(load(signs[i]), splat(four[i]), sums);
            halves[half] = divide(sums, splat(step));
        }
        store_bytes(out->entries[table], round_to_bytes(halves));
    }
    out->step = step / logit_scale, out->sizes = total / logit_scale;
}

INLINE void score_block(const uint8_t *block, int width, const Tables *tables, Half *out) {
    const uint8_t *signs = block + BLOCK_TOKENS * sizeof(float);
    Bytes both = splat_bytes(0), high = both;  // `both` also has 256 times `high` in it
    for (int table = 0; table < width / 4; table += 4, signs += 2 * BLOCK_TOKENS) {
        prefetch(signs + block_bytes(width));
        Bytes sums = splat_bytes(0);
        UNROLLED for (int i = 0; i < 4; i++) {
            Bytes four_signs = bits_of(load_bytes(signs + i / 2 * BLOCK_TOKENS), i % 2 * 4, 0x0f);
            sums = add_shorts(sums, look_up(tables->entries[table + i], four_signs));
        }
        both = add_shorts(both, sums), high = add_shorts(high, high_bytes(sums));
    }
    uint16_t totals[BLOCK_TOKENS];
    store_bytes(totals, both), store_bytes(totals + 16, high);
    for (int token = 0; token < 16; token++) totals[token] -= totals[16 + token] << 8;
    float logits[BLOCK_TOKENS];
    for (int token = 0; token < BLOCK_TOKENS; token++)
        logits[token] = (totals[token] * tables->step - tables->sizes) * ((const float *)block)[token];
    UNROLLED for (int token = 0; token < BLOCK_TOKENS; token += 8) store_halves(out + token, load(logits + token));
}
