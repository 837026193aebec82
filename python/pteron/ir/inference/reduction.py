"""Operators that work along dimensions: reductions, scans, sorting, distances, Fourier transforms and losses."""

from ..sizes import bound, derive, may_equal
from .arguments import Arguments, Type, broadcast, require
from .elementwise import broadcast_of
from .making import count_of
from .promotion import BOOL, FLOAT32, INT8, INT16, INT32, INT64, UINT8, common_dtype, converted, to_complex, to_real
from .rules import rule


def _with_indices(a: Arguments, y: Type) -> tuple[Type, Type]:
    """The values, and where they were found, for the operators that have a second output."""
    return Type(a.dtype(converted(a, y.dtype)), y.shape), Type(INT64, y.shape)


@rule("reduction")
def _reduce(a: Arguments) -> tuple[Type, Type]:
    """With no dimensions named, it reduces all."""
    x = a.tensor("self")
    dims = a.dims(x.rank) or range(x.rank)
    sizes = [1 if dim in dims else size for dim, size in enumerate(x.shape) if a.get("keepdim") or dim not in dims]
    return _with_indices(a, Type(x.dtype, tuple(sizes)))


@rule("aten::var_mean")
def _var_mean(a: Arguments) -> tuple[Type, Type]:
    variance, _ = _reduce(a)
    return variance, variance


@rule("aten::any")
def _any(a: Arguments) -> Type:
    """Here alone, an empty list of dimensions reduces none."""
    y = a.tensor("self") if a.get("dim") == [] else _reduce(a)[0]
    return Type(UINT8 if y.dtype == UINT8 else BOOL, y.shape)


@rule("scan", "softmax", "aten::sort", "cortex_m::softmax")
def _scan(a: Arguments) -> tuple[Type, Type]:
    x = a.tensor(a.first)
    a.dim(x.rank)
    return _with_indices(a, x)


@rule("pteron::int8_softmax")
def _int8_softmax(a: Arguments) -> Type:
    a.expect("input", INT8)
    a.expect("powers", FLOAT32, [256])
    return Type(FLOAT32 if a.operands["output"] is None else INT8, _scan(a)[0].shape)


@rule("pteron::widening_softmax")
def _widening_softmax(a: Arguments) -> Type:
    a.expect("input", INT8)
    return Type(INT16, _scan(a)[0].shape)


@rule("pteron::int16_softmax")
def _int16_softmax(a: Arguments) -> Type:
    a.expect("input", INT16)
    a.expect("powers", INT16, [513])
    a.expect("reciprocals", INT16, [513])
    return _scan(a)[0]


@rule("aten::topk")
def _topk(a: Arguments) -> tuple[Type, Type]:
    x, count = a.tensor("self"), count_of(a, "k")
    dim = a.dim(x.rank)
    if not x.rank:
        return _with_indices(a, x)
    require(not isinstance(count, int) or count <= bound(x.shape[dim]), "k", f"is more than {x.shape[dim]}")
    return _with_indices(a, x.resized(dim, count))


@rule("aten::bucketize", "aten::searchsorted")
def _search(a: Arguments) -> Type:
    return Type(INT32 if a["out_int32"] else INT64, a["self"].shape)


@rule("aten::histc")
def _histogram(a: Arguments) -> Type:
    return Type(a["self"].dtype, (count_of(a, "bins"),))


@rule("aten::_cdist_forward")
def _distances(a: Arguments) -> Type:
    x = a.tensor("x1", least=2)
    y = a.tensor("x2", least=2, dtype=x.dtype)
    require(may_equal(x.shape[-1], y.shape[-1]), "x2", f"must have {x.shape[-1]} columns")
    return Type(x.dtype, (*broadcast(x.shape[:-2], y.shape[:-2], "x2"), x.shape[-2], y.shape[-2]))


def _pairs(count: int) -> int:
    return count * (count - 1) // 2


@rule("aten::_pdist_forward")
def _pairwise_distances(a: Arguments) -> Type:
    x = a.tensor("self", 2)
    return Type(x.dtype, (derive(_pairs, x.shape[0]),))


@rule("aten::dist")
def _distance(a: Arguments) -> Type:
    broadcast_of(a, "self", "other")
    return Type(to_real(common_dtype([a.operands["self"], a.operands["other"]])), ())


@rule("fft")
def _fourier(a: Arguments) -> Type:
    """The last of its dimensions changes size between a real signal and one side of its spectrum."""
    x = a.tensor("self", least=1)
    dims = a.dims(x.rank)
    require(dims or "forward" in a.operands, "dim", "must not be empty")
    if "last_dim_size" in a.operands:
        return Type(to_real(x.dtype), x.shape).resized(dims[-1], count_of(a, "last_dim_size"))
    spectrum = Type(to_complex(x.dtype), x.shape)
    return spectrum.resized(dims[-1], x.shape[dims[-1]] // 2 + 1) if a.get("onesided") else spectrum


def _scores(a: Arguments, name: str) -> Type:
    scores = a.tensor(name, 2)
    a.expect("target", INT64, scores.shape[:1])
    return scores


@rule("pteron::nll_loss")
def _loss(a: Arguments) -> Type:
    return Type(_scores(a, "self").dtype, ())


@rule("pteron::cross_entropy_backward")
def _loss_backward(a: Arguments) -> Type:
    probabilities = _scores(a, "probabilities")
    a.expect("grad_output", probabilities.dtype, ())
    return probabilities
