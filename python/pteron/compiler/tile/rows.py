"""What a call reads to compute some rows of its result.

The rows of a tensor lie along the dimension that is outermost in memory, such as the height of a channels-last image.
A band of rows is then one run of bytes, and computing it is an ordinary call on smaller tensors.
"""

from typing import NamedTuple

import numpy as np

from ...errors import ArgumentError
from ...ir.flow import Flow, is_pure
from ...ir.graph import Call, Operand, Tensor, tensors_in
from ...ir.inference import windows_of
from ...ir.rewriter import with_arguments
from ...ir.windows import Window
from ..quantize.resize import rows_read


class Band(NamedTuple):
    reads: range  # the rows of the first argument
    makes: range  # the rows of the result. Those that were not asked for may be wrong, and are thrown away.
    arguments: dict[str, Operand]  # those that differ from the whole call's


def row_dim(tensor: Tensor) -> int | None:
    return next((dim for dim in tensor.order if tensor.shape[dim] > 1), None)


class Rule:
    """For a call whose rows each depend on the same row of its operands. The other rules refine it."""

    granule = 1  # it is cheapest to end a band at a multiple of this

    def __init__(self, call: Call, dim: int) -> None:
        self.call, self.dim, self.height = call, dim, call.result.shape[dim]
        self.row_bytes = call.result.nbytes // self.height

    def band(self, rows: range) -> Band:
        return Band(rows, rows, {})

    def is_cut(self, position: int, operand: Tensor) -> bool:
        """Whether a band takes only some rows of this tensor, which is in the argument at `position`."""
        return len(operand.shape) == len(self.call.result.shape) and operand.shape[self.dim] == self.height

    def needs(self, rows: range) -> list[tuple[Tensor, range]]:
        """Each tensor that is cut, with the rows that it takes of it."""
        band = self.band(rows)
        operands = [(at, x) for at, operand in enumerate(self.call.inputs) for x in tensors_in(operand)]
        return [(x, band.makes if at else band.reads) for at, x in operands if self.is_cut(at, x)]

    def uncut(self) -> list[Tensor]:
        """The tensors that each band reads whole."""
        operands = enumerate(self.call.inputs)
        return [x for at, operand in operands for x in tensors_in(operand) if not self.is_cut(at, x)]


class _ImageRule(Rule):
    """For a call that turns an image into another. Only a residual is cut as well."""

    def __init__(self, call: Call, dim: int) -> None:
        super().__init__(call, dim)
        self.source_height = call.inputs[0].shape[dim]

    def is_cut(self, position: int, operand: Tensor) -> bool:
        return position == 0 or self.call.operator.inputs[position].name == "residual"

    def inside(self, start: int, stop: int) -> range:
        return range(max(start, 0), min(stop, self.source_height))


class _Sliding(_ImageRule):
    """The operator pads both ends alike, so a band keeps that padding and makes a few rows too many."""

    def __init__(self, call: Call, dim: int, window: Window) -> None:
        super().__init__(call, dim)
        self.window = window

    def extent(self, rows: range) -> tuple[int, int]:
        """The rows under these windows, which may lie in the padding."""
        start = rows.start * self.window.stride - self.window.before
        return start, start + (len(rows) - 1) * self.window.stride + self.window.span

    def band(self, rows: range) -> Band:
        start, stop = self.extent(rows)
        reads = self.inside(start - start % self.window.stride, stop)
        first = reads.start // self.window.stride
        return Band(reads, range(first, first + self.window.outputs(len(reads))), {})


class _Repadded(_Sliding):
    """The operator takes the padding of each end, so a band is padded only where it meets the image's edge."""

    def __init__(self, call: Call, dim: int, window: Window, items: tuple[int, int]) -> None:
        super().__init__(call, dim, window)
        self.items = items

    def band(self, rows: range) -> Band:
        start, stop = self.extent(rows)
        reads, padding = self.inside(start, stop), list(self.call["padding"])
        padding[self.items[0]] = reads.start - start
        padding[self.items[1]] = stop - reads.stop
        return Band(reads, rows, {"padding": padding})


