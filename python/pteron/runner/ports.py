"""Describing a method's inputs and outputs to its caller."""

from collections.abc import Sequence
from typing import NamedTuple

from ..dtypes import DType
from ..formats.nesting import Names, Signature
from ..ir.graph import Method, Operand, Tensor
from .inputs import declared_text

_MOST_SHOWN = 6  # of the inputs, the outputs or the methods


class Port(NamedTuple):
    """An input or an output of a method."""

    name: str | None  # None if the file has none
    dtype: DType | None  # None for a number or a string
    shape: tuple[int, ...]  # the largest, if it is dynamic


def port(name: str | None, operand: Operand) -> Port:
    return Port(name, operand.dtype, operand.shape) if isinstance(operand, Tensor) else Port(name, None, ())


def methods_text(first: Method, signature: Signature, others: Sequence[str]) -> str:
    """One line, with the first method in full and the others by name."""
    inputs = _ports_text(signature.input_names, first.inputs)
    outputs = _ports_text(signature.output_names, first.outputs)
    also = f"; also {_shortened(others)}" if others else ""
    return repr(f"{first.name}({inputs}) -> ({outputs}){also}")[1:-1]  # a name may have control characters


def _ports_text(names: Names, operands: Sequence[Operand]) -> str:
    types = map(declared_text, operands)
    return _shortened([f"{name}: {text}" if name else text for name, text in zip(names, types, strict=True)])


def _shortened(items: Sequence[str]) -> str:
    rest = len(items) - _MOST_SHOWN
    return ", ".join(items[:_MOST_SHOWN]) + (f" and {rest} more" if rest > 0 else "")
