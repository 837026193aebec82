"""Formulas as Python writes them: `g * (1 - y * y)` appends three calls to a builder."""

from dataclasses import dataclass

import numpy as np

from ....ir.builder import Builder
from ....ir.graph import Operand, Tensor


@dataclass(frozen=True, eq=False)
class Term:
    """A tensor, and the builder that gets the calls on it. The other operand is a term, a tensor or a number."""

    b: Builder
    tensor: Tensor

    def call(self, op: str, *others: Operand) -> "Term":
        return Term(self.b, self.b.call(op, self.tensor, *map(plain, others)))

    def apply(self, function: str) -> "Term":
        """A function of ATen with one argument, such as "cos"."""
        return self.call(f"aten::{function}.out")

    def where(self, chosen: Operand, otherwise: Operand) -> "Term":
        """For a term of bools."""
        return self.call("aten::where.self_out", self._as_tensor(chosen), self._as_tensor(otherwise))

    def compare(self, relation: str, other: Operand) -> "Term":
        """The relation is one of ATen's, such as "le"."""
        return self._binary(other, f"aten::{relation}.Tensor_out", f"aten::{relation}.Scalar_out")

    def __add__(self, other: Operand) -> "Term":
        return self._binary(other, "aten::add.out", "aten::add.Scalar_out")

    def __sub__(self, other: Operand) -> "Term":
        return self._binary(other, "aten::sub.out", "aten::sub.Scalar_out")

    def __rsub__(self, number: Operand) -> "Term":
        return self.call("aten::rsub.Scalar_out", number)

    def __mul__(self, other: Operand) -> "Term":
        return self if other == 1 else self._binary(other, "aten::mul.out", "aten::mul.Scalar_out")

    def __truediv__(self, other: Operand) -> "Term":
        return self if other == 1 else self._binary(other, "aten::div.out", "aten::div.Scalar_out")

    def __pow__(self, other: Operand) -> "Term":
        return self if other == 1 else self._binary(other, "aten::pow.Tensor_Tensor_out", "aten::pow.Tensor_Scalar_out")

    def __neg__(self) -> "Term":
        return self.apply("neg")

    def __or__(self, other: "Term") -> "Term":
        return self.call("aten::bitwise_or.Tensor_out", other)

    def _binary(self, other: Operand, of_tensors: str, of_number: str) -> "Term":
        return self.call(of_tensors if isinstance(other, Term | Tensor) else of_number, other)

    def _as_tensor(self, operand: Operand) -> Operand:
        return self.b.constant(operand, np.float32) if isinstance(operand, int | float) else operand


def plain(operand: Operand) -> Operand:
    """The tensor of a term. Anything else stays as it is."""
    return operand.tensor if isinstance(operand, Term) else operand
