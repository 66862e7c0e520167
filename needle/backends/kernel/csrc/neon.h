// The vector layer for Armv8.2 with dot products: each vector is two registers. scalar.h says what each
// operation means.
#pragma once

#include <arm_neon.h>
#include <stdbool.h>

#define INSTRUCTION_SET "neon"

#ifdef __APPLE__
#include <sys/sysctl.h>

#define BASELINE  // every Arm Mac has Armv8.2

static bool is_supported(void) {
    int answer = 0;
    size_t size = sizeof answer;
    return !sysctlbyname("hw.optional.arm.FEAT_DotProd", &answer, &size, NULL, 0) && answer;
}
#else
#include <sys/auxv.h>

#define BASELINE __attribute__((target("arch=armv8-a")))

BASELINE static bool is_supported(void) {
    unsigned long needed = HWCAP_ASIMDDP | HWCAP_ASIMDRDM | HWCAP_ATOMICS;  // compilers use the last two unasked
    return (getauxval(AT_HWCAP) & needed) == needed;
}
#endif

enum { CACHE_LINE = 128 };  // Apple's, and twice most others'

// `yield` takes no time on most cores, so threads would stop spinning, and sleep, far too soon.
INLINE void spin_pause(void) { __asm__ volatile("isb"); }

typedef struct {
    float32x4_t low, high;
} Floats;

typedef struct {
    uint8x16_t low, high;
} Bytes;

INLINE Floats splat(float x) { return (Floats){vdupq_n_f32(x), vdupq_n_f32(x)}; }
INLINE Floats load(const float *from) { return (Floats){vld1q_f32(from), vld1q_f32(from + 4)}; }
INLINE void store(float *to, Floats x) { vst1q_f32(to, x.low), vst1q_f32(to + 4, x.high); }
INLINE Floats add(Floats a, Floats b) { return (Floats){a.low + b.low, a.high + b.high}; }
INLINE Floats sub(Floats a, Floats b) { return (Floats){a.low - b.low, a.high - b.high}; }
INLINE Floats mul(Floats a, Floats b) { return (Floats){a.low * b.low, a.high * b.high}; }
INLINE Floats divide(Floats a, Floats b) { return (Floats){a.low / b.low, a.high / b.high}; }
INLINE Floats minimum(Floats a, Floats b) { return (Floats){vminq_f32(a.low, b.low), vminq_f32(a.high, b.high)}; }
INLINE Floats maximum(Floats a, Floats b) { return (Floats){vmaxq_f32(a.low, b.low), vmaxq_f32(a.high, b.high)}; }
INLINE Floats absolute(Floats x) { return (Floats){vabsq_f32(x.low), vabsq_f32(x.high)}; }
INLINE Floats nearest(Floats x) { return (Floats){vrndnq_f32(x.low), vrndnq_f32(x.high)}; }
INLINE Floats swap_pairs(Floats x) { return (Floats){vrev64q_f32(x.low), vrev64q_f32(x.high)}; }

INLINE Floats load_signed(const int8_t *from) {
    int16x8_t whole = vmovl_s8(vld1_s8(from));
    return (Floats){vcvtq_f32_s32(vmovl_s16(vget_low_s16(whole))), vcvtq_f32_s32(vmovl_high_s16(whole))};
}

INLINE Floats mul_add(Floats a, Floats b, Floats c) {
    return (Floats){vfmaq_f32(c.low, a.low, b.low), vfmaq_f32(c.high, a.high, b.high)};
}

INLINE float32x4_t four_powers(float32x4_t whole) {
    return vreinterpretq_f32_s32(vshlq_n_s32(vaddq_s32(vcvtq_s32_f32(whole), vdupq_n_s32(127)), 23));
}

INLINE Floats two_to_the(Floats whole) { return (Floats){four_powers(whole.low), four_powers(whole.high)}; }

INLINE float sum_of(Floats x) {
    float32x4_t y = x.low + x.high;
    return vpadds_f32(vget_low_f32(y) + vget_high_f32(y));
}

INLINE float max_of(Floats x) { return vmaxvq_f32(vmaxq_f32(x.low, x.high)); }

INLINE Floats keep_first(int count, Floats x, Floats others) {
    uint32x4_t low = vcgtq_s32(vdupq_n_s32(count), (int32x4_t){0, 1, 2, 3});
    uint32x4_t high = vcgtq_s32(vdupq_n_s32(count), (int32x4_t){4, 5, 6, 7});
    return (Floats){vbslq_f32(low, x.low, others.low), vbslq_f32(high, x.high, others.high)};
}

INLINE float32x4_t four_negative(int bits, float32x4_t signs, float32x4_t x) {
    uint32x4_t kept = vtstq_u32(vdupq_n_u32(bits), (uint32x4_t){1, 2, 4, 8}) & vcltzq_s32(vreinterpretq_s32_f32(signs));
    return vreinterpretq_f32_u32(kept & vreinterpretq_u32_f32(x));
}

INLINE Floats keep_negative(int bits, Floats signs, Floats x) {
    return (Floats){four_negative(bits, signs.low, x.low), four_negative(bits >> 4, signs.high, x.high)};
}

INLINE int bits_above(Floats x, float bar) {
    uint32x4_t low = vcgtq_f32(x.low, vdupq_n_f32(bar)), high = vcgtq_f32(x.high, vdupq_n_f32(bar));
    return vaddvq_u32((low & (uint32x4_t){1, 2, 4, 8}) | (high & (uint32x4_t){16, 32, 64, 128}));
}

