"""Random tensors. They follow the same distributions as the C kernels, but not the same stream."""

import ml_dtypes
import numpy as np

from ...dtypes import Array, DType, kind
from ..arguments import checked_shape
from ..checks import require_kind
from ..promotion import FLOAT32, INT64, cast, widen
from ..registry import reference, require

_LONGEST_PERMUTATION = {"uint8": 2**8, "int8": 2**7, "uint16": 2**16, "int16": 2**15}
_LONGEST_PERMUTATION |= {"float16": 2**11 + 1, "float32": 2**24 + 1}


def _inexact(dtype: DType | None) -> DType:
    dtype = dtype or FLOAT32
    require(kind(dtype) in ("floating", "complex"), "out", f"is {dtype}, which this operator does not take")
    return dtype


@reference("aten::rand.out")
def rand(size: list[int], dtype: DType | None, rng: np.random.Generator) -> Array:
    """Values lie on a grid that the dtype holds exactly, so that none rounds up to 1."""
    dtype = _inexact(dtype)
    steps = 2 ** (ml_dtypes.finfo(dtype).nmant + 1)  # type: ignore[no-untyped-call]
    real, imaginary = rng.integers(steps, size=(2, *checked_shape(size))) / steps
    return cast(real + 1j * imaginary, dtype)


@reference("aten::randn.out")
def randn(size: list[int], dtype: DType | None, rng: np.random.Generator) -> Array:
    dtype = _inexact(dtype)
    real, imaginary = rng.standard_normal((2, *checked_shape(size)))
    return cast((real + 1j * imaginary) / np.sqrt(2) if kind(dtype) == "complex" else real, dtype)


@reference("aten::randperm.out")
def randperm(n: int, dtype: DType | None, rng: np.random.Generator) -> Array:
    dtype = dtype or INT64
    require(kind(dtype) in ("integer", "floating"), "out", f"is {dtype}, which this operator does not take")
    checked_shape([n], "n")
    require(n <= _LONGEST_PERMUTATION.get(dtype.name, n), "n", f"is more than {dtype} can count")
    return cast(rng.permutation(n), dtype)


@reference("aten::native_dropout.out")
def native_dropout(input: Array, p: float, train: bool | None, rng: np.random.Generator) -> tuple[Array, Array]:
    if train is False or not input.size:
        return input.copy(), np.ones(input.shape, np.bool_)
    require_kind(input, "input", "floating")
    require(0 <= p <= 1, "p", "must lie in [0, 1]")
    kept = np.asarray(rng.random(input.shape) >= p)
    return cast(widen(input) * kept * (1 / (1 - p) if p < 1 else 0), input.dtype), kept
