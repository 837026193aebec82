"""A trial: a case made concrete, with what the reference says of it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..dtypes import DType
from ..errors import ArgumentError
from ..manifest import OPERATORS, Operator
from ..reference import evaluate
from .case import Case
from .values import Style, draw, map_tensors, tensors_in

MAX_ELEMENTS = 1 << 19


class Mismatch(Exception):
    """A trial has failed."""


def fits(shape: tuple[int, ...]) -> bool:
    """Whether a result is small enough to check."""
    return math.prod(max(size, 1) for size in shape) <= MAX_ELEMENTS


@dataclass(frozen=True)
class Trial:
    case: Case
    dtype: DType
    seed: int
    style: Style = "plain"
    as_written: bool = False  # then the reference must accept it, or refuse it with the case's blame
    extreme: bool = False  # a number in it is near the end of its range
    shuffled: bool = False  # tensors get random dim orders
    overlay: str = ""  # the input whose memory the first output shares
    misfit: bool = False  # an output is too small, which C must refuse
    resized: tuple[Case, ...] = ()  # the same call at other sizes, to run in turn on one dynamic program

    @property
    def operator(self) -> Operator:
        return OPERATORS[self.case.op]

    @property
    def out_dtype(self) -> DType | None:
        return (self.case.out_dtype or self.dtype) if "out_dtype" in self.operator.flags else None

    @cached_property
    def inputs(self) -> list[Any]:
        rng = np.random.default_rng(self.seed)
        inputs: list[Any] = map_tensors(lambda spec: draw(spec, self.dtype, self.style, rng), self.case.inputs)
        for array in tensors_in(inputs):
            array.flags.writeable = False
        return [
            [value] * max(argument.length, 1) if argument.code in "Nn" and isinstance(value, int) else value
            for argument, value in zip(self.operator.inputs, inputs, strict=True)
        ]

    def __getitem__(self, name: str) -> Any:
        """An input by its name."""
        return self.inputs[self.operator.position(name)]

    @cached_property
    def _verdict(self) -> list[Any] | ArgumentError | None:
        try:
            results = evaluate(self.case.op, self.inputs, self.out_dtype)
        except ArgumentError as refusal:
            if self.as_written and refusal.argument != self.case.blame:
                raise Mismatch(f"the reference refuses: {refusal.argument} {refusal.problem}") from None
            return refusal
        except (MemoryError, OverflowError, ValueError):
            if self.extreme:
                return None
            raise
        if self.as_written and self.case.blame:
            raise Mismatch(f"the reference accepts it, but should refuse {self.case.blame}")
        return results if self.as_written or all(fits(array.shape) for array in tensors_in(results)) else None

    @property
    def results(self) -> list[Any] | None:
        """What each written argument becomes. None if the reference refuses, or the answer is too large to check."""
        return self._verdict if isinstance(self._verdict, list) else None

    @property
    def refusal(self) -> str:
        """Why the reference refuses the call, if it does."""
        verdict = self._verdict
        return f"{verdict.argument} {verdict.problem}" if isinstance(verdict, ArgumentError) else ""

    @property
    def has_fixed_values(self) -> bool:
        return not self.operator.flags.keys() & {"random", "unspecified"}

    def __str__(self) -> str:
        arguments = [f"{a.name}={describe(value)}" for a, value in zip(self.operator.inputs, self.inputs, strict=True)]
        notes = [
            f"to {self.out_dtype}" if self.out_dtype else "",
            f"{self.style} values" if self.style != "plain" else "",
            "random dim orders" if self.shuffled else "",
            f"in place over {self.overlay}" if self.overlay else "",
            "an output too small" if self.misfit else "",
            "dynamic shapes" if self.resized else "",
        ]
        return ", ".join(filter(None, [f"{self.case.op}({', '.join(arguments)})", *notes]))


def describe(value: Any) -> str:
    """An argument in brief: a tensor shows its values only if it has very few."""
    if isinstance(value, np.ndarray):
        shown = f"{{{', '.join(map(str, value.flat))}}}" if 0 < value.size <= 4 else ""
        return f"{value.dtype}{list(value.shape)}{shown}"
    return f"[{', '.join(map(describe, value))}]" if isinstance(value, list) else repr(value)
