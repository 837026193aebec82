"""The invariants of a graph. Every pass may rely on them, and must keep them."""

from ..errors import ArgumentError, Error
from .graph import Call, JumpIfFalse, Method, Node, Tensor, View, is_opaque, reads, tensors_in, values_in, writes
from .inference import check_call

SCRATCH_ARGUMENTS = ("scratch", "output_scratch")


class InvalidGraphError(Error):
    pass


def verify(method: Method) -> None:
    """Raise InvalidGraphError unless all of these hold:

    - Each call is of a known operator. Its arguments fit together, and its outputs are what its rule gives.
    - Each tensor that is read is an input, a constant or state, or some node writes it. No node writes a constant.
    - Each view lies within its source, and each jump lands in the method.
    """
    if any(map(is_opaque, method.nodes)):
        raise InvalidGraphError(f"{method.name} has a delegate or an unknown operator")
    nodes = set(method.nodes)
    known = {*values_in(method.inputs), *(value for node in nodes for value in writes(node))}
    for position, node in enumerate(method.nodes):
        unset = [x for x in _content_read(node) if x not in known and not (x.constant or x.state) and x.nbytes]
        problem = "it reads a tensor that nothing writes" if unset else _problem(node, nodes)
        if problem:
            raise InvalidGraphError(f"{method.name}: node {position}: {problem}")


def _content_read(node: Node) -> list[Tensor]:
    """The Cortex-M back end passes its kernels scratch tensors, which hold nothing."""
    scratch = [node.named.get(name) for name in SCRATCH_ARGUMENTS] if isinstance(node, Call) else []
    return [tensor for tensor in tensors_in(reads(node)) if tensor not in scratch]


def _problem(node: Node, nodes: set[Node]) -> str | None:
    if isinstance(node, View) and not 0 <= node.offset <= node.source.nbytes - node.result.nbytes:
        return "it is a view beyond the end of its source"
    if isinstance(node, JumpIfFalse) and node.target not in nodes:
        return "it jumps out of the method"
    if not isinstance(node, Call):
        return None
    if any(isinstance(value, Tensor) and value.constant and value.nbytes for value in writes(node)):
        return f"{node.op} writes a constant"
    try:
        check_call(node)
    except ArgumentError as error:
        return str(error)
    return None
