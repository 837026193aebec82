"""What the quantized inputs and outputs of a method stand for, and what all are called.

A program records it as ExecuTorch does, in constant methods: `input0_scale`, `input0_zp`, `output0_scale` and so on,
after the method's name and an underscore unless that is `forward`. Pteron adds `input0_name` and the like, where the
model had names.
"""

from collections.abc import Callable, Sequence
from itertools import chain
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


class Uint8End(End):
    __slots__ = ()

    def quantize(self, values: ArrayLike) -> Array:
        return Quantization(self.scale, self.zero_point, 0, 255).levels(values).astype(np.uint8)


Ends = Sequence[End | None]  # None for an input or output that is not quantized

_KINDS = {"int16": (Int16End, range(-(2**15), 2**15)), "uint8": (Uint8End, range(256))}


def _stem(method: str, end: str, index: int) -> str:
    return f"{end}{index}" if method == "forward" else f"{method}_{end}{index}"


def _stems(method: Method) -> tuple[list[str], list[str]]:
    """How the notes on each input begin, and those on each output."""
    inputs = [_stem(method.name, "input", index) for index in range(len(method.inputs))]
    return inputs, [_stem(method.name, "output", index) for index in range(len(method.outputs))]


def end_notes(method: str, end: str, index: int, quantization: Quantization | None, name: str = "") -> list[Method]:
    """The methods that record one input or output."""
    facts: dict[str, Operand] = {"scale": quantization.scale, "zp": quantization.zero_point} if quantization else {}
    facts |= {"name": name} if name else {}
    return [Method(f"{_stem(method, end, index)}_{key}", [], [fact], []) for key, fact in facts.items()]


def mapping_notes(method: str, end: str, mappings: Ends) -> list[Method]:
    """The methods that record all inputs or all outputs, as `recorded` gives them."""
    return [
        note for at, each in enumerate(mappings) if each for note in end_notes(method, end, at, Quantization(*each))
    ]


def notes(original: Method, compiled: Method) -> list[Method]:
    """The methods that record the ends which were floats in the original, and are quantized now."""
    found = []
    sides = ("input", original.inputs, compiled.inputs), ("output", original.outputs, compiled.outputs)
    for end, before, after in sides:
        for index, (real, stored) in enumerate(zip(before, after, strict=True)):
            if isinstance(stored, Tensor) and stored.dtype != real.dtype:
                found += end_notes(original.name, end, index, stored.quantization)
    return found


def _fact(model: Model, name: str) -> Operand:
    note = model.methods.get(name)
    value = note.outputs[0] if note and note.outputs and not note.nodes else None
    return value.initial if isinstance(value, Symbol) else value


def recorded(model: Model, method: str) -> tuple[Ends, Ends]:
    """The mappings of the method's inputs, and those of its outputs."""

    def mapping(stem: str, stored: Operand) -> End | None:
        kind, levels = _KINDS.get(stored.dtype.name if isinstance(stored, Tensor) else "", (End, range(-128, 128)))
        scale, zero_point = _fact(model, f"{stem}_scale"), _fact(model, f"{stem}_zp")
        is_valid = isinstance(scale, float) and 0 < scale < np.inf and zero_point in levels
        return kind(scale, int(zero_point)) if is_valid else None

    ends = model.methods[method]
    inputs, outputs = _stems(ends)
    return list(map(mapping, inputs, ends.inputs)), list(map(mapping, outputs, ends.outputs))


def end_names(model: Model, method: str) -> tuple[list[str | None], list[str | None]]:
    """The names of the method's inputs, and those of its outputs."""

    def name(stem: str) -> str | None:
        return fact if isinstance(fact := _fact(model, f"{stem}_name"), str) else None

    inputs, outputs = _stems(model.methods[method])
    return list(map(name, inputs)), list(map(name, outputs))


def _noted(model: Model, facts: Callable[[Model, str], Sequence[Sequence[object]]]) -> list[str]:
    """The stems of the ends that have such a fact."""
    return [
        stem
        for name, method in model.methods.items()
        for stem, fact in zip(chain(*_stems(method)), chain(*facts(model, name)), strict=True)
        if fact
    ]


def scale_notes(model: Model) -> set[str]:
    """The methods that only record a mapping."""
    return {f"{stem}_{key}" for stem in _noted(model, recorded) for key in ("scale", "zp")}


def note_names(model: Model) -> set[str]:
    """The methods that only record a mapping or a name."""
    return scale_notes(model) | {f"{stem}_name" for stem in _noted(model, end_names)}
