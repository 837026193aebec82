"""Matrix products, with plain, packed or quantized weights, and attention."""

from ...dtypes import HALVES, DType
from ..sizes import Dim, bound, may_equal
from .arguments import Arguments, Dims, Type, may_match, require
from .indexing import indices
from .making import count_of
from .movement import divided
from .promotion import FLOAT32, INT8, INT16, INT32, INT64, UINT8
from .rules import rule


def _multiply(a: Arguments, left: str, right: str, ranks: tuple[int, int], is_transposed: bool = False) -> Type:
    x = a.tensor(left, ranks[0])
    shape = a.tensor(right, ranks[1], dtype=x.dtype).shape
    if is_transposed:
        shape = (*shape[:-2], shape[-1], shape[-2])
    leading = (*x.shape[:-2], x.shape[-1])
    require(may_match(shape[: len(leading)], leading), right, f"does not fit {left}, which is {list(x.shape)}")
    return Type(x.dtype, (*x.shape[:-1], *shape[len(leading) :]))


def _added(a: Arguments, name: str, y: Type) -> Type:
    a.expect(name, y.dtype)
    a.expect_broadcast(name, y.shape)
    return y


rule("aten::mm")(lambda a: _multiply(a, "self", "mat2", (2, 2)))
rule("aten::bmm")(lambda a: _multiply(a, "self", "mat2", (3, 3)))
rule("aten::addmm")(lambda a: _added(a, "self", _multiply(a, "mat1", "mat2", (2, 2))))
rule("aten::addmv")(lambda a: _added(a, "self", _multiply(a, "mat", "vec", (2, 1))))
rule("aten::addbmm")(lambda a: _added(a, "self", _multiply(a, "batch1", "batch2", (3, 3)).resized(0)))
rule("pteron::int8_matmul")(lambda a: _multiply(a, "self", "other", (3, 3), a["transposed"]))
rule("cortex_m::quantized_batch_matmul")(lambda a: _multiply(a, "lhs", "rhs_transposed", (3, 3), True))


@rule("pteron::int16_matmul")
def _int16_matmul(a: Arguments) -> Type:
    x, y = a.tensor("self", 3), a.tensor("other", 3)
    a.expect("other", shape=(x.shape[0], y.shape[1], x.shape[2]))
    a.expect("bias", INT32, y.shape[:2])
    return Type(INT16, (*x.shape[:2], y.shape[1]))


def _by_rows(x: Type, weight: Dims, name: str) -> Type:
    """The weight has a row for each feature."""
    require(may_equal(x.shape[-1], weight[-1]), name, f"has rows of {weight[-1]}, but the input has {x.shape[-1]}")
    return Type(x.dtype, (*x.shape[:-1], *weight[:-1]))


@rule("aten::linear")
def _linear(a: Arguments) -> Type:
    x = a.tensor("input", least=1)
    return _added(a, "bias", _by_rows(x, a.tensor("weight", 1, 2, dtype=x.dtype).shape, "weight"))


def _sums_dtype(a: Arguments) -> DType:
    """A quantized layer that reads int16 asks for sums of 64 bits by the dtype of `scaling`."""
    scaling = a.get("scaling")
    return INT64 if scaling and (a["input"].dtype, scaling.dtype) == (INT16, INT64) else INT32


def check_plain_layer(a: Arguments, y: Type, channels: Dim) -> Type:
    """What a layer has beside its input and its weight, until it is packed."""
    a.expect("bias", y.dtype, [channels])
    a.expect("scale", y.dtype, [channels])
    a.expect("scaling", _sums_dtype(a), [3, channels])
    a.expect("residual", a.out_dtype or y.dtype, y.shape)
    return y


@rule("ir::linear", "ir::quantized_linear")
def _plain_linear(a: Arguments) -> Type:
    y = _by_rows(a.tensor("input", least=1), a.tensor("weight", 2).shape, "weight")
    return check_plain_layer(a, y, y.shape[-1])


