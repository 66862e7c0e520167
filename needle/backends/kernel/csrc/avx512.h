// The vector layer for x86-64 with AVX-512 and its VNNI. scalar.h says what each operation means.
#pragma once

#include "x86.h"

#define INSTRUCTION_SET "avx512-vnni"

BASELINE static bool is_supported(void) {
    return has_avx2_with(ZMM_REGISTERS, bit_AVX512F | bit_AVX512BW | bit_AVX512VL, bit_AVX512VNNI, 0);
}

#define LANES 16

typedef __m512 WideFloats;
typedef __m512i WideBytes;

INLINE WideFloats wide_splat(float x) { return _mm512_set1_ps(x); }
INLINE void wide_store(float *to, WideFloats x) { _mm512_storeu_ps(to, x); }
INLINE WideFloats wide_mul(WideFloats a, WideFloats b) { return _mm512_mul_ps(a, b); }
INLINE WideFloats wide_mul_add(WideFloats a, WideFloats b, WideFloats c) { return _mm512_fmadd_ps(a, b, c); }
INLINE WideFloats wide_load_halves(const Half *from) { return _mm512_cvtph_ps(load_bytes(from)); }

INLINE WideBytes wide_splat_bytes(uint8_t x) { return _mm512_set1_epi8((char)x); }
INLINE WideBytes wide_load_bytes(const void *from) { return _mm512_loadu_si512(from); }
INLINE WideBytes wide_or_bytes(WideBytes a, WideBytes b) { return a | b; }

INLINE WideBytes wide_bits_of(WideBytes x, int down, uint8_t mask) {
    return (down < 0 ? _mm512_slli_epi16(x, -down) : _mm512_srli_epi16(x, down)) & wide_splat_bytes(mask);
}

typedef int32_t Offset;

INLINE Offset offset_of(Bytes values) { return whole_offset(values); }

typedef __m512i Dots;

INLINE Dots start_dots(const Offset *offset, int bits) { return _mm512_set1_epi32(*offset * (bits - 4)); }
INLINE WideFloats finish_dots(Dots dots, int bits) { return _mm512_cvtepi32_ps(dots); }

INLINE Dots add_step(Dots dots, WideBytes levels, const int8_t *values, int step, int bits) {
    return _mm512_dpbusd_epi32(dots, levels, _mm512_set1_epi32(((const int32_t *)values)[step]));
}
