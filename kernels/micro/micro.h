/* Micro-kernels: the inner loops that vary by instruction set. They have no state, call no library,
 * and touch nothing past their buffers. Each is written once for scalars (scalar/) and once on the
 * vector layer (vector/), which each instruction set supplies (<isa>/vector.h). */
#ifndef PT_MICRO_H
#define PT_MICRO_H

#include "attention.h"
#include "counts.h"
#include "fourier.h"
#include "gemm.h"
#include "int16.h"
#include "int8.h"
#include "int8_rows.h"
#include "pteron/micro.h"
#include "pteron/prelude.h"
#include "region.h"
#include "statistics.h"
#include "tuned_rows.h"

/* Up to three numbers for a row function, in each compute type. A row sets `fault` to refuse a
 * value. */
typedef struct pt_params {
    int64_t i64[3];
    double f64[3];
    float f32[3];
    bool fault;
} pt_params;

/* Elementwise work on `count` contiguous elements. `out` may be one of the inputs. */
typedef void pt_row(size_t count, void *out, const void *const *in, pt_params *params);

typedef pt_row *pt_row_lookup(pt_tuned_row which);

/* to[row][column] = from[column][row], for 32-bit words of any type. Pitches are in words. */
typedef struct pt_transposed_copy {
    void *to;
    const void *from;
    ptrdiff_t to_pitch, from_pitch;
    size_t rows, columns;
} pt_transposed_copy;

typedef void pt_transpose_words(const pt_transposed_copy *copy);

/* X(isa, type, name) for each micro-kernel. Its function is pt_<isa>_<name>, and its table entry is
 * <name>. */
#define PT_MICRO_KERNELS(X, isa)                                                                   \
    X(isa, pt_row, add) /* x + f32[0] * y */                                                       \
    X(isa, pt_row, mul)                                                                            \
    X(isa, pt_row, clamp) /* to [f32[0], f32[1]]; NaN stays */                                     \
    X(isa, pt_row_lookup, tuned_row)                                                               \
    X(isa, pt_transpose_words, transpose_words)                                                    \
    X(isa, pt_fourier_lookup, fourier)                                                             \
    X(isa, pt_gemm_width, gemm_width)                                                              \
    X(isa, pt_multiply, gemm)                                                                      \
    X(isa, pt_multiply, dots)                                                                      \
    X(isa, pt_depthwise, depthwise)                                                                \
    X(isa, pt_unfold, unfold)                                                                      \
    X(isa, pt_gather, gather)                                                                      \
    X(isa, pt_fold, sum)     /* of x - center */                                                   \
    X(isa, pt_fold, squares) /* the sum of (x - center)^2 */                                       \
    X(isa, pt_fold, max)     /* these two keep a NaN */                                            \
    X(isa, pt_fold, min)                                                                           \
    X(isa, pt_fold, powers) /* the sum of exp(x - center) */                                       \
    X(isa, pt_affine_tile, affine)                                                                 \
    X(isa, pt_affine_tile, scaled_powers) /* exp(x - center) * scale */                            \
    X(isa, pt_gradient_sum, gradient_sum)                                                          \
    X(isa, pt_gradient_tile, gradient)                                                             \
    X(isa, pt_inverse_roots, inverse_std)                                                          \
    X(isa, pt_scale_channels, scale_channels)                                                      \
    X(isa, pt_softmax_rows, softmax)                                                               \
    X(isa, pt_attend_rows, score_rows)                                                             \
    X(isa, pt_attend_rows, add_values)                                                             \
    X(isa, pt_weigh_scores, weigh_rows)                                                            \
    X(isa, pt_weigh_strip, weigh_strip)                                                            \
    X(isa, pt_transpose_keys, transpose_keys)                                                      \
    X(isa, pt_scale_rows, scale_rows)                                                              \
    X(isa, pt_region_kernel, dense)                                                                \
    X(isa, pt_region_kernel, channelwise)                                                          \
    X(isa, pt_region_kernel, average)                                                              \
    X(isa, pt_region_kernel, largest)                                                              \
    X(isa, pt_winograd_transform, winograd_weights)                                                \
    X(isa, pt_winograd_sums, winograd_sums)                                                        \
    X(isa, pt_winograd_kernel, winograd_input)                                                     \
    X(isa, pt_winograd_kernel, winograd_output)                                                    \
    /* end of the list */

