"""Convolution and its gradients.

Weights are finite: whether an infinite weight times padding is NaN varies between PyTorch's own back ends.
"""

from itertools import product
from typing import Any

import numpy as np

from ...reference.families.convolution import convolution
from ..case import Case, T, case, rejects

FORWARD, BACKWARD = "aten::convolution.out", "aten::convolution_backward.out"
PLAIN: dict[str, Any] = {
    "stride": [1],
    "padding": [0],
    "dilation": [1],
    "transposed": False,
    "output_padding": [0],
    "groups": 1,
}

Shape = tuple[int, ...]

LAYERS: list[tuple[Shape, Shape, dict[str, Any]]] = [
    ((2, 3, 9), (4, 3, 3), {}),
    ((1, 4, 70), (6, 2, 4), {"stride": [3], "padding": [5], "dilation": [2], "groups": 2}),
    ((2, 3, 9, 8), (7, 3, 3, 3), {"padding": [1, 1]}),
    ((1, 1, 11, 6), (3, 1, 5, 4), {"stride": [2, 2], "padding": [2, 1]}),
    ((1, 2, 7, 9), (1, 2, 2, 3), {"stride": [1, 2], "padding": [0, 3], "dilation": [3, 2]}),
    ((5, 7, 14, 14), (15, 7, 3, 3), {"padding": [1]}),
    ((2, 2, 33, 31), (3, 2, 3, 5), {"padding": [2, 4], "dilation": [2, 2]}),
    ((1, 2, 40, 3), (2, 2, 3, 9), {"padding": [1, 4]}),
    ((1, 2, 1100), (2, 2, 5), {"padding": [3]}),
    ((2, 5, 5, 7), (9, 5, 1, 1), {}),
    ((1, 3, 6, 6), (2, 3, 1, 1), {"stride": [2]}),
    ((3, 2, 3, 3), (4, 2, 3, 3), {}),
    ((2, 5, 9, 5), (5, 1, 3, 3), {"padding": [1], "groups": 5}),
    ((1, 3, 8, 8), (3, 1, 3, 3), {"stride": [2], "padding": [1], "groups": 3}),
    ((1, 18, 7, 6), (18, 1, 5, 3), {"stride": [2, 1], "padding": [3, 1], "dilation": [1, 2], "groups": 18}),
    ((1, 2, 300), (2, 1, 4), {"padding": [5], "groups": 2}),
    ((1, 2, 5, 5), (6, 1, 2, 2), {"groups": 2}),
    ((1, 2, 4, 5, 6), (3, 2, 2, 3, 2), {"stride": [1, 2, 1], "padding": [1, 0, 1], "dilation": [2, 1, 1]}),
    ((0, 2, 5, 5), (3, 2, 2, 2), {}),
    ((2, 3, 7), (3, 2, 3), {"transposed": True}),
    ((1, 2, 4), (2, 3, 2), {"transposed": True, "stride": [5], "output_padding": [3]}),
    (
        (1, 4, 4, 5),
        (4, 3, 3, 3),
        {"transposed": True, "stride": [2], "padding": [1], "output_padding": [1, 0], "groups": 2},
    ),
    ((1, 2, 3, 4), (2, 2, 3, 4), {"transposed": True, "stride": [4, 1], "dilation": [6, 2], "output_padding": [5, 1]}),
    ((2, 3, 4, 4), (3, 1, 2, 2), {"transposed": True, "stride": [2]}),
    ((1, 3, 4, 4), (3, 1, 3, 3), {"transposed": True, "stride": [2], "padding": [1], "groups": 3}),
    ((1, 2, 2, 3, 3), (2, 2, 2, 2, 3), {"transposed": True, "stride": [2, 1, 2], "padding": [0, 1, 1]}),
]

REFUSED: list[tuple[str, Shape, Shape, dict[str, Any]]] = [
    ("input", (1, 3, 5), (2, 2, 3), {}),
    ("input", (2, 5), (2, 2, 3), {}),
    ("input", (1, 2, 2), (2, 2, 3), {}),
    ("input", (1, 2, 1), (2, 2, 2), {"transposed": True, "padding": [1]}),
    ("weight", (1, 2), (2, 2), {}),
    ("weight", (1, 4, 5), (3, 2, 3), {"groups": 2}),
    ("weight", (1, 2, 5), (2, 2, 0), {}),
    ("groups", (1, 2, 5), (2, 2, 3), {"groups": 0}),
    ("stride", (1, 2, 5), (2, 2, 3), {"stride": [0]}),
    ("stride", (1, 2, 5), (2, 2, 3), {"stride": [1, 1]}),
    ("padding", (1, 2, 5), (2, 2, 3), {"padding": [-1]}),
    ("dilation", (1, 2, 5), (2, 2, 3), {"dilation": [0]}),
    ("output_padding", (1, 2, 5), (2, 2, 3), {"transposed": True, "output_padding": [1]}),
]


def _both_ways(input: Shape, weight: Shape, options: dict[str, Any], masks: list[tuple[bool, ...]]) -> list[Case]:
    options = PLAIN | options
    out = convolution(np.zeros(input), np.zeros(weight), None, **options).shape
    # PyTorch dilates and transposes no integers but int64.
    only = "floating,int64" if options["transposed"] or options["dilation"] != [1] else ""
    x, w = T(*input), T(*weight, finite=True)
    # In the weight's gradient, the features play the weight's part.
    image, gradient = T(*input, finite=options["transposed"]), T(*out, finite=True)
    return [
        case(FORWARD, x, w, T(out[1]), only=only, **options),
        case(FORWARD, x, w, None, only="float32", **options),
        *(case(BACKWARD, gradient, image, w, [out[1]], output_mask=list(mask), **options) for mask in masks),
    ]


CASES = [
    *(each for layer in LAYERS for each in _both_ways(*layer, [(True, True, True)])),
    *_both_ways((2, 2, 4, 4), (3, 2, 2, 2), {}, list(product([False, True], repeat=3))),
    *(rejects(FORWARD, T(*x), T(*w), None, blame=blame, **PLAIN | options) for blame, x, w, options in REFUSED),
    rejects(FORWARD, T(1, 2, 5), T(3, 2, 3), T(2), blame="bias", **PLAIN),
    rejects(FORWARD, T(1, 2, 5), T(3, 2, 3), None, blame="input", only="bool", **PLAIN),
    rejects(BACKWARD, T(1, 3, 4), T(1, 2, 5), T(3, 2, 3), None, output_mask=[True] * 3, blame="grad_output", **PLAIN),
]
