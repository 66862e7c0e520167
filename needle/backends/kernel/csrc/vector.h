// The vector layer: eight floats or 32 bytes at a time, from one header for each instruction set.
//
// scalar.h says what each operation means. The others give the same bits, unless a number is NaN. That needs
// -ffp-contract=off, or each compiler would fuse whichever products and sums it chose.
#pragma once

#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef uint16_t Half;

#if defined(SCALAR_REFERENCE)
#include "scalar.h"
#elif defined(__AVX512VNNI__)
#include "avx512.h"
#elif defined(__AVXVNNI__)
#include "avx_vnni.h"
#elif defined(__AVX2__)
#include "avx2.h"
#elif defined(__ARM_FEATURE_DOTPROD)
#include "neon.h"
#else
#error "the kernel needs AVX2 or better, or NEON with dot products; build/kernel.py has the flags"
#endif

// The hottest loops use wide vectors, of LANES floats or four bytes for each. Most sets have nothing wider.
#ifndef LANES
#define LANES 8
typedef Floats WideFloats;
typedef Bytes WideBytes;
#define wide_splat splat
#define wide_store store
#define wide_mul mul
#define wide_mul_add mul_add
#define wide_load_halves load_halves
#define wide_splat_bytes splat_bytes
#define wide_load_bytes load_bytes
#define wide_or_bytes or_bytes
#define wide_bits_of bits_of
#endif

#ifndef TILES
#define TILES 1  // of weights, multiplied at once
#endif

INLINE void prefetch(const void *line) { __builtin_prefetch(line, 0, 3); }

// e^x to about one part in 10^6, as 2^n times a Taylor series of the remainder. x is held within ±60,
// which keeps denormal numbers, and their slow arithmetic, out of what follows.
INLINE Floats exponential(Floats x) {
    x = minimum(splat(60), maximum(splat(-60), x));
    Floats n = nearest(mul(x, splat(1.44269504f)));
    Floats rest = mul_add(n, splat(-0.69314718f), x);
    static const float terms[] = {1.f / 120, 1.f / 24, 1.f / 6, 1.f / 2, 1, 1};
    Floats series = splat(1.f / 720);
    UNROLLED for (int i = 0; i < 6; i++) series = mul_add(series, rest, splat(terms[i]));
    return mul(series, two_to_the(n));
}
