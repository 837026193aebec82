/* Tensors and numbers, as callers and kernels see them. */
#ifndef PTERON_TENSOR_H
#define PTERON_TENSOR_H

#include "pteron/config.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The numbers are PyTorch's. */
typedef enum pt_dtype {
    PT_U8 = 0,
    PT_I8 = 1,
    PT_I16 = 2,
    PT_I32 = 3,
    PT_I64 = 4,
    PT_F16 = 5,
    PT_F32 = 6,
    PT_F64 = 7,
    PT_C64 = 9,
    PT_C128 = 10,
    PT_BOOL = 11,
    PT_BF16 = 15,
    PT_NO_DTYPE = 16, /* also marks None in a list of tensors */
    PT_U16 = 27
} pt_dtype;

enum {
    PT_RESIZABLE = 1, /* its shape may change, within `capacity` */
#ifndef PT_DYNAMIC
    PT_DYNAMIC = PT_RESIZABLE, /* its former name, which means something else in a file that includes <elf.h> */
#endif
    PT_READ_ONLY = 2, /* it is a constant, or a view of one */
    PT_UNSHAPED = 4,  /* an output with no memory yet: preparing the kernel gives it a dtype and a shape */
    PT_NUMBER = 8     /* a 0-D stand-in for a Python number, which ranks lowest in type promotion */
};

/* A tensor does not own its data, and has fewer than 2^31 elements. Those that a kernel receives are
 * dense, in any dim order, and have sizes and strides of 1 past their rank. */
typedef struct pt_tensor {
    void *data;
    uint32_t capacity; /* elements */
    uint8_t dtype;     /* a pt_dtype */
    uint8_t rank;
    uint8_t flags;
    uint8_t order[PT_MAX_RANK]; /* dimensions from outermost to innermost in memory */
    int32_t sizes[PT_MAX_RANK];
    int32_t strides[PT_MAX_RANK]; /* in elements */
} pt_tensor;

typedef enum pt_kind { PT_NONE = 0, PT_BOOLEAN, PT_INT, PT_FLOAT, PT_TENSOR, PT_STRING } pt_kind;

/* A Python number, or None. */
typedef struct pt_scalar {
    union {
        int64_t i; /* PT_INT, and PT_BOOLEAN as 0 or 1 */
        double f;  /* PT_FLOAT */
    };
    uint8_t kind; /* a pt_kind */
} pt_scalar;

/* Bytes per element, or 0 for a number that is no pt_dtype. */
size_t pt_dtype_size(unsigned dtype);

size_t pt_numel(const pt_tensor *tensor);

/* Describe row-major data. `rank` is at most PT_MAX_RANK. */
void pt_tensor_init(pt_tensor *tensor, void *data, pt_dtype dtype, int rank, const int32_t *sizes);

/* Set the strides from the sizes and the dim order. */
void pt_restride(pt_tensor *tensor);

/* Whether two tensors have the same shape, and each element at the same offset. */
bool pt_same_layout(const pt_tensor *a, const pt_tensor *b);

#ifdef __cplusplus
}
#endif

#endif
