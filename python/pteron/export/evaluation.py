"""Make `predict` what the module does after `eval()`.

The loader derives a prediction from the training method, by turning off dropout and batch statistics. Where the module
does something else, as with a branch on `self.training`, the file gets a `predict` method that is traced from it.
"""

import zlib
from collections.abc import Collection, Hashable, Mapping
from typing import Any

from ..compiler.canonicalize import dead_code
from ..compiler.differentiate.prediction import derive, share_state
from ..compiler.differentiate.scores import find_scores
from ..compiler.options import Options
from ..errors import Error
from ..formats.training_layout import prediction_name
from ..ir.graph import Call, Method, Model, Operand, Tensor, Value, reads, tensors_in, values_in, writes
from ..ir.rewriter import Rewriter
from ..manifest import OPERATORS
from .failures import explained
from .lowering import lower
from .runs import Prediction
from .subject import Subject
from .tracing import trace_evaluation
from .write_backs import write_backs

_NAME = prediction_name("forward")
_COPIES = ("aten::clone.out", "aten::alias_copy.out", "aten::detach_copy.out")


def add_evaluation(
    model: Model, subject: Subject, tensors: Mapping[str, Tensor], changing: Collection[str], check: bool
) -> Prediction | None:
    """Returns how `predict` relates to the module, or None if it gives none of the module's outputs."""
    try:
        derived = derive(model, "forward")
    except Error:
        derived = None
    try:
        with explained("trace the module"):
            method = lower(trace_evaluation(subject, changing, check), _NAME, tensors)
        returned, given = method.outputs, method.inputs
        if not returned:
            return None
        method.outputs = returned if subject.has_targets else _predictions(method)
    except Error as error:
        if derived is None:
            return None  # `Trainer.predict` will say that there is none
        raise type(error)(f"in evaluation mode, which `predict` follows, {error}") from error.__cause__
    _drop_unused(method)
    if derived is None or not _are_alike(derived, method):
        model.methods[_NAME] = method
        share_state(model.methods["forward"])
        share_state(method)
    if not set(method.outputs) <= set(returned):
        return None
    return Prediction(list(map(given.index, method.inputs)), list(map(returned.index, method.outputs)))


def _predictions(method: Method) -> list[Operand]:
    """The outputs, less a loss that the module computes from labels. If that is all, it is what the loss was given."""
    shaped = [output for output in method.outputs if output.shape]
    if not shaped:
        return find_scores(method, method.outputs)
    needed = _inputs_behind(method, shaped)
    return [output for output in method.outputs if _inputs_behind(method, [output]) <= needed]


def _inputs_behind(method: Method, outputs: list[Operand]) -> set[Value]:
    needed = set(values_in(outputs))
    for node in reversed(method.nodes):
        if needed.intersection(writes(node)):
            needed.update(reads(node))
    return needed.intersection(method.inputs)


def _drop_unused(method: Method) -> None:
    graph = Rewriter(method)
    dead_code.run(graph, Options())
    method.nodes = graph.nodes()
    used = {*values_in(method.outputs), *(value for node in method.nodes for value in reads(node))}
    method.inputs = [each for each in method.inputs if each in used]


def _are_alike(derived: Method, traced: Method) -> bool:
    """Whether the two compute the same expressions, copies aside."""
    numbers: dict[Hashable, int] = {}
    return not write_backs(traced) and _value_numbers(derived, numbers) == _value_numbers(traced, numbers)


def _value_numbers(method: Method, numbers: dict[Hashable, int]) -> Hashable:
    """Equal expressions get equal numbers. Returns those of the inputs and the outputs."""
    known: dict[Tensor, Hashable] = {tensor: ("input", at) for at, tensor in enumerate(method.inputs)}

    def describe(operand: Any) -> Hashable:
        if isinstance(operand, list):
            return tuple(map(describe, operand))
        if not isinstance(operand, Tensor):
            return repr(operand)
        if operand.state or operand in known:
            return known.get(operand, operand)
        return operand.dtype, operand.shape, zlib.crc32(operand.to_bytes().data)

    for call in (node for node in method.nodes if isinstance(node, Call)):
        if call.op in _COPIES:
            known[call["out"]] = describe(call["self"])
            continue
        inputs = describe(call.args[: len(OPERATORS[call.op].inputs)])
        for at, result in enumerate(tensors_in(writes(call))):
            known[result] = numbers.setdefault((call.op, inputs, at, result.dtype), len(numbers))
    return describe([method.inputs, method.outputs])
