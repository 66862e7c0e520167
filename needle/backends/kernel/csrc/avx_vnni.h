// The vector layer for x86-64 with AVX-VNNI. scalar.h says what each operation means.
#pragma once

#include "x86.h"

#define INSTRUCTION_SET "avx-vnni"

BASELINE static bool is_supported(void) { return has_avx2_with(YMM_REGISTERS, 0, 0, bit_AVXVNNI); }

typedef int32_t Offset;

INLINE Offset offset_of(Bytes values) { return whole_offset(values); }

INLINE Floats dot_tile(const Bytes steps[8], const int8_t *values, const Offset *offset) {
    __m256i sums = broadcast(offset);
    UNROLLED for (int i = 0; i < 8; i++) sums = _mm256_dpbusd_avx_epi32(sums, steps[i], broadcast(values + 4 * i));
    return _mm256_cvtepi32_ps(sums);
}
