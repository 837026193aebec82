/* The kernels of half_floats.h. An instruction set first defines DENSE_TILES, as for region.inc,
 * load_f16 and load_bf16, which give a vector, widened, and store_f16, which narrows one. */
#define TILE_HAS_HALF_WEIGHTS
#define vec_larger vec_at_least /* no tile here pools */
#include "tilings.inc"

#include <string.h>

#define DEFINE_HALF_TILING(format, width, height)                                                  \
    VEC_TARGET static void format##_##width##x##height(const pt_region *r, strip *p,               \
                                                       size_t count) {                             \
        run_tiling((shape){DENSE, height, width, false, format}, r, p, count);                     \
    }

DENSE_TILES(DEFINE_HALF_TILING, F16)
DENSE_TILES(DEFINE_HALF_TILING, BF16)

typedef uint32_t lane_bits __attribute__((vector_size(sizeof(vec))));
typedef uint16_t lane_halves __attribute__((vector_size(sizeof(vec) / 2)));

VEC_INLINE vec load_halves(const uint16_t *from, bool is_bf16) {
    return is_bf16 ? load_bf16(from) : load_f16(from);
}

VEC_INLINE void store_bf16(uint16_t *to, vec x) {
    const lane_bits bits = (lane_bits)x, is_nan = (lane_bits)((bits & 0x7FFFFFFF) > 0x7F800000);
    const lane_bits rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    const lane_halves halves =
        __builtin_convertvector((rounded & ~is_nan) | (is_nan & 0x7FC0), lane_halves);
    memcpy(to, &halves, sizeof halves);
}

VEC_INLINE void store_halves(uint16_t *to, vec x, bool is_bf16) {
    if (is_bf16)
        store_bf16(to, x);
    else
        store_f16(to, x);
}

VEC_INLINE void widen(float *to, const uint16_t *from, size_t count, bool is_bf16) {
    size_t at = 0;
    for (; at + VEC_LANES <= count; at += VEC_LANES)
        vec_store(to + at, load_halves(from + at, is_bf16));
    if (at == count) return;
    uint16_t rest[VEC_LANES] = {0};
    memcpy(rest, from + at, (count - at) * sizeof *from);
    vec_store_first(to + at, load_halves(rest, is_bf16), count - at);
}

VEC_INLINE void narrow(uint16_t *to, const float *from, size_t count, bool is_bf16) {
    size_t at = 0;
    for (; at + VEC_LANES <= count; at += VEC_LANES)
        store_halves(to + at, vec_load(from + at), is_bf16);
    if (at == count) return;
    uint16_t rest[VEC_LANES];
    store_halves(rest, vec_load_first(from + at, count - at), is_bf16);
    memcpy(to + at, rest, (count - at) * sizeof *to);
}

#define DEFINE_FORMAT(name, format)                                                                \
    static void dense_##name(const pt_region *region) {                                            \
        static const tiling tilings[] = {DENSE_TILES(LIST_TILING, format){0}};                     \
        run_region(region, tilings, true);                                                         \
    }                                                                                              \
    VEC_TARGET static void widen_##name(float *to, const uint16_t *from, size_t count) {           \
        widen(to, from, count, (format) == BF16);                                                  \
    }                                                                                              \
    VEC_TARGET static void narrow_##name(uint16_t *to, const float *from, size_t count) {          \
        narrow(to, from, count, (format) == BF16);                                                 \
    }

DEFINE_FORMAT(f16, F16)
DEFINE_FORMAT(bf16, BF16)

const pt_half_kernels VEC_KERNEL(half) = {{dense_f16, widen_f16, narrow_f16},
                                          {dense_bf16, widen_bf16, narrow_bf16}};
