"""What is known of an operand when the program is compiled."""

from collections.abc import Sequence

import numpy as np

from ..dtypes import BFLOAT16
from .graph import Call, Operand, Tensor
from .rewriter import Rewriter, constant_data

_FILLS = ("aten::full.out", "aten::full_like.out")


def number_of(graph: Rewriter, operand: Operand) -> float | None:
    """The real number that an operand is, or that a tensor is filled with."""
    if fill := graph.producer(operand, *_FILLS):
        operand = fill["fill_value"]
    data = constant_data(operand)
    if data is None:
        return operand if type(operand) in (int, float) else None
    if not data.size or data.dtype.kind not in "fiu":
        return None
    first = data.flat[0]
    return float(first) if first == data.flat[-1] and (data == first).all() else None


def is_float32(*operands: Operand) -> bool:
    return all(isinstance(operand, Tensor) and operand.dtype == np.float32 for operand in operands)


def is_widening(call: Call) -> bool:
    """Whether it converts 16-bit floats to float32."""
    return call.has("copy") and call.args[0].dtype in (np.float16, BFLOAT16) and is_float32(call.result)


def is_plain(*operands: Operand, shape: Sequence[int] | None = None) -> bool:
    """Whether they are float32 tensors of fixed shapes, and of this one if it is given."""
    return is_float32(*operands) and all(not x.dynamic and (shape is None or x.shape == tuple(shape)) for x in operands)


def is_last_dim(dim: Operand, tensor: Tensor) -> bool:
    return bool(tensor.shape) and dim in (-1, len(tensor.shape) - 1)


def permutation(permute: Call) -> list[int] | None:
    """The dimensions of a `permute_copy`, counted from 0, if they are known."""
    return [dim % len(permute["dims"]) for dim in permute["dims"]] if permute.is_fixed else None


def is_same(graph: Rewriter, one: Operand, other: Operand) -> bool:
    if not isinstance(one, Tensor) or not isinstance(other, Tensor) or one is other:
        return bool(one == other)
    return one.shape == other.shape and has_same_elements(graph, one, other)


def has_same_elements(graph: Rewriter, one: Tensor, other: Tensor) -> bool:
    """Whether two tensors have the same elements in the same logical order, whatever their shapes."""
    is_alike = (one.dtype, one.nbytes) == (other.dtype, other.nbytes) and one.lies_row_major and other.lies_row_major
    if not is_alike:
        return one is other
    if constant_data(one) is not None and constant_data(other) is not None:
        return np.array_equal(one.to_bytes(), other.to_bytes())
    return graph.root(one) == graph.root(other)
