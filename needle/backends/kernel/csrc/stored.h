// Weights as a GGUF stores them, and the levels that the kernel keeps of them.
#pragma once

#include <math.h>
#include <string.h>

#include "vector.h"

enum { Q5_0 = 6, Q8_0 = 8, Q6_K = 14 };  // ggml's numbers for its types
enum { GROUP = 32, K_BLOCK = 256 };

typedef struct {
    Half scale;
    uint8_t high[GROUP / 8], low[GROUP / 2];
} BlockQ5_0;

typedef struct {
    Half scale;
    int8_t values[GROUP];
} BlockQ8_0;

typedef struct {
    uint8_t low[K_BLOCK / 2], high[K_BLOCK / 4];
    int8_t scales[K_BLOCK / 16];
    Half scale;
} BlockQ6_K;

// A group of weights. Each is the scale times its level, less 16 with five bits and less 32 with six.
typedef struct {
    uint8_t levels[GROUP];
    float scale;
} Levels;

static size_t stored_bytes(int type, int weights) {
    if (type == Q6_K) return weights / K_BLOCK * sizeof(BlockQ6_K);
    return weights / GROUP * (type == Q5_0 ? sizeof(BlockQ5_0) : sizeof(BlockQ8_0));
}

static void expand_q6_k(const BlockQ6_K *restrict block, float *restrict to) {
    UNROLLED for (int group = 0; group < K_BLOCK / GROUP; group++) {
        const uint8_t *low = block->low + (group / 4 * 2 + group % 2) * GROUP, *high = block->high + group / 4 * GROUP;
        int8_t values[GROUP];
        Bytes four_bits = bits_of(load_bytes(low), group % 4 / 2 * 4, 0x0f);
        store_bytes(values, or_bytes(four_bits, bits_of(load_bytes(high), group % 4 * 2 - 4, 0x30)));
        UNROLLED for (int i = 0; i < GROUP; i += 8) {
            float scale = from_half(block->scale) * block->scales[2 * group + i / 16];
            store(to + group * GROUP + i, mul(splat(scale), sub(load_signed(values + i), splat(32))));
        }
    }
}

// A row of Q6_K or Q8_0, as floats.
static void expand(int type, const void *row, int columns, float *to) {
    if (type == Q6_K) {
        for (const BlockQ6_K *block = row; columns; columns -= K_BLOCK, to += K_BLOCK) expand_q6_k(block++, to);
        return;
    }
    for (const BlockQ8_0 *block = row; columns; columns -= GROUP, to += GROUP, block++)
        UNROLLED for (int i = 0; i < GROUP; i += 8)
            store(to + i, mul(splat(from_half(block->scale)), load_signed(block->values + i)));
}

INLINE void copy_q5_0(const BlockQ5_0 *block, Levels *to) {
    const uint64_t each = 0x0101010101010101;
    UNROLLED for (int i = 0; i < 4; i++) {
        uint64_t low, high = (block->high[i] * each & 0x8040201008040201) + 0x7f * each;  // a bit on top of each byte
        memcpy(&low, block->low + i % 2 * 8, 8);
        low = (low >> i / 2 * 4 & 0x0f * each) | (high >> 3 & 0x10 * each);
        memcpy(to->levels + 8 * i, &low, 8);
    }
    to->scale = from_half(block->scale);
}

INLINE float peak_of(const float *group) {
    Floats largest = splat(0);
    UNROLLED for (int i = 0; i < GROUP; i += 8) largest = maximum(largest, absolute(load(group + i)));
    return max_of(largest);
}

INLINE void round_to_six_bits(const float *group, Levels *to) {
    float peak = peak_of(group);
    Floats parts[4];
    UNROLLED for (int i = 0; i < 4; i++) parts[i] = mul_add(load(group + 8 * i), splat(peak > 1e-30f ? 31 / peak : 0), splat(32));
    store_bytes(to->levels, round_to_bytes(parts));
    to->scale = peak / 31;
}

// Five bits come from Q5_0 unchanged, and six are rounded from Q8_0.
static void find_levels(int type, const void *row, int groups, Levels *to) {
    for (int group = 0; group < groups; group++) {
        if (type == Q5_0) {
            copy_q5_0((const BlockQ5_0 *)row + group, to + group);
        } else {
            float weights[GROUP];
            expand(Q8_0, (const BlockQ8_0 *)row + group, GROUP, weights);
            round_to_six_bits(weights, to + group);
        }
    }
}
