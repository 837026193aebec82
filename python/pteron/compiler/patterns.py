"""Recognize a formula by walking back from its last call.

Each step is true of the values as they are at that call. So a pass replaces only the last call, with one that reads
the formula's inputs, and leaves the others to `dead_code`.
"""

from ..ir.graph import Call, Node, Operand, Tensor, View, is_rebinding, writes
from ..ir.rewriter import Rewriter, constant_data

ADD = ("aten::add.out", "aten::add.Scalar_out")
MUL = ("aten::mul.out", "aten::mul.Scalar_out")
DIV = ("aten::div.out", "aten::div.Scalar_out")
PERMUTE = "aten::permute_copy.out"
RESHAPE = "aten::view_copy.out"

_RESHAPES = (
    RESHAPE,
    "aten::clone.out",
    "aten::squeeze_copy.dim_out",
    "aten::squeeze_copy.dims_out",
    "aten::unsqueeze_copy.out",
    "dim_order_ops::_clone_dim_order.out",
)


def is_row_major(tensor: Tensor) -> bool:
    return tensor.order == tuple(range(len(tensor.shape)))


def number(operand: Operand) -> float | None:
    """The value of a real number, or of a constant with just one."""
    data = constant_data(operand)
    value = data.item() if data is not None and data.size == 1 else operand
    return float(value) if type(value) in (int, float) else None


def is_last_dim(dim: Operand, tensor: Tensor) -> bool:
    return bool(tensor.shape) and dim in (-1, len(tensor.shape) - 1)


def permutation(call: Call) -> list[int] | None:
    """The dimensions of a `permute_copy`, from 0, if they are known and valid."""
    rank = len(call["self"].shape)
    dims = [dim + rank * (dim < 0) for dim in call["dims"] if isinstance(dim, int)]
    return dims if len(call["dims"]) == len(call["out"].shape) == rank and sorted(dims) == [*range(rank)] else None


class Pattern:
    def __init__(self, graph: Rewriter, last: Call) -> None:
        self.graph, self.last = graph, last
        self.nodes: set[Node] = set()  # those that it has walked through

    def call(self, operand: Operand, *ops: str) -> Call | None:
        """The call, of one of these operators, that gives the operand its value."""
        call = self.graph.producer(operand, *ops)
        if call is None or call is self.last or not self.graph.can_delay(call, self.last):
            return None
        self.nodes.add(call)
        return call

    def reshapes(self, tensor: Tensor) -> list[Tensor]:
        """The tensor, and then each that it is a reshape of."""
        chain = [tensor]
        while (source := self._reshaped(chain[-1])) and source.dtype == tensor.dtype and source not in chain:
            chain.append(source)
        return chain

    def scaled(self, tensor: Tensor) -> tuple[Tensor, float] | None:
        """The tensor of the same dtype that this is a multiple of, and the factor."""
        call = self.call(tensor, *MUL, *DIV)
        if call is None:
            return None
        for source, other in (call.args[:2], call.args[1::-1])[: 1 if call.op in DIV else 2]:
            factor = number(other)
            if factor and isinstance(source, Tensor) and source.dtype == tensor.dtype:
                return source, 1 / factor if call.op in DIV else factor
        return None

    def following_reshape(self) -> View | Call | None:
        """The view that alone uses the last call's result, if that call could write the view's result instead."""
        graph, source = self.graph, self.last["out"]
        node = graph.sole_user(source) if graph.is_temporary(source) else None
        if isinstance(node, View):
            result, fits = node.result, not source.dynamic and not node.result.dynamic
        elif isinstance(node, Call) and is_rebinding(node):
            result, fits = node["out"], graph.position[node] == graph.position[self.last] + 1
        else:
            return None
        is_plain = len(graph.writers[result]) == 1 and result not in graph.inputs and not result.supplied
        is_alike = (result.dtype, result.nbytes) == (source.dtype, source.nbytes)
        return node if fits and is_plain and is_alike and is_row_major(source) and is_row_major(result) else None

    def is_private(self) -> bool:
        """Whether nothing else needs what the walk has passed so far, so that replacing it saves the work."""
        values = [value for node in self.nodes for value in writes(node)]
        users = {user for value in values for user in self.graph.users[value]}
        return users <= {*self.nodes, self.last} and self.graph.outputs.isdisjoint(values)

    def _reshaped(self, tensor: Tensor) -> Tensor | None:
        if call := self.call(tensor, *_RESHAPES):
            return call["self"]  # type: ignore[no-any-return]
        if len(self.graph.writers[tensor]) != 1:
            return None
        (node,) = self.graph.writers[tensor]
        if isinstance(node, View) and not node.source.dynamic and not tensor.dynamic:
            source, holds = node.source, node.source.nbytes == tensor.nbytes
        elif isinstance(node, Call) and is_rebinding(node):
            source, holds = node["self"], self.graph.can_delay(node, self.last)
        else:
            return None
        if not (holds and is_row_major(source) and is_row_major(tensor)):
            return None
        self.nodes.add(node)
        return source
