"""Tell a difference from rounding.

No fixed tolerance can: a deep net multiplies errors, a near-tie flips a ReLU, and the gradient of a bias before batch
norm is nothing but rounding. So what misses a tight tolerance is held against how far the module itself moves when its
operators round a little worse.
"""

import re
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from ..dtypes import Array, kind
from ..reference.promotion import widen
from ..runner.inputs import type_text
from .subject import tensors_of

# Each is tried with both signs, so that every near-tie within its reach falls the other way once.
NOISE_LEVELS = (1, -1, 4, -4, 16, -16)

_MARGIN = 4  # how many times the module's own movement a difference may be
_TOLERANCES = {"float16": 2**-8, "bfloat16": 2**-5}
_TOLERANCE = 2**-13
_NOISES = {torch.float16: 2**-11, torch.bfloat16: 2**-8}
_NOISE = 2**-19

# The error of a sum is relative to its terms, and that of a function to its value.
_SUMS = re.compile(
    r"mm$|mv$|dot$|conv|^sum|mean|^var|^std|cumsum|(batch|layer|group)_norm|attention|rnn|fft|log_softmax"
)
_LINEAR = ("addmm", "bmm", "convolution", "mean", "mm", "sum")  # on magnitudes, these give the size of their terms
_FUNCTIONS = re.compile(r"^(_?softmax|exp|expm1|log|log1p|tanh|sigmoid|gelu|silu|erf|sin|cos|pow|r?sqrt|div|.*_norm)$")


def _typical(values: Array) -> float:
    """The median size, since a mask can make some elements huge and most of them zero."""
    sizes = np.abs(widen(values.reshape(-1)[:: values.size // 4099 + 1]))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return float(np.median(sizes)) if sizes.size else 0.0


class WorseRounding(TorchDispatchMode):  # type: ignore[misc]
    """Adds noise to the results of inexact operators."""

    supports_higher_order_operators = True

    def __init__(self, level: int) -> None:
        super().__init__()
        self._level, self._generator = level, torch.Generator().manual_seed(abs(level))

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        results, name = op(*args, **kwargs or {}), op.__name__.partition(".")[0]
        is_sum = bool(_SUMS.search(name))
        if not (is_sum or _FUNCTIONS.match(name)):
            return results
        for result in tensors_of(results)[: None if "backward" in name else 1]:
            if not result.is_floating_point():
                continue
            sizes = result.abs().float()
            if is_sum:
                sizes += _typical(sizes.numpy()) * (sizes > 0)
            if name in _LINEAR and result.dtype not in _NOISES:  # 16-bit floats are summed in float32
                sizes += op(*tree_map_only(torch.Tensor, torch.abs, args), **kwargs or {}).abs() / 8
            self._disturb(result, sizes.nan_to_num(0, 0))
        return results

    def _disturb(self, result: Any, sizes: Any) -> None:
        noise = torch.rand(result.shape, generator=self._generator) * 2 - 1
        result += noise * sizes * self._level * _NOISES.get(result.dtype, _NOISE)


def _distances(found: Array, expected: Array) -> Array:
    """Where the module gives NaN, anything will do."""
    got, want = (each if kind(each.dtype) == "complex" else each.astype(np.float64) for each in (found, expected))
    with np.errstate(all="ignore"):
        distances = np.nan_to_num(np.abs(got - want), nan=np.inf, posinf=np.inf)
        return np.where((got == want) | np.isnan(want), 0, distances)


def movement(moved: Any, expected: Any) -> float:
    """How far noise has moved one of the module's values."""
    if not isinstance(moved, np.ndarray) or not isinstance(expected, np.ndarray) or moved.shape != expected.shape:
        return 0.0
    distances = _distances(moved, expected)
    return float(distances[np.isfinite(distances)].max(initial=0))


def difference(found: Any, expected: Any, moved: float = 0.0) -> str | None:
    """How the program's value differs from the module's, if by more than rounding."""
    if not isinstance(found, np.ndarray) or not isinstance(expected, np.ndarray):
        return None if _text(found) == _text(expected) else _contrast(_text(found), _text(expected))
    if _text(found) != _text(expected):
        return _contrast(_text(found), _text(expected))
    if np.array_equal(found, expected):
        return None
    allowed: Any = _MARGIN * moved
    if kind(expected.dtype) in ("floating", "complex"):
        sizes = np.nan_to_num(np.abs(widen(expected)), posinf=0) + _typical(expected)
        allowed += _TOLERANCES.get(expected.dtype.name, _TOLERANCE) * sizes
    excess = _distances(found, expected) - allowed
    if not (wrong := np.count_nonzero(excess > 0)):
        return None
    at = tuple(map(int, np.unravel_index(excess.argmax(), excess.shape)))
    contrast = _contrast(str(found[at]), str(expected[at]))
    return f"at {list(at)} {contrast} ({wrong:,} of {excess.size:,} differ)" if at else contrast


def _text(value: Any) -> str:
    return type_text(value.dtype, value.shape) if isinstance(value, np.ndarray) else repr(value)


def _contrast(found: str, expected: str) -> str:
    return f"is {found} in the program, but {expected} in PyTorch"
