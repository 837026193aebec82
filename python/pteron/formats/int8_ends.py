"""What the int8 and int16 inputs and outputs of a method stand for.

A program records it as ExecuTorch does, in constant methods: `input0_scale`, `input0_zp`, `output0_scale` and so on,
after the method's name and an underscore unless that is `forward`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..dtypes import Array
from ..ir.graph import Method, Model, Operand, Symbol, Tensor
from ..ir.quantization import Quantization


class End(NamedTuple):
    """The user's view of a quantized input or output: real = (stored - zero_point) * scale."""

    scale: float
    zero_point: int

    def quantize(self, values: ArrayLike) -> Array:
        return Quantization(*self).levels(values).astype(np.int8)

    def dequantize(self, values: ArrayLike) -> Array:
        return Quantization(*self).reals(values)


class Int16End(End):
    __slots__ = ()

    def quantize(self, values: ArrayLike) -> Array:
        return Quantization(self.scale, self.zero_point, -(2**15), 2**15 - 1).levels(values).astype(np.int16)


Ends = Sequence[End | None]  # None for an input or output that is not quantized


def _names(method: str, end: str, index: int) -> tuple[str, str]:
    stem = f"{end}{index}" if method == "forward" else f"{method}_{end}{index}"
    return f"{stem}_scale", f"{stem}_zp"


def notes(original: Method, compiled: Method) -> list[Method]:
    """The methods that record the ends which were floats in the original, and are quantized now."""
    found = []
    sides = ("input", original.inputs, compiled.inputs), ("output", original.outputs, compiled.outputs)
    for end, before, after in sides:
        for index, (real, stored) in enumerate(zip(before, after, strict=True)):
            if isinstance(stored, Tensor) and stored.quantization and stored.dtype != real.dtype:
                scale, zero_point = _names(original.name, end, index)
                found.append(Method(scale, [], [stored.quantization.scale], []))
                found.append(Method(zero_point, [], [stored.quantization.zero_point], []))
    return found


def recorded(model: Model, method: str) -> tuple[Ends, Ends]:
    """The mappings of the method's inputs, and those of its outputs."""

    def constant(name: str) -> Operand:
        note = model.methods.get(name)
        value = note.outputs[0] if note and note.outputs and not note.nodes else None
        return value.initial if isinstance(value, Symbol) else value

    def mapping(end: str, index: int, stored: Operand) -> End | None:
        kind, half = (Int16End, 2**15) if isinstance(stored, Tensor) and stored.dtype == np.int16 else (End, 2**7)
        scale, zero_point = map(constant, _names(method, end, index))
        is_valid = isinstance(scale, float) and 0 < scale < np.inf and zero_point in range(-half, half)
        return kind(scale, int(zero_point)) if is_valid else None

    ends = model.methods[method]
    inputs = [mapping("input", index, stored) for index, stored in enumerate(ends.inputs)]
    return inputs, [mapping("output", index, stored) for index, stored in enumerate(ends.outputs)]


def note_names(model: Model) -> set[str]:
    """The methods that only record a mapping."""
    return {
        name
        for method in model.methods
        for end, mappings in zip(("input", "output"), recorded(model, method), strict=True)
        for index, mapping in enumerate(mappings)
        if mapping
        for name in _names(method, end, index)
    }
