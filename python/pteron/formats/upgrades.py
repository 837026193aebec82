"""Forms that the exporter writes or once wrote, and that the C runtime does not take, brought to today's.

docs/reference/format.md lists them. The reader applies them all, so no later stage knows of any.
"""

from collections.abc import Callable

import numpy as np

from ..ir.graph import Call, Method, Operand, Tensor, View, is_opaque, is_rebinding, tensors_in
from ..manifest import OPERATORS, Argument
from .container import BITS16, CODES
from .tables import check

_ADD = "cortex_m::quantized_add.out"
_CONVOLUTION = "cortex_m::quantized_conv2d.out"
_DEPTHWISE = "cortex_m::quantized_depthwise_conv2d.out"

# The arguments that each operator has gained, by the release of ExecuTorch that added them.
_GAINED: dict[str, dict[str, tuple[str, ...]]] = {
    _ADD: {"1.3": ("activation_min", "activation_max")},
    _CONVOLUTION: {"1.4": ("scratch",)},
    _DEPTHWISE: {"1.4": ("scratch",)},
    "cortex_m::quantized_avg_pool2d.out": {"1.4": ("scratch",), "1.5": ("ceil_mode",)},
    "cortex_m::quantized_batch_matmul.out": {"1.4": ("scratch",)},
    "cortex_m::quantized_transpose_conv2d.out": {"1.4": ("scratch", "output_scratch")},
}
_IMPLIED = {"activation_min": -128, "activation_max": 127, "ceil_mode": False}

_HALF = 2**30  # as a multiplier
_ADD_HEADROOM = 20  # the bits by which a quantized sum first shifts its inputs left


def signature(op: str, count: int) -> tuple[Argument, ...]:
    """The operator's arguments in the release that gave it this many, or else today's."""
    today = arguments = OPERATORS[op].arguments
    for names in reversed(_GAINED.get(op, {}).values()):
        if len(arguments) > count:
            arguments = tuple(argument for argument in arguments if argument.name not in names)
    return arguments if len(arguments) == count else today


def completed(op: str, given: dict[str, Operand]) -> Call:
    """Today's call for one that lacks the arguments of later releases."""
    call = Call(op, [given[x.name] if x.name in given else _implied(x) for x in OPERATORS[op].arguments])
    if op in (_CONVOLUTION, _DEPTHWISE):
        _make_weight_row_major(call["weight"])
    if op == _ADD and (call["output_multiplier"], call["output_shift"]) == (_HALF, -1):
        _rescale_sum(call)
    return call


def _implied(argument: Argument) -> Operand:
    if argument.type == "Tensor":  # CMSIS-NN's scratch, which no kernel here uses
        return Tensor(np.dtype(np.uint8), (0,), data=np.zeros(0, np.uint8))
    return _IMPLIED[argument.name]


def _make_weight_row_major(weight: Tensor) -> None:
    """Release 1.1 declares a weight as channels-last, but stores it row-major, which is how CMSIS-NN reads it."""
    if weight.data is not None:
        weight.data = weight.to_bytes().view(weight.dtype).reshape(weight.shape)
        weight.order = tuple(range(len(weight.shape)))


def _rescale_sum(call: Call) -> None:
    """Release 1.0 scales each input straight to the output, which it multiplies by one, and it shifts to the right."""
    shifts = {name: call[name] for name in ("self_shift", "other_shift")}
    if all(isinstance(shift, int) for shift in shifts.values()):
        put_off = 1 - min(shifts.values())  # until after the sum, so that neither input overflows
        for name, shift in shifts.items():
            call[name] = -shift - put_off
        call["output_shift"] = 1 + put_off - _ADD_HEADROOM


def _let_stack_grow(call: Call) -> bool:
    """The result of a `map` gains a row in each round. Releases before 1.1 declare it static even so."""
    stack = call["self"]
    was_static, stack.dynamic = not stack.dynamic, True
    return was_static


