"""The shapes that tensors will have at run time, so that passes can compare dynamic ones.

A size is a whole number times some unknowns. Equal sizes are equal in every run that does not fail. Sizes that
differ here may still turn out equal.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..errors import ArgumentError
from ..ir.flow import Flow
from ..ir.graph import Call, Operand, Symbol, Tensor, Value, reads, tensors_in
from ..manifest import OPERATORS
from ..reference.checks import wrap_dim, wrap_dims
from ..reference.registry import require


class Size(NamedTuple):
    factor: int
    unknowns: tuple[int, ...] = ()

    @property
    def number(self) -> int | None:
        return None if self.unknowns else self.factor


Shape = tuple[Size, ...]
ONE = Size(1)


def product(sizes: Iterable[Size]) -> Size:
    factors, unknowns = zip(ONE, *sizes, strict=True)
    return Size(math.prod(factors), tuple(sorted(itertools.chain(*unknowns))))


class Shapes:
    """What is known when it is made. A dynamic tensor that a pass adds later equals nothing, not even itself."""

    def __init__(self, flow: Flow) -> None:
        self._count = itertools.count()
        self._shapes: dict[Value, Shape] = {}
        self._sizes: dict[Value, Size] = {}
        self._windows: dict[tuple[Size, int, int], Size] = {}
        if flow.has_loops:  # one value would stand for many
            return
        for value in flow.inputs:
            if not flow.writers[value]:
                self._learn_input(value)
        for call in flow.method.nodes:
            if isinstance(call, Call) and (outputs := OPERATORS[call.op].outputs):
                result = call[outputs[0].name]
                is_set_once = isinstance(result, Value) and len(flow.writers[result]) == 1 and result not in flow.inputs
                if is_set_once and (result.dynamic if isinstance(result, Tensor) else flow.is_temporary(result)):
                    self._learn(result, call)

    def __call__(self, tensor: Tensor) -> Shape:
        if not tensor.dynamic:
            return tuple(map(Size, tensor.shape))
        return self._shapes.get(tensor) or tuple(self._unknown() for _ in tensor.shape)

    def _size(self, number: Operand) -> Size:
        return Size(number) if type(number) is int else self._sizes.get(number) or self._unknown()

    def _unknown(self) -> Size:
        return Size(1, (next(self._count),))

    def _learn_input(self, value: Value) -> None:
        """The exporter makes no dimension dynamic whose bound is 1."""
        if isinstance(value, Tensor):
            pairs = zip(value.shape, self(value), strict=True)
            self._shapes[value] = tuple(ONE if bound == 1 else size for bound, size in pairs)

    def _learn(self, value: Value, call: Call) -> None:
        rule = _RULES.get(call.op) or _RULES.get(OPERATORS[call.op].family)
        try:
            found = rule(self, call) if rule else ()
        except ArgumentError:
            found = ()
        if isinstance(value, Symbol):
            if found:  # any other symbol may be -1, which means something else in a list of sizes
                self._sizes[value] = found[0]
        else:
            self._shapes[value] = found if len(found) == len(value.shape) else self(value)

    def _query(self, call: Call) -> Shape:
        shape = self(call["self"])
        return (shape[_dim(call["dim"], len(shape))],)

    def _multiply(self, call: Call) -> Shape:
        require(all(x in self._sizes or (type(x) is int and x >= 0) for x in call.args[:2]), "a", "is no size")
        return (product(map(self._size, call.args[:2])),)

    def _same(self, call: Call) -> Shape:
        return self(call.args[0])

    def _broadcast(self, call: Call) -> Shape:
        result = []
        for sizes in itertools.zip_longest(*(self(x)[::-1] for x in tensors_in(reads(call))), fillvalue=ONE):
            long = set(sizes) - {ONE} or {ONE}
            choices = [size for size in long if size.number is not None] or list(long)
            result.append(choices[0] if len(choices) == 1 else self._unknown())
        return tuple(reversed(result))

    def _reshape(self, call: Call) -> Shape:
        sizes = [self._size(each) for each in call["size"]]
        whole, part = product(self(call["self"])), product(size for size in sizes if size != Size(-1))
        divides = (
            part.factor > 0 and whole.factor % part.factor == 0 and Counter(part.unknowns) <= Counter(whole.unknowns)
        )
        left = tuple((Counter(whole.unknowns) - Counter(part.unknowns)).elements())
        rest = Size(whole.factor // part.factor, left) if divides else self._unknown()
        return tuple(rest if size == Size(-1) else size for size in sizes)

    def _expand(self, call: Call) -> Shape:
        pairs = itertools.zip_longest(call["size"][::-1], self(call["self"])[::-1], fillvalue=ONE)
        require(len(call["size"]) >= len(call["self"].shape), "size", "is too short")
        return tuple(old if new == -1 else self._size(new) for new, old in pairs)[::-1]

    def _permute(self, call: Call) -> Shape:
        shape = self(call["self"])
        return tuple(shape[_dim(dim, len(shape))] for dim in call["dims"])

    def _unsqueeze(self, call: Call) -> Shape:
        shape = self(call["self"])
        dim = _dim(call["dim"], len(shape) + 1)
        return (*shape[:dim], ONE, *shape[dim:])

    def _slice(self, call: Call) -> Shape:
        shape = self(call["self"])
        dim = _dim(call["dim"], len(shape))
        size, is_fixed = shape[dim].number, reads(call) == [call["self"]] and call["step"] > 0
        taken = range(size)[call["start"] : call["end"] : call["step"]] if is_fixed and size is not None else None
        return (*shape[:dim], self._unknown() if taken is None else Size(len(taken)), *shape[dim + 1 :])

    def _cat(self, call: Call) -> Shape:
        shapes = [self(tensor) for tensor in call["tensors"]]
        require(len(set(map(len, shapes))) == 1, "tensors", "differ in rank")
        dim = _dim(call["dim"], len(shapes[0]))
        numbers = [shape[dim].factor for shape in shapes if not shape[dim].unknowns]
        joined = Size(sum(numbers)) if len(numbers) == len(shapes) else self._unknown()
        return (*shapes[0][:dim], joined, *shapes[0][dim + 1 :])

    def _arange(self, call: Call) -> Shape:
        require((call["start"], call["step"]) == (0, 1), "start", "is not plain")
        return (self._size(call["end"]),)

    def _reduce(self, call: Call) -> Shape:
        listed = [call["dim"]] if isinstance(call["dim"], int) else call["dim"]
        require(call["keepdim"] is True and listed and reads(call) == [call["self"]], "dim", "is not kept")
        dims = wrap_dims(listed, len(call["self"].shape))
        return tuple(ONE if dim in dims else size for dim, size in enumerate(self(call["self"])))

    def _matmul(self, call: Call) -> Shape:
        left, right = call.args[1:3] if call.op == "aten::addmm.out" else call.args[:2]
        return (*self(left)[:-1], *self(right)[-1:])

    def _linear(self, call: Call) -> Shape:
        return (*self(call["input"])[:-1], *self(call["weight"])[:-1])

    def _convolve(self, call: Call) -> Shape:
        """The number of windows follows from the size, the stride, and how far the padding outreaches a window."""
        (batch, _, *sizes), counts = self(call["input"]), []
        for axis, size in enumerate(sizes):
            reach = (call["kernel_size"][axis] - 1) * call["dilation"][axis]
            key = size, call["stride"][axis], sum(call["padding"][2 * axis : 2 * axis + 2]) - reach
            counts.append(size if key[1:] == (1, 0) else self._windows.setdefault(key, self._unknown()))
        return (batch, self._size(call["features"]), *counts)

    def _attention(self, call: Call) -> Shape:
        return (*self(call["query"])[:-1], *self(call["value"])[-1:])

    def _embedding(self, call: Call) -> Shape:
        return (*self(call["indices"]), *self(call["weight"])[1:])


def _dim(dim: Operand, rank: int) -> int:
    require(isinstance(dim, int) and rank, "dim", "is not known")
    return wrap_dim(dim, rank)


# By operator, or else by family.
_RULES: dict[str, Callable[[Shapes, Call], Shape]] = {
    **dict.fromkeys(("activation", "cast", "softmax", "unary"), Shapes._same),
    **dict.fromkeys(("aten::full_like.out", "aten::native_layer_norm.out"), Shapes._same),
    **dict.fromkeys(("pteron::layer_norm.out", "pteron::rms_norm.out"), Shapes._same),
    **dict.fromkeys(("arithmetic", "comparison", "logic"), Shapes._broadcast),
    **dict.fromkeys(("aten::addmm.out", "aten::bmm.out", "aten::mm.out"), Shapes._matmul),
    **dict.fromkeys(("aten::view_copy.out", "executorch_prim::et_view.default"), Shapes._reshape),
    **dict.fromkeys(("aten::any.out", "aten::mean.out"), Shapes._reduce),
    "aten::arange.start_out": Shapes._arange,
    "aten::cat.out": Shapes._cat,
    "aten::embedding.out": Shapes._embedding,
    "aten::expand_copy.out": Shapes._expand,
    "aten::glu.out": lambda shapes, call: (),
    "aten::linear.out": Shapes._linear,
    "aten::permute_copy.out": Shapes._permute,
    "aten::slice_copy.Tensor_out": Shapes._slice,
    "aten::sym_size.int": Shapes._query,
    "aten::unsqueeze_copy.out": Shapes._unsqueeze,
    "executorch_prim::mul.Scalar": Shapes._multiply,
    "pteron::attention.out": Shapes._attention,
    "pteron::fused_convolution.out": Shapes._convolve,
    "pteron::fused_linear.out": lambda shapes, call: (*shapes(call["input"])[:-1], shapes._size(call["features"])),
}
