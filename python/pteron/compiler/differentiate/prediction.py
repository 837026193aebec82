"""Derive a forward-only method from a training method. It shares the weights, and behaves as in evaluation.

forward(x, labels):                             predict(x):
    h = dropout(batch_norm(x, training))            h = batch_norm(x, running statistics)
    scores = linear(h, w)                   ->      return linear(h, w)
    return cross_entropy(scores, labels), ...
"""

import copy
from collections.abc import Mapping
from dataclasses import replace

from ...dtypes import Array
from ...errors import Error, UnsupportedError
from ...formats.int8_ends import mapping_notes, recorded
from ...formats.training_layout import name_state, prediction_name, require_layouts
from ...ir.flow import Flow
from ...ir.graph import (
    SHARED_MEMORY,
    Call,
    Method,
    Model,
    Operand,
    Tensor,
    Value,
    View,
    is_opaque,
    is_rebinding,
    reads,
    tensors_in,
    values_in,
    writes,
)
from ...ir.rewriter import Rewriter, new_call
from ...manifest import OPERATORS
from ..canonicalize import dead_code, fold_constants
from ..options import Options
from ..pack.repacking import ADD_BIAS, PACK_WEIGHTS
from ..plan import plan
from .early_updates import APPLY_GRADIENT
from .scores import find_scores

_BATCH_NORMS = ("aten::_native_batch_norm_legit.out", "aten::native_batch_norm.out")


def add_predictions(model: Model) -> None:
    """For each training method that has none. All their state becomes shared, so the rest of their memory can be."""
    for name in require_layouts(model):
        if prediction_name(name) in model.methods:
            continue
        tensors = model.methods[name].tensors()
        if SHARED_MEMORY in model.methods[name].memory and not any(tensor.shared for tensor in tensors):
            raise UnsupportedError(f"{name} is planned in several memories, so it cannot share its weights")
        model.methods[prediction_name(name)] = derive(model, name)
        share_state(model.methods[name])


def share_state(method: Method) -> None:
    """Move all its state to the memory that methods share. It then needs a new plan."""
    for tensor in method.tensors():
        if tensor.state and not tensor.shared:
            tensor.shared, tensor.place = True, None


def written_state(method: Method) -> set[Tensor]:
    flow = Flow(method)
    calls = [node for node in method.nodes if isinstance(node, Call) and not is_rebinding(node)]
    roots = {flow.root(tensor)[0] for call in calls for tensor in tensors_in(writes(call))}
    return {root for root in roots if root.state}


def inference_model(model: Model, name: str, state: Mapping[str, Array]) -> Model:
    """A program whose `forward` predicts. State that it only reads is made constant. `state` has values by name."""
    name_state(model)
    method = model.methods.get(prediction_name(name)) or derive(model, name)
    written = written_state(method)
    for tensor in method.tensors():
        if tensor.state:
            tensor.data = state.get(tensor.name, tensor.data)
        if not tensor.supplied:
            tensor.state, tensor.shared, tensor.place = tensor in written, False, None
        tensor.external &= tensor.data is None
    _fold_rounding(method)
    inputs, outputs = recorded(replace(model, methods=model.methods | {method.name: method}), method.name)
    notes = [*mapping_notes("forward", "input", inputs), *mapping_notes("forward", "output", outputs)]
    methods = [replace(method, name="forward", memory={}), *notes]
    return plan(Model({each.name: each for each in methods}, optimized=model.optimized))


def _fold_rounding(method: Method) -> None:
    """The trained parameters of integer layers become integers again."""
    graph = Rewriter(method)
    for call in graph.calls(PACK_WEIGHTS, ADD_BIAS):
        fold_constants.fold(graph, call, Options())
    method.nodes = graph.nodes()


def derive(model: Model, name: str) -> Method:
    """The method is not planned, and has only its state in common with the original."""
    original, layout = model.methods[name], require_layouts(model).get(name)
    if layout is None:
        raise Error(f"{name} was not exported for training")
    require_straight(original)
    method = evaluation(original, find_scores(original, original.outputs[: layout.gradients]))
    used = {*values_in(method.outputs), *(value for node in method.nodes for value in reads(node))}
    inputs = [value for value in values_in(method.inputs) if value in used]
    return Method(prediction_name(name), list(inputs), method.outputs, method.nodes)


