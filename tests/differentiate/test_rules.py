"""Each gradient rule against finite differences. A case is a function of parameters, which `p` makes from shapes."""

import numpy as np
import pytest

from pteron import formats
from pteron.compiler.differentiate.reverse import Parameter, registry, training_model
from pteron.compiler.plan import plan
from pteron.ir.graph import Call, tensors_in
from pteron.manifest import OPERATORS
from support.differences import Prediction, check_gradients, loss_and_gradients, squared_error
from support.programs import Builder

M, IMAGE, VOLUME, LAST = (3, 4), (2, 4, 5, 6), (1, 2, 4, 5, 3), (0, 2, 3, 1)
UNIT, ABOVE_ONE = (0.1, 0.9), (1.1, 3.0)
INDEX = np.array([[0, 2, 2, 1], [1, 0, 1, 2]])
OFFSETS = np.array([0, 3, 3, 4])
MASK = np.arange(12).reshape(M) % 3 == 1


def first(results):
    return results[0]


def unary(symbol, within=None):
    return lambda b, p: getattr(b, symbol)(p(M, within))


def binary(op, within=None):
    return lambda b, p: b.call(f"aten::{op}", p((3, 1), within), p((2, 1, 4), within))


def of(shape, op, *args, **named):
    """The operator's first argument is the parameter. Of several results, the first counts."""
    name = op if "::" in op else f"aten::{op}"
    return lambda b, p: tensors_in(b.call(name, p(shape), *map(b.operand, args), **named))[0]


def of_matrix(op, *args):
    return of(M, op, *args)


def flat(symbol):
    return lambda b, p: b.mul(getattr(b, symbol)(x := p(M)), x)


def each(case, names, *args):
    return {name: case(name, *args) for name in names.split()}


def convolution(x, weight, *, stride=1, padding=0, dilation=1, transposed=False, extra=0, groups=1, order=()):
    geometry = [[each] * (len(x) - 2) for each in (stride, padding, dilation)]
    bias = (weight[1] * groups if transposed else weight[0],)
    return lambda b, p: b.convolution(
        p(x, order=order), p(weight, order=order), p(bias), *geometry, transposed, [extra] * (len(x) - 2), groups
    )


def packed_linear(dtype, bits):
    def case(b, p):
        weight = b.constant(b.rng.integers(0, 256, (5, bits)).astype(dtype))
        return b.packed_linear(p((3, 8)), weight, b.constant(b.array((5, 2)) / 20), None, p((5,)), bits)

    return case


def attention(query, key, mask=None, **named):
    """A mask that is a shape is a parameter too."""

    def case(b, p):
        return b.attention(p(query), p(key), p(key), p(mask) if isinstance(mask, tuple) else b.operand(mask), **named)

    return case


def embedding_bag(mode, weights=None, padding=-1):
    arguments = INDEX.ravel(), OFFSETS, False, mode, False, weights, False, padding
    return of(M, "_embedding_bag_forward_only.out", *arguments)


def hardswish(b, x):
    return b.div_scalar(b.mul(x, b.clamp(b.clamp(b.add_scalar(x, 3), 0), None, 6)), 6)


def silu(b, x):
    return b.mul(x, b.sigmoid(x))


def batch_norm(op, *modes, statistics=True):
    def case(b, p):
        running = [b.constant((4,)), b.constant(np.float32([0.5, 1, 2, 3]))] if statistics else []
        return first(b.call(f"aten::{op}", p(IMAGE), p((4,)), p((4,)), *running, *modes, 0.1, 1e-3))

    return case


