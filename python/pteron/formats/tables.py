"""Flatbuffer tables by field name, driven by the generated layout. Reading checks every offset."""

import struct
from collections.abc import Sequence
from typing import Any, TypeVar

import flatbuffers
import numpy as np

from ..errors import FormatError
from ..generated.wire import TABLES, UNIONS

Item = TypeVar("Item")
Buffer = Any  # anything with the buffer protocol

_CODES = {"bool": "?", "byte": "b", "ubyte": "B", "int": "i", "uint": "I", "long": "q", "ulong": "Q", "double": "d"}
_CODES |= {"short": "h", "ushort": "H", "float": "f"}
_BUILDER_NAMES = {"?": "Bool", "b": "Int8", "B": "Uint8", "i": "Int32", "I": "Uint32", "q": "Int64", "Q": "Uint64"}
_BUILDER_NAMES |= {"h": "Int16", "H": "Uint16", "f": "Float32", "d": "Float64"}
_PREPEND = {code: getattr(flatbuffers.Builder, f"Prepend{name}") for code, name in _BUILDER_NAMES.items()}
_STRUCTS = {code: struct.Struct("<" + code) for code in _CODES.values()}
_ZEROS = {"bool": False, "float": 0.0, "double": 0.0}
_MEMBERS = {union: list(members.values()) for union, members in UNIONS.items()}
_FIELDS = {table: {name: (slot, fields[name]) for slot, name in enumerate(fields)} for table, fields in TABLES.items()}

# Offsets can point at one object many times over, so a small file could describe an endless one.
_WORK_PER_BYTE = 16


def check(condition: object, problem: str) -> None:
    if not condition:
        raise FormatError(problem)


def pick(items: Sequence[Item], index: int, what: str) -> Item:
    if not 0 <= index < len(items):
        raise FormatError(f"the file is damaged: it refers to {what} {index}, but has {len(items)}")
    return items[index]


class Source:
    """The bytes of a file, and how much more work they may cause."""

    def __init__(self, buffer: Buffer) -> None:
        self.bytes = memoryview(buffer).cast("B").toreadonly()
        self._work_left = _WORK_PER_BYTE * len(self.bytes)

    def spend(self, work: int) -> None:
        self._work_left -= work
        check(self._work_left >= 0, "the file is damaged: it describes far more than its size can hold")

    def span(self, start: int, size: int) -> memoryview:
        if start < 0 or start + size > len(self.bytes):
            raise self._outside(start + size)
        return self.bytes[start : start + size]

    def scalar(self, code: str, at: int) -> Any:
        layout = _STRUCTS[code]
        if at < 0 or at + layout.size > len(self.bytes):
            raise self._outside(at + layout.size)
        return layout.unpack_from(self.bytes, at)[0]

    def follow(self, at: int) -> int:
        return at + int(self.scalar("I", at))

    def _outside(self, end: int) -> FormatError:
        return FormatError(f"the file is truncated or damaged: it has {len(self.bytes)} bytes, but reaches to {end}")


class Table:
    """A table whose fields are decoded when they are asked for.

    A missing number is 0, a missing vector is empty, and a missing table or string is None.
    """

    __slots__ = ("_file", "_vtable", "_vtable_size", "kind", "position")

    def __init__(self, source: Source, kind: str, position: int) -> None:
        source.spend(4)
        self._file, self.kind, self.position = source, kind, position
        self._vtable = position - source.scalar("i", position)
        self._vtable_size = source.scalar("H", self._vtable)

    def __getattr__(self, name: str) -> Any:
        slot, kind = _FIELDS[self.kind][name]
        source, entry = self._file, 4 + 2 * slot
        offset = source.scalar("H", self._vtable + entry) if entry + 2 <= self._vtable_size else 0
        at = self.position + offset
        if kind in _CODES:
            return source.scalar(_CODES[kind], at) if offset else _ZEROS.get(kind, 0)
        if kind in UNIONS:
            check(offset, f"the file is damaged: a {self.kind.lower()} is empty")
            kind = pick(_MEMBERS[kind], getattr(self, f"{name}_kind") - 1, f"{self.kind.lower()} kind")
        if not offset:
            return (memoryview(b"") if kind == "[ubyte]" else ()) if kind[0] == "[" else None
        at = source.follow(at)
        return Table(source, kind, at) if kind in TABLES else self._vector(kind, at)

    def _vector(self, kind: str, at: int) -> Any:
        source, item = self._file, kind.strip("[]")
        count = source.scalar("I", at)
        content = source.span(at + 4, count * _size(item))
        if item == "ubyte":
            return content
        source.spend(count)
        if item in _CODES:
            return struct.unpack(f"<{count}{_CODES[item]}", content)
        if item in TABLES:
            return [Table(source, item, source.follow(at + 4 + 4 * index)) for index in range(count)]
        try:
            return str(content, "utf-8")
        except UnicodeDecodeError:
            raise FormatError("the file is damaged: a string is not UTF-8") from None


def _size(kind: str) -> int:
    return _STRUCTS[_CODES[kind]].size if kind in _CODES else 1 if kind == "string" else 4


class Builder:
    """Builds tables from keyword arguments. Equal tables, vectors and strings are stored once."""

    def __init__(self) -> None:
        self._builder = flatbuffers.Builder(4096)
        self._stored: dict[object, int] = {}

    def table(self, kind: str, /, **fields: Any) -> int:
        """Store a table and return its handle. A table goes in as its handle, and a union as (kind, handle)."""
        slots = []
        for name, content in fields.items():
            slot, field = _FIELDS[kind][name]
            if content is None:
                continue
            if field in UNIONS:
                slots += [("B", slot - 1, list(UNIONS[field]).index(content[0]) + 1), ("", slot, content[1])]
            elif field not in _CODES:
                slots.append(("", slot, content if field in TABLES else self._vector(field, content)))
            elif content or field == "double":  # zero is the default, but -0.0 is not
                slots.append((_CODES[field], slot, content))
        key = repr(slots)
        if key not in self._stored:
            self._builder.StartObject(len(TABLES[kind]))
            for code, slot, content in sorted(slots, key=lambda entry: -_STRUCTS[entry[0] or "I"].size):
                _PREPEND.get(code, flatbuffers.Builder.PrependUOffsetTRelative)(self._builder, content)
                self._builder.Slot(slot)
            self._stored[key] = self._builder.EndObject()
        return self._stored[key]

    def _vector(self, kind: str, content: Any) -> int:
        item, builder = kind.strip("[]"), self._builder
        if item in _CODES:
            array = np.frombuffer(content, np.uint8) if isinstance(content, bytes) else np.array(content, _CODES[item])
            key: object = (item, array.tobytes())
        else:
            key = (item, content if item == "string" else tuple(content))
        if key in self._stored:
            return self._stored[key]
        if item in _CODES:
            self._stored[key] = builder.CreateNumpyVector(array)
        elif item == "string":
            self._stored[key] = builder.CreateString(content)
        else:
            builder.StartVector(4, len(content), 4)
            for handle in reversed(content):
                builder.PrependUOffsetTRelative(handle)
            self._stored[key] = builder.EndVector()
        return self._stored[key]

    def finish(self, root: int, identifier: bytes) -> bytes:
        self._builder.Finish(root, identifier)
        return bytes(self._builder.Output())
