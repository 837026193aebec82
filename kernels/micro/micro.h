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

/* X(isa, type, name) for each micro-kernel. Its function is pt_<isa>_<name>, and its table entry is
 * <name>. */
#define PT_MICRO_KERNELS(X, isa)                                                                   \
    X(isa, pt_row, add) /* x + f32[0] * y */                                                       \
    X(isa, pt_row, mul)                                                                            \
    X(isa, pt_row, clamp) /* to [f32[0], f32[1]]; NaN stays */                                     \
    X(isa, pt_row_lookup, tuned_row)                                                               \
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
    X(isa, pt_weigh_scores, weigh_columns)                                                         \
    X(isa, pt_transpose, transpose)                                                                \
    X(isa, pt_region_kernel, dense)                                                                \
    X(isa, pt_region_kernel, channelwise)                                                          \
    X(isa, pt_region_kernel, average)                                                              \
    X(isa, pt_region_kernel, largest)                                                              \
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

struct pt_micro {
    const char *name;
    pt_multiply_i8 *multiply_i8;
    uint8_t int8_layout; /* the one that `multiply_i8` takes */
    pt_convolve_i8
        *convolve_i8; /* NULL where gathering the windows costs little beside the product */
    const pt_dynamic_kernels *dynamic;
    const pt_half_kernels *half; /* only a host's vector tables have them */
    PT_MICRO_KERNELS(PT_MICRO_FIELD, ) PT_INT8_KERNELS(PT_MICRO_FIELD, )
};

enum {
    pt_scalar_int8_layout = PT_LAYOUT_4X4,
    pt_dsp_int8_layout = PT_LAYOUT_4X4,
    pt_neon_int8_layout = PT_LAYOUT_4X4,
    pt_sdot_int8_layout = PT_LAYOUT_4X4,
    pt_helium_int8_layout = PT_LAYOUT_4X16,
    pt_avx2_int8_layout = PT_LAYOUT_16X4,
    pt_vnni_int8_layout = PT_LAYOUT_16X4
};

/* A table may borrow its float kernels and its int8 products from another instruction set. */
#define PT_MICRO_ENTRIES(isa, floats, product)                                                     \
    .name = #isa, .multiply_i8 = pt_##product##_multiply_i8,                                       \
    .int8_layout = pt_##product##_int8_layout, .dynamic = &pt_##product##_dynamic,                 \
    PT_MICRO_KERNELS(PT_MICRO_ENTRY, floats) PT_INT8_KERNELS(PT_MICRO_ENTRY, isa)
#define PT_MIXED_TABLE(isa, floats, product) {PT_MICRO_ENTRIES(isa, floats, product)}
#define PT_MICRO_TABLE(isa) PT_MIXED_TABLE(isa, isa, isa)

/* The instruction sets that this compiler can build. */
#if defined(__x86_64__) && PT_GNU_C && PT_HAS_DISPATCH
#define PT_HAS_X86 1
#elif defined(__aarch64__) && defined(__ARM_NEON) && PT_HAS_DISPATCH
#define PT_HAS_NEON 1
#elif defined(__ARM_FEATURE_MVE) && (__ARM_FEATURE_MVE & 2)
#define PT_HAS_HELIUM 1
#elif defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_SIMD32) && defined(__thumb2__) &&        \
    !defined(__ARM_BIG_ENDIAN)
#define PT_HAS_DSP 1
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
pt_multiply_i8 pt_scalar_multiply_i8, pt_avx2_multiply_i8, pt_vnni_multiply_i8, pt_neon_multiply_i8,
    pt_sdot_multiply_i8, pt_helium_multiply_i8, pt_dsp_multiply_i8;
pt_convolve_i8 pt_vnni_convolve_i8;
extern const pt_dynamic_kernels pt_scalar_dynamic, pt_avx2_dynamic, pt_vnni_dynamic,
    pt_neon_dynamic, pt_sdot_dynamic, pt_helium_dynamic, pt_dsp_dynamic;

#if PT_HAS_DISPATCH
static inline const pt_micro *pt_micro_of(pt_context *ctx) {
    if (!ctx->micro) ctx->micro = pt_micro_table(0);
    return ctx->micro;
}
#else
/* On a microcontroller the table is fixed. Where it is read in place, as in pt_micro_of(ctx)->add,
 * the compiler folds the lookup, and the linker drops the micro-kernels that no operator uses. */
PT_ALWAYS_INLINE const pt_micro *pt_micro_of(pt_context *ctx) {
#ifdef PT_HAS_HELIUM
    static const pt_micro fixed = PT_MICRO_TABLE(helium);
#elif defined(PT_HAS_DSP)
    static const pt_micro fixed = PT_MIXED_TABLE(dsp, scalar, dsp);
#else
    static const pt_micro fixed = PT_MICRO_TABLE(scalar);
#endif
    (void)ctx;
    return &fixed;
}
#endif

/* For tasks, which have no context: keep pt_micro_for(ctx), and later call PT_MICRO(kept, name). */
static inline const pt_micro *pt_micro_for(pt_context *ctx) {
    return PT_HAS_DISPATCH ? pt_micro_of(ctx) : NULL;
}
#define PT_MICRO(kept, name) ((PT_HAS_DISPATCH ? (kept) : pt_micro_of(NULL))->name)

#endif
