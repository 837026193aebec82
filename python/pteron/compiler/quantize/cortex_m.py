"""Turn the layers and moves of a file for the Cortex-M back end into the operators that the other passes know.

    a = cortex_m::pad(x, amounts in memory order)               a = constant_pad_nd(x, amounts)
    y = cortex_m::quantized_conv2d_nhwc(a, w, scratch)   ->     y = permute(ir::quantized_convolution(permute(a), w))

The results keep every byte. A scratch tensor would count as state and so take memory for good, and no kernel uses it.
"""

import numpy as np

from ...ir.builder import Builder
from ...ir.fixed_point import scaling_rows
from ...ir.graph import Call, Operand, Tensor, reads
from ...ir.inference import windows_of
from ...ir.matcher import Match, Name, Op, Pattern, rewrite
from ...ir.rewriter import Rewriter, constant_data, new_call, new_constant, with_arguments
from ...ir.verifier import SCRATCH_ARGUMENTS
from ...manifest import OPERATORS
from ...reference.families.cortex_m import logical_padding
from ..layers import QUANTIZED_CONVOLUTION, QUANTIZED_LINEAR, window_arguments
from ..options import Options
from .conversions import INT8
from .layers import are_modest

_TO_NHWC, _TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)
_CHANNELS_FIRST = {
    f"cortex_m::quantized_{name}_nhwc.out": f"cortex_m::quantized_{name}.out"
    for name in ("avg_pool2d", "max_pool2d", "conv2d", "depthwise_conv2d", "transpose_conv2d")
}


def _layer(name: str) -> Pattern:
    return Op(f"cortex_m::quantized_{name}", Name("x"), Name("weight"), ...)


def no_scratch() -> Tensor:
    """For the argument in which CMSIS-NN would work."""
    return new_constant(np.zeros(0, np.uint8))


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(*(name for name, operator in OPERATORS.items() if operator.family == "cortex_m")):
        unused = {name: no_scratch() for name in SCRATCH_ARGUMENTS if name in call.named}
        graph.replace(call, *_channels_first(with_arguments(call, **unused)))
    rewrite(
        graph,
        (Op("cortex_m::pad", Name("x"), ...), _pad),
        (Op("cortex_m::transpose", Name("x"), Name("dims")), _transpose),
        (_layer("linear"), _linear),
        (_layer("conv2d") | _layer("depthwise_conv2d") | _layer("transpose_conv2d"), _convolution),
    )


def _channels_first(call: Call) -> list[Call]:
    if call.op not in _CHANNELS_FIRST or not call.is_fixed:
        return [call]
    image, result = (
        Tensor(x.dtype, tuple(x.shape[dim] for dim in _TO_NCHW), _TO_NHWC, x.dynamic)
        for x in (call["input"], call["out"])
    )
    return [
        new_call("aten::permute_copy.out", call["input"], _TO_NCHW, out=image),
        Call(_CHANNELS_FIRST[call.op], [image, *call.args[1:-1], result]),
        new_call("aten::permute_copy.out", result, _TO_NHWC, out=call["out"]),
    ]


def _transpose(match: Match, b: Builder) -> None:
    if match["x"].dtype == INT8:
        b.call("aten::permute_copy.out", match["x"], match["dims"], out=match.result)


def _pad(match: Match, b: Builder) -> None:
    call, image = match.root, match["x"]
    if not call.is_fixed or image.dtype != INT8 or not _are_levels(call["pad_value"]):
        return
    before, after = (logical_padding(image.shape, image.order[-1] == 1, call[side]) for side in ("pre_pad", "post_pad"))
    amounts = [amount for pair in zip(before[::-1], after[::-1], strict=True) for amount in pair]
    if any(amounts):
        b.call("aten::constant_pad_nd.out", image, amounts, call["pad_value"], out=match.result)
    else:
        b.call("aten::clone.out", image, out=match.result)


def _are_levels(*numbers: int) -> bool:
    return all(-128 <= number <= 127 for number in numbers)


def _output_of(layer: Call) -> list[int] | None:
    """None for a layer that cannot be packed. If it is not valid, it then fails when it runs."""
    if any(constant_data(value) is None for value in reads(layer)[1:]) or not layer.args[1].nbytes:
        return None
    output = [layer["output_offset"], layer["activation_min"], layer["activation_max"]]
    return output if _are_levels(-layer["input_offset"], *output) and output[1] <= output[2] else None


def _data(row: Operand) -> Operand:
    return row.data if row else 0


def _linear(match: Match, b: Builder) -> None:
    """The exporter may have folded the input's zero point into `kernel_sum`, which then stands for the bias."""
    call, weight, output = match.root, match["weight"], _output_of(match.root)
    ratio = call["requantize_multipliers"][:1] + call["requantize_shifts"][:1]
    if not output or call["filter_offset"] or len(ratio) != 2 or not all(abs(each) < 2**31 for each in ratio):
        return
    scaling = b.constant(scaling_rows(weight.shape[0], _data(call["kernel_sum"] or call["bias"]), *ratio))
    zero_point = 0 if call["kernel_sum"] else -call["input_offset"]
    b.call(QUANTIZED_LINEAR, match["x"], weight, scaling, zero_point, output, out=match.result)


def _convolution(match: Match, b: Builder) -> None:
    call, x, output = match.root, match["x"], _output_of(match.root)
    if not output or not are_modest(windows := windows_of(call)):
        return
    is_depthwise = "depth_multiplier" in call.named
    weight = match["weight"].data.transpose((3, 0, 1, 2) if is_depthwise else (0, 3, 1, 2))
    groups, extra = x.shape[1] // weight.shape[1], call.named.get("output_padding")
    if extra is not None and groups != 1:
        return
    rows = map(_data, (call["bias"], call["requantize_multipliers"], call["requantize_shifts"]))
    arguments = x, b.constant(weight), b.constant(scaling_rows(len(weight), *rows)), -call["input_offset"], output
    geometry = {**window_arguments(windows), "groups": groups, "output_padding": extra and (extra * 2)[:2]}
    b.call(QUANTIZED_CONVOLUTION, *arguments, **geometry, out=match.result)
