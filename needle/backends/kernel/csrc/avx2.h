// The vector layer for x86-64 with AVX2. scalar.h says what each operation means.
#pragma once

#include "x86.h"

#define INSTRUCTION_SET "avx2"
#define TILES 2  // they share each load of the values

BASELINE static bool is_supported(void) { return has_avx2_with(YMM_REGISTERS, 0, 0, 0); }

typedef struct {
    int32_t all, halves[2];  // two 16-bit lanes each: for five bits, and for each half of the columns with six
} Offset;

INLINE Offset offset_of(Bytes values) {
    __m256i parts = offset_parts(values), twice = _mm256_add_epi16(parts, parts);
    __m128i all = _mm_add_epi16(_mm256_castsi256_si128(parts), _mm256_extracti128_si256(parts, 1));
    return (Offset){_mm_cvtsi128_si32(all), {_mm256_extract_epi32(twice, 0), _mm256_extract_epi32(twice, 4)}};
}

// A 16-bit lane holds 16 products of five-bit weights, or eight of six-bit ones. It may wrap round, but ends in range.
typedef struct {
    __m256i first, second;
} Dots;

INLINE Dots start_dots(const Offset *offset, int bits) {
    return (Dots){broadcast(bits == 5 ? &offset->all : offset->halves), broadcast(offset->halves + 1)};
}

INLINE __m256i add_in_order(__m256i a, __m256i b) {
    __m256i sum = _mm256_add_epi16(a, b);
    __asm__("" : "+x"(sum));  // or GCC regroups the sums, which is a tenth slower
    return sum;
}

INLINE Dots add_step(Dots dots, Bytes levels, const int8_t *values, int step, int bits) {
    __m256i products = _mm256_maddubs_epi16(levels, broadcast(values + 4 * step));
    if (bits == 5 || step < 4) dots.first = add_in_order(dots.first, products);
    else dots.second = add_in_order(dots.second, products);
    return dots;
}

INLINE Floats finish_dots(Dots dots, int bits) {
    __m256i ones = _mm256_set1_epi16(1), sums = _mm256_madd_epi16(dots.first, ones);
    return _mm256_cvtepi32_ps(bits == 5 ? sums : _mm256_add_epi32(sums, _mm256_madd_epi16(dots.second, ones)));
}
