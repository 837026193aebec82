"""The one-line notation for conformance cases.

    case("aten::add.out", T(2, 3), T(3), alpha=2)
    case("aten::gather.out", T(3, 4), 1, Index(3, 2, below=4))
    rejects("aten::add.out", T(2, 3), T(4), blame="other")

A case states one call. The suite repeats it in each dtype that the manifest lists, and varies the dim
orders, the special values and the shapes by itself.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..dtypes import DType, select
from ..manifest import OPERATORS


class T:
    """A tensor of seeded random values. With no `dtype` it takes the dtype under test.

    Values lie in [low, high], clipped to what the dtype holds. Unless a bound is given or `finite` is
    set, the suite also tries NaN, infinities and signed zeros. `distinct` rules out equal values.
    """

    def __init__(
        self,
        *shape: int,
        dtype: DTypeLike | None = None,
        low: float | None = None,
        high: float | None = None,
        finite: bool = False,
        distinct: bool = False,
    ) -> None:
        self.shape = shape
        self.dtype: DType | None = None if dtype is None else np.dtype(dtype)
        self.low, self.high, self.finite, self.distinct = low, high, finite, distinct


class Index(T):
    """An integer tensor with values in [low, below)."""

    def __init__(
        self, *shape: int, below: int, low: int = 0, dtype: DTypeLike = np.int64, distinct: bool = False
    ) -> None:
        super().__init__(*shape, dtype=dtype, low=low, high=below - 1, distinct=distinct)


class Mask(T):
    """A bool tensor."""

    def __init__(self, *shape: int) -> None:
        super().__init__(*shape, dtype=np.bool_)


@dataclass(frozen=True)
class Values:
    """A tensor with these values, in the dtype under test. A NumPy array keeps its own dtype."""

    data: Any


@dataclass(frozen=True)
class Case:
    op: str
    inputs: tuple[Any, ...]  # in manifest order
    dtypes: tuple[DType, ...]
    out_dtype: DType | None = None  # of an `out_dtype` operator; None is the dtype under test
    blame: str | None = None  # the argument that a rejection must name
    channels_last: bool = False  # the dim order of its 4-D tensors, in the trials that do not vary it


def case(op: str, /, *args: Any, only: str = "", out_dtype: DTypeLike | None = None, **kwargs: Any) -> Case:
    """A call that must give the reference's answer, in every dtype of the operator or in those of `only`."""
    operator = OPERATORS[op]
    dtypes = tuple(select(only) if only else operator.dtypes)
    return Case(op, tuple(operator.bind(args, kwargs)), dtypes, None if out_dtype is None else np.dtype(out_dtype))


def rejects(op: str, /, *args: Any, blame: str, only: str = "float32", **kwargs: Any) -> Case:
    """A call that C and the reference must both refuse, naming the argument `blame`."""
    accepted = case(op, *args, only=only, **kwargs)
    return Case(op, accepted.inputs, accepted.dtypes, accepted.out_dtype, blame)
