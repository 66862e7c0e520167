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
static inline Floats load_signed(const int8_t *from) { RETURN_EACH(Floats, from[i]); }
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
static inline Bytes look_up(const uint8_t table[16], Bytes indices) { RETURN_EACH(Bytes, table[indices.at[i]]); }

// These two take each pair of bytes as one number, low byte first.
static inline Bytes high_bytes(Bytes x) { RETURN_EACH(Bytes, i % 2 ? 0 : x.at[i + 1]); }

static inline Bytes add_shorts(Bytes a, Bytes b) {
    RETURN_EACH(Bytes, a.at[i] + b.at[i] + (i % 2 && a.at[i - 1] + b.at[i - 1] > 255));
}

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

// What a dot product needs to know of the values, to subtract the middle level. Its form is the instruction set's own.
typedef int32_t Offset;

static inline Offset offset_of(Bytes values) {
    int sum = 0;
    for (int i = 0; i < 32; i++) sum += (int8_t)values.at[i];
    return -16 * sum;
}

// The dot products of LANES rows of 32 levels with 32 values, while they are added up. A level of five bits
// counts as 16 less, and one of six as 32 less.
typedef struct {
    int32_t at[8];
} Dots;

static inline Dots start_dots(const Offset *offset, int bits) { RETURN_EACH(Dots, *offset * (bits - 4)); }
static inline Floats finish_dots(Dots dots, int bits) { RETURN_EACH(Floats, dots.at[i]); }

// Each of the eight steps has four columns of all the rows.
static inline Dots add_step(Dots dots, Bytes levels, const int8_t *values, int step, int bits) {
    for (int i = 0; i < 32; i++) dots.at[i / 4] += levels.at[i] * values[4 * step + i % 4];
    return dots;
}
