/* Every dtype widens to its compute type and narrows from it, and the compute types convert among
 * themselves. So the code grows with the dtypes, and not with their pairs. */
#include "convert.h"

#include "../../micro/counts.h"
#include "half.h"
#include "views.h"

#include <string.h>

/* One side of a conversion. */
typedef struct run {
    void *data;
    ptrdiff_t step;
    unsigned dtype;
} run;

/* `count` assignments of an expression in x. A host gets a second loop, which vectorizes. */
#define EACH(To, From, expression)                                                                 \
    for (ptrdiff_t i = 0, dense = PT_HAS_LARGE_CODE && to->step == 1 && from->step == 1;           \
         i < (ptrdiff_t)count; i++) {                                                              \
        const From x = ((const From *)from->data)[dense ? i : i * from->step];                     \
        ((To *)to->data)[dense ? i : i * to->step] = (To)(expression);                             \
    }

#define PAIR(to, from) ((to) * (PT_U16 + 1) + (from))

/* The filled part doubles, up to a size that stays in the nearest cache. */
static void fill(char *out, const void *element, size_t size, size_t total) {
    enum { MOST_BYTES = 8192 };
    const unsigned char *bytes = element;
    if (!memcmp(bytes, bytes + 1, size - 1)) { /* all alike, as those of a zero are */
        memset(out, *bytes, total);
        return;
    }
    memmove(out, element, size);
    for (size_t done = size, part = size; done < total; done += part) {
        if (done <= MOST_BYTES) part = done;
        memcpy(out + done, out, pt_min(part, total - done));
    }
}

static void move(size_t count, const run *destination, const run *source) {
    const run copies[2] = {*destination, *source}, *to = &copies[0], *from = &copies[1];
    const size_t size = pt_dtype_size(to->dtype);
    if (to->step == 1 && from->step == 1) {
        memmove(to->data, from->data, count * size);
        return;
    }
    if (PT_HAS_LARGE_CODE && to->step == 1 && from->step == 0 && count >= 64) {
        fill(to->data, from->data, size, count * size);
        return;
    }
    char *out = to->data;
    const char *in = from->data;
    /* A memcpy of fixed size is one load and one store, whatever the type. */
    ptrdiff_t i = 0;
    for (uint32_t words[4];
         PT_HAS_LARGE_CODE && size == 4 && to->step == 1 && i + 4 <= (ptrdiff_t)count; i += 4) {
        for (ptrdiff_t k = 0; k < 4; k++) memcpy(&words[k], in + (i + k) * from->step * 4, 4);
        memcpy(out + i * 4, words, sizeof words);
    }
    for (; i < (ptrdiff_t)count; i++) {
        if (size == 4)
            memcpy(out + i * to->step * 4, in + i * from->step * 4, 4);
        else if (size == 1)
            out[i * to->step] = in[i * from->step];
        else if (PT_HAS_LARGE_CODE && size == 8)
            memcpy(out + i * to->step * 8, in + i * from->step * 8, 8);
        else if (PT_HAS_LARGE_CODE && size == 2)
            memcpy(out + i * to->step * 2, in + i * from->step * 2, 2);
        else
            memmove(out + i * to->step * (ptrdiff_t)size, in + i * from->step * (ptrdiff_t)size,
                    size);
    }
}

/* Returns false if the two real dtypes have no direct conversion. */
static bool convert_directly(size_t count, const run *destination, const run *source) {
    const run copies[2] = {*destination, *source}, *to = &copies[0], *from = &copies[1];
    switch (PAIR(to->dtype, from->dtype)) {
    case PAIR(PT_I64, PT_BOOL): EACH(int64_t, uint8_t, x != 0) break;
    case PAIR(PT_I64, PT_U8): EACH(int64_t, uint8_t, x) break;
    case PAIR(PT_I64, PT_I8): EACH(int64_t, int8_t, x) break;
    case PAIR(PT_I64, PT_U16): EACH(int64_t, uint16_t, x) break;
    case PAIR(PT_I64, PT_I16): EACH(int64_t, int16_t, x) break;
    case PAIR(PT_I64, PT_I32): EACH(int64_t, int32_t, x) break;
    case PAIR(PT_U8, PT_I64):
    case PAIR(PT_I8, PT_I64): EACH(uint8_t, int64_t, x) break;
    case PAIR(PT_U16, PT_I64):
    case PAIR(PT_I16, PT_I64): EACH(uint16_t, int64_t, x) break;
    case PAIR(PT_I32, PT_I64): EACH(uint32_t, int64_t, x) break;
    case PAIR(PT_BOOL, PT_I64): EACH(uint8_t, int64_t, x != 0) break;
#if PT_WITH_F32
    case PAIR(PT_I64, PT_F32):
        EACH(int64_t, float, x >= -0x1p63f && x < 0x1p63f ? (int64_t)x : INT64_MIN) break;
    case PAIR(PT_I64, PT_F64):
        EACH(int64_t, double,
             x >= -PT_DOUBLE(0x1p63) && x < PT_DOUBLE(0x1p63) ? (int64_t)x : INT64_MIN)
        break;
    case PAIR(PT_I32, PT_F32):
        EACH(int32_t, float, x >= -0x1p31f && x < 0x1p31f ? (int32_t)x : INT32_MIN) break;
    case PAIR(PT_I32, PT_F64):
        EACH(int32_t, double,
             x >= -PT_DOUBLE(0x1p31) && x < PT_DOUBLE(0x1p31) ? (int32_t)x : INT32_MIN)
        break;
    case PAIR(PT_BOOL, PT_F32): EACH(uint8_t, float, x != 0) break;
    case PAIR(PT_BOOL, PT_F64): EACH(uint8_t, double, x != 0) break;
    case PAIR(PT_F32, PT_BOOL): EACH(float, uint8_t, x != 0) break;
    case PAIR(PT_F32, PT_I64): EACH(float, int64_t, x) break;
    case PAIR(PT_F32, PT_F64): EACH(float, double, x) break;
    case PAIR(PT_F64, PT_I64): EACH(double, int64_t, x) break;
    case PAIR(PT_F64, PT_F32): EACH(double, float, x) break;
#endif
#if PT_WITH_HALF
    case PAIR(PT_F32, PT_F16): EACH(float, uint16_t, pt_from_f16(x)) break;
    case PAIR(PT_F32, PT_BF16): EACH(float, uint16_t, pt_from_bf16(x)) break;
    case PAIR(PT_F16, PT_F32): EACH(uint16_t, float, pt_to_f16(x)) break;
    case PAIR(PT_BF16, PT_F32): EACH(uint16_t, float, pt_to_bf16(x)) break;
#endif
    default: return false;
    }
    return true;
}

