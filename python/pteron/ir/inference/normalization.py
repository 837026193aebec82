"""Batch, group and layer normalization, and their gradients."""

from ...dtypes import DType
from .arguments import Arguments, Dims, Type, may_match, product, require
from .making import count_of
from .promotion import INT8, INT32
from .rules import rule


def _parameter_dtype(a: Arguments, x: Type, statistics: tuple[str, ...]) -> DType:
    """It is float32 beside a 16-bit input, if the parameters are."""
    given = [a[name] for name in ("weight", "bias", *statistics) if a.operands.get(name)]
    dtype: DType = given[0].dtype if given else x.dtype
    return dtype


def _results(a: Arguments, parameter: Dims, statistic: Dims, *statistics: str) -> tuple[Type, Type, Type]:
    """The output with the mean and the inverse deviation; or the gradients of the input, the weight and the bias.

    `statistics` names the arguments that hold some, if the operator has them.
    """
    x = a.tensor("input")
    dtype = _parameter_dtype(a, x, statistics)
    a.expect("grad_out", x.dtype, x.shape)
    a.expect("weight", dtype, parameter)
    a.expect("bias", dtype, parameter)
    for name in statistics:
        a.expect(name, dtype, parameter if name.startswith("running") else statistic)
    other = Type(dtype, parameter if a.operator.has("backward") else statistic)
    return x, other, other


@rule("normalization")
def _batch_norm(a: Arguments) -> tuple[Type, Type, Type]:
    """It saves statistics only in training. Its gradient reads either those or the running ones."""
    channels = a.tensor("input", least=2).shape[1:2]
    if a.get("train"):
        return _results(a, channels, channels, "save_mean", "save_invstd")
    return _results(a, channels, channels if a.get("training") else (0,), "running_mean", "running_var")


@rule("aten::native_group_norm", "aten::native_group_norm_backward")
def _group_norm(a: Arguments) -> tuple[Type, Type, Type]:
    x = a.tensor("input", least=2)
    sizes = count_of(a, "N"), count_of(a, "C"), count_of(a, "HxW")
    require(may_match(sizes, (*x.shape[:2], product(x.shape[2:]))), "input", f"must have the sizes {list(sizes)}")
    return _results(a, x.shape[1:2], (x.shape[0], a.positive("group")), "mean", "rstd")


@rule("aten::native_layer_norm", "aten::native_layer_norm_backward")
def _layer_norm(a: Arguments) -> tuple[Type, Type, Type]:
    x, shape = a.tensor("input"), a.shape("normalized_shape")
    require(shape and may_match(x.shape[-len(shape) :], shape), "normalized_shape", "must be the last sizes of input")
    return _results(a, shape, x.shape[: -len(shape)] + (1,) * len(shape), "mean", "rstd")


@rule("pteron::layer_norm", "pteron::rms_norm")
def _row_norm(a: Arguments) -> Type:
    x = a.tensor("input", least=1)
    a.expect("residual", x.dtype, x.shape)
    return _results(a, x.shape[-1:], ())[0]


@rule("pteron::int8_norm")
def _int8_norm(a: Arguments) -> Type:
    x = a.tensor("input", least=1, dtype=INT8)
    a.expect("weight", INT32, x.shape[-1:])
    a.expect("bias", INT32, x.shape[-1:])
    return x