INLINE float from_half(Half half) { return vgetq_lane_f32(vcvt_f32_f16(vreinterpret_f16_u16(vdup_n_u16(half))), 0); }

INLINE Floats load_halves(const Half *from) {
    float16x8_t halves = vreinterpretq_f16_u16(vld1q_u16(from));
    return (Floats){vcvt_f32_f16(vget_low_f16(halves)), vcvt_high_f32_f16(halves)};
}

INLINE void store_halves(Half *to, Floats x) {
    vst1q_u16(to, vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(x.low), x.high)));
}

INLINE Bytes splat_bytes(uint8_t x) { return (Bytes){vdupq_n_u8(x), vdupq_n_u8(x)}; }
INLINE Bytes load_bytes(const void *from) { return (Bytes){vld1q_u8(from), vld1q_u8((const uint8_t *)from + 16)}; }
INLINE void store_bytes(void *to, Bytes x) { vst1q_u8(to, x.low), vst1q_u8((uint8_t *)to + 16, x.high); }
INLINE Bytes or_bytes(Bytes a, Bytes b) { return (Bytes){a.low | b.low, a.high | b.high}; }
INLINE Bytes high_bytes(Bytes x) { return (Bytes){(uint8x16_t)((uint16x8_t)x.low >> 8), (uint8x16_t)((uint16x8_t)x.high >> 8)}; }

INLINE Bytes add_shorts(Bytes a, Bytes b) {
    return (Bytes){(uint8x16_t)((uint16x8_t)a.low + (uint16x8_t)b.low), (uint8x16_t)((uint16x8_t)a.high + (uint16x8_t)b.high)};
}

INLINE Bytes look_up(const uint8_t table[16], Bytes indices) {
    return (Bytes){vqtbl1q_u8(vld1q_u8(table), indices.low), vqtbl1q_u8(vld1q_u8(table), indices.high)};
}

INLINE Bytes bits_of(Bytes x, int down, uint8_t mask) {
    x = down < 0 ? (Bytes){x.low << -down, x.high << -down} : (Bytes){x.low >> down, x.high >> down};
    return (Bytes){x.low & vdupq_n_u8(mask), x.high & vdupq_n_u8(mask)};
}

// The word at `index` in each of four registers.
INLINE uint8x16_t four_words(uint8x16_t a, uint8x16_t b, uint8x16_t c, uint8x16_t d, int index) {
    uint32x4_t first = vtrnq_u32(vreinterpretq_u32_u8(a), vreinterpretq_u32_u8(b)).val[index % 2];
    uint32x4_t second = vtrnq_u32(vreinterpretq_u32_u8(c), vreinterpretq_u32_u8(d)).val[index % 2];
    uint64x2_t left = vreinterpretq_u64_u32(first), right = vreinterpretq_u64_u32(second);
    return vreinterpretq_u8_u64(index < 2 ? vzip1q_u64(left, right) : vzip2q_u64(left, right));
}

INLINE void transpose(const Bytes in[8], Bytes out[8]) {
    UNROLLED for (int i = 0; i < 4; i++) {
        out[i].low = four_words(in[0].low, in[1].low, in[2].low, in[3].low, i);
        out[i].high = four_words(in[4].low, in[5].low, in[6].low, in[7].low, i);
        out[i + 4].low = four_words(in[0].high, in[1].high, in[2].high, in[3].high, i);
        out[i + 4].high = four_words(in[4].high, in[5].high, in[6].high, in[7].high, i);
    }
}

INLINE int8x8_t eight_bytes(Floats x) {
    return vqmovn_s16(vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(x.low)), vcvtnq_s32_f32(x.high)));
}

INLINE Bytes round_to_bytes(const Floats parts[4]) {
    return (Bytes){vreinterpretq_u8_s8(vcombine_s8(eight_bytes(parts[0]), eight_bytes(parts[1]))),
                   vreinterpretq_u8_s8(vcombine_s8(eight_bytes(parts[2]), eight_bytes(parts[3])))};
}

typedef int32_t Offset;

INLINE Offset offset_of(Bytes values) {
    return -16 * (vaddlvq_s8(vreinterpretq_s8_u8(values.low)) + vaddlvq_s8(vreinterpretq_s8_u8(values.high)));
}

typedef struct {
    int32x4_t low, high;
} Dots;

INLINE Floats finish_dots(Dots dots, int bits) { return (Floats){vcvtq_f32_s32(dots.low), vcvtq_f32_s32(dots.high)}; }

INLINE Dots start_dots(const Offset *offset, int bits) {
    int32x4_t start = vdupq_n_s32(*offset * (bits - 4));
    return (Dots){start, start};
}

// Levels below 64 read the same as signed bytes. A lane must be a literal.
INLINE int32x4_t add_lane(int32x4_t sums, uint8x16_t levels, int8x16_t values, int lane) {
    switch (lane) {
    case 0: return vdotq_laneq_s32(sums, vreinterpretq_s8_u8(levels), values, 0);
    case 1: return vdotq_laneq_s32(sums, vreinterpretq_s8_u8(levels), values, 1);
    case 2: return vdotq_laneq_s32(sums, vreinterpretq_s8_u8(levels), values, 2);
    default: return vdotq_laneq_s32(sums, vreinterpretq_s8_u8(levels), values, 3);
    }
}

INLINE Dots add_step(Dots dots, Bytes levels, const int8_t *values, int step, int bits) {
    int8x16_t columns = vld1q_s8(values + step / 4 * 16);
    return (Dots){add_lane(dots.low, levels.low, columns, step % 4), add_lane(dots.high, levels.high, columns, step % 4)};
}
