"""Tensors made from numbers."""

import math

import numpy as np

from ...dtypes import Array, DType, Number, kind
from ..arguments import PRESERVE, check_dim_order, check_memory_format, checked_shape, filled
from ..promotion import FLOAT32, INT64, cast, result_type
from ..registry import reference, require


@reference("aten::zeros.out")
def zeros(size: list[int], dtype: DType | None) -> Array:
    return np.zeros(checked_shape(size), dtype or FLOAT32)


@reference("aten::ones.out")
def ones(size: list[int], dtype: DType | None) -> Array:
    return np.ones(checked_shape(size), dtype or FLOAT32)


@reference("aten::empty.out")
def empty(size: list[int], memory_format: int | None, dtype: DType | None) -> Array:
    require(memory_format != PRESERVE, "memory_format", "has no format to preserve")
    check_memory_format(memory_format, len(size))
    return zeros(size, dtype)


@reference("aten::empty_permuted.out")
def empty_permuted(size: list[int], physical_layout: list[int], dtype: DType | None) -> Array:
    check_dim_order(physical_layout, len(size), "physical_layout")
    return zeros(size, dtype)


@reference("dim_order_ops::_empty_dim_order.out")
def empty_dim_order(size: list[int], dim_order: list[int] | None, dtype: DType | None) -> Array:
    check_dim_order(dim_order, len(size))
    return zeros(size, dtype)


@reference("aten::full.out")
def full(size: list[int], fill_value: Number, dtype: DType | None) -> Array:
    return filled(checked_shape(size), fill_value, dtype or result_type(fill_value), "fill_value")


@reference("aten::full_like.out")
def full_like(self: Array, fill_value: Number, memory_format: int | None, dtype: DType | None) -> Array:
    check_memory_format(memory_format, self.ndim)
    return filled(self.shape, fill_value, dtype or self.dtype, "fill_value")


@reference("aten::scalar_tensor.out")
def scalar_tensor(s: Number, dtype: DType | None) -> Array:
    return filled((), s, dtype or FLOAT32, "s")


@reference("aten::fill.Scalar_out")
def fill_scalar(self: Array, value: Number) -> Array:
    return filled(self.shape, value, self.dtype, "value")


@reference("aten::fill.Tensor_out")
def fill_tensor(self: Array, value: Array) -> Array:
    require(value.ndim == 0, "value", "must have no dimensions")
    return np.full(self.shape, cast(value, self.dtype), self.dtype)


@reference("aten::arange.start_out")
def arange_start(start: Number, end: Number, step: Number, dtype: DType | None) -> Array:
    """Integer dtypes truncate the start and the step. Only int64 does so before it counts the elements."""
    whole = float not in (type(start), type(end), type(step))
    dtype = dtype or (INT64 if whole else FLOAT32)
    require(kind(dtype) in ("integer", "floating"), "out", f"is {dtype}, which this operator does not take")
    integer = kind(dtype) == "integer"
    for argument, value in (("start", start), ("end", end), ("step", step)):
        require(-(2**63) <= value < 2**63 if integer else math.isfinite(value), argument, "is out of range")
    require((int(step) if dtype == INT64 else step) != 0, "step", "must not be zero")
    require(end >= start if step > 0 else end <= start, "end", "lies on the wrong side of start for this step")
    exact = whole or dtype == INT64
    span = -((int(start) - int(end)) // int(step)) if exact else (float(end) - float(start)) / step
    require(span <= 2**31 - 1, "end", "gives 2^31 elements or more")
    number = int if whole or integer else float
    return cast(number(start) + number(step) * np.arange(math.ceil(span)), dtype)


@reference("aten::arange.out")
def arange(end: Number, dtype: DType | None) -> Array:
    return arange_start(0, end, 1, dtype)


def _frequencies(n: int, d: float, dtype: DType | None, one_sided: bool) -> Array:
    dtype = dtype or FLOAT32
    require(kind(dtype) == "floating", "out", f"is {dtype}, which this operator does not take")
    require(0 <= n < 2**31, "n", f"gives a size of {n}")
    (count,) = checked_shape([n // 2 + 1 if one_sided else n], "n")
    bins = np.arange(count) if one_sided else np.roll(np.arange(n) - n // 2, -(n // 2))
    return cast(bins / np.float64(n * d), dtype)


@reference("aten::fft_fftfreq.out")
def fftfreq(n: int, d: float, dtype: DType | None) -> Array:
    return _frequencies(n, d, dtype, one_sided=False)


@reference("aten::fft_rfftfreq.out")
def rfftfreq(n: int, d: float, dtype: DType | None) -> Array:
    return _frequencies(n, d, dtype, one_sided=True)


def _triangle(row: int, col: int, offset: int, dtype: DType | None, lower: bool) -> Array:
    require(dtype is None or dtype in (np.int32, np.int64), "out", "must be int32 or int64")
    checked_shape([row], "row")
    checked_shape([col], "col")
    offset = min(max(offset, -row), col)
    rows = np.arange(max(-offset, 0), row) if lower else np.arange(min(row, col - offset))
    edge = np.clip(rows + offset + lower, 0, col)
    first, counts = (np.zeros_like(edge), edge) if lower else (edge, col - edge)
    _, total = checked_shape([2, int(counts.sum())], "row")
    columns = np.arange(total) + np.repeat(first - (np.cumsum(counts) - counts), counts)
    return np.stack([np.repeat(rows, counts), columns]).astype(dtype or INT64)


@reference("aten::tril_indices.out")
def tril_indices(row: int, col: int, offset: int, dtype: DType | None) -> Array:
    return _triangle(row, col, offset, dtype, lower=True)


@reference("aten::triu_indices.out")
def triu_indices(row: int, col: int, offset: int, dtype: DType | None) -> Array:
    return _triangle(row, col, offset, dtype, lower=False)