@rule("cortex_m::quantized_linear")
def _cortex_m_linear(a: Arguments) -> Type:
    y = _by_rows(a.tensor("input", least=1, dtype=INT8), a.tensor("weights", 2, dtype=INT8).shape, "weights")
    check_rows(a, y.shape[-1], "kernel_sum" if a.operands["kernel_sum"] else "bias")
    return y


def check_rows(a: Arguments, channels: Dim, *names: str) -> None:
    """These hold an int32 for each channel."""
    for name in names:
        if row := a.get(name):
            a.expect(name, INT32, (*[1] * (row.rank - 1), channels))


def check_epilogue(a: Arguments, y: Type, channels: Dim, terms: Dim) -> Type:
    """A fused float32 layer has packed weights, with `terms` for each channel, and may add a bias and a residual."""
    weight = a.tensor("weight", 1)
    dtypes = HALVES if "scale" in a.operands else (y.dtype,)
    require(weight.dtype in dtypes, "weight", f"must be {' or '.join(map(str, dtypes))}")
    a.expect("scale", y.dtype, [channels])
    fits = not isinstance(count := terms * channels, int) or count <= bound(weight.count)
    require(fits, "weight", "is too short for this layer")
    a.positive("panel")
    a.expect("bias", y.dtype, [channels])
    a.expect("residual", y.dtype, y.shape)
    return y


@rule("pteron::fused_linear", "pteron::half_linear")
def _fused_linear(a: Arguments) -> Type:
    x, features = a.tensor("input", least=1, dtype=FLOAT32), count_of(a, "features")
    return check_epilogue(a, x.resized(x.rank - 1, features), features, x.shape[-1])


@rule("pteron::sparse_linear")
def _sparse_linear(a: Arguments) -> Type:
    x, ends = a.tensor("input", least=1, dtype=FLOAT32), a.tensor("ends", 1, dtype=INT32)
    require(x.shape[-1] != 0, "input", "must have rows that are not empty")
    a.expect("columns", INT32, a.tensor("weight", 1, dtype=FLOAT32).shape)
    a.expect("bias", FLOAT32, ends.shape)
    return x.resized(x.rank - 1, ends.shape[0])


def int8_channels(a: Arguments) -> Dim:
    """Of one of Pteron's int8 or int16 layers, which has a bias, a multiplier and a shift for each."""
    a.tensor("weight", 1, dtype=INT8)
    return divided(a.tensor("scaling", 1, dtype=_sums_dtype(a)).count, 3, "scaling")


def check_widths(a: Arguments, y: Type) -> Type:
    """Of the same layers. The int16 ones write int16 unless the caller chooses otherwise."""
    require(a["input"].dtype in a.operator.dtypes, "input", "has a dtype that this layer does not read")
    dtype = a.out_dtype or (INT8 if a.operator.family == "int8_layers" else INT16)
    a.expect("residual", dtype, y.shape)
    return Type(dtype, y.shape)


@rule("pteron::int8_linear", "pteron::int16_linear")
def _int8_linear(a: Arguments) -> Type:
    x = a.tensor("input", least=1)
    return check_widths(a, x.resized(a.dim(x.rank), int8_channels(a)))


@rule("pteron::int8_linear_backward", "pteron::int8_convolution_backward", "pteron::int8_depthwise_backward")
def _int8_layer_backward(a: Arguments) -> Type:
    shape = a.shape("input_size")
    dtype = a.tensor("grad_output", len(shape)).dtype
    require(dtype in a.operator.dtypes, "grad_output", "has a dtype that this layer does not take")
    a.tensor("weight", 1, dtype=INT8)
    return Type(dtype, shape)


@rule("pteron::int8_bias_backward")
def _int8_bias_backward(a: Arguments) -> Type:
    gradient = a.tensor("grad_output", least=1)
    return Type(FLOAT32, (gradient.shape[a.dim(gradient.rank)],))


@rule("pteron::int8_add_bias")
def _int8_add_bias(a: Arguments) -> Type:
    scaling = a.tensor("scaling", 1)
    a.expect("bias", FLOAT32, [divided(scaling.count, 3, "scaling")])
    return scaling


