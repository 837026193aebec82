"""From the bytes of a .tflite file to its subgraphs, operators and tensors."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ...dtypes import BFLOAT16, Array, DType
from ...errors import UnsupportedError
from ...ir.quantization import Quantization
from ..container import MAX_RANK
from ..tables import Buffer, Source, Table, check, pick
from .builtins import NAMES, NEWER_VERSIONS, NEWEST_VERSION, OPTIONS

TYPE_NAMES = (
    *("float32", "float16", "int32", "uint8", "int64", "string", "bool", "int16", "complex64", "int8", "float64"),
    *("complex128", "uint64", "resource", "variant", "uint32", "uint16", "int4", "bfloat16", "int2", "uint4"),
)
_DTYPES: dict[str, DType] = {
    **{name: np.dtype(name) for name in ("float16", "float32", "float64", "bool", "uint8", "uint16")},
    **{name: np.dtype(name) for name in ("int8", "int16", "int32", "int64")},
    "bfloat16": BFLOAT16,
    "int4": np.dtype(np.int8),
    "resource": np.dtype(object),
}
_VERSION = 3
_SMALLEST_SCALE, _LARGEST_SCALE = 1e-30, 1e30


class Declared(NamedTuple):
    """What the file says of a tensor."""

    name: str
    dtype: DType
    shape: tuple[int, ...]
    quantization: Quantization | None
    data: Array | None
    is_variable: bool
    may_resize: bool  # its shape may be a placeholder


class NoOptions:
    """The options of an operator that has none in the file."""

    def __getattr__(self, name: str) -> int:
        return 0


def type_name(code: int) -> str:
    return TYPE_NAMES[code] if 0 <= code < len(TYPE_NAMES) else f"number {code}"


class ModelFile:
    def __init__(self, content: Buffer) -> None:
        self._source = Source(content)
        root = Table(self._source, "TflModel", self._source.follow(0))
        if root.version != _VERSION:
            raise UnsupportedError(f"it has the schema version {root.version}, but only {_VERSION} is known")
        if any(entry.name == "COMPRESSION_METADATA" for entry in root.metadata):
            raise UnsupportedError("its weights are compressed, which is not supported: give the file from before that")
        self._codes, self._buffers = root.codes, root.buffers
        self.subgraphs: list[Table] = root.subgraphs
        signatures = root.signatures
        self.methods = {each.key or "": each.subgraph for each in signatures} if len(signatures) > 1 else {"forward": 0}
        check(len(self.methods) >= len(signatures), "it is damaged: two signatures have one name")

    def name_of(self, operator: Table) -> str:
        code = pick(self._codes, operator.code, "operator code")
        number = max(code.short_code, code.code)
        name = NAMES[number] if 0 <= number < len(NAMES) else f"builtin number {number}"
        if name == "CUSTOM":
            return f"the custom operator {code.custom_name!r}"
        return name if code.version <= NEWER_VERSIONS.get(name, NEWEST_VERSION) else f"{name} version {code.version}"

    def refuse_others(self, known: Collection[str]) -> None:
        """Name every operator that cannot be imported, and not just the first."""
        names = {self.name_of(operator) for subgraph in self.subgraphs for operator in subgraph.operators}
        if missing := sorted(names.difference(known)):
            raise UnsupportedError(f"it needs operators that Pteron lacks: {', '.join(missing)}")

    def options_of(self, operator: Table) -> Any:
        if not operator.options_kind or operator.options is None:
            return NoOptions()
        number, kind = OPTIONS.get(self.name_of(operator), (operator.options_kind, "TflUnread"))
        check(operator.options_kind == number, f"it has options of kind {operator.options_kind}, and not {number}")
        options = operator.options.read_as(kind)
        if options.has_unknown_fields():
            raise UnsupportedError("it has an option that is not known: update Pteron")
        return options

    def declared(self, tensor: Table) -> Declared:
        name, shape, kind = tensor.name or "", tensor.shape, type_name(tensor.type)
        what = f"the tensor {name!r}"
        if kind not in _DTYPES:
            raise UnsupportedError(f"{what} has the type {kind}, which is not supported")
        if tensor.sparsity or tensor.external_buffer:
            raise UnsupportedError(f"{what} is sparse, or has its data in another file, which is not supported")
        is_sound = len(shape) <= MAX_RANK and min(shape, default=0) >= 0
        check(is_sound and math.prod(size or 1 for size in shape) < 2**31, f"{what} has the shape {list(shape)}")
        dtype = _DTYPES[kind]
        quantization = _quantization(tensor.quantization, dtype, shape, what)
        data = None if tensor.is_variable or kind == "resource" else self._data(tensor, kind, what)
        may_resize = not shape or -1 in tensor.shape_signature
        return Declared(name, dtype, shape, quantization, data, tensor.is_variable, may_resize)

    def _data(self, tensor: Table, kind: str, what: str) -> Array | None:
        buffer = pick(self._buffers, tensor.buffer, "buffer")
        content = self._source.span(buffer.offset, buffer.size) if buffer.offset > 1 else buffer.data
        count, dtype = math.prod(tensor.shape), _DTYPES[kind]
        if count and not len(content):
            return None
        size = (count + 1) // 2 if kind == "int4" else count * dtype.itemsize
        check(size <= len(content), f"{what} needs {size} bytes of data, but has {len(content)}")
        stored = np.frombuffer(content, np.int8, size)
        if kind == "int4":  # the first of two is in the low half of their byte
            stored = np.stack([stored << 4 >> 4, stored >> 4], axis=1).ravel()[:count]
        return (stored != 0 if kind == "bool" else stored.view(dtype)).reshape(tensor.shape)


def _quantization(table: Table | None, dtype: DType, shape: tuple[int, ...], what: str) -> Quantization | None:
    if table is None or dtype.kind not in "iu":
        return None
    if table.details_kind:
        raise UnsupportedError(f"{what} is quantized in blocks or in a custom way, which is not supported")
    scales, zero_points = np.array(table.scales, np.float32), table.zero_points or (0,)
    if not scales.any():
        return None
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    if len(scales) == 1:
        check(_SMALLEST_SCALE < scales[0] < _LARGEST_SCALE, f"{what} has the scale {scales[0]}")
        check(low <= zero_points[0] <= high, f"{what} has the zero point {zero_points[0]}")
        return Quantization(float(scales[0]), zero_points[0], low, high)
    axis = table.axis if len(shape) > 1 else 0  # old converters give a bias the axis of its weight
    check(len(scales) == pick(shape, axis, "dimension"), f"{what} has {len(scales)} scales for the shape {list(shape)}")
    check(((scales >= 0) & (scales < _LARGEST_SCALE)).all(), f"{what} has a scale that is negative or too large")
    if any(zero_points):
        raise UnsupportedError(f"{what} has a zero point for each channel, which is not supported")
    return Quantization(scales, np.zeros(len(scales), np.int64), low, high, axis)
