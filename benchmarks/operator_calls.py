"""One call of each operator on about a million elements: float32, or int32 if it takes no floats."""

import numpy as np

from pteron.conformance.case import Case, Index, Mask, T, case
from pteron.manifest import RUNNABLE, Operator

N = 1000


def noise(*shape: int) -> T:
    return T(*shape, low=0.1, high=0.9)


X, ROW, IMAGE, CHANNELS = noise(N, N), noise(N), noise(4, 16, 128, 128), noise(16)
EVERY, ROWS = Index(N, N, below=N), Index(N, below=N, distinct=True)
WINDOW = ([3, 3], [2, 2], [1, 1])
CONVOLUTION = ([1, 1], [1, 1], [1, 1], False, [0, 0], 1)
POOLED = (4, 16, 64, 64)

# A call is made up from these, by the name or else the type of each argument with no default.
USUAL = {
    **dict.fromkeys(("mask", "condition"), Mask(N, N)),
    **dict.fromkeys(("half_to_float", "align_corners"), False),
    "index": EVERY,
    "size": [N, N],
    "rounding_mode": "floor",
    "Tensor[]": [noise(N, N // 2)] * 2,
    "Tensor": X,
    "Scalar": 0.7,
    "int": 1,
    "int[]": [1],
    "int[]?": [1],
}

# The arguments of the others, by the operator's name or by its name less the overload.
UNUSUAL = {
    "_cdist_forward": (noise(100, 10_000), noise(8, 10_000), 2.0, None),
    "_fft_c2r": (T(1024, 513, dtype=np.complex64), [1], 2, 1024),
    "_fft_r2c": (noise(1024, 1024), [1], 0, True),
    "_pdist_forward": (noise(20, 50_000),),
    "_native_batch_norm_legit.no_stats_out": (IMAGE, CHANNELS, CHANNELS, True, 0.1, 1e-5),
    "_native_batch_norm_legit.out": (IMAGE, *[CHANNELS] * 4, False, 0.1, 1e-5),
    "_native_batch_norm_legit_no_training": (IMAGE, *[CHANNELS] * 4, 0.1, 1e-5),
    "native_group_norm": (IMAGE, CHANNELS, CHANNELS, 4, 16, 128 * 128, 4, 1e-5),
    "native_layer_norm": (X, [N], ROW, ROW, 1e-5),
    "addmm": (noise(64), X, noise(N, 64)),
    "bmm": (noise(100, 100, 100),) * 2,
    "linear": (X, noise(64, N), noise(64)),
    "mm": (X, noise(N, 64)),
    "convolution": (IMAGE, noise(4, 16, 3, 3), noise(4), *CONVOLUTION),
    "convolution_backward": (noise(4, 1, 128, 128), IMAGE, noise(1, 16, 3, 3), [1], *CONVOLUTION, [True] * 3),
    "_adaptive_avg_pool2d": (IMAGE, [7, 7]),
    "avg_pool2d": (IMAGE, *WINDOW),
    "max_pool2d_with_indices": (IMAGE, *WINDOW),
    "max_pool2d_with_indices_backward": (noise(*POOLED), IMAGE, *WINDOW, [1, 1], False, Index(*POOLED, below=128**2)),
    "_upsample_bilinear2d_aa": (IMAGE, [64, 64], False),
    "upsample_bilinear2d": (IMAGE, [192, 192], False, None),
    "upsample_nearest2d": (IMAGE, [256, 256], None),
    "grid_sampler_2d": (IMAGE, noise(4, 128, 128, 2), 0, 0, False),
    "arange.out": (N * N,),
    "arange.start_out": (0, N * N / 2, 0.5),
    "fill.Tensor_out": (X, noise()),
    "native_dropout": (X, 0.5, True),
    "acosh": (T(N, N, low=1, high=9),),
    "clamp.out": (X, 0.3, 0.6),
    "clamp.Tensor_out": (X, X, X),
    "_conj_physical": (T(N, N // 2, dtype=np.complex64),),
    "view_as_real_copy": (T(N, N // 2, dtype=np.complex64),),
    "as_strided_copy": (X, [N, N], [1, N]),
    "expand_copy": (ROW, [N, N]),
    "narrow_copy": (X, 1, 1, N - 2),
    "permute_copy": (X, [1, 0]),
    "transpose_copy": (X, 0, 1),
    "select_copy": (noise(N, 2, N // 2), 1, 1),
    "select_scatter": (X, ROW, 1, 1),
    "slice_copy": (X, 1, 1, N - 1),
    "slice_scatter": (X, noise(N, N // 2), 1, 0, N, 2),
    "unfold_copy": (X, 1, 4, 4),
    "pixel_shuffle": (IMAGE, 2),
    "pixel_unshuffle": (IMAGE, 2),
    "repeat": (noise(N // 2, N // 2), [2, 2]),
    "roll": (X, [7], [1]),
    "split_copy": (X, N // 4, 1),
    "split_with_sizes_copy": (X, [N // 4, 3 * N // 4], 1),
    "unbind_copy": (IMAGE, 1),
    "constant_pad_nd": (IMAGE, [1] * 4),
    **{
        f"{mode}_pad{dims}d": (noise(4, 16, *[round(16384 ** (1 / dims))] * dims), [2] * 2 * dims)
        for mode in ("reflection", "replication")
        for dims in (1, 2, 3)
    },
    "embedding": (X, ROWS),
    "index": (X, [ROWS]),
    "index_put": (X, [ROWS], X),
    "index_put_": (X, [ROWS], X),
    "index_select": (X, 1, ROWS),
    "repeat_interleave": (Index(N * N // 2, below=5),),
    "topk": (X, 10),
}


def _call(operator: Operator) -> Case | None:
    name = operator.name.partition("::")[2]
    if name.startswith("bitwise"):
        operands = (Index(N, N, below=20, dtype=np.int32) if a.type == "Tensor" else 3 for a in operator.inputs)
        return case(operator.name, *operands)
    if arguments := UNUSUAL.get(name, UNUSUAL.get(name.partition(".")[0])):
        return case(operator.name, *arguments)
    needed = [argument for argument in operator.inputs if argument.default is ...]
    given = {a.name: USUAL.get(a.name, USUAL.get(a.type.rstrip("!"))) for a in needed}
    return None if None in given.values() else case(operator.name, **given)


CALLS = {
    name: call
    for name, operator in RUNNABLE.items()
    if name.startswith(("aten::", "dim_order_ops::")) and not operator.is_primitive and (call := _call(operator))
}