@rule("pteron::int8_pack_weights")
def _int8_pack_weights(a: Arguments) -> tuple[Type, Type]:
    a.tensor("trained", 2, 3, 4, dtype=FLOAT32)
    return a.tensor("weight", 1, dtype=INT8), a.tensor("scaling", 1)


def _unpacked(a: Arguments, bits: int) -> Dims:
    """The shape of a weight that has so many bits for each number, and scales for each row."""
    require(bits in (2, 4, 8), "bits", "must be 2, 4 or 8")
    (rows, width), scales = a.tensor("weight", 2).shape, a.tensor("weight_scales", 1, 2)
    require(may_equal(scales.shape[0], rows), "weight_scales", "must have a row for each row")
    a.expect("weight_zero_points", shape=scales.shape)
    return rows, width * (8 // bits)


def _packed_embedding(a: Arguments, bits: int) -> Type:
    return Type(a.dtype(a["weight_scales"].dtype), (*indices(a, "indices").shape, _unpacked(a, bits)[1]))


rule("quantized_decomposed::embedding_byte")(lambda a: _packed_embedding(a, 8))
rule("quantized_decomposed::embedding_4bit")(lambda a: _packed_embedding(a, 4))
rule("quantized_decomposed::embedding_2bit")(lambda a: _packed_embedding(a, 2))
rule("quantized_decomposed::mixed_mm")(lambda a: _by_rows(a.tensor("input", 2), _unpacked(a, 8)[::-1], "weight"))


@rule("pteron::packed_linear", "quantized_decomposed::mixed_linear")
def _packed_linear(a: Arguments) -> Type:
    y = _by_rows(a.tensor("input", 2), _unpacked(a, a.get("bits", 8)), "weight")
    a.expect("bias", y.dtype, y.shape[1:])
    return Type(a.dtype(y.dtype), y.shape)


@rule("pteron::dynamic_linear")
def _dynamic_linear(a: Arguments) -> Type:
    channels, bits, block, panel = a.tensor("sums", 1, dtype=FLOAT32).shape[0], a["bits"], a["block"], a["panel"]
    require(bits in (4, 8), "bits", "must be 4 or 8")
    require(block > 0 and block % 32 == 0, "block", "must be a multiple of 32")
    require(panel in (1, 16), "panel", "must be 1 or 16")
    y = _by_rows(a.tensor("input", least=1, dtype=FLOAT32), (channels, a["depth"]), "input")
    require(a["depth"] > 0, "input", "must have rows that are not empty")
    blocks = (channels + (panel - 1)) // panel * panel * -(-a["depth"] // block)
    a.expect("weight", UINT8, [blocks * (block * bits // 8)])
    a.expect("scales", shape=[blocks])
    a.expect("zero_points", FLOAT32, [blocks])
    a.expect("bias", FLOAT32, [channels])
    a.expect("residual", FLOAT32, y.shape)
    return y


@rule("pteron::int8_attention")
def _int8_attention(a: Arguments) -> Type:
    """With no keys, the queries are the scores."""
    query = a.tensor("query", least=2, dtype=INT8)
    if a.operands["key"]:
        return _attention(a)
    value = a.tensor("value", query.rank, dtype=INT8)
    a.expect("value", shape=(*query.shape[:-3], *value.shape[-3:-2], query.shape[-1], value.shape[-1]))
    a.expect_broadcast("mask", query.shape)
    return query.resized(query.rank - 1, value.shape[-1])


@rule("pteron::attention")
def _attention(a: Arguments) -> Type:
    """Keys and values may have fewer heads than the queries."""
    query = a.tensor("query", least=2)
    key, value = (a.tensor(name, query.rank, dtype=query.dtype) for name in ("key", "value"))
    a.expect("key", shape=(*query.shape[:-3], *key.shape[-3:-1], query.shape[-1]))
    a.expect("value", shape=(*query.shape[:-3], *value.shape[-3:-2], key.shape[-2], value.shape[-1]))
    a.expect_broadcast("mask", (*query.shape[:-1], key.shape[-2]))
    return query.resized(query.rank - 1, value.shape[-1])
