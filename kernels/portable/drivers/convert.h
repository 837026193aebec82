/* Conversion between any two dtypes, as PyTorch casts: integers wrap, floats truncate, 16-bit
 * floats round to nearest even, and complex to real keeps the real part. A float that int32 or
 * int64 cannot hold becomes that type's least value, as on x86; smaller integers take the low bits
 * of the int64. */
#ifndef PT_DRIVERS_CONVERT_H
#define PT_DRIVERS_CONVERT_H

#include "types.h"

/* The bytes of one operand that a driver converts at a time, on the stack. */
#define PT_CHUNK_BYTES (PT_HAS_LARGE_STACK ? 2048 : 64)

typedef union pt_chunk {
    int64_t i64[PT_CHUNK_BYTES / 8];
    float f32[PT_CHUNK_BYTES / 4];
    double f64[PT_CHUNK_BYTES / 8];
    pt_c64 c64[PT_CHUNK_BYTES / 8];
    pt_c128 c128[PT_CHUNK_BYTES / 16];
} pt_chunk;

/* Room for one element of any dtype. */
typedef union pt_element {
    int64_t i64;
    float f32;
    double f64;
    pt_c128 c128;
} pt_element;

/* Convert `count` elements. Steps are in elements, and may be zero or negative. */
void pt_convert(size_t count, void *to, unsigned to_dtype, ptrdiff_t to_step, const void *from,
                unsigned from_dtype, ptrdiff_t from_step);

/* The number as a 0-D tensor of this dtype, which lies in `storage`. All its strides are 0, so it
 * fits any shape. */
static inline pt_tensor pt_constant(pt_element *storage, unsigned dtype, const pt_scalar *number) {
    pt_convert(1, storage, dtype, 1, &number->i, number->kind == PT_FLOAT ? PT_F64 : PT_I64, 1);
    return (pt_tensor){.data = storage, .dtype = (uint8_t)dtype};
}

/* One element, at an offset from the tensor's first. For inner loops, convert a chunk instead. */
int64_t pt_load_i64(const pt_tensor *tensor, ptrdiff_t offset);
float pt_load_f32(const pt_tensor *tensor, ptrdiff_t offset);
double pt_load_f64(const pt_tensor *tensor, ptrdiff_t offset);
void pt_store_i64(const pt_tensor *tensor, ptrdiff_t offset, int64_t value);
void pt_store_f32(const pt_tensor *tensor, ptrdiff_t offset, float value);
void pt_store_f64(const pt_tensor *tensor, ptrdiff_t offset, double value);

#endif
