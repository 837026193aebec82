"""Find the constants that can be trained, and name them.

An inference program seldom names its constants. So layers are numbered among those of their kind, in the order in which
they run: `convolution_0.weight`, `linear_2.bias`. A constant that several layers use is one parameter, named after the
first. Other modules can teach this one further layers, with `@layer`.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from ....dtypes import kind
from ....errors import Error
from ....ir.graph import Call, Method, Operand, Tensor, View, map_operand, reads, tensors_in
from ....ir.matcher import Name, Op, Pattern, Reshaped, matches_at
from ....ir.rewriter import Rewriter, constant_data
from ....reference.interpreter import results_of
from ..freezing import matching

_MODULE_NAME = re.compile(r"[A-Za-z]\w*(\.\w+)*")
_PART = re.compile(r"(.+):([1-9][0-9]{0,9})")
_LARGEST_VALUE = 1e4  # a constant with more stands for infinity, as in a mask
_MAY_ADD_BIAS = ("linear", "convolution", "norm")
_MOST_STEPS = 16  # from a constant to the weight that a layer reads

Attach = Callable[[Rewriter], None]


class Slot(NamedTuple):
    """Something that a layer can train. If the graph does not read `tensor` yet, `attach` edits it so that it does."""

    role: str  # such as "weight"
    tensor: Tensor
    attach: Attach | None = None
    is_divisible: bool = False  # whether it can be cut to its first output channels, and the rest stay frozen


class Parameter(NamedTuple):
    name: str
    tensor: Tensor  # float32, with its first value
    layer: Call | None  # the first that uses it. A constant that is of no layer is trained only if a pattern says so.
    attach: Attach | None = None
    is_divisible: bool = False


Finder = Callable[[Rewriter, Call], Iterable[Slot]]
Function = TypeVar("Function", bound=Finder)

_FINDERS: dict[str, list[tuple[str, Finder]]] = {}


def layer(layer_kind: str, *stems: str) -> Callable[[Function], Function]:
    """Register a function that gives the slots of a call of these operators. The kind starts their names."""

    def register(function: Function) -> Function:
        for stem in stems:
            _FINDERS.setdefault(stem, []).append((layer_kind, function))
        return function

    return register


def _is_fixed(graph: Rewriter, tensor: Tensor, depth: int = _MOST_STEPS) -> bool:
    """Whether a few calls make its elements from constants alone."""
    if tensor.constant:
        return True
    writers = list(graph.writers[tensor])
    if not depth or len(writers) != 1 or tensor.state or tensor in graph.inputs:
        return False
    return all(_is_fixed(graph, source, depth - 1) for source in tensors_in(reads(writers[0])))


def constants_behind(graph: Rewriter, operand: Operand) -> list[Tensor]:
    """The constants that an operand is made of, as a weight's transpose is. Empty if it depends on anything else.

    Of those that it is computed from, as by weight normalization, the first of its own shape counts.
    """
    if not isinstance(operand, Tensor) or not _is_fixed(graph, operand):
        return []
    if operand.constant:
        return [operand]
    (node,) = graph.writers[operand]
    if isinstance(node, View):
        return constants_behind(graph, node.source)
    if isinstance(node, Call) and node.has("dequantizes"):
        return [operand] if all(x.constant for x in tensors_in(node.inputs)) and node.is_fixed else []
    if not isinstance(node, Call) or not _is_arithmetic_or_move(node):
        return []
    if node.has("moves"):
        return [tensor for x in tensors_in(node.args[0]) for tensor in constants_behind(graph, x)]
    alike = [x for x in tensors_in(node.inputs) if x.shape == operand.shape]
    return next(filter(None, (constants_behind(graph, x) for x in alike)), [])


def slots(graph: Rewriter, role: str, *operands: Operand) -> list[Slot]:
    """For the float constants behind these operands."""
    tensors = dict.fromkeys(tensor for operand in operands for tensor in constants_behind(graph, operand))
    return [Slot(role, x, None if x.constant else partial(_dequantize, x)) for x in tensors if _is_trainable(x)]


def _dequantize(weight: Tensor, graph: Rewriter) -> None:
    """A float layer with a quantized weight trains the floats."""
    (call,) = graph.writers[weight]
    assert isinstance(call, Call)
    weight.data = results_of(call, map_operand(call.inputs, constant_data))[0]
    graph.replace(call)


def _is_trainable(tensor: Tensor) -> bool:
    return kind(tensor.dtype) == "floating" and bool(tensor.shape) and tensor.nbytes > 0


@layer("convolution", "aten::convolution")
@layer("linear", "aten::linear", "pteron::packed_linear", "pteron::dynamic_linear")
@layer("embedding", "aten::embedding", "aten::_embedding_bag_forward_only")
@layer("layer_norm", "aten::native_layer_norm", "pteron::layer_norm")
@layer("norm", "pteron::rms_norm")
@layer("group_norm", "aten::native_group_norm")
@layer("batch_norm", "aten::_native_batch_norm_legit_no_training", "aten::_native_batch_norm_legit")
@layer("batch_norm", "aten::native_batch_norm")
def _weight_and_bias(graph: Rewriter, call: Call) -> list[Slot]:
    return slots(graph, "weight", call["weight"]) + slots(graph, "bias", call.named.get("bias"))


@layer("linear", "aten::mm", "aten::bmm", "aten::addmm", "aten::addmv")
def _product(graph: Rewriter, call: Call) -> list[Slot]:
    *addend, left, right = tensors_in(call.inputs)
    is_outer = left.shape[-1] == 1  # as of frequencies and positions
    weights = slots(graph, "weight", None if is_outer else left, right)
    return weights + slots(graph, "bias", *addend) if weights else []


@layer("lstm", "pteron::lstm")
@layer("gru", "pteron::gru")
def _recurrent(graph: Rewriter, call: Call) -> list[Slot]:
    roles = "input_weight", "hidden_weight", "input_bias", "hidden_bias"
    return [slot for role in roles for slot in slots(graph, role, call[role])]


_ANY, _CONSTANT = Name("any"), Name("constant")
_NORMALIZED = _ANY * Op("rsqrt", ...) | _ANY / Op("sqrt", ...)
_CAST = Op("_to_copy", _NORMALIZED, ...) | Op("dim_order_ops::_to_dim_order_copy", _NORMALIZED, ...)


@layer("norm", "aten::mul")
def _written_out_norm(graph: Rewriter, call: Call) -> list[Slot]:
    """Such as RMS norm, for which the exporter has no operator."""
    return _vectors(graph, call, "weight", Reshaped(_NORMALIZED | _CAST) * _CONSTANT)


def _vectors(graph: Rewriter, call: Call, role: str, pattern: Pattern) -> list[Slot]:
    found = slots(graph, role, *(match["constant"] for match in matches_at(graph, call, pattern)))
    return [slot for slot in found if _is_vector(slot.tensor)]


def _is_vector(tensor: Tensor) -> bool:
    return sum(size > 1 for size in tensor.shape) <= 1


def _added_bias(graph: Rewriter, call: Call) -> list[Slot]:
    """A vector that is added to the layer's result, as the exporter does for some shapes of the input."""
    result, user = call.result, graph.sole_user(call.result)
    while isinstance(user, View) or (isinstance(user, Call) and user.has("reshape")):
        result, user = user.result, graph.sole_user(user.result)
    if not isinstance(user, Call):
        return []
    return _vectors(graph, user, "bias", Name("result") + _CONSTANT) if result in user.inputs else []


