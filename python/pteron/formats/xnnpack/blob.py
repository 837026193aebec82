"""From the bytes of an XNNPACK blob to its nodes and the values that they name."""

import math
import struct
from typing import NamedTuple

import numpy as np

from ...dtypes import BFLOAT16, Array, DType
from ...errors import UnsupportedError
from ...generated.wire import UNIONS
from ...ir.quantization import Quantization
from ..reader import NamedData
from ..tables import Source, Table, check, pick

FLOAT32: DType = np.dtype(np.float32)
INPUT, OUTPUT = 1, 2

_HEADER = struct.Struct("<4x4sHIIIQ")
_NODE_KINDS = dict(enumerate(UNIONS["XnnNodeKind"], 1))
_MAX_RANK = 8

# By datatype: what holds an element, and the quantization that must go with it.
_DATATYPES: dict[int, tuple[DType, str | None]] = {
    1: (FLOAT32, None),
    2: (np.dtype(np.float16), None),
    3: (np.dtype(np.int8), "XnnPerTensor"),
    4: (np.dtype(np.uint8), "XnnPerTensor"),
    5: (np.dtype(np.int32), "XnnPerTensor"),
    6: (np.dtype(np.int8), "XnnPerChannel"),
    7: (np.dtype(np.int32), "XnnPerChannel"),
    8: (np.dtype(np.uint8), "XnnPerChannel"),
    9: (FLOAT32, "XnnPerToken"),
    10: (np.dtype(np.uint8), "XnnPerBlock"),
    11: (FLOAT32, "XnnPerToken"),
    12: (np.dtype(np.int32), None),
    13: (FLOAT32, None),
    14: (BFLOAT16, None),
}
_FOUR_BITS = (8, 10)


class Value(NamedTuple):
    dtype: DType
    shape: tuple[int, ...]  # in memory order
    role: int  # INPUT, OUTPUT or 0
    argument: int  # its position in the delegate call, if it has a role
    data: Array | None = None
    quantization: Quantization | None = None
    token_rank: int = 0  # if it is quantized at run time, how many of the last dimensions share a scale
    is_packed: bool = False  # `data` has two columns in a byte, the first in the low half, each plus 8


def node_kind(node: Table) -> str:
    if node.content_kind not in _NODE_KINDS:
        raise UnsupportedError(f"its type, number {node.content_kind}, is not known: update Pteron")
    return _NODE_KINDS[node.content_kind]


