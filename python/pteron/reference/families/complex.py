"""Making complex numbers, and taking them apart."""

import numpy as np

from ...dtypes import KINDS, Array
from ..checks import broadcast_shape, require_dtype, require_kind
from ..elementwise import floated
from ..promotion import cast, widen
from ..registry import reference, require


def _require_parts(**parts: Array) -> None:
    first = next(iter(parts.values()))
    for argument, part in parts.items():
        require(part.dtype in (np.float32, np.float64), argument, f"is {part.dtype}, but must be float32 or float64")
        require_dtype(part, argument, first)
    broadcast_shape(**parts)


def _join(real: Array, imag: Array, like: Array) -> Array:
    """Assigns the parts, because `real + 1j * imag` would turn an infinity into NaN."""
    result = np.empty(np.broadcast(real, imag).shape, np.promote_types(like.dtype, np.complex64))
    result.real, result.imag = real, imag
    return result


@reference("aten::_conj_copy.out")
def conj_copy(self: Array) -> Array:
    require_kind(self, "self", "complex")
    return conj(self)


@reference("aten::_conj_physical.out")
def conj(self: Array) -> Array:
    return np.conj(self) if np.iscomplexobj(self) else self.copy()


@reference("aten::angle.out")
def angle(self: Array) -> Array:
    dtype, (x,) = floated(KINDS, self=self)
    if np.iscomplexobj(x):
        return cast(np.angle(x), self.real.dtype)
    return cast(np.where(np.isnan(x), x, np.pi * (x < 0)), dtype)


@reference("aten::complex.out")
def from_parts(real: Array, imag: Array) -> Array:
    _require_parts(real=real, imag=imag)
    return _join(real, imag, real)


@reference("aten::polar.out")
def polar(radius: Array, phase: Array) -> Array:
    _require_parts(abs=radius, angle=phase)
    return _join(radius * np.cos(widen(phase)), radius * np.sin(widen(phase)), radius)


@reference("aten::view_as_complex_copy.out")
def view_as_complex(self: Array) -> Array:
    _require_parts(self=self)
    require(self.shape[-1:] == (2,), "self", "must have a last dimension of size 2")
    return _join(self[..., 0], self[..., 1], self)


@reference("aten::view_as_real_copy.out")
def view_as_real(self: Array) -> Array:
    require_kind(self, "self", "complex")
    return np.stack([self.real, self.imag], axis=-1)