static run advanced(const run *from, size_t count) {
    const ptrdiff_t bytes = (ptrdiff_t)count * from->step * (ptrdiff_t)pt_dtype_size(from->dtype);
    return (run){(char *)from->data + bytes, from->step, from->dtype};
}

/* Go by way of the source's compute type and then the destination's, until a direct conversion
 * finishes the job. */
static PT_NOINLINE void convert_in_steps(size_t count, const run *to, const run *from) {
    const unsigned through[] = {pt_compute_type(from->dtype), pt_compute_type(to->dtype)};
    pt_chunk chunks[2];
    for (size_t done = 0; done < count; done += PT_CHUNK_BYTES / 8) {
        const size_t part = pt_min(count - done, PT_CHUNK_BYTES / 8);
        const run destination = advanced(to, done);
        run source = advanced(from, done);
        for (int hop = 0; !convert_directly(part, &destination, &source) && hop < 2; hop++) {
            const run middle = {&chunks[hop], 1, through[hop]};
            if (convert_directly(part, &middle, &source)) source = middle;
        }
    }
}

static void convert_real(size_t count, const run *to, const run *from) {
    if (to->dtype == from->dtype)
        move(count, to, from);
    else if (!convert_directly(count, to, from))
        convert_in_steps(count, to, from);
}

static run part_of(const run *whole, int part) {
    const unsigned dtype = pt_real_type(whole->dtype);
    if (dtype == whole->dtype) return *whole;
    return (run){(char *)whole->data + (size_t)part * pt_dtype_size(dtype), 2 * whole->step, dtype};
}

static PT_NOINLINE void convert_complex(size_t count, const run *to, const run *from) {
    static const double zero = 0;
    const run to_real = part_of(to, 0), to_imaginary = part_of(to, 1), real = part_of(from, 0);
    const run imaginary =
        real.dtype == from->dtype ? (run){(void *)&zero, 0, to_real.dtype} : part_of(from, 1);
    convert_real(count, &to_real, &real);
    if (pt_is(to->dtype, PT_COMPLEXES)) convert_real(count, &to_imaginary, &imaginary);
    for (size_t i = 0; to->dtype == PT_BOOL && i < count; i++) {
        const run out = advanced(to, i), in = advanced(&imaginary, i);
        if (!*(uint8_t *)out.data) convert_real(1, &out, &in);
    }
}

void pt_convert(size_t count, void *to, unsigned to_dtype, ptrdiff_t to_step, const void *from,
                unsigned from_dtype, ptrdiff_t from_step) {
    const run destination = {to, to_step, to_dtype}, source = {(void *)from, from_step, from_dtype};
    if (PT_WITH_COMPLEX && to_dtype != from_dtype &&
        (pt_is(to_dtype, PT_COMPLEXES) || pt_is(from_dtype, PT_COMPLEXES)))
        convert_complex(count, &destination, &source);
    else if (count)
        convert_real(count, &destination, &source);
}

#define ACCESSORS(suffix, Type, DTYPE)                                                             \
    Type pt_load_##suffix(const pt_tensor *tensor, ptrdiff_t offset) {                             \
        Type value = 0;                                                                            \
        if (tensor->dtype == (DTYPE))                                                              \
            value = ((const Type *)tensor->data)[offset];                                          \
        else                                                                                       \
            pt_convert(1, &value, DTYPE, 1, pt_at(tensor, offset), tensor->dtype, 1);              \
        return value;                                                                              \
    }                                                                                              \
    void pt_store_##suffix(const pt_tensor *tensor, ptrdiff_t offset, Type value) {                \
        if (tensor->dtype == (DTYPE))                                                              \
            ((Type *)tensor->data)[offset] = value;                                                \
        else                                                                                       \
            pt_convert(1, pt_at(tensor, offset), tensor->dtype, 1, &value, DTYPE, 1);              \
    }

ACCESSORS(i64, int64_t, PT_I64)
ACCESSORS(f32, float, PT_F32)
ACCESSORS(f64, double, PT_F64)
