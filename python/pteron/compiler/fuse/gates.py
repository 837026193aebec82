"""Read the gates of a recurrent step as sums of matrix products and constants, however they were sliced and added."""

from typing import NamedTuple

import numpy as np

from ...dtypes import Array
from ...ir.graph import Call, Tensor, tensors_in
from ...ir.matcher import Name, Op, matches_at
from ...ir.operands import is_plain
from ...ir.rewriter import Rewriter, constant_data
from ..elements import Elements
from ..layers import PRODUCT, channels_of

_PRODUCT = PRODUCT | Op("bmm", Name("input"), Name("weight"))
_MOST_SUMS = 4  # one inside another: two products, and a bias for each


class Product(NamedTuple):
    """rows @ matrix[channels].T"""

    rows: Array  # the numbers of their elements, as [batch, terms]
    matrix: Array
    channels: Array

    @property
    def weight(self) -> Array:
        return self.matrix[self.channels]

    def has_weight_of(self, other: "Product") -> bool:
        """Each step has its own transpose of the matrix, which mostly lies in the same memory."""
        is_alias = self.matrix.__array_interface__ == other.matrix.__array_interface__
        return np.array_equal(self.channels, other.channels) and (is_alias or np.array_equal(self.matrix, other.matrix))


class Sum(NamedTuple):
    products: list[Product]
    constant: Array  # [batch, channels]


class Gates:
    def __init__(self, graph: Rewriter, elements: Elements) -> None:
        self._graph, self._elements = graph, elements

    def read(self, gates: list[Tensor]) -> Sum | None:
        """Tensors of [batch, units] side by side, if they multiply the same rows."""
        numbers = [self._elements.numbers(gate).reshape(-1, gate.shape[-1]) for gate in gates]
        if whole := self._sum(np.hstack(numbers), _MOST_SUMS):
            return whole
        found = [self._sum(each, _MOST_SUMS) for each in numbers]
        sums = [each for each in found if each]
        if len(sums) < len(found) or len({len(each.products) for each in sums}) > 1:
            return None
        products = []
        for first in sums[0].products:
            alike = [[x for x in each.products if np.array_equal(x.rows, first.rows)] for each in sums]
            if any(len(each) != 1 for each in alike):
                return None
            products.append(stacked([each[0] for each in alike]))
        return Sum(products, np.hstack([each.constant for each in sums]))

    def _sum(self, numbers: Array, depth: int) -> Sum | None:
        part = self._elements.part(numbers)
        if part is None:
            return None
        if (data := constant_data(part.origin)) is not None:
            return Sum([], data.ravel()[part.positions].astype(np.float64))
        call = self._graph.producer(part.origin)
        if call is None or not is_plain(*tensors_in(call.args)):
            return None
        if call.op != "aten::add.out":
            return self._product(call, part.positions)
        if call["alpha"] != 1 or not depth:
            return None
        indices = np.unravel_index(part.positions, part.origin.shape)
        terms = (np.broadcast_to(self._elements.numbers(call[name]), part.origin.shape) for name in ("self", "other"))
        one, other = (self._sum(term[indices], depth - 1) for term in terms)
        return Sum(one.products + other.products, one.constant + other.constant) if one and other else None

    def _product(self, call: Call, positions: Array) -> Sum | None:
        match = next(matches_at(self._graph, call, _PRODUCT), None)
        matrix = constant_data(match["weight"]) if match else None
        if matrix is not None and matrix.ndim == 3 and len(matrix) and (matrix == matrix[0]).all():
            matrix = matrix[0]  # a small weight is folded with its copies for each step
        if match is None or matrix is None or matrix.ndim != 2 or not matrix.size:
            return None
        matrix = matrix.T if channels_of(call).in_weight else matrix
        bias = np.zeros(()) if match["bias"] is None else constant_data(match["bias"])
        rows, channels = np.divmod(positions, len(matrix))
        if bias is None or (rows != rows[:, :1]).any() or (channels != channels[0]).any():
            return None
        inputs = self._elements.numbers(match["input"]).reshape(-1, matrix.shape[1])
        constant = np.broadcast_to(bias, call.result.shape).flat[positions]
        return Sum([Product(inputs[rows[:, 0]], matrix, channels[0])], constant.astype(np.float64))


def stacked(products: list[Product]) -> Product:
    """One product with the channels of them all."""
    first = products[0]
    if all(each.matrix.__array_interface__ == first.matrix.__array_interface__ for each in products):
        return first._replace(channels=np.concatenate([each.channels for each in products]))
    matrix = np.vstack([each.weight for each in products])
    return Product(first.rows, matrix, np.arange(len(matrix)))
