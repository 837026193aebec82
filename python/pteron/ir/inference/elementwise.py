"""Operators that work on each element by itself, their gradients, and quantization."""

from ...dtypes import kind
from ..expressions import decode
from ..graph import Tensor
from .arguments import Arguments, Dims, Type, broadcast, require
from .promotion import (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    common_dtype,
    converted,
    to_complex,
    to_floating,
    to_real,
)
from .rules import rule

_NOT_PROMOTED = ("alpha", "condition")


def _tensors(a: Arguments) -> list[str]:
    return [argument.name for argument in a.operator.inputs if isinstance(a.operands[argument.name], Tensor)]


def broadcast_of(a: Arguments, *names: str) -> Dims:
    shape: Dims = ()
    for name in names:
        shape = broadcast(shape, a[name].shape, name)
    return shape


@rule("elementwise")
def _elementwise(a: Arguments) -> Type:
    if a.operator.has("backward"):
        return _alike(a)
    if a.operator.flags.get("result") == "first":
        dtype = a[a.first].dtype
    else:
        names = [x.name for x in a.operator.inputs if x.code in "TtSs" and x.name not in _NOT_PROMOTED]
        dtype = converted(a, common_dtype(a.operands[name] for name in names))
    return Type(dtype, broadcast_of(a, *_tensors(a)))


@rule("pteron::fused_elementwise")
def _expression(a: Arguments) -> Type:
    decode([x.dtype for x in a["inputs"]], a["steps"], a["numbers"])
    shape: Dims = ()
    for x in a["inputs"]:
        shape = broadcast(shape, x.shape, "inputs")
    return Type(FLOAT32, shape)


@rule("aten::div")
def _divide(a: Arguments) -> Type:
    y = _elementwise(a)
    return y if a.get("rounding_mode") else Type(to_floating(y.dtype), y.shape)


@rule("aten::copy", "aten::copy_")
def _overwrite(a: Arguments) -> Type:
    x = a.tensor("self")
    a.expect_broadcast("src", x.shape)
    return x


@rule("aten::fill.Tensor_out")
def _fill(a: Arguments) -> Type:
    a.tensor("value", 0)
    return a.tensor("self")


@rule("cortex_m::quantized_activation")
def _look_up(a: Arguments) -> Type:
    a.expect("lut", INT8, [256])
    return a.tensor("input", dtype=INT8)


@rule("pteron::int16_table")
def _interpolate(a: Arguments) -> Type:
    a.tensor("table", 1, dtype=INT16)
    return Type(INT16, a["input"].shape)


@rule("pteron::int16_add", "pteron::int16_mul", "pteron::int16_requantize")
def _on_int16(a: Arguments) -> Type:
    return Type(INT16, broadcast_of(a, *_tensors(a)))


@rule("pteron::int16_logistic")
def _logistic(a: Arguments) -> Type:
    a.expect("table", INT16, [256])
    return a.tensor("input", dtype=INT16)


@rule("pteron::int32_requantize")
def _requantize(a: Arguments) -> Type:
    return Type(INT32, a["input"].shape)


@rule("pteron::quantize_by_division")
def _quantize_by_division(a: Arguments) -> Type:
    return Type(INT16, a.tensor("input", dtype=FLOAT32).shape)


@rule("aten::native_dropout")
def _dropout(a: Arguments) -> tuple[Type, Type]:
    return a["input"], Type(BOOL, a["input"].shape)


@rule("aten::frexp")
def _mantissa_and_exponent(a: Arguments) -> tuple[Type, Type]:
    return a["self"], Type(INT32, a["self"].shape)


@rule("aten::allclose")
def _all_close(a: Arguments) -> Type:
    """ExecuTorch takes a result of no dimensions too."""
    broadcast_of(a, "self", "other")
    out = a.operands.get("out")
    return Type(BOOL, () if isinstance(out, Tensor) and not out.shape else (1,))


