"""Every random operator in terms of the four that Pteron has, and a way to give PyTorch the program's own draws."""

import math
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from ..dtypes import Array
from ..errors import Error
from .arrays import to_tensor

aten = torch.ops.aten


def _uniform(like: Any) -> Any:
    """In float32 at least, since a 16-bit draw is too coarse for a small probability."""
    return torch.rand(like.shape, dtype=torch.promote_types(like.dtype, torch.float32))


def _bernoulli(self: Any, p: Any = None, **_: Any) -> Any:
    return (_uniform(self) < (self if p is None else p)).to(self.dtype)


def _normal(mean: Any = 0.0, std: Any = 1.0, size: Any = None, dtype: Any = None, **_: Any) -> Any:
    tensors = [each for each in (mean, std) if torch.is_tensor(each)]
    shape = torch.broadcast_shapes(*(each.shape for each in tensors)) if tensors else size
    return torch.randn(shape, dtype=tensors[0].dtype if tensors else dtype) * std + mean


def _exponential(self: Any, lambd: float = 1.0, **_: Any) -> Any:
    return (-torch.log1p(-_uniform(self).clamp(min=2**-25)) / lambd).to(self.dtype)


def _integers(size: Any, bounds: list[int], dtype: Any) -> Any:
    low, high = bounds if len(bounds) == 2 else (0, *bounds)
    fractions = torch.rand(size, dtype=torch.float32 if high - low <= 2**12 else torch.float64)
    return ((fractions * (high - low)).long() + low).to(dtype)


def _multinomial(self: Any, count: int, replacement: bool = False, **_: Any) -> Any:
    """Each class waits an exponential time at its own rate, and the first to arrive is drawn."""
    if not replacement:
        return (self / _exponential(self)).topk(count).indices
    rates = self.unsqueeze(-2).expand(*self.shape[:-1], count, -1)
    return (rates / _exponential(rates)).argmax(-1)


def _rrelu(self: Any, noise: Any, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, **_: Any) -> Any:
    if not training:
        return torch.nn.functional.leaky_relu(self, (lower + upper) / 2)
    return self * noise.copy_(torch.where(self > 0, 1, _uniform(self) * (upper - lower) + lower))


def _fill_uniform(self: Any, low: float = 0.0, high: float = 1.0, **_: Any) -> Any:
    return torch.rand(self.shape, dtype=self.dtype) * (high - low) + low


RULES: dict[Any, Callable[..., Any]] = {
    aten.bernoulli: _bernoulli,
    aten.bernoulli_: lambda self, p=0.5, **_: self.copy_(_bernoulli(self, p)),
    aten.exponential: _exponential,
    aten.exponential_: lambda self, lambd=1.0, **_: self.copy_(_exponential(self, lambd)),
    aten.multinomial: _multinomial,
    aten.normal: _normal,
    aten.normal_: lambda self, mean=0.0, std=1.0, **_: self.copy_(_normal(mean, std, self.shape, self.dtype)),
    aten.normal_functional: lambda self, mean=0.0, std=1.0, **_: _normal(mean, std, self.shape, self.dtype),
    aten.rand_like: lambda self, dtype=None, **_: torch.rand(self.shape, dtype=dtype or self.dtype),
    aten.randint: lambda *args, dtype=None, **_: _integers(args[-1], list(args[:-1]), dtype or torch.int64),
    aten.randint_like: lambda self, *bounds, dtype=None, **_: _integers(self.shape, list(bounds), dtype or self.dtype),
    aten.randn_like: lambda self, dtype=None, **_: torch.randn(self.shape, dtype=dtype or self.dtype),
    aten.rrelu_with_noise: _rrelu,
    aten.uniform: _fill_uniform,
    aten.uniform_: lambda self, *bounds, **_: self.copy_(_fill_uniform(self, *bounds)),
}
_PLAIN = (aten.rand, aten.randn, aten.randperm)


