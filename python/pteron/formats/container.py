"""What surrounds the flatbuffer in a .pte or a .ptd: an identifier, a header, and segments of raw bytes."""

import enum
import math
import struct
from collections.abc import Sequence

import numpy as np

from ..dtypes import BY_CODE, Array, DType
from ..errors import FormatError, UnsupportedError
from ..ir.graph import Tensor
from .foreign import identify
from .tables import Buffer, Builder, Source, Table, check, pick
from .twins import Twins

ALIGNMENT = 64
PROGRAM, DATA = b"ET12", b"FT01"
MAX_RANK = 16
BORROWED = 2  # as a tensor's `external`: its data is in the program that this one was optimized from

# The exporter writes version 0. An optimized program has "PT" in the upper half, and Pteron's version in the lower.
OPTIMIZED, VERSION = 0x5054 << 16, 2

# No kernel takes the wider unsigned types, but delegates do.
_DTYPES: dict[int, DType] = BY_CODE | {28: np.dtype(np.uint32), 29: np.dtype(np.uint64)}
CODES = {dtype: code for code, dtype in _DTYPES.items()}

BITS16 = 22  # the element type that ExecuTorch 0.4 wrote for uint16
_DTYPES[BITS16] = np.dtype(np.uint16)
_SEGMENT_BASE_AT = {b"eh00": 24, b"FH01": 32}


class Flags(enum.IntFlag):
    """What an optimized program says of itself at the end of its header, so that loading need not read its graph."""

    FINAL = 1  # optimizing it again on a host would gain nothing
    SHARES_STATE = 2  # stated only with FINAL


NO_FLAGS = Flags(0)
_HEADER_LENGTH_AT, _FLAGS_AT = 12, 40


def _check_version(field: int) -> None:
    version, known = (field - OPTIMIZED, VERSION) if field >> 16 == OPTIMIZED >> 16 else (field, 0)
    if version > known:
        raise UnsupportedError(f"the file has format version {version}, but the newest known is {known}: update Pteron")


def is_tflite(content: Buffer) -> bool:
    return bytes(content[4:8]) == b"TFL3"


def check_identifier(content: memoryview, identifier: bytes) -> None:
    if content[4:8] != identifier:
        what = "program (.pte)" if identifier == PROGRAM else "data file (.ptd)"
        raise FormatError(f"this is not an ExecuTorch {what}: {identify(content)}")


class Container:
    """An open file: its root table and its segments."""

    def __init__(self, buffer: Buffer, identifier: bytes) -> None:
        self.source = Source(buffer)
        check_identifier(self.source.bytes, identifier)
        self.root = Table(self.source, "Program" if identifier == PROGRAM else "DataFile", self.source.follow(0))
        _check_version(self.root.version)
        base_at = _SEGMENT_BASE_AT.get(bytes(self.source.bytes[8:12]))
        base = self.source.scalar("Q", base_at) if base_at else 0
        spans = [(segment.offset, segment.size) for segment in self.root.segments]
        check(base or not any(size for _, size in spans), "the file is damaged: it has segments but no header")
        self._segments = [self.source.span(base + offset if size else 0, size) for offset, size in spans]

    @property
    def flags(self) -> Flags:
        is_ours = self.root.version > OPTIMIZED + 1 and bytes(self.source.bytes[8:12]) == b"eh00"
        has_flags = is_ours and self.source.scalar("I", _HEADER_LENGTH_AT) >= _FLAGS_AT
        return Flags(self.source.scalar("B", _FLAGS_AT)) if has_flags else NO_FLAGS

    def segment(self, index: int) -> memoryview:
        return pick(self._segments, index, "segment")

    def copy(self, content: memoryview) -> bytes:
        self.source.spend(len(content))
        return bytes(content)


def described_tensor(layout: Table) -> Tensor:
    """The dtype, shape and dim order in a `Tensor` or `DataLayout` table."""
    code, shape, order = layout.dtype, layout.sizes, layout.dim_order
    if code not in _DTYPES:
        raise FormatError(f"a tensor has element type {code}, which is not supported")
    if len(shape) > MAX_RANK:
        raise FormatError(f"a tensor has {len(shape)} dimensions, but the most is {MAX_RANK}")
    is_permutation = len(order) == len(shape) and sorted(order) == list(range(len(shape)))
    check(is_permutation, "the file is damaged: a dim order does not name each dimension once")
    if min(shape, default=0) < 0 or math.prod(filter(None, shape)) * _DTYPES[code].itemsize >= 2**62:
        raise FormatError(f"the file is damaged: a tensor has shape {list(shape)}")
    return Tensor(_DTYPES[code], shape, tuple(order))


def tensor_data(tensor: Tensor, content: memoryview) -> Array:
    """A read-only array over the start of `content`."""
    problem = f"the file is damaged: a tensor needs {tensor.nbytes} bytes of data, but has {len(content)}"
    check(tensor.nbytes <= len(content), problem)
    return tensor.over(np.frombuffer(content, np.uint8))


class Pool:
    """Aligned blocks of bytes, one after the other. Equal blocks are stored once."""

    def __init__(self) -> None:
        self.parts: list[Buffer] = []
        self.spans: list[tuple[int, int]] = []  # offset and size
        self.size = 0
        self._twins = Twins()
        self._numbers: dict[int, int] = {}  # by the id of each distinct content

    def add(self, content: Buffer, slack: int = 0) -> int:
        """The number of the block that holds `content`. It later serves for the same less `slack` bytes too."""
        array = content if isinstance(content, np.ndarray) else np.frombuffer(content, np.uint8)
        first = self._twins.first(array)
        if id(first) not in self._numbers:
            self._numbers[id(first)] = self.append([first])
        if slack:
            shorter = self._twins.first(first[: max(first.size - slack, 0)])
            self._numbers.setdefault(id(shorter), self._numbers[id(first)])
        return self._numbers[id(first)]

    def append(self, parts: Sequence[Buffer]) -> int:
        padding, size = -self.size % ALIGNMENT, sum(map(len, parts))
        self.parts += [bytes(padding), *parts]
        self.spans.append((self.size + padding, size))
        self.size += padding + size
        return len(self.spans) - 1

    def tables(self, builder: Builder, kind: str) -> list[int]:
        return [builder.table(kind, offset=offset, size=size) for offset, size in self.spans]


def assemble(flatbuffer: bytes, segments: Pool, flags: Flags = NO_FLAGS) -> list[Buffer]:
    """The parts of a whole file. The header goes after the identifier, which moves the root table by its length."""
    root, identifier = struct.unpack_from("<I4s", flatbuffer)
    length = 32 if identifier == PROGRAM and not flags else 40
    end = len(flatbuffer) + length
    base = end + -end % ALIGNMENT
    if identifier == PROGRAM:
        header = struct.pack("<4sIQQQ", b"eh00", length, end, base, segments.size)
        header += struct.pack("<Q", flags) if flags else b""
    else:
        header = struct.pack("<4sIQQQQ", b"FH01", length, 8 + length, len(flatbuffer) - 8, base, segments.size)
    start = struct.pack("<I4s", root + length, identifier)
    return [start, header, flatbuffer[8:], bytes(base - end), *segments.parts]
