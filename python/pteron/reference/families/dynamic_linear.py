"""The linear layer that quantizes its input as it runs. A level must come out as in XNNPACK, so those steps round
where XNNPACK's do."""

import numpy as np

from ...dtypes import BFLOAT16, Array
from ...formats.dynamic_weights import LEAST_EPS, LONGEST_BLOCK, STEP, WIDE_PANEL, WORD_BYTES
from ..checks import require_shape
from ..promotion import widen
from ..registry import reference, require
from .layer_parts import epilogue, require_alike
from .quantization import range_of

_CHUNK = 64 * WIDE_PANEL  # channels that are widened at a time


def _quantize(x: Array, per_token: bool, eps: float) -> tuple[Array, Array, Array]:
    """The levels, the scales and the zero points. An infinite range has a scale of NaN."""
    low, high = range_of(x, -1 if per_token else None)
    multiplier = 255 / np.maximum(high - low, np.float32(eps) * 255)
    below, above = low * multiplier, high * multiplier
    zero = np.rint(np.where((below - 128) + (above + 127) > 0, -128 - below, 127 - above))
    levels = np.fmin(np.fmax(np.rint(x * multiplier) + zero, -128), 127)
    return widen(levels), np.where(multiplier > 0, 1 / widen(multiplier), np.nan), widen(zero)


def _by_channel(panels: Array, panel: int, word: int = 1) -> Array:
    """From a row for each panel to a row for each channel."""
    return panels.reshape(len(panels), -1, panel, word).swapaxes(1, 2).reshape(len(panels) * panel, -1)


def _weights(stored: Array, scales: Array, zeros: Array, bits: int, panel: int) -> Array:
    """What some panels stand for, as [channel, term]."""
    rows = _by_channel(stored, panel, WORD_BYTES)
    levels = rows.view(np.int8) if bits == 8 else np.stack([rows % 16, rows // 16], -1).astype(np.int8) - 8
    scales, zeros = (widen(_by_channel(each, panel))[..., None] for each in (scales, zeros))
    return np.asarray((levels.reshape(*scales.shape[:2], -1) - zeros) * scales).reshape(len(rows), -1)


@reference("pteron::dynamic_linear.out")
def dynamic_linear(
    input: Array, weight: Array, scales: Array, zeros: Array | None, sums: Array, bias: Array | None,
    depth: int, bits: int, block: int, panel: int, per_token: bool, eps: float,
    residual: Array | None, min: float | None, max: float | None, activation: int,
) -> Array:  # fmt: skip
    require_alike(input, zero_points=zeros, sums=sums, bias=bias, residual=residual)
    require(LEAST_EPS <= eps <= 1, "eps", "must be from 2^-100 to 1")
    require(input.ndim and input.shape[-1], "input", "must have rows that are not empty")
    require(input.shape[-1] == depth, "input", f"must have rows of {depth}")
    require(bits in (4, 8), "bits", "must be 4 or 8")
    require(0 < block <= LONGEST_BLOCK and block % STEP == 0, "block", "must be a multiple of 32, up to 65536")
    require(panel in (1, WIDE_PANEL), "panel", "must be 1 or 16")
    require(sums.ndim == 1, "sums", "must be a vector")
    panels, blocks = -(-len(sums) // panel), -(-depth // block)
    require(weight.dtype == np.uint8, "weight", "must be uint8")
    require_shape(weight, "weight", [panels * panel * blocks * block * bits // 8])
    require(scales.dtype in (input.dtype, BFLOAT16), "scales", "must be float32 or bfloat16")
    require_shape(scales, "scales", [panels * panel * blocks])
    zeros = np.zeros_like(scales) if zeros is None else zeros
    require_shape(zeros, "zero_points", scales.shape)

    padded = np.pad(input.astype(np.float32), [*[(0, 0)] * (input.ndim - 1), (0, -depth % block)])
    levels, scale, zero = _quantize(padded, per_token, eps)
    totals = np.zeros((*input.shape[:-1], panels * panel))
    for first in range(0, len(sums), _CHUNK):
        parts = [each.reshape(panels, -1)[first // panel :][: _CHUNK // panel] for each in (weight, scales, zeros)]
        totals[..., first : first + _CHUNK] = levels @ _weights(parts[0], parts[1], parts[2], bits, panel).T
    results = scale * (totals[..., : len(sums)] - zero * widen(sums))
    return epilogue(results, input.ndim - 1, bias, residual, min, max, activation).astype(input.dtype)