@rule("aten::glu")
def _glu(a: Arguments) -> Type:
    x = a.tensor("self", least=1)
    dim = a.dim(x.rank)
    size = x.shape[dim]
    require(not isinstance(size, int) or size % 2 == 0, "self", f"has size {size} along dim, which is odd")
    return x.resized(dim, size // 2)


@rule("aten::view_as_complex_copy")
def _join_parts(a: Arguments) -> Type:
    x = a.tensor("self", least=1)
    a.expect("self", shape=(*x.shape[:-1], 2))
    return Type(to_complex(x.dtype), x.shape[:-1])


@rule("aten::view_as_real_copy")
def _split_parts(a: Arguments) -> Type:
    x = a.tensor("self")
    require(kind(x.dtype) == "complex", "self", f"is {x.dtype}, but must be complex")
    return Type(to_real(x.dtype), (*x.shape, 2))


@rule("elementwise_backward")
def _input_gradients(a: Arguments) -> tuple[Type, ...]:
    """The output `grad_x` is like the input `x`."""
    for name in _tensors(a):
        a.expect_broadcast(name, a["grad_output"].shape)
    return tuple(a[output.name.removeprefix("grad_")] for output in a.operator.outputs)


@rule("pteron::apply_gradient_")
def _alike(a: Arguments) -> Type:
    """Every tensor has one type."""
    x = a.tensor(a.first)
    for name in _tensors(a):
        a.expect(name, x.dtype, x.shape)
    return x


@rule("pteron::saturation_mask", "pteron::int8_saturation_mask")
def _saturation_mask(a: Arguments) -> Type:
    return Type(UINT8, ((a["self"].count + 7) // 8,))


@rule("pteron::masked_gradient")
def _masked_gradient(a: Arguments) -> Type:
    gradient = a.tensor("grad_output")
    a.expect("mask", UINT8, [(gradient.count + 7) // 8])
    return gradient


def _check_scales(a: Arguments) -> None:
    """There is one scale and zero point for the tensor, or one for each channel or token."""
    if "scales" not in a.operands:
        for name in _tensors(a)[1:]:
            a.expect_broadcast(name, (1,) * a[name].rank)
        return
    x = a.tensor("input", least=1)
    for name in _tensors(a)[1:]:
        tokens = (*x.shape[:-1], 1)[: max(a[name].rank, x.rank - 1)]
        a.expect(name, shape=[x.shape[a.dim(x.rank, "axis")]] if "axis" in a.operands else tokens)


@rule(
    "cortex_m::quantize_per_tensor",
    "quantized_decomposed::quantize_per_channel",
    "quantized_decomposed::quantize_per_tensor",
    "quantized_decomposed::quantize_per_token",
)
def _quantize(a: Arguments) -> Type:
    x, dtype = a.tensor("input"), a.dtype(INT8)
    require(kind(x.dtype) == "floating", "input", f"is {x.dtype}, but must be floating")
    require(kind(dtype) == "integer", "dtype", "must be an integer dtype")
    _check_scales(a)
    return Type(dtype, x.shape)


@rule("ir::dequantize", "ir::quantize")
def _convert_by_type(a: Arguments) -> Type:
    """The quantized tensor's type has the scales."""
    stored = a.operands["input" if a.operator.has("dequantizes") else "out"]
    require(stored is None or stored.quantization, "input", "or out must be quantized")
    return Type(FLOAT32, a["input"].shape)


@rule("dequantizes")
def _dequantize(a: Arguments) -> Type:
    x = a.tensor("input", dtype=a.dtype(INT8))
    require(kind(x.dtype) == "integer", "dtype", "must be an integer dtype")
    _check_scales(a)
    return Type(a.dtype(FLOAT32, "output_dtype" if "output_dtype" in a.operands else "out_dtype"), x.shape)


@rule("quantized_decomposed::choose_qparams")
def _choose_for_tensor(a: Arguments) -> tuple[Type, Type]:
    return Type(FLOAT64, (1,)), Type(INT64, (1,))


@rule("quantized_decomposed::choose_qparams_per_token_asymmetric")
def _choose_for_tokens(a: Arguments) -> tuple[Type, Type]:
    shape = (*a.tensor("input", least=1).shape[:-1], 1)
    return Type(FLOAT64, shape), Type(INT64, shape)