class PlainDraws(TorchDispatchMode):  # type: ignore[misc]
    """Applies the rules. A draw from a state that a generator had before is the same draw, as in a checkpoint."""

    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self._made: dict[tuple[int, str, int], Any] = {}
        self._state: int | None = None  # of the generator, while a random operator runs

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if getattr(op, "overloadpacket", None) not in (*RULES, *_PLAIN, aten.native_dropout):
            return op(*args, **kwargs)
        outer, generator = self._state, kwargs.pop("generator", None) or torch.default_generator
        self._state = _advance(generator) if outer is None else outer
        try:
            return self._random(op.overloadpacket, args, kwargs)
        finally:
            self._state = outer

    def _random(self, op: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if op is aten.native_dropout:
            return self._dropout(*args)
        if op in RULES:
            with self:
                return RULES[op](*args, **kwargs)
        shape = [args[0]] if op is aten.randperm else args[0]
        if (key := self._key(op.__name__, shape)) not in self._made:
            self._made[key] = self._draw(op.__name__, op(*args, **kwargs))
        return self._made[key].reshape(shape).clone()

    def _dropout(self, x: Any, p: float, train: bool | None) -> Any:
        if (key := self._key("native_dropout", x.shape)) in self._made:
            return x * self._made[key] * (1 / (1 - p) if p < 1 else 0), self._made[key].clone()
        result, self._made[key] = aten.native_dropout(x, p, train)
        return result, self._made[key]

    def _key(self, kind: str, shape: Any) -> tuple[int, str, int]:
        assert self._state is not None
        return self._state, kind, math.prod(shape)

    def _draw(self, kind: str, fresh: Any) -> Any:
        return fresh


def _advance(generator: Any) -> int:
    """A number that stands for the generator's state, which then moves on."""
    with _disable_current_modes():
        state = zlib.crc32(generator.get_state().numpy()) << 31 ^ generator.initial_seed() % 2**31
    generator.manual_seed(state ^ state >> 31)
    return int(state)


class Draw(NamedTuple):
    kind: str  # the name of the operator
    values: Array  # of dropout, the mask
    p: float = 0.0


class Replay(PlainDraws):
    """Gives PyTorch what the program drew, in the same order."""

    def __init__(self) -> None:
        super().__init__()
        self._left: list[Draw] = []
        self._earlier: set[tuple[int, str, int]] = set()

    def begin_call(self, draws: list[Draw]) -> None:
        self._earlier |= self._made.keys()
        self._made, self._left = {}, list(draws)

    def _random(self, op: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """On the CPU, PyTorch's dropout is a product with `bernoulli_`."""
        if op is aten.bernoulli_ and not torch.is_tensor(p := args[1] if args[1:] else 0.5):
            mask = self._mask(args[0], 1 - p)
            if mask is not None:
                return args[0].copy_(mask)
        if op is aten.native_dropout:
            self._mask(args[0], args[1])
        return super()._random(op, args, kwargs)

    def _mask(self, like: Any, p: float) -> Any:
        key = self._key("native_dropout", like.shape)
        if key not in self._made and (mask := self._take("native_dropout", like, p)) is not None:
            self._made[key] = mask
        return self._made.get(key)

    def _draw(self, kind: str, fresh: Any) -> Any:
        taken = self._take(kind, fresh)
        return fresh if taken is None else taken.to(fresh.dtype)

    def _take(self, kind: str, like: Any, p: float = 0.0) -> Any:
        """The next draw, if it is of this kind. One that the program lacks shows in the results, if it matters."""
        if self._key(kind, like.shape) in self._earlier:
            raise Error(
                "the module seeds a generator, so it draws the same numbers in every call, which the program would "
                "not. Draw them once into a buffer, or leave the seed to pteron.load"
            )
        while self._left and self._left[0].p == 1:  # PyTorch draws nothing to drop everything
            del self._left[0]
        for draw in self._left[:1]:
            if (draw.kind, draw.values.size) == (kind, like.numel()) and math.isclose(draw.p, p, abs_tol=1e-6):
                return to_tensor(self._left.pop(0).values).reshape(like.shape)
        return None