def require_straight(method: Method) -> None:
    if not all(isinstance(node, Call | View) and not is_opaque(node) for node in method.nodes):
        raise UnsupportedError(f"{method.name} has control flow or a delegate, so no prediction can be derived from it")


def evaluation(original: Method, outputs: list[Operand], may_draw: bool = False) -> Method:
    """A copy with all the inputs, which computes only these outputs. `may_draw` keeps random calls but dropout."""
    method = _unplanned_copy(replace(original, outputs=outputs))
    effects = _evaluation_behaviour(method, may_draw)
    whole, graph = Flow(method), Rewriter(method)
    dead_code.run(graph, Options())
    method.nodes = graph.nodes()
    used = {*values_in(method.outputs), *(value for node in method.nodes for value in reads(node))}
    batches = {tensor.shape[:1] for tensor in tensors_in(method.inputs) if tensor in used}
    for call in effects:
        _check_droppable(whole, call, used, batches)
    return method


def _unplanned_copy(method: Method) -> Method:
    copies: dict[Value, Value] = {}

    def change(value: Value) -> Operand:
        if isinstance(value, Tensor) and value.state:
            return value
        if value not in copies:
            copies[value] = replace(value, place=None) if isinstance(value, Tensor) else copy.copy(value)
        return copies[value]

    return method.map_values(change)


def _evaluation_behaviour(method: Method, may_draw: bool) -> list[Call]:
    """Turn off dropout and batch statistics. Other calls that draw or that write state are taken out, and returned."""
    graph = Rewriter(method)
    for call in graph.calls("aten::native_dropout.out"):
        mask = new_call("aten::full.out", call["out1"].shape, True, out=call["out1"])
        graph.replace(call, new_call("aten::clone.out", call["input"], out=call["out0"]), mask)
    for call in graph.calls(*_BATCH_NORMS):
        if call["running_mean"] is not None and call["running_var"] is not None:
            graph.replace(call, _with_running_statistics(call))
    effects = [
        call
        for call in graph.calls()
        if ("random" in OPERATORS[call.op].flags and not may_draw)
        or (any(graph.storage(value).has_state for value in writes(call)) and "view" not in OPERATORS[call.op].flags)
    ]
    for call in effects:
        graph.replace(call)
    method.nodes = graph.nodes()
    return [call for call in effects if call.op != APPLY_GRADIENT]


def _with_running_statistics(call: Call) -> Call:
    inputs = [call[name] for name in ("input", "weight", "bias", "running_mean", "running_var", "momentum", "eps")]
    mean, invstd = (Tensor(call["input"].dtype, (0,)) for _ in range(2))
    return Call("aten::_native_batch_norm_legit_no_training.out", [*inputs, call["out"], mean, invstd])


def _check_droppable(flow: Flow, call: Call, used: set[Value], batches: set[tuple[int, ...]]) -> None:
    """The prediction must not need what the call sets, nor a statistic of the batch that the call keeps track of."""
    name, results = flow.method.name, tensors_in(writes(call))
    if "random" in OPERATORS[call.op].flags:
        if used.intersection(results):
            raise UnsupportedError(f"{name} draws from {call.op}, and what takes its place in evaluation is not known")
    elif used.intersection(results) or any(x.shape[:1] not in batches for x in _shared_sources(flow, call, used)):
        state = flow.root(results[0])[0].name
        raise UnsupportedError(f"{name} updates {state!r}, and what it does in evaluation is not known")


def _shared_sources(flow: Flow, call: Call, used: set[Value]) -> list[Tensor]:
    """The nearest results that both the call and the prediction come from."""
    pending, seen = reads(call), set[Value]()
    while pending:
        if (value := pending.pop()) not in seen:
            seen.add(value)
            pending += [] if value in used else [source for node in flow.writers[value] for source in reads(node)]
    return [x for x in tensors_in(list(seen & used)) if flow.writers[x] and not flow.storage(x).has_state]
