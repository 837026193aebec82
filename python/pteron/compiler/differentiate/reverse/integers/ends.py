"""The ends of a quantized method. Losses and new heads work on floats, but a float input may take too much RAM.

s = int8_linear(x, w)                   s = int8_linear(x, w)
y = int8_softmax(s)             ->      y = softmax(dequantize(s))
"""

import numpy as np

from .....ir.builder import Builder
from .....ir.graph import Call, Method, Node, Operand, Tensor, View, reads, tensors_in
from .....ir.rewriter import Rewriter
from ....quantize.conversions import DIVIDING_QUANTIZER, QUANTIZERS, limits_of, type_of
from ....quantize.moves import PAD, moved
from ....quantize.tables import LEVELS, TABLE
from ..backward import FLOAT32
from ..outputs import is_conversion, writer_of
from ..terms import Term
from .layers import LAYERS, Layer
from .meanings import MEANINGS, SOFTMAXES, Operands
from .reals import clamp_of, dequantize
from .scales import is_levels

_Step = tuple[Call | View, Tensor]  # a node, and the one activation that it reads


def float_ends(method: Method, has_new_head: bool) -> None:
    """Each output becomes floats, from a last softmax or sigmoid on, or from the layer that a new head replaces."""
    graph, b = Rewriter(method), Builder()
    for at, output in enumerate(method.outputs):
        steps = _last_steps(graph, output)
        starts = [index for index, (node, _) in enumerate(steps) if _is_start(graph, node, has_new_head and not at)]
        if starts:
            method.outputs[at] = _in_floats(b, graph, steps[starts[0] :])
        elif isinstance(output, Tensor) and output.quantization:
            method.outputs[at] = dequantize(b, output)
    method.nodes += b.nodes


def _last_steps(graph: Rewriter, output: Operand) -> list[_Step]:
    """Those that can be done in floats, back to the last layer at most."""
    steps: list[_Step] = []
    node = writer_of(graph, output) if isinstance(output, Tensor) else None
    while isinstance(node, Call | View) and _has_float_form(graph, node):
        sources = [x for x in tensors_in(reads(node)) if not x.constant]
        if len(sources) != 1:
            break
        steps.insert(0, (node, sources[0]))
        node = None if _is_layer(node) else writer_of(graph, sources[0])
    return steps


def _is_layer(node: Node) -> bool:
    return isinstance(node, Call) and node.operator.stem in LAYERS


def _has_float_form(graph: Rewriter, node: Call | View) -> bool:
    if isinstance(node, View):
        return node.source.dtype.itemsize == node.result.dtype.itemsize
    if node.op == TABLE:
        return _function_of(graph, node) is not None
    if not any(map(is_levels, tensors_in(node.args))):
        return node.has("elementwise") or node.has("moves") or node.operator.family in ("softmax", "reduction")
    is_move = bool(moved(graph, node)[0]) and node.op != PAD
    return is_move or is_conversion(node) or _is_layer(node) or node.operator.stem in MEANINGS


def _is_start(graph: Rewriter, node: Call | View, from_layer: bool) -> bool:
    if isinstance(node, View):
        return False
    is_sigmoid = node.named.get("is_tanh") is False or (node.op == TABLE and _function_of(graph, node) == "sigmoid")
    return is_sigmoid or node.operator.stem in SOFTMAXES or (from_layer and _is_layer(node))


def _function_of(graph: Rewriter, table: Call) -> str | None:
    """The one of ATen's that the table follows within a level, if any. One that gives uint8 only converts."""
    x, y = table["input"], table.result
    if isinstance(view := graph.sole_user(y), View) and view.result.dtype == np.uint8:
        return "clone"
    reals = type_of(x).reals(LEVELS)
    functions = {"clone": reals, "relu": np.maximum(reals, 0), "sigmoid": 0.5 + 0.5 * np.tanh(reals / 2)}
    errors = {name: np.abs(type_of(y).levels(values) - table["lut"].data).max() for name, values in functions.items()}
    return next((name for name, error in errors.items() if error <= 1), None)


def _in_floats(b: Builder, graph: Rewriter, steps: list[_Step]) -> Tensor:
    real = dequantize(b, steps[0][1])
    for node, source in steps:
        real = _view(b, node, real) if isinstance(node, View) else _call(b, graph, node, source, real)
    return real


def _view(b: Builder, view: View, real: Tensor) -> Tensor:
    if real.order != view.source.order:
        real = b.call("aten::clone.out", real, order=view.source.order)
    offset = view.offset // view.source.dtype.itemsize * FLOAT32.itemsize
    return b.view(real, view.result.shape, view.result.order, offset)


def _call(b: Builder, graph: Rewriter, call: Call, source: Tensor, real: Tensor) -> Tensor:
    if is_conversion(call):
        return real
    if call.op == TABLE:
        function = _function_of(graph, call)
        return real if function == "clone" else Term(b, real).apply(str(function)).tensor
    if call.operator.stem in MEANINGS:
        return MEANINGS[call.operator.stem](Operands(b, call, {source: real})).tensor
    if _is_layer(call):
        return _float_layer(b, Layer(call), real)
    inputs = {name: real for name, operand in call.named.items() if operand is source}
    return tensors_in(b.call_like(call, **inputs, **{output.name: None for output in call.operator.outputs}))[0]


def _float_layer(b: Builder, layer: Layer, x: Tensor) -> Tensor:
    """It is about to be replaced, so it needs no clamp."""
    if not layer.is_convolution:
        return b.call("aten::linear.out", x, layer.weight, layer.bias)  # type: ignore[no-any-return]
    padded, geometry = layer.padded(b, x, 0.0)
    return b.call("aten::convolution.out", padded, layer.weight, layer.bias, *geometry)  # type: ignore[no-any-return]


def with_integer_inputs(method: Method) -> None:
    """Drop the conversion of each input that is only quantized, as `--int8-io` does."""
    graph = Rewriter(method)
    for at, real in enumerate(method.inputs):
        call = graph.sole_user(real) if isinstance(real, Tensor) and not graph.writers[real] else None
        if isinstance(call, Call) and call.op in (*QUANTIZERS, DIVIDING_QUANTIZER) and graph.is_temporary(call.result):
            (low, high), (_, most) = clamp_of(call), limits_of(call.result.dtype)
            if call.result.dtype.kind == "i" and low <= -most and high == most:
                graph.replace(call)
                method.inputs[at] = call.result
    method.nodes = graph.nodes()