/* The integer ones but the int8 product, which varies within an instruction set. */
#define PT_INT8_KERNELS(X, isa)                                                                    \
    PT_INT16_KERNELS(X, isa)                                                                       \
    X(isa, pt_copy_i8, copy_i8)                                                                    \
    X(isa, pt_fill_i8, fill_i8)                                                                    \
    PT_INT8_ROW_KERNELS(X, isa)                                                                    \
    X(isa, pt_depthwise_i8, depthwise_i8)                                                          \
    X(isa, pt_requantize, requantize)                                                              \
    X(isa, pt_add_i8, add_i8)

#define PT_MICRO_FIELD(isa, type, name) type *name;
#define PT_MICRO_PROTOTYPE(isa, type, name) type pt_##isa##_##name;
#define PT_MICRO_ENTRY(isa, type, name) .name = pt_##isa##_##name,

typedef struct pt_dynamic_kernels pt_dynamic_kernels; /* in dynamic.h */
typedef struct pt_half_kernels pt_half_kernels;       /* in half_floats.h */

/* At least so many multiply-adds at the core's peak, for a benchmark to time. */
typedef float pt_spin(size_t multiply_adds, float x);

struct pt_micro {
    const char *name;
    pt_multiply_i8 *multiply_i8;
    uint8_t int8_layout; /* the one that `multiply_i8` takes */
    pt_convolve_i8
        *convolve_i8; /* NULL where gathering the windows costs little beside the product */
    const pt_dynamic_kernels *dynamic;
    const pt_half_kernels *half; /* only a host's vector tables have these, and the next */
    pt_spin *spin;
    PT_MICRO_KERNELS(PT_MICRO_FIELD, ) PT_INT8_KERNELS(PT_MICRO_FIELD, )
};

enum {
    pt_scalar_int8_layout = PT_LAYOUT_4X4,
    pt_dsp_int8_layout = PT_LAYOUT_4X4,
    pt_neon_int8_layout = PT_LAYOUT_4X4,
    pt_sdot_int8_layout = PT_LAYOUT_4X4,
    pt_helium_int8_layout = PT_LAYOUT_4X16,
    pt_avx2_int8_layout = PT_LAYOUT_16X4,
    pt_avx_vnni_int8_layout = PT_LAYOUT_16X4,
    pt_vnni_int8_layout = PT_LAYOUT_16X4
};

/* A table may borrow its float kernels and its int8 products from another instruction set. */
#define PT_MICRO_ENTRIES(isa, floats, product)                                                     \
    .multiply_i8 = pt_##product##_multiply_i8, .int8_layout = pt_##product##_int8_layout,          \
    .dynamic = &pt_##product##_dynamic,                                                            \
    PT_MICRO_KERNELS(PT_MICRO_ENTRY, floats) PT_INT8_KERNELS(PT_MICRO_ENTRY, isa)
#define PT_MIXED_TABLE(isa, floats, product) {.name = #isa, PT_MICRO_ENTRIES(isa, floats, product)}
#define PT_MICRO_TABLE(isa) PT_MIXED_TABLE(isa, isa, isa)

/* The instruction sets that this compiler can build. */
#if PT_GNU_C && PT_WITH_ASSEMBLY
#if defined(__x86_64__) && PT_HAS_DISPATCH
/* In MSVC mode, Clang before 19 hides the intrinsics that the command line does not enable. */
#if !defined(_MSC_VER) || __clang_major__ >= 19
#define PT_HAS_X86 1
#if __has_include(<avxvnniintrin.h>) /* from GCC 11 and Clang 12 */
#define PT_HAS_AVX_VNNI 1
#endif
#endif
#elif defined(__aarch64__) && defined(__ARM_NEON) && PT_HAS_DISPATCH
#define PT_HAS_NEON 1
#elif defined(__ARM_FEATURE_MVE) && (__ARM_FEATURE_MVE & 2)
#define PT_HAS_HELIUM 1
#elif defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_SIMD32) && defined(__thumb2__) &&        \
    !defined(__ARM_BIG_ENDIAN)
