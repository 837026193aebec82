"""Drop what no output depends on, and mask off gradients that nothing uses.

    a = sin(x)
    b = cos(x)      ->      b = cos(x)
    return b                return b

Writes to state and to inputs stay. So do random draws, so that later draws are the same, and casts from
complex to real, which warn.
"""

from ...ir.flow import Storage, casts_complex_to_real
from ...ir.graph import Call, JumpIfFalse, Label, Node, Value, is_rebinding, reads, writes
from ...ir.rewriter import Rewriter, with_arguments
from ...manifest import OPERATORS
from ..options import Options

_MASKED = [name for name, operator in OPERATORS.items() if operator.masks]


def run(graph: Rewriter, options: Options) -> None:
    needed = _needed(graph)
    for node in graph.walk():
        if node not in needed:
            graph.replace(node)
    for call in graph.calls(*_MASKED):
        _mask_unused(graph, call)


def _needed(graph: Rewriter) -> set[Node]:
    visible = {graph.storage(value) for value in graph.inputs}
    needed = {node for node in graph.walk() if _has_effect(graph, node, visible)}
    pending = [*graph.outputs, *(value for node in needed for value in (*reads(node), *writes(node)))]
    seen: set[Value | Storage] = set()
    while pending:
        value = pending.pop()
        if value in seen:
            continue
        seen.add(value)
        storage, writers = graph.storage(value), list(graph.writers[value])
        if len(storage.members) > 1 and storage not in seen:
            seen.add(storage)
            writers += [node for alias in storage.members for node in graph.writers[alias] if _writes_bytes(node)]
        for node in writers:
            if node not in needed:
                needed.add(node)
                pending += reads(node) + writes(node)
    return needed


def _writes_bytes(node: Node) -> bool:
    return isinstance(node, Call) and not is_rebinding(node)


def _has_effect(graph: Rewriter, node: Node, visible: set[Storage]) -> bool:
    if not isinstance(node, Call) or is_rebinding(node):
        return isinstance(node, Label | JumpIfFalse)
    if any(storage.has_state or storage in visible for storage in map(graph.storage, writes(node))):
        return True
    return node.has("random") or casts_complex_to_real(node)


def _mask_unused(graph: Rewriter, call: Call) -> None:
    mask = call.operator.arguments[call.operator.masks[0]].name
    outputs = {}
    for argument, is_wanted in zip(call.operator.outputs, call[mask], strict=True):
        result = call[argument.name]
        is_needed = is_wanted and (graph.is_used(result) or not graph.is_temporary(result))
        outputs[argument.name] = result if is_needed else None
    masked = with_arguments(call, **outputs, **{mask: [result is not None for result in outputs.values()]})
    if masked.args != call.args:
        graph.replace(call, masked)
