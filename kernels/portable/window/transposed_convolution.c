/* A transposed convolution with packed weights and an epilogue. The outputs whose positions leave
 * the same remainder by the stride are a phase. They meet the same taps, so a phase is an ordinary
 * convolution of stride 1 whose results lie a stride apart. */
#include "../drivers/fused.h"

/* One phase along one axis. */
typedef struct phase {
    pt_window_axis axis;
    int32_t input, output; /* the first that it reads, and that it writes */
} phase;

/* `whole` is the convolution that is being transposed, so its `outputs` are our inputs. */
static phase phase_of(const pt_window_axis *whole, int32_t remainder) {
    const int32_t stride = whole->stride;
    const int32_t taps = (whole->kernel - 1 - remainder) / stride + 1;
    /* The positions before the padding is cut off, counted in strides. */
    const int32_t first = (whole->padding + stride - 1 - remainder) / stride;
    const int32_t end = (whole->padding + whole->size + stride - 1 - remainder) / stride;
    phase p = {.axis = pt_pointwise_axis(whole->outputs),
               .output = first * stride + remainder - whole->padding};
    p.axis.kernel = taps;
    p.axis.outputs = 0;
    if (first == end) return p;
    p.axis.padding = taps - 1;
    p.axis.padding_after = end > whole->outputs ? end - whole->outputs : 0;
    p.input = pt_input_range(&p.axis, (pt_range){first, end}).first;
    pt_keep_outputs(&p.axis, (pt_range){first, end});
    return p;
}

static void run_phase(pt_context *ctx, const pt_fused_layer *whole, const phase *y, const phase *x,
                      const float *weight) {
    if (!y->axis.outputs || !x->axis.outputs) return;
    pt_fused_layer l = *whole;
    const ptrdiff_t out = y->output * l.out_steps.row + x->output * l.out_steps.column;
    l.y = y->axis;
    l.x = x->axis;
    l.weight = weight;
    if (l.y.size && l.x.size) l.in += y->input * l.in_steps.row + x->input * l.in_steps.column;
    l.out += out;
    if (l.epilogue.residual) l.epilogue.residual += out;
    if (l.y.outputs > 1) l.out_steps.row *= whole->y.stride;
    if (l.x.outputs > 1) l.out_steps.column *= whole->x.stride;
    pt_fused_run(ctx, &l);
}

void pt_op_transposed_convolution(pt_context *ctx, const pt_transposed_convolution_args *a) {
    const pt_epilogue_arguments epilogue = {a->bias, a->residual, &a->min, &a->max, &a->activation};
    const pt_fused_arguments arguments = {
        a->input,
        a->weight,
        &a->features,
        &a->layout,
        &a->panel,
        &a->groups,
        {PT_FUSED_WINDOWS, &a->kernel_size, &a->stride, &a->padding, NULL, false}};
    pt_fused_layer l;
    if (!pt_fused_prepare_transposed(ctx, &l, &arguments, &a->output_padding, a->out)) return;
    if (!pt_prepare_epilogue(ctx, &l.epilogue, &epilogue, a->out, l.channels * l.groups)) return;
    if (!pt_numel(a->out)) return;

    const float *weight = l.weight;
    for (int32_t row = 0; row < l.y.stride; row++) {
        const phase y = phase_of(&l.y, row);
        for (int32_t column = 0; column < l.x.stride; column++) {
            const phase x = phase_of(&l.x, column);
            run_phase(ctx, &l, &y, &x, weight);
            weight += (ptrdiff_t)y.axis.kernel * x.axis.kernel * l.depth * l.channels * l.groups;
        }
    }
}