CASES = {
    **each(unary, "abs asinh atan cos cosh erf erfc exp exp2 expm1 neg relu sigmoid sin sinh tanh"),
    **each(unary, "acos asin atanh log log10 log1p log2 logit reciprocal rsqrt sqrt tan", UNIT),
    **each(unary, "acosh", ABOVE_ONE),
    **each(binary, "add.out sub.out mul.out atan2.out hypot.out maximum.out minimum.out fmax.out fmin.out"),
    **each(binary, "div.out pow.Tensor_Tensor_out fmod.Tensor_out remainder.Tensor_out", ABOVE_ONE),
    **each(of_matrix, "add.Scalar_out sub.Scalar_out mul.Scalar_out div.Scalar_out pow.Tensor_Scalar_out", 3),
    **each(flat, "ceil floor round trunc sign"),
    "copysign": lambda b, p: b.copysign(x := p(M), b.flip(x, [0])),
    "floor_divide is flat": lambda b, p: b.mul(b.floor_divide(x := p(M), b.exp(x)), x),
    "div is flat": lambda b, p: b.mul(b.call("aten::div.out_mode", x := p(M), b.exp(x), rounding_mode="trunc"), x),
    "fills are flat": lambda b, p: b.mul(b.add(b.full_like(x := p(M), 2), b.call("aten::fill.Scalar_out", x, 1)), x),
    "fill": lambda b, p: b.call("aten::fill.Tensor_out", b.constant(M), b.sum_intlist(p(M), [])),
    "add with alpha": lambda b, p: b.add(p(M), p((4,)), alpha=-3),
    "sub with alpha": lambda b, p: b.sub(p(M), p((4,)), alpha=2),
    "rsub": of(M, "rsub.Scalar_out", 2, 3),
    "square": lambda b, p: b.mul(x := p(M), x),
    "power of a number": lambda b, p: b.call("aten::pow.Scalar_out", 3, p(M)),
    "logit with eps": of(M, "logit.out", 0.1),
    "gelu": of(M, "gelu.out"),
    "gelu tanh": of(M, "gelu.out", approximate="tanh"),
    "silu": lambda b, p: silu(b, p(M)),
    "hardswish": lambda b, p: hardswish(b, p(IMAGE, (-5, 5))),
    "leaky_relu": of(M, "leaky_relu.out", 0.2),
    "leaky_relu that rises": of(M, "leaky_relu.out", -0.5),
    "elu": of(M, "elu.out", 1.5, 0.7, 2),
    "glu": of(M, "glu.out"),
    "hardtanh": of(M, "hardtanh.out", -0.3, 0.7),
    "clamp above": of(M, "clamp.out", None, 0.1),
    "clamp by tensors": lambda b, p: b.call("aten::clamp.Tensor_out", p(IMAGE), p((6,)), p((5, 1))),
    "where": lambda b, p: b.call("aten::where.self_out", b.constant(MASK), p((4,)), p(M)),
    "masked_fill": of(M, "masked_fill.Scalar_out", MASK, 2),
    "clone": of(IMAGE, "clone.out", order=LAST),
    "copy": lambda b, p: b.copy(b.constant(M), p((4,))),
    "dropout in evaluation": of(M, "native_dropout.out", 0.5, False),
    "mm": lambda b, p: b.mm(p(M), p((4, 2))),
    "mm of a transpose": lambda b, p: b.mm(p(M), b.permute_copy(p((2, 4)), [1, 0])),
    "bmm": lambda b, p: b.bmm(p((2, 3, 4)), p((2, 4, 5))),
    "addmm": lambda b, p: b.addmm(p((2,)), p(M), p((4, 2)), beta=0.5, alpha=2),
    "addbmm": lambda b, p: b.addbmm(p((5,)), p((2, 3, 4)), p((2, 4, 5)), beta=2, alpha=3),
    "addmv": lambda b, p: b.addmv(p((3,)), p(M), p((4,)), beta=2, alpha=3),
    "linear": lambda b, p: b.call("aten::linear.out", p((2, 3, 4)), p((5, 4)), p((5,))),
    "linear of a vector": lambda b, p: b.call("aten::linear.out", p((4,)), p((5, 4))),
    "packed_linear of bytes": packed_linear(np.int8, 8),
    "packed_linear of 4 bits": packed_linear(np.uint8, 4),
    "convolution": convolution(IMAGE, (3, 4, 3, 2), stride=2, padding=1),
    "convolution 1-D": convolution((2, 3, 9), (4, 3, 3), dilation=2),
    "convolution 3-D": convolution(VOLUME, (3, 2, 2, 2, 2), padding=1),
    "convolution, channels last": convolution(IMAGE, (3, 4, 3, 3), padding=1, order=LAST),
    "depthwise convolution": convolution(IMAGE, (8, 1, 3, 3), stride=2, groups=4),
    "transposed convolution": convolution(IMAGE, (4, 3, 3, 3), stride=2, transposed=True, extra=1, groups=2),
    "avg_pool2d": of(IMAGE, "avg_pool2d.out", 3, 2, 1, True, False),
    "avg_pool2d with no stride": of(IMAGE, "avg_pool2d.out", 2),
    "avg_pool3d": of(VOLUME, "avg_pool3d.out", [3, 2, 2], [2, 2, 1], 1, True, False),
    "avg_pool3d with a divisor": of(VOLUME[1:], "avg_pool3d.out", 2, divisor_override=3),
    "adaptive_avg_pool2d": of(IMAGE, "_adaptive_avg_pool2d.out", [2, 4]),
    "adaptive_avg_pool3d": of(VOLUME, "_adaptive_avg_pool3d.out", [3, 2, 2]),
    "max_pool2d": of(IMAGE, "max_pool2d_with_indices.out", 3, 2, 1),
    "max_pool3d": of(VOLUME, "max_pool3d_with_indices.out", 2, 1),
    "adaptive_max_pool2d": of(IMAGE, "adaptive_max_pool2d.out", [2, 4]),
    "adaptive_max_pool3d": of(VOLUME, "adaptive_max_pool3d.out", [3, 2, 2]),
    "nearest, by a whole factor": of(IMAGE, "upsample_nearest2d.vec_out", None, [2.0, 3.0]),
    "nearest, to a size": of(IMAGE, "upsample_nearest2d.vec_out", [7, 4], None),
    "bilinear": of(IMAGE, "upsample_bilinear2d.vec_out", None, False, [2.0, 1.7]),
    "bilinear, corners aligned": of(IMAGE, "upsample_bilinear2d.vec_out", [8, 3], True, None),
    "bilinear, antialiased": of(IMAGE, "_upsample_bilinear2d_aa.out", [3, 4], False),
    "bilinear, antialiased by scales": of(IMAGE, "_upsample_bilinear2d_aa.out", [3, 4], False, 0.7, 0.75),
    "softmax": of(IMAGE, "_softmax.out", 1, False),
    "log_softmax": of(M, "_log_softmax.out", -1, False),
    "layer_norm": lambda b, p: first(b.native_layer_norm(p(IMAGE), [5, 6], p((5, 6)), p((5, 6)), 1e-5)),
    "group_norm": lambda b, p: first(b.native_group_norm(p(IMAGE), p((4,)), p((4,)), 2, 4, 30, 2, 1e-5)),
    "batch_norm": batch_norm("_native_batch_norm_legit_no_training.out"),
    "native_batch_norm": batch_norm("native_batch_norm.out", False),
    "instance_norm": batch_norm("_native_batch_norm_legit.no_stats_out", True, statistics=False),
    "fused layer_norm": lambda b, p: b.layer_norm(p(M), p(M), p((4,)), p((4,)), 1e-5),
    "rms_norm": lambda b, p: b.rms_norm(p(M), p((4,)), 1e-2),
    "attention": attention((2, 3, 5), (2, 4, 5), M, scale=0.5),
    "attention of grouped heads": attention((2, 4, 3, 5), (2, 2, 4, 5), MASK, fill=-1e9),
    "attention to nothing": attention((3, 5), (4, 5), np.tril(np.ones(M, bool), 2), fill=-np.inf, safe=True),
    "sum": of(IMAGE, "sum.IntList_out", [1, -1]),
    "mean": of(IMAGE, "mean.out", [2, 3], True),
    "mean of all": of(M, "mean.dtype_out"),
    **{op: of(IMAGE, op, [0, 2]) for op in ["amax.out", "amin.out", "var.out"]},
    **each(of_matrix, "max.unary_out min.unary_out prod.out sort.values"),
    **each(of_matrix, "max.dim_max min.dim_min median.dim_values nanmedian.dim_values", 1),
    **each(of_matrix, "cumsum.out cummax.out cummin.out prod.int_out", 1),
    **each(of_matrix, "kthvalue.values topk.values", 2),
    "product with zeros": of(np.float32([[2, 0, 3], [0, 0, 1], [1, 2, 3]]), "prod.int_out", 1),
    "var with no correction": of(M, "var.correction_out", [1], correction=0),
    "var_mean": lambda b, p: b.mul(*b.call("aten::var_mean.correction_out", p(M), [1], keepdim=True)),
    "view": lambda b, p: b.view(b.neg(p(IMAGE)), (8, 30)),
    "view of a part": lambda b, p: b.part(b.neg(p(IMAGE)), (5, 6), offset=40),
    "view of another order": lambda b, p: b.part(b.neg(p(IMAGE), order=LAST), (2, 30, 4)),
    "view_copy": of(IMAGE, "view_copy.out", [-1, 10]),
    "expand": of((3, 1), "expand_copy.out", [2, -1, 4]),
    "permute": of(IMAGE, "permute_copy.out", [2, 0, -1, 1]),
    "t": of(M, "t_copy.out"),
    "transpose": of(IMAGE, "transpose_copy.int_out", 1, 3),
    "flip": of(M, "flip.out", [1]),
    "tril": of(M, "tril.out", 1),
    "roll": of(M, "roll.out", [1, 3], [0, 1]),
    "pixel_shuffle": of(IMAGE, "pixel_shuffle.out", 2),
    "pixel_unshuffle": of((1, 2, 4, 6), "pixel_unshuffle.out", 2),
    "slice": of(IMAGE, "slice_copy.Tensor_out", -1, 1, None, 2),
    "slices that overlap": lambda b, p: b.mul(b.slice_copy_tensor(x := p(M), 1, 0, 3), b.slice_copy_tensor(x, 1, 1, 4)),
    "select": of(IMAGE, "select_copy.int_out", 2, -2),
    "diagonal": of(M, "diagonal_copy.out", 1),
    "narrow": of(M, "narrow_copy.out", 1, 1, 2),
    "slice_scatter": lambda b, p: b.slice_scatter(p(M), p((3, 2)), 1, 1, 3),
    "select_scatter": lambda b, p: b.select_scatter(p(M), p((3,)), 1, 2),
    "diagonal_scatter": lambda b, p: b.diagonal_scatter(p(M), p((3,))),
    "cat": lambda b, p: b.cat([x := p(M), b.constant((3, 1)), p((3, 2)), x], -1),
    "stack": lambda b, p: b.stack([p(M), p(M)], -1),
    "split": lambda b, p: b.mul(*b.call("aten::split_copy.Tensor_out", p(M), 2, 1)),
    "split with an unused part": of(M, "split_with_sizes_copy.out", [3, 1], 1),
    "unbind": of(M, "unbind_copy.int_out", 1),
    "constant_pad": of(IMAGE, "constant_pad_nd.out", [1, 2, -1, 0], 3),
    "reflection_pad": of(IMAGE, "reflection_pad2d.out", [1, 2, 3, 0]),
    "replication_pad": of((2, 3, 4), "replication_pad1d.out", [2, 3]),
    "repeat": of(M, "repeat.out", [2, 1, 3]),
    "as_strided": lambda b, p: b.as_strided_copy(b.neg(p(IMAGE), order=LAST), [3, 4], [2, 1], 5),
    "unfold": of(IMAGE, "unfold_copy.out", 3, 3, 2),
    "embedding": of(M, "embedding.out", INDEX),
    "embedding_bag": embedding_bag(0, np.linspace(-1, 2, 8, dtype=np.float32), padding=1),
    "embedding_bag of means": embedding_bag(1, padding=2),
    "gather": of(M, "gather.out", 0, INDEX),
    "index": of(IMAGE, "index.Tensor_out", [None, INDEX, None, INDEX]),
    "index by a mask": lambda b, p: b.sum_intlist(b.exp(b.index_tensor(p(M), [b.constant(MASK)])), []),
    "index_select": of(IMAGE, "index_select.out", -2, INDEX.ravel()),
    "index_put": lambda b, p: b.index_put(p(M), [b.constant(np.array([2, 0]))], p((4,))),
    "index_put that adds": lambda b, p: b.index_put(p(M), [b.constant(INDEX)], p((2, 4, 4)), True),
    "scatter": lambda b, p: b.call("aten::scatter.src_out", p(M), 0, b.constant(INDEX), p((2, 4))),
    "scatter of a number": of(M, "scatter.value_out", 0, INDEX, 2),
    "scatter_add": lambda b, p: b.scatter_add(p(M), 1, b.constant(INDEX), p((2, 4))),
}


