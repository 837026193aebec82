"""The invariants of a graph. Every pass may rely on them, and must keep them."""

from collections.abc import Iterable

from ..errors import ArgumentError, Error
from .graph import (
    Call,
    JumpIfFalse,
    Label,
    Method,
    Node,
    Tensor,
    View,
    is_opaque,
    is_tiled,
    reads,
    tensors_in,
    values_in,
    writes,
)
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
    if is_tiled(method):
        raise InvalidGraphError(f"{method.name} already runs in bands")
    known = {*values_in(method.inputs), *(value for node in method.nodes for value in writes(node))}
    for position, node in enumerate(method.nodes):
        if any(x not in known and not (x.constant or x.state) and x.nbytes for x in _content_read(node)):
            raise InvalidGraphError(f"{method.name}: node {position} reads a tensor that nothing writes")
    labels = {node for node in method.nodes if isinstance(node, Label)}
    if any(isinstance(node, JumpIfFalse) and node.target not in labels for node in method.nodes):
        raise InvalidGraphError(f"{method.name}: a jump leaves the method")
    verify_nodes(method.name, method.nodes)


def verify_nodes(method: str, nodes: Iterable[Node]) -> None:
    """Check what can be told from each node by itself."""
    if problem := next(filter(None, map(_problem, nodes)), None):
        raise InvalidGraphError(f"{method}: {problem}")


def _content_read(node: Node) -> list[Tensor]:
    """The Cortex-M back end passes its kernels scratch tensors, which hold nothing."""
    scratch = [node.named.get(name) for name in SCRATCH_ARGUMENTS] if isinstance(node, Call) else []
    return [tensor for tensor in tensors_in(reads(node)) if tensor not in scratch]


def _problem(node: Node) -> str | None:
    if isinstance(node, View) and not 0 <= node.offset <= node.source.nbytes - node.result.nbytes:
        return "a view reaches beyond the end of its source"
    if not isinstance(node, Call):
        return None
    if any(isinstance(value, Tensor) and value.constant and value.nbytes for value in writes(node)):
        return f"{node.op} writes a constant"
    try:
        check_call(node)
    except ArgumentError as error:
        return str(error)
    return None
