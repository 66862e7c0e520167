// What the vector layers for x86-64 share. It needs AVX2, FMA and F16C.
#pragma once

#include <cpuid.h>
#include <immintrin.h>
#include <stdbool.h>

#define BASELINE __attribute__((target("no-avx")))

// Whether the system saves these kinds of `registers`, and the processor has these bits of CPUID's leaf 7.
// Not __builtin_cpu_supports, which in many compilers does not know F16C.
BASELINE static bool has_avx2_with(unsigned registers, unsigned in_b, unsigned in_c, unsigned in_next_a) {
    unsigned a, b, c, d, needed = bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C;
    __cpuid(0, a, b, c, d);
    if (a < 7) return false;
    __cpuid(1, a, b, c, d);
    if (needed & ~c) return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if (registers & ~a) return false;
    __cpuid_count(7, 0, a, b, c, d);
    if ((bit_AVX2 | in_b) & ~b || in_c & ~c) return false;
    if (a) __cpuid_count(7, 1, a, b, c, d);  // `a` was the last sub-leaf
    return !(in_next_a & ~a);
}

enum { YMM_REGISTERS = 0x06, ZMM_REGISTERS = 0xe6 };
enum { CACHE_LINE = 64 };

INLINE void spin_pause(void) { _mm_pause(); }

typedef __m256 Floats;
typedef __m256i Bytes;

INLINE Floats splat(float x) { return _mm256_set1_ps(x); }
INLINE Floats load(const float *from) { return _mm256_loadu_ps(from); }
INLINE void store(float *to, Floats x) { _mm256_storeu_ps(to, x); }
INLINE Floats add(Floats a, Floats b) { return _mm256_add_ps(a, b); }
INLINE Floats sub(Floats a, Floats b) { return _mm256_sub_ps(a, b); }
INLINE Floats mul(Floats a, Floats b) { return _mm256_mul_ps(a, b); }
INLINE Floats divide(Floats a, Floats b) { return _mm256_div_ps(a, b); }
INLINE Floats mul_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
INLINE Floats minimum(Floats a, Floats b) { return _mm256_min_ps(a, b); }
INLINE Floats maximum(Floats a, Floats b) { return _mm256_max_ps(a, b); }
INLINE Floats absolute(Floats x) { return _mm256_andnot_ps(splat(-0.f), x); }
INLINE Floats nearest(Floats x) { return _mm256_round_ps(x, _MM_FROUND_NINT); }
INLINE Floats swap_pairs(Floats x) { return _mm256_permute_ps(x, 0xb1); }

INLINE Floats load_signed(const int8_t *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)from)));
}

INLINE Floats two_to_the(Floats whole) {
    __m256i exponents = _mm256_add_epi32(_mm256_cvtps_epi32(whole), _mm256_set1_epi32(127));
    return _mm256_castsi256_ps(_mm256_slli_epi32(exponents, 23));
}

INLINE float sum_of(Floats x) {
    __m128 y = _mm_add_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    y = _mm_add_ps(y, _mm_movehl_ps(y, y));
    return _mm_cvtss_f32(_mm_add_ss(y, _mm_movehdup_ps(y)));
}

INLINE float max_of(Floats x) {
    __m128 y = _mm_max_ps(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1));
    y = _mm_max_ps(y, _mm_movehl_ps(y, y));
    return _mm_cvtss_f32(_mm_max_ss(y, _mm_movehdup_ps(y)));
}

INLINE Floats keep_first(int count, Floats x, Floats others) {
    __m256i kept = _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return _mm256_blendv_ps(others, x, _mm256_castsi256_ps(kept));
}

INLINE Floats keep_negative(int bits, Floats signs, Floats x) {
    __m256i as_signs = _mm256_sllv_epi32(_mm256_set1_epi32(bits), _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24));
    return _mm256_blendv_ps(splat(0), x, _mm256_and_ps(_mm256_castsi256_ps(as_signs), signs));
}

INLINE int bits_above(Floats x, float bar) { return _mm256_movemask_ps(_mm256_cmp_ps(x, splat(bar), _CMP_GT_OQ)); }

INLINE float from_half(Half half) { return _cvtsh_ss(half); }
INLINE Floats load_halves(const Half *from) { return _mm256_cvtph_ps(_mm_loadu_si128((const void *)from)); }
INLINE void store_halves(Half *to, Floats x) { _mm_storeu_si128((void *)to, _mm256_cvtps_ph(x, _MM_FROUND_NINT)); }

INLINE Bytes splat_bytes(uint8_t x) { return _mm256_set1_epi8((char)x); }
INLINE Bytes load_bytes(const void *from) { return _mm256_loadu_si256(from); }
INLINE void store_bytes(void *to, Bytes x) { _mm256_storeu_si256(to, x); }
INLINE Bytes or_bytes(Bytes a, Bytes b) { return a | b; }
INLINE Bytes add_shorts(Bytes a, Bytes b) { return _mm256_add_epi16(a, b); }
INLINE Bytes high_bytes(Bytes x) { return _mm256_srli_epi16(x, 8); }

INLINE Bytes look_up(const uint8_t table[16], Bytes indices) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)), indices);
}

INLINE Bytes bits_of(Bytes x, int down, uint8_t mask) {
    return _mm256_and_si256(down < 0 ? _mm256_slli_epi16(x, -down) : _mm256_srli_epi16(x, down), splat_bytes(mask));
}

INLINE void transpose(const Bytes in[8], Bytes out[8]) {
    __m256i pairs[8];
    UNROLLED for (int i = 0; i < 8; i += 2) {
        pairs[i] = _mm256_unpacklo_epi32(in[i], in[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_epi32(in[i], in[i + 1]);
    }
    UNROLLED for (int i = 0; i < 4; i++) {
        __m256i a = pairs[i / 2], b = pairs[i / 2 + 2], c = pairs[i / 2 + 4], d = pairs[i / 2 + 6];
        __m256i low = i % 2 ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
        __m256i high = i % 2 ? _mm256_unpackhi_epi64(c, d) : _mm256_unpacklo_epi64(c, d);
        out[i] = _mm256_permute2x128_si256(low, high, 0x20);
        out[i + 4] = _mm256_permute2x128_si256(low, high, 0x31);
    }
}

INLINE Bytes round_to_bytes(const Floats parts[4]) {
    __m256i whole[4];
    UNROLLED for (int i = 0; i < 4; i++) whole[i] = _mm256_cvtps_epi32(parts[i]);
    Bytes bytes = _mm256_packs_epi16(_mm256_packs_epi32(whole[0], whole[1]), _mm256_packs_epi32(whole[2], whole[3]));
    return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

// An offset in four parts, as the first two 16-bit lanes of each half.
INLINE __m256i offset_parts(Bytes values) {
    __m256i sums = _mm256_maddubs_epi16(splat_bytes(16), values);
    sums = _mm256_add_epi16(sums, _mm256_shuffle_epi32(sums, 0x4e));
    return _mm256_sub_epi16(_mm256_setzero_si256(), _mm256_add_epi16(sums, _mm256_shuffle_epi32(sums, 0xb1)));
}

INLINE int32_t whole_offset(Bytes values) {
    __m256i halves = _mm256_madd_epi16(offset_parts(values), _mm256_set1_epi16(1));
    return _mm256_extract_epi32(halves, 0) + _mm256_extract_epi32(halves, 4);
}

INLINE __m256i broadcast(const void *four_bytes) { return _mm256_castps_si256(_mm256_broadcast_ss(four_bytes)); }
