// Products of packed weights and 8-bit activations.
//
// A tile is 8 rows by one group of 32 columns. It unpacks to 8 vectors, each with 4 columns of all 8
// rows, so that a token costs no horizontal sum. Weights keep the top 6 of their 8 stored bits: eight
// such products fit a 16-bit lane, which halves the widening multiplications.
#pragma once

#include <string.h>

#include "vector.h"

enum { GROUP = 32, TILE_ROWS = 8, BODY_BITS = 6, HEAD_BITS = 2, PREFETCH_BYTES = 3072 };

typedef struct {  // GGUF's Q8_0
    Half scale;
    int8_t values[GROUP];
} Stored;

typedef struct {
    _Alignas(16) int8_t values[GROUP];
    int16_t offsets[4];  // what turns each 16-bit lane's unsigned weights back into signed ones
    float scale;
} Activation;

typedef struct {
    uint8_t *tiles;
    int groups;
} Matrix;

INLINE size_t tile_bytes(int bits) { return GROUP * bits + TILE_ROWS * sizeof(Half); }

INLINE __m256i bits_of(__m256i x, int down, int mask) {
    x = down < 0 ? _mm256_slli_epi16(x, -down) : _mm256_srli_epi16(x, down);
    return _mm256_and_si256(x, _mm256_set1_epi8((char)mask));
}

