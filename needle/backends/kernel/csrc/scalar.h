// The vector layer in plain C: the reference that tests hold the instruction sets to.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <string.h>

#define INSTRUCTION_SET "scalar"
#define BASELINE  // marks a function that must run on processors without the instruction set

BASELINE static bool is_supported(void) { return false; }  // so that it is never served

enum { CACHE_LINE = 64 };

static inline void spin_pause(void) {}

typedef struct {
    float at[8];
} Floats;

typedef struct {
    uint8_t at[32];
} Bytes;

// Returns the vector that has `value` in each lane i.
#define RETURN_EACH(Type, value)                                                               \
    Type result;                                                                               \
    for (int i = 0; i < (int)(sizeof result / sizeof *result.at); i++) result.at[i] = (value); \
    return result

static inline Floats splat(float x) { RETURN_EACH(Floats, x); }
static inline Floats load(const float *from) { RETURN_EACH(Floats, from[i]); }
static inline void store(float *to, Floats x) { memcpy(to, &x, sizeof x); }
static inline Floats add(Floats a, Floats b) { RETURN_EACH(Floats, a.at[i] + b.at[i]); }
static inline Floats sub(Floats a, Floats b) { RETURN_EACH(Floats, a.at[i] - b.at[i]); }
static inline Floats mul(Floats a, Floats b) { RETURN_EACH(Floats, a.at[i] * b.at[i]); }
static inline Floats divide(Floats a, Floats b) { RETURN_EACH(Floats, a.at[i] / b.at[i]); }
static inline Floats mul_add(Floats a, Floats b, Floats c) { RETURN_EACH(Floats, fmaf(a.at[i], b.at[i], c.at[i])); }
static inline Floats minimum(Floats a, Floats b) { RETURN_EACH(Floats, a.at[i] < b.at[i] ? a.at[i] : b.at[i]); }
static inline Floats maximum(Floats a, Floats b) { RETURN_EACH(Floats, a.at[i] > b.at[i] ? a.at[i] : b.at[i]); }
static inline Floats absolute(Floats x) { RETURN_EACH(Floats, fabsf(x.at[i])); }
static inline Floats nearest(Floats x) { RETURN_EACH(Floats, rintf(x.at[i])); }
static inline Floats two_to_the(Floats whole) { RETURN_EACH(Floats, ldexpf(1, (int)lrintf(whole.at[i]))); }
static inline Floats swap_pairs(Floats x) { RETURN_EACH(Floats, x.at[i ^ 1]); }

// The order of the additions is part of the meaning.
static inline float sum_of(Floats x) {
    return ((x.at[0] + x.at[4]) + (x.at[2] + x.at[6])) + ((x.at[1] + x.at[5]) + (x.at[3] + x.at[7]));
}

static inline float max_of(Floats x) {
    float peak = x.at[0];
    for (int i = 1; i < 8; i++) peak = fmaxf(peak, x.at[i]);
    return peak;
}

static inline Floats keep_first(int count, Floats x, Floats others) {
    RETURN_EACH(Floats, i < count ? x.at[i] : others.at[i]);
}

// x in the lanes that have their bit set and a negative sign, and 0 in the others.
static inline Floats keep_negative(int bits, Floats signs, Floats x) {
    RETURN_EACH(Floats, bits >> i & 1 && signbit(signs.at[i]) ? x.at[i] : 0);
}

static inline int bits_above(Floats x, float bar) {
    int bits = 0;
    for (int i = 0; i < 8; i++) bits |= (x.at[i] > bar) << i;
    return bits;
}

static inline float from_half(Half half) {
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float size = exponent ? (1024 + fraction) * 0x1p-25f * (1u << exponent) : fraction * 0x1p-24f;
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    return half >> 15 ? -size : size;
}

static inline Half to_half(float x) {
    int sign = signbit(x) ? 0x8000 : 0;
    if (isnan(x)) return sign | 0x7e00;
    if (fabsf(x) >= 65520) return sign | 0x7c00;
    int exponent = fabsf(x) < 0x1p-14f ? -14 : ilogbf(x);
    return sign | (((exponent + 14) << 10) + lrintf(ldexpf(fabsf(x), 10 - exponent)));  // rounding up may carry
}

static inline Floats load_halves(const Half *from) { RETURN_EACH(Floats, from_half(from[i])); }

static inline void store_halves(Half *to, Floats x) {
    for (int i = 0; i < 8; i++) to[i] = to_half(x.at[i]);
}

static inline Bytes splat_bytes(uint8_t x) { RETURN_EACH(Bytes, x); }
static inline Bytes load_bytes(const void *from) { RETURN_EACH(Bytes, ((const uint8_t *)from)[i]); }
static inline void store_bytes(void *to, Bytes x) { memcpy(to, &x, sizeof x); }
static inline Bytes or_bytes(Bytes a, Bytes b) { RETURN_EACH(Bytes, a.at[i] | b.at[i]); }
static inline Bytes xor_bytes(Bytes a, Bytes b) { RETURN_EACH(Bytes, a.at[i] ^ b.at[i]); }

// Each byte shifted down, or up if that is negative, and masked. The mask must drop the bits that are shifted in.
static inline Bytes bits_of(Bytes x, int down, uint8_t mask) {
    RETURN_EACH(Bytes, (down < 0 ? x.at[i] << -down : x.at[i] >> down) & mask);
}

// Transposes eight by eight words of four bytes.
static inline void transpose(const Bytes in[8], Bytes out[8]) {
    for (int row = 0; row < 8; row++)
        for (int word = 0; word < 8; word++) memcpy(out[word].at + 4 * row, in[row].at + 4 * word, 4);
}

// 32 numbers within ±127, as signed bytes.
static inline Bytes round_to_bytes(const Floats parts[4]) { RETURN_EACH(Bytes, lrintf(parts[i / 8].at[i % 8])); }

// What `dot_tile` adds so that an unsigned weight u counts as u - 31.625. Its form is the instruction set's own.
typedef int32_t Offset;

// It is rounded in four parts, which AVX2 keeps in separate 16-bit lanes.
static inline Offset offset_of(Bytes values) {
    int sums[4] = {0}, offset = 0;
    for (int i = 0; i < 32; i++) sums[i / 16 * 2 + i / 2 % 2] += (int8_t)values.at[i];
    for (int part = 0; part < 4; part++) offset += (int)floor(-31.625 * sums[part] + 0.5);
    return offset;
}

// LANES rows of 32 weights below 64, times 32 values. Each step has four columns of all the rows.
static inline Floats dot_tile(const Bytes steps[8], const int8_t *values, const Offset *offset) {
    Floats products;
    for (int row = 0; row < 8; row++) {
        int sum = *offset;
        for (int column = 0; column < 32; column++) sum += steps[column / 4].at[4 * row + column % 4] * values[column];
        products.at[row] = (float)sum;
    }
    return products;
}