class _Transposed(_Sliding):
    def __init__(self, call: Call, dim: int, window: Window) -> None:
        super().__init__(call, dim, window)
        self.granule = window.stride

    def band(self, rows: range) -> Band:
        stride, before = self.window.stride, self.window.before
        surplus = self.height - self.source_height * stride  # any band makes so many more rows than `stride` for each
        first_to_reach = -((self.window.span - 1 - before - rows.start) // stride)
        start = min(first_to_reach, rows.start // stride, self.source_height - 1)
        stop = max((rows.stop - 1 + before) // stride + 1, -((surplus - rows.stop) // stride))
        reads = self.inside(start, stop)
        return Band(reads, range(reads.start * stride, reads.stop * stride + surplus), {})


class _Enlarged(_ImageRule):
    """Each row gives a whole number of rows, which may also depend on `halo` rows at either side of it."""

    def __init__(self, call: Call, dim: int, halo: int) -> None:
        super().__init__(call, dim)
        self.granule, self.halo = self.height // self.source_height, halo

    def band(self, rows: range) -> Band:
        reads = self.inside(rows.start // self.granule - self.halo, -(-rows.stop // self.granule) + self.halo)
        makes = range(reads.start * self.granule, reads.stop * self.granule)
        if not self.call.named.get("output_size"):
            return Band(reads, makes, {})
        sizes = list(self.call["output_size"])
        sizes[self.dim - len(self.call.result.shape)] = len(makes)
        return Band(reads, makes, {"output_size": sizes})


class _Resized(_ImageRule):
    """The operator is told where a band lies in the whole images."""

    def band(self, rows: range) -> Band:
        reads = range(*rows_read(self.call, rows.start, rows.stop))
        place = [self.source_height, self.height, reads.start, rows.start]
        return Band(reads, rows, {"output_size": [len(rows), self.call["output_size"][1]], "band": place})


def rule_for(flow: Flow, call: Call) -> Rule | None:
    """None if the call has to run whole."""
    result = call.result
    if len(call.operator.outputs) != 1 or not isinstance(result, Tensor) or not flow.is_temporary(result):
        return None
    is_static = call.is_fixed and not any(x.dynamic for x in tensors_in(call.args))
    dim = row_dim(result)
    if dim is None or not (is_static and is_pure(call) and result.nbytes) or call.has("sees_memory"):
        return None
    if call.has("window"):
        return _window_rule(call, dim)
    if call.has("enlarges"):
        return _enlarging_rule(call, dim)
    is_across = call.has("along_dim") and call.named.get("dim", -1) % len(result.shape) != dim
    return _aligned_rule(call, dim) if is_across or call.has("elementwise") or call.has("copy") else None


def _aligned_rule(call: Call, dim: int) -> Rule | None:
    """A vector that is as long as the rows could be a table, or could have an element for each row."""
    rule, from_end = Rule(call, dim), dim - len(call.result.shape)
    is_ambiguous = any(len(x.shape) >= -from_end and x.shape[from_end] == rule.height for x in rule.uncut())
    is_ambiguous |= len(call.result.shape) == 1 and any(x.constant for x in tensors_in(call.inputs))
    return None if is_ambiguous or not rule.needs(range(1)) else rule


def _window_rule(call: Call, dim: int) -> Rule | None:
    has_two_windows = "next_kernel_size" in call.named
    has_channels_in_last_dim = call.operator.family == "cortex_m" and not call.has("channels_last")
    if has_two_windows or has_channels_in_last_dim:
        return None
    windows = windows_of(call)
    axis = dim - len(call.result.shape) + len(windows)
    if axis < 0:
        return _ImageRule(call, dim) if axis == -2 else None  # the images of a batch, but not their channels
    window = windows[axis]
    if max(window.before, window.after) >= window.span:  # a band might read nothing
        return None
    if call.named.get("transposed", "output_padding" in call.named):
        return _Transposed(call, dim, window) if window.span >= window.stride else None
    items = _padding_items(call, axis, len(windows))
    return _Repadded(call, dim, window, items) if items else _Sliding(call, dim, window)


def _padding_items(call: Call, axis: int, axes: int) -> tuple[int, int] | None:
    """Where the list `padding` has the two ends of an axis, if it has both. Operators differ in their order."""
    if len(call["padding"]) != 2 * axes:
        return None
    try:
        probed = windows_of(with_arguments(call, padding=list(range(2 * axes))))[axis]
    except ArgumentError:
        return None
    return probed.before, probed.after


def _enlarging_rule(call: Call, dim: int) -> Rule | None:
    source, from_end = call.inputs[0], dim - len(call.result.shape)
    if from_end < -2:
        return _ImageRule(call, dim) if from_end < -3 else None
    if "band" in call.named:
        return _Resized(call, dim) if from_end == -2 and not call["band"] else None
    factor, remainder = divmod(call.result.shape[dim], source.shape[dim])
    stated = call.named.get("scale_factors")
    if remainder or (stated and stated[from_end] != factor) or call.named.get("align_corners"):
        return None
    if "scale_factors" in call.named and not _divides_exactly(call.result.shape[dim], factor):
        return None
    return _Enlarged(call, dim, halo=0 if call.has("moves") else 1)


def _divides_exactly(height: int, factor: int) -> bool:
    """Upsampling finds a source row in float32. If that rounds, a band would not read what the whole call does."""
    rows = np.arange(height)
    return bool((np.floor(rows.astype(np.float32) * np.float32(1 / factor)) == rows // factor).all())
