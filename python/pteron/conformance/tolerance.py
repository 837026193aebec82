"""How far a floating-point result may lie from the reference's.

The bound is a few units in the last place. Where terms cancel no kernel can meet that, so an element also
gets the error that rounding the inputs by a few units would cause, which is measured on the reference.
"""

from typing import Any

import ml_dtypes
import numpy as np

from ..dtypes import BY_CODE, CODES, Array, DType, kind
from ..errors import ArgumentError
from ..reference import evaluate
from ..reference.promotion import widen
from .trial import Trial
from .values import map_tensors, tensors_in

# Families that only move or choose values, and so get no tolerance.
EXACT = {"primitive", "cast", "view", "rearrange", "padding", "comparison", "logic", "sorting", "streaming"}

# Families where the sign of a zero is defined, and does not depend on the order of work.
SIGNED_ZERO = {"cast", "view", "rearrange", "padding", "unary", "arithmetic"}

# Families whose usual formulas err relative to 1 (as in 1 + erf x), or to the largest result (as an FFT does).
RELATIVE_TO_ONE = {"activation", "softmax", "scan", "recurrent", "recurrent_backward"}
RELATIVE_TO_LARGEST = {"fft", "resampling", "normalization", "transformer", "llama"}

_finfo: Any = ml_dtypes.finfo

_NUDGE = 2.0**-30
_PROBES = 8


def relative(dtype: DType) -> float:
    """2 epsilons for the 16-bit floats, which are computed in float32 and rounded once; 16 for the others."""
    return float(_finfo(dtype).eps) * (2 if dtype.itemsize == 2 else 16)


def rounding_error(family: str, expected: Array) -> Array:
    """The error allowed in each element of a well-conditioned result."""
    size = np.nan_to_num(np.abs(widen(expected)), nan=0, posinf=0)
    floor = 1 if family in RELATIVE_TO_ONE else size.max(initial=1) if family in RELATIVE_TO_LARGEST else 0
    computed_in = np.promote_types(np.float32, expected.dtype)
    underflow = max(_finfo(expected.dtype).smallest_subnormal.item(), np.finfo(computed_in).tiny.item())
    return np.asarray(relative(expected.dtype) * size + relative(computed_in) * floor / 4 + underflow)


def _inexact(dtype: DType) -> bool:
    return kind(dtype) in ("floating", "complex")


def widest(dtype: DType) -> DType:
    return widen(np.zeros(0, dtype)).dtype if _inexact(dtype) else dtype


def nudged_results(trial: Trial, step: float, seed: int) -> list[Array]:
    """The reference's tensors in double precision, with each input moved by a random share of `step` of itself."""
    rng = np.random.default_rng(seed)

    def nudge(array: Array) -> Array:
        if not _inexact(array.dtype):
            return array
        return np.asarray(widen(array) * (1 + step * rng.standard_normal(array.shape)))

    inputs = map_tensors(nudge, trial.inputs)
    for position, argument in enumerate(trial.operator.inputs):
        value: Any = inputs[position]
        if argument.type.startswith("ScalarType") and value in BY_CODE:
            inputs[position] = CODES[widest(BY_CODE[value])]
        elif isinstance(value, float) and not value.is_integer():
            inputs[position] = value * (1 + step * rng.standard_normal())
    dtype = None if trial.out_dtype is None else widest(trial.out_dtype)
    return [widen(array) for array in tensors_in(evaluate(trial.case.op, inputs, dtype))]


def sensitivity(trial: Trial, index: int, like: Array) -> Array:
    """How much each element of result tensor `index` moves, per relative change of the inputs.

    Each probe goes both ways and keeps the smaller move, so a jump, as of floor at an integer, excuses nothing.
    """
    largest = np.zeros(like.shape)
    try:
        centre = nudged_results(trial, 0, 0)[index]
        for seed in range(_PROBES):
            up, down = (nudged_results(trial, way, seed)[index] for way in (_NUDGE, -_NUDGE))
            if up.shape == down.shape == centre.shape == like.shape:
                move = np.minimum(np.abs(up - centre), np.abs(down - centre))
                largest = np.maximum(largest, np.nan_to_num(move, nan=0, posinf=0) / _NUDGE)
    except ArgumentError:
        pass  # the call does not exist in double precision, so it gets no allowance
    return largest


def allowed_error(trial: Trial, index: int, expected: Array) -> Array:
    """The bound for each element of `expected`, which is result tensor `index` of the trial."""
    if trial.operator.family in EXACT:
        return np.zeros(expected.shape)
    with np.errstate(all="ignore"):
        conditioning = relative(expected.dtype) / 2 * sensitivity(trial, index, expected)
    return np.asarray(rounding_error(trial.operator.family, expected) + conditioning)