def _pad_in_logical_order(call: Call) -> bool:
    """Release 1.2 gives amounts in logical order, and later ones in memory order. The result's shape tells which."""
    image, before, after, out = call["input"], call["pre_pad"], call["post_pad"], call["out"]
    if not (len(image.shape) == len(before) == len(after) == 4 and all(isinstance(x, int) for x in before + after)):
        return False
    added = [first + last for first, last in zip(before, after, strict=True)]
    logical = tuple(size + more for size, more in zip(image.shape, added, strict=True))
    channels, height, width = image.shape[1:]
    is_nhwc = image.order[-1] == 1 or channels == 1 or height == width == 1
    fits_memory_order = added[1] == added[2] == added[3]
    if not is_nhwc or out.shape != logical or fits_memory_order:
        return False
    call["pre_pad"], call["post_pad"] = ([side[dim] for dim in (0, 2, 3, 1)] for side in (before, after))
    return True


def _name_uint16(call: Call) -> bool:
    """Release 0.4 calls uint16 "bits16". Its tensors are read as uint16, so its `dtype` arguments must follow."""
    is_old = any(x.name == "dtype" for x in OPERATORS[call.op].inputs) and call["dtype"] == BITS16
    if is_old:
        call["dtype"] = CODES[np.dtype(np.uint16)]
    return bool(is_old)


def quantizes(op: str) -> bool:
    return op in OPERATORS and OPERATORS[op].family == "quantization"


# Each mends a call in place, and returns whether it had to.
_MENDS: dict[str, Callable[[Call], bool]] = {
    "executorch_prim::et_copy_index.tensor": _let_stack_grow,
    "cortex_m::pad.out": _pad_in_logical_order,
}

OPERATORS_WITH_OLD_FORMS = frozenset(_GAINED | _MENDS)


def mend(call: Call) -> bool:
    """Upgrade a call whose old form has today's arguments. Returns whether it had that form."""
    if quantizes(call.op):
        return _name_uint16(call)
    return call.op in _MENDS and _MENDS[call.op](call)


def is_unplanned_state(tensor: Tensor) -> bool:
    return tensor.state and tensor.place is None


def find_unplanned_state(method: Method, declared: list[Tensor]) -> bool:
    """Mark the buffers that the exporter left for the application to place. Returns whether there are any.

    Such a buffer has a name. If it has a first value too, the file stores it as a constant. Each view of it is
    declared after it, with the same name and first value.
    """
    calls = [node for node in method.nodes if isinstance(node, Call) and not is_opaque(node)]
    updated = set(tensors_in([call.args[at] for call in calls for at in OPERATORS[call.op].updated]))
    rebound = set(tensors_in([call["out"] for call in calls if is_rebinding(call)]))
    unplanned = [tensor for tensor in declared if tensor.name and not tensor.place]
    names = {tensor.name for tensor in unplanned if tensor.state or tensor in updated}
    buffers: dict[str, Tensor] = {}
    for tensor in unplanned:
        if tensor.name not in names:
            continue
        buffer = buffers.setdefault(tensor.name, tensor)
        tensor.state = tensor is buffer
        if tensor is not buffer:
            tensor.external, tensor.data, tensor.name = False, None, ""
            if tensor not in rebound:
                check(tensor.nbytes == buffer.nbytes, f"two tensors of different sizes are named {buffer.name!r}")
                method.nodes.insert(0, View(buffer, tensor))
    return bool(buffers)


def share_by_name(method: Method, known: dict[tuple[object, ...], Tensor]) -> Method:
    """The method with each unplanned buffer replaced by the first of that name and layout, as kept in `known`."""
    buffers = filter(is_unplanned_state, method.tensors())
    first = {tensor: known.setdefault((tensor.name, tensor.layout), tensor) for tensor in buffers}
    return method.map_values(lambda value: first.get(value, value))  # type: ignore[arg-type]
