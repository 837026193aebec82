"""Other shapes and arguments for the calls of operator_calls.py, where a slow general path could hide."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from operator_calls import CALLS, CHANNELS, IMAGE, ROW, ROWS, N, X, noise

from pteron.conformance.case import Case, Index, T, case
from pteron.manifest import OPERATORS

FLAT, TALL, WIDE = noise(N * N), noise(N * N // 4, 4), noise(4, N * N // 4)
PLACES = Index(N * N, below=N * N)
SMALL_IMAGES = noise(250, 250, 4, 4)

# More calls, by the operator's name less its overload.
MORE = {
    "_cdist_forward": [(noise(N, N), noise(4, N), p, None) for p in (0.0, 1.0, 3.0, np.inf)]
    + [(TALL, noise(4, 4), 2.0, None), (noise(N, 16), noise(N, 16), 2.0, None)],
    "_pdist_forward": [(noise(N, 4),), (noise(N // 2, 32),), (noise(20, 50_000), 1.0), (noise(20, 50_000), np.inf)],
    "_fft_r2c": [
        *((x, [dim], 0, True) for x, dim in ((X, 0), (X, 1), (FLAT, 0), (noise(1 << 20), 0), (noise(16384, 64), 1))),
        (X, [0, 1], 0, True),
        (noise(N, 1001), [1], 0, True),
        (noise(N, 1009), [1], 0, True),
    ],
    "_fft_c2r": [
        (T(*shape, dtype=np.complex64), dims, 2, length)
        for shape, dims, length in (((N, 501), [1], N), ((N, 501), [0, 1], N), ((N * N // 2 + 1,), [0], N * N))
    ],
    "native_layer_norm": [(TALL, [4], noise(4), noise(4), 1e-5), (FLAT, [N * N], None, None, 1e-5)],
    "native_group_norm": [(SMALL_IMAGES, noise(250), noise(250), 250, 250, 16, 125, 1e-5)],
    "_native_batch_norm_legit_no_training": [
        (X, *[ROW] * 4, 0.1, 1e-5),
        (noise(15625, 16, 2, 2), *[CHANNELS] * 4, 0.1, 1e-5),
    ],
    "_adaptive_avg_pool2d": [(IMAGE, [1, 1]), (SMALL_IMAGES, [1, 1]), (IMAGE, [64, 64])],
    "avg_pool2d": [(IMAGE, [2, 2]), (SMALL_IMAGES, [4, 4])],
    "max_pool2d_with_indices": [(IMAGE, [2, 2]), (SMALL_IMAGES, [2, 2])],
    "bmm": [(noise(62500, 4, 4),) * 2],
    "mm": [(X, noise(N, 1)), (noise(1, N), X), (TALL, noise(4, 4))],
    "index": [(FLAT, [PLACES]), (X, [None, ROWS])],
    "index_put": [(FLAT, [PLACES], FLAT, True), (X, [None, ROWS], X)],
    "index_select": [(FLAT, 0, PLACES), (TALL, 0, Index(N * N // 4, below=N * N // 4))],
    "embedding": [(noise(N, 4), Index(N * N // 4, below=N))],
    "topk": [(X, 1), (X, 10, 0), (X, N // 2), (FLAT, 10), (FLAT, N), (TALL, 2)],
    "flip": [(X, [0, 1])],
    "roll": [(FLAT, [7], [0])],
    "repeat": [(noise(N * N // 4, 1), [1, 4])],
    "expand_copy": [(noise(N, 1), [N, N]), (noise(N * N // 4, 1), [N * N // 4, 4])],
    "permute_copy": [(IMAGE, [0, 2, 3, 1]), (TALL, [1, 0]), (WIDE, [1, 0])],
    "cat": [([noise(N * N // 4, 2)] * 2, 1), ([ROW] * 100, 0)],
    "stack": [([noise(N * N // 2)] * 2, 1)],
    "constant_pad_nd": [(SMALL_IMAGES, [1] * 4), (FLAT, [1, 1])],
    "slice_copy": [(FLAT, 0, 0, N * N, 2), (TALL, 1, 1, 3)],
    "split_copy": [(TALL, 2, 1)],
    "unbind_copy": [(TALL, 1)],
}


def _changed(call: Case, shape: T, dim: int) -> Case:
    """The call on tensors of another shape, along another dimension."""
    inputs = []
    for argument, value in zip(OPERATORS[call.op].inputs, call.inputs, strict=True):
        if value is X:
            value = shape
        elif argument.name in ("dim", "dims"):
            value = dim if argument.type.rstrip("?") == "int" else [dim]
        inputs.append(value)
    return replace(call, inputs=tuple(inputs))


def variants(op: str) -> Iterator[Case]:
    call, name = CALLS[op], op.partition("::")[2].partition(".")[0]
    names = {argument.name for argument in OPERATORS[op].inputs}
    yield from (case(op, *arguments) for arguments in MORE.get(name, []))
    if name in ("add", "mul", "div", "maximum", "lt") and call.inputs[1] is X:
        for operands in (X, ROW), (X, noise(N, 1)), (X, noise()), (TALL, noise(4)):
            yield replace(call, inputs=(*operands, *call.inputs[2:]))
    if name == "pow" and isinstance(call.inputs[1], float):
        yield from (case(op, X, exponent) for exponent in (2, 3, 0.5, -1))
    if name in ("gather", "scatter", "scatter_add"):
        yield _changed(call, X, 0)
    elif "dim" in names and OPERATORS[op].family in ("reduction", "scan", "softmax", "activation"):
        yield from (_changed(call, *where) for where in ((X, 0), (FLAT, 0), (WIDE, 0), (TALL, 0), (TALL, 1)))
    elif name == "flip":
        yield from (_changed(call, *where) for where in ((X, 0), (TALL, 1)))
