/* The int8 micro-kernels for Helium, but for the products. The loops that matter are in assembly,
 * as GCC 12 makes neither low-overhead loops nor good use of eight vector registers. */
#include "../micro.h"

#ifdef PT_HAS_HELIUM
#include "ints.h"

#define INT8_KERNEL VEC_KERNEL
#define INT8_TARGET
#define INT8_INLINE VEC_INLINE
#define LANES 4

VEC_INLINE void copy_bytes(int8_t *to, const int8_t *from, size_t count) {
    int8x16_t bytes;
    __asm__ volatile("dlstp.8 lr, %[count]\n"
                     "1: vldrb.u8 %q[bytes], [%[from]], #16\n"
                     "vstrb.8 %q[bytes], [%[to]], #16\n"
                     "letp lr, 1b"
                     : [to] "+r"(to), [from] "+r"(from), [bytes] "=&w"(bytes)
                     : [count] "r"(count)
                     : "lr", "memory");
}

VEC_INLINE void copy_slice(int8_t *to, const int8_t *from) { vstrbq_s8(to, vldrbq_s8(from)); }

VEC_INLINE void fill_bytes(int8_t *to, int8_t value, size_t count) {
    __asm__ volatile("dlstp.8 lr, %[count]\n"
                     "1: vstrb.8 %q[bytes], [%[to]], #16\n"
                     "letp lr, 1b"
                     : [to] "+r"(to)
                     : [count] "r"(count), [bytes] "w"(vdupq_n_s8(value))
                     : "lr", "memory");
}

PT_NOINLINE static void requantize_any(const pt_i8_sums *b, const pt_i8_scaling *s, size_t at,
                                       size_t count) {
    const ints bias = ints_load(s->bias + at, count);
    const scales scale = scales_of(ints_load(s->multipliers + at, count),
                                   ints_load(s->shifts + at, count), count, true);
    for (size_t row = 0; row < b->rows; row++) {
        const ints sum = ints_add(vldrwq_s32(b->sums + row * b->sums_row + at), bias);
        ints_narrow(b->out + row * b->out_row + at, ints_rescale(sum, scale), count, &s->range);
    }
}

/* Four channels at a time, from `at` to `end` or until a shift is not to the right by 1 to 31 bits.
 * Almost every layer has only those, and they spare the left shift and a mask. Returns the first
 * channel that it did not take. */
VEC_INLINE size_t requantize_usual(const pt_i8_sums *b, const pt_i8_scaling *s, size_t at,
                                   size_t end) {
    const struct {
        const int32_t *bias, *multipliers, *shifts, *sums;
        int8_t *out;
        size_t rows, end;
    } bases = {s->bias, s->multipliers, s->shifts, b->sums, b->out, b->rows, end};
    const size_t sums_row = b->sums_row * sizeof(int32_t), out_row = b->out_row;
    const int32_t zero_point = s->range.zero_point;
    __asm__ volatile("1: ldm %[bases], {r0-r4, lr}\n"
                     "add r2, r2, %[at], lsl #2\n"
                     "vldrw.u32 q2, [r2]\n"
                     "vmvn q3, q2\n"
                     "movs r2, #30\n"
                     "vmaxv.u32 r2, q3\n"
                     "cmp r2, #30\n"
                     "bne 3f\n"
                     "add r0, r0, %[at], lsl #2\n"
                     "vldrw.u32 q0, [r0]\n"
                     "add r1, r1, %[at], lsl #2\n"
                     "vldrw.u32 q1, [r1]\n"
                     "vbic.i32 q1, #0x80000000\n"
                     "add r3, r3, %[at], lsl #2\n"
                     "add r4, %[at]\n"
                     "movs r2, #1\n"
                     "dls lr, lr\n"
                     "2: vldrw.u32 q3, [r3]\n"
                     "vadd.i32 q3, q3, q0\n"
                     "vqrdmulh.s32 q3, q3, q1\n"
                     "add r3, %[sums_row]\n"
                     "vqdmlah.s32 q3, q3, r2\n" /* less 1 if it is negative */
                     "vrshl.s32 q3, q3, q2\n"
                     "vadd.i32 q3, q3, %[zero_point]\n"
                     "vmax.s32 q3, q3, %q[low]\n"
                     "vmin.s32 q3, q3, %q[high]\n"
                     "vstrb.32 q3, [r4]\n"
                     "add r4, %[out_row]\n"
                     "le lr, 2b\n"
                     "add %[at], #4\n"
                     "ldr r0, [%[bases], #24]\n"
                     "cmp %[at], r0\n"
                     "bne 1b\n"
                     "3:"
                     : [at] "+&r"(at)
                     : [bases] "r"(&bases), [sums_row] "h"(sums_row), [out_row] "h"(out_row),
                       [zero_point] "h"(zero_point), [low] "w"(ints_splat(s->range.low)),
                       [high] "w"(ints_splat(s->range.high))
                     : "r0", "r1", "r2", "r3", "r4", "lr", "q0", "q1", "q2", "q3", "cc", "memory");
    return at;
}

void pt_helium_requantize(const pt_i8_sums *block, const pt_i8_scaling *scaling) {
    const size_t columns = block->columns, whole = columns & ~(size_t)3;
    for (size_t at = 0; at < columns; at += 4) {
        if (at < whole) at = requantize_usual(block, scaling, at, whole);
        if (at < columns) requantize_any(block, scaling, at, at < whole ? 4 : columns - at);
    }
}

#include "../int8/add.inc"
#include "../int8/copy.inc"
#define OWN_LOOK_UP
void pt_helium_look_up(size_t count, int8_t *out, const int8_t *in, const int8_t *middle) {
    for (; count >= 16; count -= 16, out += 16, in += 16)
        vstrbq_s8(
            out, vldrbq_gather_offset_s8(middle - 128, vaddq_n_u8((uint8x16_t)vldrbq_s8(in), 128)));
    pt_look_up_bytes(count, out, in, middle);
}

#include "../int8/rows_lanes.inc"
#endif
