"""The passes in their order, and the plan that follows them."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..errors import UnsupportedError
from ..ir.graph import Method, Model, Operand, Tensor, Value, is_opaque
from ..ir.rewriter import Rewriter
from . import differentiate, quantize
from .canonicalize import dead_code, fold_constants, gelu, linears, rearrangements, repeated_work, views
from .fuse import attention, fold_scale, fuse_epilogue, fuse_pooling, norms
from .lay_out import channels_last, dim_orders, state_in_place
from .layers import is_malformed
from .options import Options
from .pack import pack_convolution, pack_linear, winograd
from .plan import ALIGNMENT, CACHE_LINE, place_shared_state, plan_method
from .quantize.boundary import with_int8_ends
from .tile import banded_convolution, chained_convolution

Pass = Callable[[Rewriter, Options], None]

PASSES: list[Pass] = [
    fold_constants.run,
    dead_code.run,
    views.run,
    rearrangements.run,
    attention.run,
    linears.run,
    gelu.run,
    rearrangements.run,
    fold_constants.run,
    dead_code.run,
    pack_linear.run,
    pack_convolution.run,
    fold_scale.run,
    fuse_epilogue.run,
    fuse_pooling.run,
    norms.run,
    dim_orders.run,
    views.run,
    channels_last.run,
    views.run,
    winograd.run,
    repeated_work.run,
    state_in_place.run,
    dead_code.run,
    chained_convolution.run,
    banded_convolution.run,
]

# These keep a tensor alive for longer, so they are the first to go if a plan outgrows the exporter's.
_LENGTHENING = (views.run, repeated_work.run)
_COPYING = (pack_convolution.run, quantize.transposed.run)  # next to go: an input or an output may need a copy
_DEFAULTS = Options()


def optimize(model: Model, options: Options = _DEFAULTS, *, within_plan: bool = True) -> Model:
    """A planned model with the same meaning. It shares data with `model`, which is not changed.

    With `within_plan`, a method gives up passes rather than need more memory than it came with.
    """
    model = replace(model, methods={each.name: each for each in _copies(list(model.methods.values()))})
    differentiate.convert(model, options)
    methods = list(model.methods.values())
    place_shared_state(methods)
    passes = dict.fromkeys(
        differentiate.method_names(model), differentiate.FIRST_PASSES + PASSES + differentiate.LAST_PASSES
    )
    optimized = [_optimize_method(each, passes.get(each.name, PASSES), options, within_plan) for each in methods]
    model = replace(model, methods={each.name: each for each in optimized}, optimized=True)
    return with_int8_ends(model, options) if options.int8_io else model


def rewrite(method: Method, passes: Sequence[Pass], options: Options) -> Method:
    """A copy of the method after these passes. It needs a new plan."""
    (method,) = _copies([method], keep_shared=True)
    graph = Rewriter(method)
    for run in passes:
        graph = Rewriter(method) if graph.is_edited else graph
        run(graph, options)
        method.nodes = graph.nodes()
    return method


def _optimize_method(original: Method, every_pass: list[Pass], options: Options, within_plan: bool) -> Method:
    is_planned = any(tensor.place and not tensor.shared for tensor in original.tensors())
    has_opaque = any(map(is_opaque, original.nodes))
    if has_opaque and not options.keeps_meaning:
        raise UnsupportedError(f"{original.name} has a delegate or an unknown operator, so it cannot be converted")
    if has_opaque or any(map(is_malformed, original.nodes)):  # the kernel of a malformed call will say what is wrong
        return original if is_planned or original.memory else plan_method(original)
    budget = sum(original.memory.values()) if within_plan and is_planned and options.keeps_meaning else math.inf
    if quantize.is_quantized(original):
        every_pass = [*quantize.PASSES, *every_pass]
    for dropped in (), _LENGTHENING, _COPYING, _LENGTHENING + _COPYING:
        method = rewrite(original, [run for run in every_pass if run not in dropped], options)
        for alignment in (CACHE_LINE, ALIGNMENT) if options.hosted else (ALIGNMENT,):
            if sum(plan_method(method, in_place=True, large_alignment=alignment).memory.values()) <= budget:
                return method
    return original


def _copies(methods: list[Method], keep_shared: bool = False) -> list[Method]:
    copies: dict[Value, Value] = {}

    def change(value: Value) -> Operand:
        if value not in copies:
            copies[value] = value if keep_shared and isinstance(value, Tensor) and value.shared else copy.copy(value)
        return copies[value]

    return [method.map_values(change) for method in methods]
