// The vector layer for x86-64 with AVX-VNNI. scalar.h says what each operation means.
#pragma once

#include "x86.h"

#define INSTRUCTION_SET "avx-vnni"

BASELINE static bool is_supported(void) { return has_avx2_with(YMM_REGISTERS, 0, 0, bit_AVXVNNI); }

typedef int32_t Offset;

INLINE Offset offset_of(Bytes values) { return whole_offset(values); }

typedef __m256i Dots;

INLINE Dots start_dots(const Offset *offset, int bits) { return _mm256_set1_epi32(*offset * (bits - 4)); }
INLINE Floats finish_dots(Dots dots, int bits) { return _mm256_cvtepi32_ps(dots); }

INLINE Dots add_step(Dots dots, Bytes levels, const int8_t *values, int step, int bits) {
    return _mm256_dpbusd_avx_epi32(dots, levels, broadcast(values + 4 * step));
}
