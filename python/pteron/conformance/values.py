"""Seeded values for the tensors of a case."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from ..dtypes import Array, DType, kind
from .case import T, Values

# plain: any values in range. coarse: multiples of a half, so ties and zeros. special: plain, with edge values mixed in.
Style = Literal["plain", "coarse", "special"]

SPECIAL_FLOATS = (math.nan, math.inf, -math.inf, 0.0, -0.0, 1.0, -1.0, 1e-4, -1e-4, 20.0, -20.0, 100.0, -100.0)


def map_tensors(function: Callable[[Any], Any], value: Any) -> Any:
    """Replace each tensor, or description of one, in an argument or in a list of arguments."""
    if isinstance(value, list | tuple):
        return [map_tensors(function, item) for item in value]
    return function(value) if isinstance(value, T | Values | np.ndarray) else value


def tensors_in(value: Any) -> list[Any]:
    found: list[Any] = []
    map_tensors(found.append, value)
    return found


def _bounds(spec: T, reach: float) -> tuple[float, float]:
    low = spec.low if spec.low is not None else -reach if spec.high is None else min(spec.high - reach, -reach)
    return low, spec.high if spec.high is not None else max(low + reach, reach)


def _integers(spec: T, dtype: DType, count: int, style: Style, rng: np.random.Generator) -> Array:
    least, most = (0, 1) if kind(dtype) == "bool" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
    bounds = _bounds(spec, max(count, 9) if spec.distinct else 2 if style == "coarse" else 9)
    low = min(max(math.ceil(bounds[0]), least), most)
    high = max(min(math.floor(bounds[1]), most), low)
    if spec.distinct:
        return rng.choice(high - low + 1, count, replace=count > high - low + 1) + low
    values = rng.integers(low, high, count, endpoint=True)
    if style == "special":
        return _sprinkle(values, (least, most, least + 1, most - 1, 0, 1), rng)
    return values


def _floats(spec: T, count: int, style: Style, rng: np.random.Generator) -> Array:
    low, high = _bounds(spec, 3)
    if spec.distinct:
        return rng.permutation(np.linspace(low, high, count + 2)[1:-1])
    if style == "coarse" and math.ceil(2 * low) < math.floor(2 * high):
        return rng.integers(math.ceil(2 * low), math.floor(2 * high), count, endpoint=True) / 2
    values = rng.uniform(low, high, count)
    return _sprinkle(values, SPECIAL_FLOATS, rng) if style == "special" else values


def _sprinkle(values: Array, specials: tuple[float, ...], rng: np.random.Generator) -> Array:
    """At times only a few, so that a reduction still has ordinary results to get right."""
    chosen = rng.random(values.size) < rng.choice((0.05, 0.25, 0.9))
    return np.where(chosen, rng.choice(np.array(specials, values.dtype), values.size), values)


def draw(spec: T | Values | Array, dtype: DType, style: Style, rng: np.random.Generator) -> Array:
    """The array that `spec` describes, when `dtype` is under test."""
    if isinstance(spec, np.ndarray):
        return spec.copy()
    if isinstance(spec, Values):
        with np.errstate(all="ignore"):
            return spec.data.copy() if isinstance(spec.data, np.ndarray) else np.array(spec.data).astype(dtype)
    dtype, count = spec.dtype or dtype, math.prod(spec.shape)
    if style == "special" and (spec.finite or spec.low is not None or spec.high is not None):
        style = "plain"
    if kind(dtype) in ("bool", "integer"):
        values = _integers(spec, dtype, count, style, rng)
    elif kind(dtype) == "floating":
        values = _floats(spec, count, style, rng)
    else:
        values = _floats(spec, 2 * count, style, rng).view(np.complex128)
    return values.astype(dtype).reshape(spec.shape)
