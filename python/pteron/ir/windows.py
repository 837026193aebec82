"""How the windows of a convolution or a pooling lie along an axis."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from ..errors import ArgumentError
from .sizes import Dim

Length = TypeVar("Length", int, Dim)


class Window(NamedTuple):
    kernel: int
    stride: int = 1
    dilation: int = 1
    before: int = 0  # padding
    after: int = 0

    @property
    def span(self) -> int:
        """How many positions there are from its first tap to its last."""
        return (self.kernel - 1) * self.dilation + 1

    def outputs(self, size: Length) -> Length:
        """How many windows fit along an axis of this size. It is below 1 if none does."""
        return (size + (self.before + self.after - self.span + self.stride)) // self.stride

    def inputs(self, count: Length) -> Length:
        """The least size that has so many windows, which is what a transposed convolution gives."""
        return count * self.stride + (self.span - self.stride - self.before - self.after)

    def rounded_up(self) -> "Window":
        """With the padding that `ceil_mode` implies: the last window may hang over, if it starts inside."""
        return self._replace(after=min(self.after + self.stride - 1, self.span - 1))


def per_axis(items: Sequence[int], axes: int, argument: str, least: int = 1) -> list[int]:
    """A list of one number, or of one for each axis, with one for each."""
    if len(items) not in (1, axes):
        raise ArgumentError(argument, f"has {len(items)} items, but must have 1 or {axes}")
    if not all(least <= item < 2**31 for item in items):
        raise ArgumentError(argument, f"must be from {least} to 2^31 - 1")
    return list(items) * (axes // len(items))


def windows(
    axes: int,
    kernel: Sequence[int],
    stride: Sequence[int],
    dilation: Sequence[int],
    before: Sequence[int],
    after: Sequence[int],
) -> list[Window]:
    """The window of each axis, from an operator's lists. Raises ArgumentError if they describe none."""
    steps = per_axis(kernel, axes, "kernel_size"), per_axis(stride, axes, "stride")
    padding = per_axis(before, axes, "padding", 0), per_axis(after, axes, "padding", 0)
    return list(map(Window, *steps, per_axis(dilation, axes, "dilation"), *padding))
