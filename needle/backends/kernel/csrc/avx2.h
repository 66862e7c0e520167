// The vector layer for x86-64 with AVX2. scalar.h says what each operation means.
#pragma once

#include "x86.h"

#define INSTRUCTION_SET "avx2"

BASELINE static bool is_supported(void) { return has_avx2_with(YMM_REGISTERS, 0, 0, 0); }

typedef struct {
    int32_t halves[2];  // two 16-bit lanes for each half of the columns
} Offset;

INLINE Offset offset_of(Bytes values) {
    __m256i parts = offset_parts(values);
    return (Offset){{_mm256_extract_epi32(parts, 0), _mm256_extract_epi32(parts, 4)}};
}

// Eight products of 6-bit weights fit a 16-bit lane, which halves the widening multiplications.
INLINE Floats dot_tile(const Bytes steps[8], const int8_t *values, const Offset *offset) {
    __m256i halves[2];
    UNROLLED for (int half = 0; half < 2; half++) {
        __m256i lanes = broadcast(offset->halves + half);  // may wrap round, but ends in range
        UNROLLED for (int i = 4 * half; i < 4 * half + 4; i++)
            lanes = _mm256_add_epi16(lanes, _mm256_maddubs_epi16(steps[i], broadcast(values + 4 * i)));
        halves[half] = _mm256_madd_epi16(lanes, _mm256_set1_epi16(1));
    }
    return _mm256_cvtepi32_ps(_mm256_add_epi32(halves[0], halves[1]));
}