#define PT_HAS_DSP 1
#endif
#endif

PT_MICRO_KERNELS(PT_MICRO_PROTOTYPE, scalar)
PT_MICRO_KERNELS(PT_MICRO_PROTOTYPE, avx2)
PT_MICRO_KERNELS(PT_MICRO_PROTOTYPE, avx512)
PT_MICRO_KERNELS(PT_MICRO_PROTOTYPE, neon)
PT_MICRO_KERNELS(PT_MICRO_PROTOTYPE, helium)
PT_INT8_KERNELS(PT_MICRO_PROTOTYPE, scalar)
PT_INT8_KERNELS(PT_MICRO_PROTOTYPE, avx2)
PT_INT8_KERNELS(PT_MICRO_PROTOTYPE, avx512)
PT_INT8_KERNELS(PT_MICRO_PROTOTYPE, neon)
PT_INT8_KERNELS(PT_MICRO_PROTOTYPE, helium)
PT_INT8_KERNELS(PT_MICRO_PROTOTYPE, dsp)
pt_multiply_i8 pt_scalar_multiply_i8, pt_avx2_multiply_i8, pt_avx_vnni_multiply_i8,
    pt_vnni_multiply_i8, pt_neon_multiply_i8, pt_sdot_multiply_i8, pt_helium_multiply_i8,
    pt_dsp_multiply_i8;
pt_convolve_i8 pt_avx2_convolve_i8, pt_avx_vnni_convolve_i8, pt_vnni_convolve_i8;
pt_spin pt_avx2_spin, pt_avx512_spin, pt_neon_spin;
extern const pt_dynamic_kernels pt_scalar_dynamic, pt_avx2_dynamic, pt_avx_vnni_dynamic,
    pt_vnni_dynamic, pt_neon_dynamic, pt_sdot_dynamic, pt_helium_dynamic, pt_dsp_dynamic;

/* A kernel names an entry of the table as PT_MICRO_OF(ctx, name). A task has no context, so its
 * kernel keeps pt_micro_for(ctx) for it, and it uses PT_MICRO(kept, name). */
#define PT_MICRO_OF(ctx, name) PT_MICRO(pt_micro_for(ctx), name)

#if PT_HAS_DISPATCH
static inline const pt_micro *pt_micro_for(pt_context *ctx) {
    if (!ctx->micro) ctx->micro = pt_micro_table(0);
    return ctx->micro;
}
#define PT_MICRO(kept, name) ((kept)->name)
#else
/* A microcontroller has no table. Each entry is a function of its own, so that even with no
 * optimization the linker drops the micro-kernels that no operator uses. */
static inline const pt_micro *pt_micro_for(pt_context *ctx) {
    (void)ctx;
    return NULL;
}
#define PT_MICRO(kept, name) ((void)(kept), pt_fixed_##name())

#define PT_FIXED(type, name, value)                                                                \
    PT_ALWAYS_INLINE type pt_fixed_##name(void) { return value; }
#define PT_FIXED_KERNEL(isa, type, name) PT_FIXED(type *, name, pt_##isa##_##name)
#define PT_FIXED_ENTRIES(isa, floats)                                                              \
    PT_FIXED(const char *, name, #isa)                                                             \
    PT_MICRO_KERNELS(PT_FIXED_KERNEL, floats)                                                      \
    PT_INT8_KERNELS(PT_FIXED_KERNEL, isa)                                                          \
    PT_FIXED_KERNEL(isa, pt_multiply_i8, multiply_i8)                                              \
    PT_FIXED(uint8_t, int8_layout, pt_##isa##_int8_layout)                                         \
    PT_FIXED(pt_convolve_i8 *, convolve_i8, NULL)                                                  \
    PT_FIXED(const pt_dynamic_kernels *, dynamic, &pt_##isa##_dynamic)                             \
    PT_FIXED(const pt_half_kernels *, half, NULL)

#ifdef PT_HAS_HELIUM
PT_FIXED_ENTRIES(helium, helium)
#elif defined(PT_HAS_DSP)
PT_FIXED_ENTRIES(dsp, scalar)
#else
PT_FIXED_ENTRIES(scalar, scalar)
#endif
#endif

#endif
