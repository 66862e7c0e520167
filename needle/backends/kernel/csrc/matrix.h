// Products of packed weights and 8-bit activations.
//
// A tile is LANES rows by one group of 32 columns. It unpacks to 8 vectors, each with 4 columns of all its
// rows, so that a token costs no horizontal sum. Weights are unsigned levels of five or six bits.
#pragma once

#include "stored.h"

enum { PREFETCH_BYTES = 3072 };

typedef struct {
    _Alignas(16) int8_t values[GROUP];
    Offset offset;  // what turns the unsigned weights back into signed ones
    float scale;
} Activation;

typedef struct {
    uint8_t *tiles;
    int groups;
} Matrix;

// Some bits of a step: shifted down by so much and masked, they come from this one of a tile's packed vectors.
typedef struct {
    int step, vector, down, mask;
} Field;

// A packed vector has a whole step in its low bits, where it can, since that is cheapest to unpack.
static const Field FIELDS[][12] = {
    [6] = {{0, 0, 0, 0x3f}, {1, 1, 0, 0x3f}, {2, 2, 0, 0x3f}, {3, 0, 2, 0x30}, {3, 1, 4, 0x0c}, {3, 2, 6, 0x03},
           {4, 3, 0, 0x3f}, {5, 4, 0, 0x3f}, {6, 5, 0, 0x3f}, {7, 3, 2, 0x30}, {7, 4, 4, 0x0c}, {7, 5, 6, 0x03}},
    [5] = {{0, 0, 0, 0x1f}, {1, 1, 0, 0x1f}, {2, 2, 0, 0x1f}, {3, 3, 0, 0x1f}, {4, 4, 0, 0x1f}, {5, 0, 3, 0x1c},
           {5, 3, 6, 0x03}, {6, 1, 3, 0x1c}, {6, 4, 6, 0x03}, {7, 2, 3, 0x1c}, {7, 3, 4, 0x02}, {7, 4, 5, 0x01}},
};

INLINE size_t weight_bytes(int bits) { return bits * sizeof(WideBytes); }  // a tile's scales follow them
INLINE size_t tile_bytes(int bits) { return weight_bytes(bits) + LANES * sizeof(Half); }

// The tiles of TILES * LANES rows lie together, group by group.
INLINE uint8_t *first_tile(Matrix matrix, int bits, int row) {
    return matrix.tiles + ((size_t)row / LANES / TILES * matrix.groups * TILES + row / LANES % TILES) * tile_bytes(bits);
}

// Packs eight of a tile's rows, from its `first`. They lie `stride` groups apart.
INLINE void pack_rows(const Levels *rows, int stride, int bits, uint8_t *tile, int first) {
    Bytes in[8], steps[8], packed[6];
    float scales[8];
    UNROLLED for (int row = 0; row < 8; row++)
        in[row] = load_bytes(rows[row * stride].levels), scales[row] = rows[row * stride].scale;
    store_halves((Half *)(tile + weight_bytes(bits)) + first, load(scales));
    transpose(in, steps);
    UNROLLED for (int i = 0; i < bits; i++) packed[i] = splat_bytes(0);
    UNROLLED for (int i = 0; i < 12; i++) {
        Field field = FIELDS[bits][i];
        uint8_t place = field.mask << field.down;
        packed[field.vector] = or_bytes(packed[field.vector], bits_of(steps[field.step], -field.down, place));
    }
    UNROLLED for (int i = 0; i < bits; i++) store_bytes(tile + i * sizeof(WideBytes) + 4 * first, packed[i]);
}

INLINE void unpack_tile(const uint8_t *tile, int bits, WideBytes steps[8]) {
    UNROLLED for (int i = 0; i < 8; i++) steps[i] = wide_splat_bytes(0);
    UNROLLED for (int i = 0; i < 12; i++) {
        Field field = FIELDS[bits][i];
        WideBytes packed = wide_load_bytes(tile + field.vector * sizeof(WideBytes));
        steps[field.step] = wide_or_bytes(steps[field.step], wide_bits_of(packed, field.down, field.mask));
    }
}

INLINE void quantise(const float *from, Activation *to) {
    float peak = peak_of(from);
    Floats parts[4], factor = splat(peak > 1e-30f ? 127 / peak : 0);
    UNROLLED for (int i = 0; i < 4; i++) parts[i] = mul(load(from + 8 * i), factor);
    Bytes values = round_to_bytes(parts);
    store_bytes(to->values, values);
    to->offset = offset_of(values);
    to->scale = peak / 127;
}

typedef struct {
    WideBytes steps[8];
    WideFloats scales;
} Unpacked;

// For one token or two. Their dot products go step by step together, so that none waits for its own last step.
INLINE void add_products(const Unpacked tiles[TILES], int bits, const Activation *in, int tokens, WideFloats (*sums)[TILES]) {
    Dots dots[2][TILES];
    UNROLLED for (int token = 0; token < tokens; token++)
        UNROLLED for (int i = 0; i < TILES; i++) dots[token][i] = start_dots(&in[token].offset, bits);
    UNROLLED for (int step = 0; step < 8; step++)
        UNROLLED for (int token = 0; token < tokens; token++)
            UNROLLED for (int i = 0; i < TILES; i++)
                dots[token][i] = add_step(dots[token][i], tiles[i].steps[step], in[token].values, step, bits);
    UNROLLED for (int token = 0; token < tokens; token++) {
        UNROLLED for (int i = 0; i < TILES; i++) {
            WideFloats scales = wide_mul(tiles[i].scales, wide_splat(in[token].scale));
            sums[token][i] = wide_mul_add(finish_dots(dots[token][i], bits), scales, sums[token][i]);
        }
    }
}

// Fills out[token][row] with `rows` rows of the product, from the `first`. `in` is laid out as [group][token].
// A token's arithmetic is the same whatever else is in the batch.
INLINE void multiply(Matrix matrix, int bits, int first, int rows, const Activation *in, int tokens, float *out) {
    const uint8_t *tile = first_tile(matrix, bits, first);
    WideFloats sums[tokens][TILES];
    for (int row = 0; row < rows; row += TILES * LANES) {
        memset(sums, 0, sizeof sums);
        for (const Activation *group = in; group < in + matrix.groups * tokens; group += tokens) {
            UNROLLED for (size_t line = 0; line < TILES * tile_bytes(bits); line += 64) prefetch(tile + PREFETCH_BYTES + line);
            Unpacked tiles[TILES];
            UNROLLED for (int i = 0; i < TILES; i++, tile += tile_bytes(bits)) {
                unpack_tile(tile, bits, tiles[i].steps);
                tiles[i].scales = wide_load_halves((const Half *)(tile + weight_bytes(bits)));
            }
            int token = 0;
            for (; token + 1 < tokens; token += 2) add_products(tiles, bits, group + token, 2, sums + token);
            if (token < tokens) add_products(tiles, bits, group + token, 1, sums + token);
        }
        for (int token = 0; token < tokens; token++)
            UNROLLED for (int i = 0; i < TILES; i++) wide_store(out + token * rows + row + i * LANES, sums[token][i]);
    }
}
