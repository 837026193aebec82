"""Drop the float conversion at both ends of a method, and record it.

def forward(x: float32):                def forward(a: int8):
    a = quantize(x, 0.02, -5)     ->        ...
    ...                                     return b
    return dequantize(b, 0.1, 3)        def input0_scale(): return 0.02     and so on
"""

from dataclasses import replace

from ...errors import Error
from ...formats.int8_ends import Quantization, note_names, notes
from ...ir.graph import Call, Method, Model, Tensor
from ...ir.rewriter import Rewriter
from ..canonicalize import dead_code
from ..options import Options
from ..plan import ALIGNMENT, CACHE_LINE, plan_method
from .affine import DEQUANTIZE, QUANTIZE, affine_of


def with_int8_ends(model: Model, options: Options) -> Model:
    """Edit and plan again the methods of a model that is optimized already."""
    added = [note for method in model.methods.values() if method.nodes for note in _strip(method, options)]
    if not added and not note_names(model):
        raise Error("no input is quantized and no output dequantized, so there are no int8 ends: see `pteron quantize`")
    return replace(model, methods=model.methods | {note.name: note for note in added})


def _strip(method: Method, options: Options) -> list[Method]:
    """Edit the method. Returns the constant methods that hold the scales and zero points."""
    graph = Rewriter(method)
    outputs = [_strip_output(graph, index) for index in range(len(method.outputs))]
    inputs = [_strip_input(graph, index) for index in range(len(method.inputs))]
    method.nodes = graph.nodes()
    dead_code.run(graph := Rewriter(method), options)
    method.nodes = graph.nodes()
    plan_method(method, in_place=True, large_alignment=CACHE_LINE if options.hosted else ALIGNMENT)
    return notes(method.name, inputs, outputs)


def _strip_input(graph: Rewriter, index: int) -> Quantization | None:
    real = graph.method.inputs[index]
    call = graph.sole_user(real) if isinstance(real, Tensor) and not graph.writers[real] else None
    if not isinstance(call, Call) or call.op not in QUANTIZE or not graph.is_temporary(call["out"]):
        return None
    affine = affine_of(call)
    if not affine or affine.low > -127 or affine.high < 127 or graph.lifetime(real)[1] != graph.position[call]:
        return None  # it holds a clamp, or is in a loop that may reuse the result's memory
    graph.replace(call)
    graph.method.inputs[index] = call["out"]
    return Quantization(affine.scale, affine.zero_point)


def _strip_output(graph: Rewriter, index: int) -> Quantization | None:
    call = graph.producer(graph.method.outputs[index], *DEQUANTIZE)
    affine = call and affine_of(call)
    if not (call and affine) or not graph.can_stand_for(call["input"], call["out"]):
        return None
    graph.method.outputs[index] = call["input"]
    return Quantization(affine.scale, affine.zero_point)