class Blob:
    def __init__(self, content: bytes | memoryview, named: NamedData) -> None:
        self._named, self._constant_bytes = named, Source(b"")
        source = Source(content)
        if content[4:6] == b"XH":
            _check_version(bytes(content[4:8]), b"XH00")
            _, _, start, size, constants_start, constants_size = _HEADER.unpack(source.span(0, _HEADER.size))
            self._constant_bytes = Source(source.span(constants_start if constants_size else 0, constants_size))
            source = Source(source.span(start, size))
        identifier = bytes(source.bytes[4:8])
        check(identifier[:2] == b"XN", f"it is damaged: its identifier is {identifier!r}, not b'XN01'")
        _check_version(identifier, b"XN00", b"XN01")
        graph = Table(source, "XnnGraph", source.follow(0))
        _check_version(graph.version or "0", "0")
        self._constants, self._inline_constants = graph.constants, graph.inline_constants
        self.nodes: list[Table] = graph.nodes
        self.values: dict[int, Value] = {}
        for value in graph.values:
            self._declare(value.content)
        outputs = {id_ for id_, value in self.values.items() if value.role == OUTPUT}
        check(outputs == set(graph.outputs), "it is damaged: its list of outputs is not that of its values")

    def _declare(self, table: Table) -> None:
        tensor, quantization = (table, None) if table.kind == "XnnTensor" else (table.tensor, table.quantization)
        check(tensor, "it is damaged: a quantized value has no tensor")
        what, shape, datatype = f"value {tensor.id}", tensor.sizes, tensor.datatype
        if datatype not in _DATATYPES:
            raise UnsupportedError(f"{what} has the datatype {datatype}, which is not known: update Pteron")
        dtype, kind = _DATATYPES[datatype]
        check(tensor.id not in self.values, f"{what} is declared twice")
        check(len(shape) == tensor.rank <= _MAX_RANK, f"{what} has {len(shape)} sizes, and the rank {tensor.rank}")
        check(kind == (quantization and quantization.kind), f"{what} is not quantized as its datatype says")
        check(tensor.flags in (0, INPUT, OUTPUT), f"{what} has the flags {tensor.flags}")
        value = Value(dtype, shape, tensor.flags, tensor.argument, is_packed=datatype in _FOUR_BITS)
        if kind == "XnnPerToken" or tensor.dynamic_datatype:
            value = value._replace(token_rank=quantization.token_rank if quantization and kind == "XnnPerToken" else 1)
            check(0 < value.token_rank <= len(shape), f"{what} is quantized over dimensions that it lacks")
        elif quantization:
            value = value._replace(quantization=self._quantization(quantization, value, what))
        if tensor.constant:
            stored = (shape[0], (shape[1] + 1) // 2) if value.is_packed else shape
            check(all(shape), f"{what} is an empty constant")
            value = value._replace(data=self._array(tensor.constant, dtype, stored), role=0)
        check(tensor.constant or kind not in ("XnnPerChannel", "XnnPerBlock"), f"{what} is a weight with no data")
        self.values[tensor.id] = value

    def _quantization(self, table: Table, value: Value, what: str) -> Quantization:
        low, high = int(np.iinfo(value.dtype).min), 15 if value.is_packed else int(np.iinfo(value.dtype).max)
        if table.kind == "XnnPerTensor":
            check(low <= table.zero_point <= high, f"{what} has the zero point {table.zero_point}")
            found = Quantization(table.scale, table.zero_point, low, high)
        else:
            shape, block = [pick(value.shape, table.axis, "dimension")], 0
            check(not value.is_packed or (len(value.shape), table.axis) == (2, 0), f"{what} is no matrix of 4-bit rows")
            if table.kind == "XnnPerBlock":
                block = table.block
                check(block > 0 and value.shape[1] % block == 0, f"{what} has blocks of {block}")
                shape.append(value.shape[1] // block)
            scales = self._scales(table)
            check(scales.size == math.prod(shape), f"{what} has {scales.size} scales, but needs {math.prod(shape)}")
            zero_points = np.broadcast_to(8 if value.is_packed else 0, shape)
            found = Quantization(scales.reshape(shape), zero_points, low, high, table.axis, block)
        is_sound = np.isfinite(found.scale) & ((found.scale > 0) | (found.block > 0))
        check(is_sound.all(), f"{what} has a scale that is not a positive number")
        return found

    def _scales(self, table: Table) -> Array:
        if table.kind == "XnnPerChannel":
            return self._array(table.constant, FLOAT32, (table.count,)) if table.constant else _floats(table.scales)
        if table.constant:
            return self._array(table.constant, BFLOAT16, (table.count,))
        return _floats(table.scales or np.array(table.bfloat16_scales, np.uint16).view(BFLOAT16))

    def _array(self, index: int, dtype: DType, shape: tuple[int, ...]) -> Array:
        if self._constants:
            entry = pick(self._constants, index, "constant")
            content = self._named(entry.name) if entry.name else self._constant_bytes.span(entry.offset, entry.size)
        else:
            content = pick(self._inline_constants, index, "constant").data
        size = math.prod(shape) * dtype.itemsize
        check(size <= len(content), f"constant {index} has {len(content)} bytes, but needs {size}")
        return np.frombuffer(content, np.uint8, size).view(dtype).reshape(shape)


def _floats(items: object) -> Array:
    return np.array(items, FLOAT32)


def _check_version(found: str | bytes, *known: str | bytes) -> None:
    if found not in known:
        raise UnsupportedError(f"it has the version {found!r}, but the newest known is {known[-1]!r}: update Pteron")
