/* The int8 micro-kernels for AVX-512, but for the product. */
#include "../micro.h"

#ifdef PT_HAS_X86
#include "vector.h"

#define INT8_KERNEL VEC_KERNEL
#define INT8_TARGET VEC_TARGET
#define INT8_INLINE VEC_INLINE
#define LANES 16

typedef __m512i ints, taps;
typedef struct scales {
    ints even, odd, left, right, half;
    ints even_nudge, odd_nudge, rest; /* for when every shift is to the right */
    bool all_right, needs_negatives;
} scales;

VEC_INLINE ints ints_splat(int32_t x) { return _mm512_set1_epi32(x); }
VEC_INLINE ints ints_add(ints a, ints b) { return _mm512_add_epi32(a, b); }
VEC_INLINE ints ints_mul(ints a, ints b) { return _mm512_mullo_epi32(a, b); }
VEC_INLINE ints ints_max(ints a, ints b) { return _mm512_max_epi32(a, b); }
VEC_INLINE ints ints_raise(ints x) { return _mm512_slli_epi32(x, PT_ADD_HEADROOM); }
VEC_INLINE ints ints_load(const int32_t *from, size_t count) {
    return _mm512_maskz_loadu_epi32(first_lanes(count), from);
}

VEC_INLINE ints ints_widen(const int8_t *from, size_t count) {
    return _mm512_cvtepi8_epi32(_mm_maskz_loadu_epi8(first_lanes(count), from));
}

VEC_INLINE void ints_narrow(int8_t *to, ints x, size_t count, const pt_i8_range *range) {
    const __m128i bytes = _mm512_cvtsepi32_epi8(ints_add(x, ints_splat(range->zero_point)));
    const __m128i above = _mm_max_epi8(bytes, _mm_set1_epi8((char)range->low));
    _mm_mask_storeu_epi8(to, first_lanes(count),
                         _mm_min_epi8(above, _mm_set1_epi8((char)range->high)));
}

VEC_INLINE scales scales_of(ints multipliers, ints shifts, size_t count, bool needs_negatives) {
    const ints even = multipliers & ints_splat(INT32_MAX),
               left = _mm512_max_epi32(shifts, ints_splat(0));
    const ints right = _mm512_sub_epi32(left, shifts) & ints_splat(31);
    const ints half = _mm512_srli_epi32(_mm512_sllv_epi32(ints_splat(1), right), 1);
    const ints nudge = _mm512_set1_epi64(1 << 30), halves = _mm512_set1_epi64(UINT32_MAX);
    return (scales){even,
                    _mm512_srli_epi64(even, 32),
                    left & ints_splat(31),
                    right,
                    half,
                    .even_nudge = _mm512_slli_epi64(half & halves, 31) + nudge,
                    .odd_nudge = _mm512_srli_epi64(half & ~halves, 1) + nudge,
                    .rest = ints_add(right, ints_splat(-1)),
                    .all_right = !_mm512_mask_testn_epi32_mask(first_lanes(count), right, right),
                    .needs_negatives = needs_negatives};
}

/* Both roundings go into the 64-bit product, whose high half then lacks only the rest of the shift.
 */
VEC_INLINE ints rescale_right(ints x, scales s) {
    const ints moved = _mm512_shuffle_epi32(x, _MM_PERM_DDBB),
               sign = _mm512_set1_epi64(INT64_C(1) << 31);
    ints even = _mm512_mul_epi32(x, s.even) + s.even_nudge,
         odd = _mm512_mul_epi32(moved, s.odd) + s.odd_nudge;
    if (s.needs_negatives) {
        even -= x & sign;
        odd -= moved & sign;
    }
    return _mm512_srav_epi32(_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB), s.rest);
}

VEC_INLINE ints ints_rescale(ints x, scales s) {
    if (PT_LIKELY(s.all_right)) return rescale_right(x, s);
    const ints raised = _mm512_sllv_epi32(x, s.left), nudge = _mm512_set1_epi64(1 << 30);
    const ints even = _mm512_mul_epi32(raised, s.even) + nudge;
    const ints odd = _mm512_mul_epi32(_mm512_srli_epi64(raised, 32), s.odd) + nudge;
    const ints high =
        _mm512_mask_blend_epi32(0xAAAA, _mm512_srli_epi64(even, 31), _mm512_add_epi64(odd, odd));
    const ints size = _mm512_srlv_epi32(ints_add(_mm512_abs_epi32(high), s.half), s.right);
    return _mm512_mask_sub_epi32(size, _mm512_movepi32_mask(high), ints_splat(0), size);
}

/* A weight fills only the low half of its lane, so a 16-bit product of pairs has one term. */
VEC_INLINE ints widen_all(const int8_t *from) {
    return _mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)from));
}
VEC_INLINE taps taps_of(const int8_t *from) { return widen_all(from) & ints_splat(UINT16_MAX); }

VEC_INLINE ints ints_add_tap(ints sum, const int8_t *from, taps w) {
    return ints_add(sum, _mm512_madd_epi16(widen_all(from), w));
}

VEC_INLINE __mmask64 first_bytes(size_t count) { return ~0ull >> (64 - count); }

VEC_INLINE void copy_bytes(int8_t *to, const int8_t *from, size_t count) {
    for (; count > 64; count -= 64, to += 64, from += 64)
        _mm512_storeu_si512(to, _mm512_loadu_si512(from));
    if (count <= 16)
        _mm_mask_storeu_epi8(to, first_lanes(count),
                             _mm_maskz_loadu_epi8(first_lanes(count), from));
    else
        _mm512_mask_storeu_epi8(to, first_bytes(count),
                                _mm512_maskz_loadu_epi8(first_bytes(count), from));
}

VEC_INLINE void copy_slice(int8_t *to, const int8_t *from) {
    _mm_storeu_si128((void *)to, _mm_loadu_si128((const void *)from));
}

VEC_INLINE void fill_bytes(int8_t *to, int8_t value, size_t count) {
    for (; count > 64; count -= 64, to += 64) _mm512_storeu_si512(to, _mm512_set1_epi8(value));
    _mm512_mask_storeu_epi8(to, first_bytes(count), _mm512_set1_epi8(value));
}

#include "../int8/add.inc"
#include "../int8/copy.inc"
#include "../int8/lanes.inc"
#include "../int8/rows_lanes.inc"
#endif
