/* The int8 micro-kernels for AVX2, but for the product. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vector.h"

#define INT8_KERNEL VEC_KERNEL
#define INT8_TARGET VEC_TARGET
#define INT8_INLINE VEC_INLINE
#define LANES 8

#include "../int8/pieces.h"

typedef __m256i ints, taps;
typedef struct scales {
    ints even, odd, left, right, half;
    ints even_nudge, odd_nudge, rest; /* for when every shift is to the right */
    bool all_right, needs_negatives;
} scales;

VEC_INLINE ints ints_splat(int32_t x) { return _mm256_set1_epi32(x); }
VEC_INLINE ints ints_add(ints a, ints b) { return _mm256_add_epi32(a, b); }
VEC_INLINE ints ints_mul(ints a, ints b) { return _mm256_mullo_epi32(a, b); }
VEC_INLINE ints ints_max(ints a, ints b) { return _mm256_max_epi32(a, b); }
VEC_INLINE ints ints_raise(ints x) { return _mm256_slli_epi32(x, PT_ADD_HEADROOM); }

VEC_INLINE ints ints_load(const int32_t *from, size_t count) {
    return count == LANES ? _mm256_loadu_si256((const void *)from)
                          : _mm256_maskload_epi32(from, first_lanes(count));
}

VEC_INLINE ints ints_widen(const int8_t *from, size_t count) {
    int8_t part[LANES] = {0};
    if (count < LANES) copy_bytes(part, from, count);
    return _mm256_cvtepi8_epi32(_mm_loadu_si64(count < LANES ? part : from));
}

VEC_INLINE void ints_narrow(int8_t *to, ints x, size_t count, const pt_i8_range *range) {
    const ints moved = ints_add(x, ints_splat(range->zero_point));
    const __m128i shorts =
        _mm_packs_epi32(_mm256_castsi256_si128(moved), _mm256_extracti128_si256(moved, 1));
    const __m128i above =
        _mm_max_epi8(_mm_packs_epi16(shorts, shorts), _mm_set1_epi8((char)range->low));
    int8_t part[LANES];
    _mm_storeu_si64(count < LANES ? part : to,
                    _mm_min_epi8(above, _mm_set1_epi8((char)range->high)));
    if (count < LANES) copy_bytes(to, part, count);
}

VEC_INLINE scales scales_of(ints multipliers, ints shifts, size_t count, bool needs_negatives) {
    const ints even = multipliers & ints_splat(INT32_MAX),
               left = _mm256_max_epi32(shifts, ints_splat(0));
    const ints right = _mm256_sub_epi32(left, shifts) & ints_splat(31);
    const ints half = _mm256_srli_epi32(_mm256_sllv_epi32(ints_splat(1), right), 1);
    const ints nudge = _mm256_set1_epi64x(1 << 30), halves = _mm256_set1_epi64x(UINT32_MAX);
    const ints is_unshifted = _mm256_cmpeq_epi32(right, ints_splat(0));
    return (scales){even,
                    _mm256_srli_epi64(even, 32),
                    left & ints_splat(31),
                    right,
                    half,
                    .even_nudge = _mm256_slli_epi64(half & halves, 31) + nudge,
                    .odd_nudge = _mm256_srli_epi64(half & ~halves, 1) + nudge,
                    .rest = ints_add(right, ints_splat(-1)),
                    .all_right = _mm256_testz_si256(is_unshifted, first_lanes(count)),
                    .needs_negatives = needs_negatives};
}

/* As on AVX-512: both roundings go into the 64-bit product. */
VEC_INLINE ints rescale_right(ints x, scales s) {
    const ints moved = _mm256_srli_epi64(x, 32), sign = _mm256_set1_epi64x(INT64_C(1) << 31);
    ints even = _mm256_mul_epi32(x, s.even) + s.even_nudge;
    ints odd = _mm256_mul_epi32(moved, s.odd) + s.odd_nudge;
    if (s.needs_negatives) {
        even -= x & sign;
        odd -= moved & sign;
    }
    return _mm256_srav_epi32(_mm256_blend_epi32(_mm256_srli_epi64(even, 32), odd, 0xAA), s.rest);
}

VEC_INLINE ints ints_rescale(ints x, scales s) {
    if (PT_LIKELY(s.all_right)) return rescale_right(x, s);
    const ints raised = _mm256_sllv_epi32(x, s.left), nudge = _mm256_set1_epi64x(1 << 30);
    const ints even = _mm256_mul_epi32(raised, s.even) + nudge;
    const ints odd = _mm256_mul_epi32(_mm256_srli_epi64(raised, 32), s.odd) + nudge;
    const ints high =
        _mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_add_epi64(odd, odd), 0xAA);
    return _mm256_sign_epi32(_mm256_srlv_epi32(ints_add(_mm256_abs_epi32(high), s.half), s.right),
                             high);
}

/* A weight fills only the low half of its lane, so a 16-bit product of pairs has one term. */
VEC_INLINE taps taps_of(const int8_t *from) {
    return ints_widen(from, LANES) & ints_splat(UINT16_MAX);
}

VEC_INLINE ints ints_add_tap(ints sum, const int8_t *from, taps w) {
    return ints_add(sum, _mm256_madd_epi16(ints_widen(from, LANES), w));
}

#include "../int8/add.inc"
#include "../int8/copy.inc"
#include "../int8/lanes.inc"
#include "../int8/rows_lanes.inc"
#endif
