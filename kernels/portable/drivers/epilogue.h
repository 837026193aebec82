/* What a fused float32 layer does with its sums: out = activation(clamp(sum + bias + residual, low,
 * high)). */
#ifndef PT_DRIVERS_EPILOGUE_H
#define PT_DRIVERS_EPILOGUE_H

#include "../../micro/micro.h"

/* The numbers are stored in programs. */
typedef enum pt_activation {
    PT_NO_ACTIVATION,
    PT_GELU,
    PT_GELU_TANH,
    PT_SILU,
    PT_HARDSWISH,
    PT_SIGMOID,
    PT_TANH,
    PT_ACTIVATION_COUNT
} pt_activation;

/* The arguments that every fused layer has. */
typedef struct pt_epilogue_arguments {
    const pt_tensor *bias, *residual;
    const pt_scalar *min, *max;
    const int64_t *activation;
} pt_epilogue_arguments;

typedef struct pt_epilogue {
    const float *bias, *residual; /* may be NULL; `residual` lies as the output does */
    float low, high;
    pt_row *activation; /* NULL for none */
} pt_epilogue;

/* Prepare, once `out` is shaped and all scratch is taken. Returns pt_ready. A residual that lies in
 * another dim order is copied into `out`, and read from there. */
bool pt_prepare_epilogue(pt_context *ctx, pt_epilogue *epilogue,
                         const pt_epilogue_arguments *arguments, const pt_tensor *out,
                         int32_t channels);

/* Apply the activation, which is not NULL, to contiguous numbers. */
static inline void pt_activate(const pt_epilogue *epilogue, float *numbers, size_t count) {
    pt_params unused = {0};
    epilogue->activation(count, numbers, (const void *[]){numbers}, &unused);
}

#endif