class Case(Builder):
    def __init__(self, function):
        super().__init__()
        self.parameters = []
        self.output = function(self, self.parameter)

    def parameter(self, content, within=None, order=()):
        data = self.rng.uniform(*within, content).astype(np.float32) if within else content
        self.parameters.append(self.constant(data, order=order))
        return self.parameters[-1]

    def operand(self, given):
        if isinstance(given, list):
            return list(map(self.operand, given))
        return self.constant(given) if isinstance(given, np.ndarray) else given

    def part(self, source, shape, offset=0):
        result = super(Builder, self).view(source, shape, offset=offset)
        self.samples[result] = np.zeros(shape, np.float32)
        return result

    def training_program(self):
        method = self.model(self.output).methods["forward"]
        parameters = [Parameter(f"p{at}", tensor, None) for at, tensor in enumerate(self.parameters)]
        return formats.write(plan(training_model(method, parameters, ["squared_error"])))


@pytest.mark.parametrize("name", CASES)
def test_a_rule_matches_finite_differences(name):
    case = Case(CASES[name])
    program, target = case.training_program(), case.array(case.output.shape)
    loss, gradients = loss_and_gradients(program, target, optimize=False)
    assert len(gradients) == len(case.parameters)
    check_gradients(Prediction(program, []), squared_error(target), loss, gradients)


def test_each_rule_has_a_case():
    nodes = [node for function in CASES.values() for node in Case(function).nodes if isinstance(node, Call)]
    covered = {registry.rule_of(node.op) for node in nodes}
    ours = {op: rule for op in OPERATORS if (rule := registry.rule_of(op)) and ".rules." in rule.function.__module__}
    tested_apart = {"pteron::dynamic_linear.out", "pteron::lstm.out", "pteron::gru.out"}
    assert {op for op, rule in ours.items() if rule not in covered} <= tested_apart