def _layers(graph: Rewriter) -> Iterator[tuple[str, Call, list[Slot]]]:
    for call in graph.calls():
        for layer_kind, find in _FINDERS.get(call.operator.stem, ()):
            found = list(find(graph, call))
            if found and layer_kind in _MAY_ADD_BIAS and "bias" not in [slot.role for slot in found]:
                found += _added_bias(graph, call)
            if found and not _is_filter_bank(layer_kind, found):
                yield layer_kind, call, found


def _is_filter_bank(layer_kind: str, found: list[Slot]) -> bool:
    """Such as mel filters, which a logarithm follows. Weights that were learnt have both signs."""
    data = found[0].tensor.data
    return layer_kind == "linear" and len(found) == 1 and data is not None and bool(data.min() == 0 < data.max())


def _loose_constants(graph: Rewriter) -> list[Tensor]:
    """A position embedding is one, but so is the mean that is taken from an image."""
    users = (
        node
        for node in graph.walk()
        if isinstance(node, View) or (isinstance(node, Call) and _is_arithmetic_or_move(node, "matmul"))
    )
    tensors = dict.fromkeys(tensor for node in users for tensor in tensors_in(reads(node)) if tensor.constant)
    tensors = dict.fromkeys(filter(_is_trainable, tensors))
    return [x for x in tensors if x.data is None or (np.abs(x.data.astype(np.float32)) < _LARGEST_VALUE).all()]


