// Products of packed weights and 8-bit activations.
//
// A tile is LANES rows by one group of 32 columns. It unpacks to 8 vectors, each with 4 columns of all its
// rows, so that a token costs no horizontal sum. Weights keep the top 6 of their 8 stored bits, and are
// unsigned: u stands for 4 (u - 31.625), the middle of the four stored values that give u.
#pragma once

#include <string.h>

#include "vector.h"

enum { GROUP = 32, BODY_BITS = 6, HEAD_BITS = 2, PREFETCH_BYTES = 3072 };

typedef struct {  // GGUF's Q8_0
    Half scale;
    int8_t values[GROUP];
} Stored;

typedef struct {
    _Alignas(16) int8_t values[GROUP];
    Offset offset;  // what turns the unsigned weights back into signed ones
    float scale;
} Activation;

typedef struct {
    uint8_t *tiles;
    int groups;
} Matrix;

INLINE size_t weight_bytes(int bits) { return LANES * GROUP * bits / 8; }  // a tile's scales follow them
INLINE size_t tile_bytes(int bits) { return weight_bytes(bits) + LANES * sizeof(Half); }

// Packs eight of a tile's rows, from its `first`. They lie `stride` groups apart.
INLINE void pack_rows(const Stored *rows, int stride, int bits, uint8_t *tile, int first) {
    Bytes in[8], steps[8];
    UNROLLED for (int row = 0; row < 8; row++) {
        const Stored *stored = rows + row * stride;
        in[row] = xor_bytes(load_bytes(stored->values), splat_bytes(0x80));
        memcpy(tile + weight_bytes(bits) + (first + row) * sizeof(Half), &stored->scale, sizeof(Half));
    }
    transpose(in, steps);
    UNROLLED for (int half = 0; half < 2; half++) {
        const Bytes *step = steps + 4 * half;
        uint8_t *out = tile + half * weight_bytes(bits) / 2 + 4 * first;
        if (bits == BODY_BITS) {  // the fourth step lies in the top two bits of the other three
            UNROLLED for (int i = 0; i < 3; i++)
                store_bytes(out + i * sizeof(WideBytes), or_bytes(bits_of(step[i], 2, 0x3f), bits_of(step[3], -2 * i, 0xc0)));
        } else {
            Bytes all = splat_bytes(0);
            UNROLLED for (int i = 0; i < 4; i++) all = or_bytes(all, bits_of(step[i], 2 * i, 0xc0 >> 2 * i));
            store_bytes(out, all);
        }
    }
}

INLINE void unpack_tile(const uint8_t *tile, int bits, WideBytes steps[8]) {
    UNROLLED for (int half = 0; half < 2; half++) {
        const uint8_t *in = tile + half * weight_bytes(bits) / 2;
        WideBytes *step = steps + 4 * half;
        if (bits == BODY_BITS) {
            step[3] = wide_splat_bytes(0);
            UNROLLED for (int i = 0; i < 3; i++) {
                WideBytes packed = wide_load_bytes(in + i * sizeof(WideBytes));
                step[i] = wide_bits_of(packed, 0, 0x3f);
                step[3] = wide_or_bytes(step[3], wide_bits_of(packed, 2 + 2 * i, 0x30 >> 2 * i));
            }
        } else {  // 8 is the middle of what the dropped bits could have been
            UNROLLED for (int i = 0; i < 4; i++)
                step[i] = wide_or_bytes(wide_bits_of(wide_load_bytes(in), 2 - 2 * i, 0x30), wide_splat_bytes(8));
        }
    }
}

INLINE void quantise(const float *from, Activation *to) {
    Floats parts[4], largest = splat(0);
    UNROLLED for (int i = 0; i < 4; i++) {
        parts[i] = load(from + 8 * i);
        largest = maximum(largest, absolute(parts[i]));
    }
    float peak = max_of(largest);
    Floats factor = splat(peak > 1e-30f ? 127 / peak : 0);
    UNROLLED for (int i = 0; i < 4; i++) parts[i] = mul(parts[i], factor);
    Bytes values = round_to_bytes(parts);
    store_bytes(to->values, values);
    to->offset = offset_of(values);
    to->scale = 4 * peak / 127;
}

// Fills out[token][row] with `rows` rows of the product, from the `first`. `in` is laid out as [group][token].
// A token's arithmetic is the same whatever else is in the batch.
INLINE void multiply(Matrix matrix, int bits, int first, int rows, const Activation *in, int tokens, float *out) {
    const uint8_t *tile = matrix.tiles + (size_t)first / LANES * matrix.groups * tile_bytes(bits);
    WideFloats sums[tokens];
    for (int row = 0; row < rows; row += LANES) {
        const Activation *next = in;
        for (int token = 0; token < tokens; token++) sums[token] = wide_splat(0);
        for (int group = 0; group < matrix.groups; group++, tile += tile_bytes(bits)) {
            UNROLLED for (size_t line = 0; line < tile_bytes(bits); line += 64) prefetch(tile + PREFETCH_BYTES + line);
            WideBytes steps[8];
            unpack_tile(tile, bits, steps);
            WideFloats scales = wide_load_halves((const Half *)(tile + weight_bytes(bits)));
            for (int token = 0; token < tokens; token++, next++) {
                WideFloats product = dot_tile(steps, next->values, &next->offset);
                sums[token] = wide_mul_add(product, wide_mul(scales, wide_splat(next->scale)), sums[token]);
            }
        }
        for (int token = 0; token < tokens; token++) wide_store(out + token * rows + row, sums[token]);
    }
}
