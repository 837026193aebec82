"""Softmax and its logarithm."""

import numpy as np

from ...dtypes import Array
from ..checks import require_kind
from ..promotion import cast, widen
from ..registry import reference, require
from .reduction import axes_of


def _log_probabilities(x: Array, dim: int, half_to_float: bool) -> Array:
    require_kind(x, "self", "floating")
    axes = axes_of(x, dim)
    require(not half_to_float, "half_to_float", "must be false")
    shifted = widen(x) - widen(x).max(axes, keepdims=True, initial=-np.inf)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axes, keepdims=True)))


@reference("aten::_softmax.out")
def softmax(x: Array, dim: int, half_to_float: bool) -> Array:
    return cast(np.exp(_log_probabilities(x, dim, half_to_float)), x.dtype)


@reference("aten::_log_softmax.out")
def log_softmax(x: Array, dim: int, half_to_float: bool) -> Array:
    return cast(_log_probabilities(x, dim, half_to_float), x.dtype)
