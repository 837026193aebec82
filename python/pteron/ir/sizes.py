"""Sizes that are not known until the method runs, and arithmetic on them.

A size is a whole number times some unknowns. Equal sizes are equal in every run that does not fail. Sizes that
differ here may still turn out equal.
"""

import operator
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

UNBOUNDED = 2**63
_MOST_UNKNOWNS = 16  # in one product, so that repeated squaring stays cheap

# Arithmetic gives a plain int wherever the result is known.
Dim: TypeAlias = "int | Size"


@dataclass(eq=False)
class Unknown:
    bound: int
    derived: dict[Any, "Size"] = field(default_factory=dict, repr=False)  # by function and operands
    stretches: tuple["Size", ...] = field(default=(), repr=False)  # the two sizes that broadcast to it, if any do


@dataclass(frozen=True, slots=True)
class Size:
    factor: int
    unknowns: tuple[Unknown, ...] = ()

    @property
    def number(self) -> int | None:
        return None if self.unknowns else self.factor

    @property
    def bound(self) -> int:
        """The most that it can be."""
        most = self.factor
        for each in self.unknowns:
            most *= each.bound
        return min(most, UNBOUNDED)

    def __repr__(self) -> str:
        return f"<={self.bound}" if self.unknowns else str(self.factor)

    def __add__(self, other: Dim) -> Dim:
        return self if other == 0 else derive(operator.add, self, other)

    def __mul__(self, other: Dim) -> Dim:
        if other == 1 and self.unknowns:
            return self
        other = as_size(other)
        factor, unknowns = self.factor * other.factor, tuple(sorted(self.unknowns + other.unknowns, key=id))
        if len(unknowns) > _MOST_UNKNOWNS or factor >= UNBOUNDED:
            return unknown(self.bound * other.bound)
        return Size(factor, unknowns) if factor and unknowns else factor

    def __floordiv__(self, other: Dim) -> Dim:
        """The divisor must be positive."""
        divisor = as_size(other)
        above, below = Counter(self.unknowns), Counter(divisor.unknowns)
        if self.factor % divisor.factor == 0 and below <= above:
            return Size(1, tuple((above - below).elements())) * (self.factor // divisor.factor)
        return derive(operator.floordiv, self, other, most=self.bound // divisor.factor)

    def __rfloordiv__(self, other: int) -> Dim:
        return derive(operator.floordiv, other, self, most=other // self.factor)

    __radd__ = __add__
    __rmul__ = __mul__


ONE = Size(1)


def as_size(size: Dim) -> Size:
    return size if isinstance(size, Size) else Size(size)


def bound(size: Dim) -> int:
    return size.bound if isinstance(size, Size) else size


def unknown(most: int = UNBOUNDED) -> Size:
    """A size that equals no other."""
    return Size(1, (Unknown(min(max(most, 0), UNBOUNDED)),))


def derive(function: Callable[..., int], *operands: Any, most: int | None = None) -> Dim:
    """A function of sizes, which is the same size whenever it is given the same operands.

    `most` bounds the result. A function that never falls as a size grows needs none.
    """
    source = next((each for each in operands if isinstance(each, Size) and each.unknowns), None)
    if source is None or most is None:
        most = function(*map(bound, operands))
    return most if source is None else source.unknowns[0].derived.setdefault((function, operands), unknown(most))


def stretched(size: Size, partner: Size) -> Dim:
    """What two sizes broadcast to."""
    result = derive(_stretch, size, partner, most=max(size.bound, partner.bound))
    for each in as_size(result).unknowns:
        each.stretches = size, partner
    return result


def _stretch(size: int, partner: int) -> int:
    return partner if size == 1 else size


def is_stretch_of(size: Size, base: Size) -> bool:
    """Whether the size is `base` in every run, except perhaps in one where that is 1."""
    is_plain = size.factor == 1 and len(size.unknowns) == 1
    return size == base or (is_plain and base in size.unknowns[0].stretches)


def equal_unknowns(one: Dim, other: Dim) -> dict[Unknown, Unknown]:
    """What follows if two sizes are equal and not 0: where they differ in just one unknown each, those are equal."""
    one, other = as_size(one), as_size(other)
    left, right = Counter(one.unknowns), Counter(other.unknowns)
    old, new = list((left - right).elements()), list((right - left).elements())
    return {old[0]: new[0]} if one.factor == other.factor and len(old) == len(new) == 1 else {}


def substituted(size: Dim, same: dict[Unknown, Unknown]) -> Dim:
    if isinstance(size, int):
        return size
    return Size(size.factor, tuple(sorted((same.get(each, each) for each in size.unknowns), key=id)))


def may_equal(one: Dim, other: Dim) -> bool:
    """Whether some run can give the two sizes the same value."""
    if isinstance(one, Size):
        return isinstance(other, Size) or other <= one.bound
    return one <= other.bound if isinstance(other, Size) else one == other