def _is_arithmetic_or_move(call: Call, *further_families: str) -> bool:
    return call.operator.family in ("arithmetic", "cast", *further_families) or call.has("moves")


def find_parameters(method: Method) -> list[Parameter]:
    """Those of layers in the order of their use, and then the other constants."""
    graph = Rewriter(method)
    found: dict[Tensor, Parameter] = {}
    counts: Counter[str] = Counter()
    for layer_kind, call, layer_slots in _layers(graph):
        if new := [slot for slot in layer_slots if slot.tensor not in found]:
            for role, tensor, attach, is_divisible in new:
                name = f"{layer_kind}_{counts[layer_kind]}.{role}"
                found.setdefault(tensor, Parameter(name, tensor, call, attach, is_divisible))
            counts[layer_kind] += 1
    loose = [tensor for tensor in _loose_constants(graph) if tensor not in found and tensor.dtype == np.float32]
    others = [Parameter(f"constant_{number}", tensor, None) for number, tensor in enumerate(loose)]
    return _with_final_names([*found.values(), *others])


def _with_final_names(parameters: list[Parameter]) -> list[Parameter]:
    """A constant keeps the name that it has in its module, if the file tells. No name comes twice."""
    counts: Counter[str] = Counter()
    named = []
    for parameter in parameters:
        name = parameter.tensor.name if _MODULE_NAME.fullmatch(parameter.tensor.name) else parameter.name
        named.append(parameter._replace(name=f"{name}_{counts[name]}" if counts[name] else name))
        counts[name] += 1
    return named


def chosen(parameters: Sequence[Parameter], patterns: Sequence[str]) -> list[Parameter]:
    """Those whose names match any of these shell patterns. With no pattern, those of layers.

    A pattern that ends in `:N` cuts its weights to their first N output channels, unless another asks for more.
    """
    if not patterns:
        return [parameter for parameter in parameters if parameter.layer]
    names = [parameter.name for parameter in parameters]
    channels: dict[str, float] = {}
    for pattern in patterns:
        part = _PART.fullmatch(pattern)
        for name in matching(part[1] if part else pattern, names):
            channels[name] = max(channels.get(name, 0), int(part[2]) if part else math.inf)
    return [_cut(parameter, channels[parameter.name]) for parameter in parameters if parameter.name in channels]


def _cut(parameter: Parameter, channels: float) -> Parameter:
    tensor = parameter.tensor
    if channels < tensor.shape[0]:
        if not parameter.is_divisible:
            raise Error(
                f"{parameter.name} is trained whole: only the weight of an integer layer with no groups can be cut"
            )
        tensor.data = np.asarray(tensor.data)[: int(channels)]
        tensor.shape = tensor.data.shape
    return parameter