// Packs one group of eight rows, which lie `stride` groups apart.
INLINE void pack_tile(const Stored *rows, int stride, int bits, uint8_t *tile) {
    __m256i in[8], pairs[8], steps[8];
    UNROLLED for (int row = 0; row < 8; row++) {
        const Stored *stored = rows + row * stride;
        in[row] = _mm256_xor_si256(_mm256_loadu_si256((const void *)stored->values), _mm256_set1_epi8(-128));
        memcpy(tile + GROUP * bits + row * sizeof(Half), &stored->scale, sizeof(Half));
    }
    UNROLLED for (int i = 0; i < 8; i += 2) {
        pairs[i] = _mm256_unpacklo_epi32(in[i], in[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_epi32(in[i], in[i + 1]);
    }
    UNROLLED for (int i = 0; i < 4; i++) {
        __m256i a = pairs[i / 2], b = pairs[i / 2 + 2], c = pairs[i / 2 + 4], d = pairs[i / 2 + 6];
        __m256i low = i % 2 ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
        __m256i high = i % 2 ? _mm256_unpackhi_epi64(c, d) : _mm256_unpacklo_epi64(c, d);
        steps[i] = _mm256_permute2x128_si256(low, high, 0x20);
        steps[i + 4] = _mm256_permute2x128_si256(low, high, 0x31);
    }
    UNROLLED for (int half = 0; half < 2; half++) {
        const __m256i *step = steps + 4 * half;
        __m256i *out = (__m256i *)tile + half * bits / 2, all = _mm256_setzero_si256();
        if (bits == BODY_BITS) {  // the fourth step lies in the top two bits of the other three
            UNROLLED for (int i = 0; i < 3; i++)
                _mm256_storeu_si256(out + i, bits_of(step[i], 2, 0x3f) | bits_of(step[3], -2 * i, 0xc0));
        } else {
            UNROLLED for (int i = 0; i < 4; i++) all |= bits_of(step[i], 2 * i, 0xc0 >> 2 * i);
            _mm256_storeu_si256(out, all);
        }
    }
}

INLINE void unpack_tile(const uint8_t *tile, int bits, __m256i steps[8]) {
    UNROLLED for (int half = 0; half < 2; half++) {
        const __m256i *in = (const __m256i *)tile + half * bits / 2;
        __m256i *step = steps + 4 * half;
        if (bits == BODY_BITS) {
            step[3] = _mm256_setzero_si256();
            UNROLLED for (int i = 0; i < 3; i++) {
                __m256i packed = _mm256_loadu_si256(in + i);
                step[i] = bits_of(packed, 0, 0x3f);
                step[3] |= bits_of(packed, 2 + 2 * i, 0x30 >> 2 * i);
            }
        } else {  // 8 is the middle of what the dropped bits could have been
            UNROLLED for (int i = 0; i < 4; i++)
                step[i] = bits_of(_mm256_loadu_si256(in), 2 - 2 * i, 0x30) | _mm256_set1_epi8(8);
        }
    }
}

INLINE void quantise(const float *from, Activation *to) {
    __m256 parts[4], largest = _mm256_setzero_ps();
    UNROLLED for (int i = 0; i < 4; i++) {
        parts[i] = _mm256_loadu_ps(from + 8 * i);
        largest = _mm256_max_ps(largest, _mm256_andnot_ps(_mm256_set1_ps(-0.f), parts[i]));
    }
    float peak = max_of(largest);
    __m256 factor = _mm256_set1_ps(peak > 1e-30f ? 127 / peak : 0);
    __m256i whole[4];
    UNROLLED for (int i = 0; i < 4; i++) whole[i] = _mm256_cvtps_epi32(_mm256_mul_ps(parts[i], factor));
    __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(whole[0], whole[1]), _mm256_packs_epi32(whole[2], whole[3]));
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    _mm256_storeu_si256((void *)to->values, bytes);

    // A packed weight u stands for 4 (u - 31.625), the middle of the four stored values that give u.
    __m256i sums = _mm256_maddubs_epi16(_mm256_set1_epi8(1), bytes);
    sums = _mm256_add_epi16(sums, _mm256_shuffle_epi32(sums, 0x4e));
    sums = _mm256_add_epi16(sums, _mm256_shuffle_epi32(sums, 0xb1));
    sums = _mm256_sub_epi16(_mm256_mulhrs_epi16(sums, _mm256_set1_epi16(12288)), _mm256_slli_epi16(sums, 5));
    int32_t offsets[2] = {_mm256_extract_epi32(sums, 0), _mm256_extract_epi32(sums, 4)};
    memcpy(to->offsets, offsets, sizeof offsets);
    to->scale = 4 * peak / 127;
}

INLINE __m256i broadcast(const void *four_bytes) { return _mm256_castps_si256(_mm256_broadcast_ss(four_bytes)); }

// out[token] = rows 8 * strip to 8 * strip + 7 of the product. `in` is laid out as [group][token].
// A token's arithmetic is the same whatever else is in the batch.
INLINE void multiply(Matrix matrix, int bits, int strip, const Activation *in, int tokens, __m256 *out) {
    const uint8_t *tile = matrix.tiles + (size_t)strip * matrix.groups * tile_bytes(bits);
    for (int token = 0; token < tokens; token++) out[token] = _mm256_setzero_ps();
    for (int group = 0; group < matrix.groups; group++, tile += tile_bytes(bits)) {
        UNROLLED for (size_t line = 0; line < tile_bytes(bits); line += 64)
            _mm_prefetch(tile + PREFETCH_BYTES + line, _MM_HINT_T0);
        __m256i steps[8];
        unpack_tile(tile, bits, steps);
        __m256 scales = load_halves(tile + GROUP * bits);
        for (int token = 0; token < tokens; token++, in++) {
            __m256i halves[2];
            UNROLLED for (int half = 0; half < 2; half++) {
                __m256i lanes = broadcast(in->offsets + 2 * half);  // may wrap round, but ends in range
                UNROLLED for (int i = 4 * half; i < 4 * half + 4; i++)
                    lanes = _mm256_add_epi16(lanes, _mm256_maddubs_epi16(steps[i], broadcast(in->values + 4 * i)));
                halves[half] = _mm256_madd_epi16(lanes, _mm256_set1_epi16(1));
            }
            __m256 product = _mm256_cvtepi32_ps(_mm256_add_epi32(halves[0], halves[1]));
            out[token] = _mm256_fmadd_ps(product, _mm256_mul_ps(scales, _mm256_broadcast_ss(&in->scale)), out[token]);
        }
    }
}
