"""The linear layer that quantizes its input as it runs. Its `sums` need not be those of the weights to test it."""

from typing import Any

import numpy as np

from ...dtypes import BFLOAT16
from ...formats.dynamic_weights import DYNAMIC_LINEAR
from ...formats.panels import Activation
from ..case import T, Values, case, rejects


def _layer(input: T | Values, channels: int, bits: int, block: int, panel: int, **given: Any) -> dict[str, Any]:
    depth = input.shape[-1] if isinstance(input, T) else np.shape(input.data)[-1]
    blocks = (channels + -channels % panel) * -(-depth // block)
    weight = T(blocks * block * bits // 8, dtype=np.uint8, low=0, high=255)
    scales = T(blocks, dtype=given.pop("scales_dtype", None), low=-0.02, high=0.1)
    zero_points = T(blocks, low=-8, high=8) if given.pop("has_zero_points", False) else None
    tensors = {"input": input, "weight": weight, "scales": scales, "zero_points": zero_points, "bias": T(channels)}
    numbers = {"depth": depth, "bits": bits, "block": block, "panel": panel, "per_token": True, "eps": 1e-25}
    return tensors | {"sums": T(channels, low=-3, high=3)} | numbers | given


def _extreme(bits: int, byte: int, panel: int) -> dict[str, Any]:
    """The largest products, which a sum of 16 bits would not hold."""
    rows = Values([[-1.0] * 64, [1.0] * 64] * 3)
    return _layer(rows, 16, bits, 64, panel, weight=np.full(16 * 8 * bits, byte, np.uint8))


def _changed(name: str, value: Any) -> dict[str, Any]:
    return _layer(T(2, 8), 3, 4, 32, 1) | {name: value}


_SPECIAL = Values([[0.0] * 3, [1e-20, 0, -3e-20], [np.nan, 1, -2], [np.inf, 1, 2], [3e38, -3e38, 0], [0.5, 1.5, 255]])

CASES = [
    *(
        case(DYNAMIC_LINEAR, **arguments)
        for bits in (4, 8)
        for panel in (1, 16)
        for arguments in (
            _layer(T(96), 70, bits, 32, panel, scales_dtype=BFLOAT16),
            _layer(T(15, 128), 53, bits, 64, panel, has_zero_points=True),
            _layer(T(2, 3, 45), 5, bits, 64, panel, per_token=False, eps=2.0**-12, residual=T(2, 3, 5)),
            _layer(T(3, 7), 17, bits, 96, panel, bias=None, min=-1.0, max=20.0, activation=int(Activation.SILU)),
            *(_extreme(bits, byte, panel) for byte in ((0, 255) if bits == 4 else (127, 128))),
        )
    ),
    case(DYNAMIC_LINEAR, **_layer(_SPECIAL, 4, 4, 32, 16, bias=None)),
    case(DYNAMIC_LINEAR, **_layer(T(0, 5), 3, 8, 32, 1)),
    case(DYNAMIC_LINEAR, **_layer(T(2, 5), 0, 8, 32, 16)),
    *(
        rejects(DYNAMIC_LINEAR, **_changed(name, wrong), blame=name)
        for name, wrong in (
            ("input", T(2, 0)),
            ("input", T(2, 7)),
            ("weight", T(47, dtype=np.uint8)),
            ("scales", T(3, dtype=np.float16)),
            ("zero_points", T(4)),
            ("sums", T(3, 1)),
            ("bits", 2),
            ("block", 16),
            ("panel", 8),
            ("eps", 0.0),
        )
    ),
]
