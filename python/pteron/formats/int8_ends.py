"""What the int8 inputs and outputs of a method stand for.

A program records it as ExecuTorch does, in constant methods: `input0_scale`, `input0_zp`, `output0_scale` and so on,
after the method's name and an underscore unless that is `forward`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..dtypes import Array
from ..ir.graph import Method, Model, Operand, Symbol


class Quantization(NamedTuple):
    """real = (stored - zero_point) * scale"""

    scale: float
    zero_point: int

    def quantize(self, values: ArrayLike) -> Array:
        """It rounds as the quantize operators do."""
        with np.errstate(over="ignore"):
            levels = np.rint(np.asarray(values, np.float32) * np.float32(1 / self.scale)) + self.zero_point
        return np.asarray(np.fmin(np.fmax(levels, -128), 127)).astype(np.int8)

    def dequantize(self, values: ArrayLike) -> Array:
        return np.asarray((np.asarray(values, np.float32) - self.zero_point) * np.float32(self.scale))


Ends = Sequence[Quantization | None]  # None for an input or output that is not quantized


def _names(method: str, end: str, index: int) -> tuple[str, str]:
    stem = f"{end}{index}" if method == "forward" else f"{method}_{end}{index}"
    return f"{stem}_scale", f"{stem}_zp"


def notes(method: str, inputs: Ends, outputs: Ends) -> list[Method]:
    return [
        Method(name, [], [value], [])
        for end, mappings in (("input", inputs), ("output", outputs))
        for index, mapping in enumerate(mappings)
        if mapping
        for name, value in zip(_names(method, end, index), mapping, strict=True)
    ]


def recorded(model: Model, method: str) -> tuple[Ends, Ends]:
    """The mappings of the method's inputs, and those of its outputs."""

    def constant(name: str) -> Operand:
        note = model.methods.get(name)
        value = note.outputs[0] if note and note.outputs and not note.nodes else None
        return value.initial if isinstance(value, Symbol) else value

    def mapping(end: str, index: int) -> Quantization | None:
        scale, zero_point = map(constant, _names(method, end, index))
        is_valid = isinstance(scale, float) and 0 < scale < np.inf and zero_point in range(-128, 128)
        return Quantization(scale, int(zero_point)) if is_valid else None

    ends = model.methods[method]
    return [mapping("input", i) for i in range(len(ends.inputs))], [
        mapping("output", i) for i in range(len(ends.outputs))
    ]


def note_names(model: Model) -> set[str]:
    """The methods that only record a mapping."""
    return {note.name for method in model.methods for note in notes(method, *recorded(model, method))}
