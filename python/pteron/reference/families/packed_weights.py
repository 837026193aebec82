"""Look-ups and matrix products on weights of 8, 4 or 2 bits, with a scale for each row or group of columns.

Unlike the kernels, these take float64 too, which is how the conformance suite measures where terms cancel.
"""

from functools import partial

import numpy as np

from ...dtypes import Array
from ..checks import require_dtype, require_indices, require_kind, require_shape
from ..promotion import cast, widen
from ..registry import reference, require
from .quantization import floating_dtype

_SHIFTS = {4: (4, 0), 2: (0, 2, 4, 6)}  # of the numbers in a byte, first to last


def _unpack(weight: Array, scales: Array, zeros: Array | None, bits: int) -> Array:
    require(weight.dtype == np.uint8 or (weight.dtype == np.int8 and bits == 8), "weight", "has the wrong dtype")
    require(weight.ndim == 2, "weight", "must have 2 dimensions")
    require_kind(scales, "weight_scales", "floating")
    require(scales.ndim in (1, 2) and len(scales) == len(weight), "weight_scales", "must have a row for each row")
    require(all(scales.shape[1:]), "weight_scales", "must have a group")
    zeros = np.zeros(scales.shape) if zeros is None else zeros
    require_kind(zeros, "weight_zero_points", "integer", "floating")
    require_shape(zeros, "weight_zero_points", scales.shape)
    values = widen(weight)
    if bits != 8:
        parts = (values[..., None] >> np.array(_SHIFTS[bits])) % 2**bits - 2 ** (bits - 1)
        values = parts.reshape(len(weight), weight.shape[1] * 8 // bits)
    if scales.ndim == 1:
        scales, zeros = scales[:, None], zeros[:, None]
    columns = values.shape[1]
    group = np.arange(columns) // max(-(-columns // scales.shape[1]), 1)
    return np.asarray((values - widen(zeros)[:, group]) * widen(scales)[:, group])


def embedding(
    bits: int, weight: Array, scales: Array, zeros: Array | None, low: int, high: int, indices: Array,
    code: int | None = None,
) -> Array:  # fmt: skip
    table = _unpack(weight, scales, zeros, bits)
    is_even = scales.ndim == 1 or table.shape[1] % scales.shape[1] == 0
    require(is_even, "weight_scales", "must cut a row into equal groups")
    require_indices(indices, "indices", 0, len(table))
    return cast(np.take(table, indices, axis=0), floating_dtype(code, "dtype", scales.dtype))


for _name, _bits in ("byte", 8), ("4bit", 4), ("2bit", 2):
    _stem = f"quantized_decomposed::embedding_{_name}"
    reference(f"{_stem}.out", f"{_stem}.dtype_out")(partial(embedding, _bits))


def _product(x: Array, matrix: Array) -> Array:
    require_kind(x, "input", "floating")
    require(x.ndim == 2 and x.shape[1] == len(matrix), "input", f"must be a matrix with {len(matrix)} columns")
    return np.asarray(np.einsum("ik,kj->ij", widen(x), matrix))


@reference("pteron::packed_linear.out")
def packed_linear(x: Array, weight: Array, scales: Array, zeros: Array | None, bias: Array | None, bits: int) -> Array:
    require(bits in (2, 4, 8), "bits", "must be 2, 4 or 8")
    result = _product(x, _unpack(weight, scales, zeros, bits).T)
    if bias is not None:
        require_dtype(bias, "bias", x)
        require_shape(bias, "bias", [len(weight)])
        result = result + widen(bias)
    return cast(result, x.dtype)


@reference("quantized_decomposed::mixed_linear.out")
def mixed_linear(x: Array, weight: Array, scales: Array, zeros: Array | None, code: int | None) -> Array:
    return cast(_product(x, _unpack(weight, scales, zeros, 8).T), floating_dtype(code, "dtype", x.dtype))


@reference("quantized_decomposed::mixed_mm.out")
def mixed_mm(x: Array, weight: Array, scales: Array, zeros: Array | None) -> Array:
    require(scales.ndim == 1, "weight_scales", "must be a vector")
    return cast(_product(x, _unpack(weight, scales, zeros, 8)), x.dtype)
