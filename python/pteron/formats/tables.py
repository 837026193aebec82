"""Flatbuffer tables by field name, driven by the generated layout. Reading checks every offset."""

import contextlib
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import flatbuffers
import numpy as np

from ..errors import ArgumentError, FormatError, UnsupportedError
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
_NUMBERS = {union: {name: at for at, name in enumerate(members, 1)} for union, members in UNIONS.items()}
_FIELDS = {table: {name: (slot, fields[name]) for slot, name in enumerate(fields)} for table, fields in TABLES.items()}
_MOST_FIELDS = max(map(len, TABLES.values()))
_OFFSET, _VTABLE_OFFSET = _STRUCTS["I"].unpack_from, _STRUCTS["i"].unpack_from

# Offsets can point at one object many times over, so a small file could describe an endless one.
_WORK_PER_BYTE = 16


def check(condition: object, problem: str) -> None:
    if not condition:
        raise FormatError(problem)


def pick(items: Sequence[Item], index: int, what: str) -> Item:
    if not 0 <= index < len(items):
        raise FormatError(f"the file is damaged: it refers to {what} {index}, but has {len(items)}")
    return items[index]


@contextlib.contextmanager
def within(where: str) -> Iterator[None]:
    """Say in which part of a file an error arose."""
    try:
        yield
    except ArgumentError as error:
        raise FormatError(f"{where}: {error}") from None
    except (FormatError, UnsupportedError) as error:
        raise type(error)(f"{where}: {error}") from None


class Source:
    """The bytes of a file, and how much more work they may cause."""

    def __init__(self, buffer: Buffer) -> None:
        self.bytes = memoryview(buffer).cast("B").toreadonly()
        self._work_left = _WORK_PER_BYTE * len(self.bytes)
        self._vtables: dict[int, tuple[int, ...]] = {}

    def spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise FormatError("the file is damaged: it describes far more than its size can hold")

    def span(self, start: int, size: int) -> memoryview:
        if start < 0 or start + size > len(self.bytes):
            raise self.outside(start + size)
        return self.bytes[start : start + size]

    def scalar(self, code: str, at: int) -> Any:
        layout = _STRUCTS[code]
        if at < 0 or at + layout.size > len(self.bytes):
            raise self.outside(at + layout.size)
        return layout.unpack_from(self.bytes, at)[0]

    def follow(self, at: int) -> int:
        try:
            distance: int = _OFFSET(self.bytes, at)[0]
        except struct.error:
            raise self.outside(at + 4) from None
        return at + distance

    def field_offsets(self, position: int) -> tuple[int, ...]:
        """Of the table at this position, with 0 for each field that it lacks."""
        self.spend(4)
        try:
            vtable = position - _VTABLE_OFFSET(self.bytes, position)[0]
        except struct.error:
            raise self.outside(position + 4) from None
        if vtable not in self._vtables:
            count = min(max(self.scalar("H", vtable) // 2 - 2, 0), _MOST_FIELDS)
            stored = struct.unpack(f"<{count}H", self.span(vtable + 4, 2 * count)) if count else ()
            self._vtables[vtable] = stored + (0,) * (_MOST_FIELDS - count)
        return self._vtables[vtable]

    def outside(self, end: int) -> FormatError:
        return FormatError(f"the file is truncated or damaged: it has {len(self.bytes)} bytes, but reaches to {end}")


class Table:
    """A table whose fields are decoded when they are asked for. Each kind has a subclass, with a property for each.

    A missing number is 0, a missing vector is empty, and a missing table or string is None.
    """

    __slots__ = ("_file", "_offsets", "position")
    _file: Source
    _offsets: tuple[int, ...]
    kind: str
    position: int

    def __new__(cls, source: Source, kind: str, position: int) -> "Table":
        return _table(source, kind, position)

    def read_as(self, kind: str) -> "Table":
        """For a table whose kind another field gives."""
        return Table(self._file, kind, self.position)

    def has_unknown_fields(self) -> bool:
        return any(self._offsets[len(_FIELDS[self.kind]) :])

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def _table(source: Source, kind: str, position: int) -> Table:
    table = object.__new__(_class_of(kind))
    table._file, table.position, table._offsets = source, position, source.field_offsets(position)
    return table


@cache
def _class_of(kind: str) -> type[Table]:
    fields = {name: property(_getter(name, *field)) for name, field in _FIELDS[kind].items()}
    return type(kind, (Table,), {"__slots__": (), "kind": kind, **fields})


def _getter(name: str, slot: int, kind: str) -> Callable[[Table], Any]:
    """A large program has a million fields, so all that depends on the field alone is decided here."""
    if kind in _CODES:
        return _number_getter(slot, _STRUCTS[_CODES[kind]], _ZEROS.get(kind, 0))
    if kind in UNIONS:
        return _union_getter(slot, _MEMBERS[kind], f"{name}_kind")
    missing = memoryview(b"") if kind == "[ubyte]" else () if kind[0] == "[" else None
    decode, item = _table if kind in TABLES else _vector, kind.strip("[]")

    def get(table: Table) -> Any:
        offset, source = table._offsets[slot], table._file
        return decode(source, item, source.follow(table.position + offset)) if offset else missing

    return get


def _number_getter(slot: int, layout: struct.Struct, zero: Any) -> Callable[[Table], Any]:
    def get(table: Table) -> Any:
        offset = table._offsets[slot]
        try:
            return layout.unpack_from(table._file.bytes, table.position + offset)[0] if offset else zero
        except struct.error:
            raise table._file.outside(table.position + offset + layout.size) from None

    return get


def _union_getter(slot: int, members: list[str], selector: str) -> Callable[[Table], Table]:
    def get(table: Table) -> Table:
        offset, index, source = table._offsets[slot], getattr(table, selector) - 1, table._file
        if not (offset and 0 <= index < len(members)):
            check(offset, f"the file is damaged: a {table.kind.lower()} is empty")
            pick(members, index, f"{table.kind.lower()} kind")
        return _table(source, members[index], source.follow(table.position + offset))

    return get


def _vector(source: Source, item: str, at: int) -> Any:
    count = source.scalar("I", at)
    content = source.span(at + 4, count * _size(item))
    if item == "ubyte":
        return content
    source.spend(count)
    if item in _CODES:
        return struct.unpack(f"<{count}{_CODES[item]}", content)
    if item in TABLES:
        distances = enumerate(struct.unpack(f"<{count}I", content), 1)
        return [_table(source, item, at + 4 * index + distance) for index, distance in distances]
    try:
        return str(content, "utf-8")
    except UnicodeDecodeError:
        raise FormatError("the file is damaged: a string is not UTF-8") from None


@cache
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
                slots += [("B", slot - 1, _NUMBERS[field][content[0]]), ("", slot, content[1])]
            elif field not in _CODES:
                slots.append(("", slot, content if field in TABLES else self._vector(field, content)))
            elif content or field == "double":  # zero is the default, but -0.0 is not
                slots.append((_CODES[field], slot, content))
        key = repr(slots) if "double" in TABLES[kind].values() else tuple(slots)  # 0.0 equals -0.0
        if key not in self._stored:
            self._builder.StartObject(len(TABLES[kind]))
            for code, slot, content in sorted(slots, key=lambda entry: -_STRUCTS[entry[0] or "I"].size):
                _PREPEND.get(code, flatbuffers.Builder.PrependUOffsetTRelative)(self._builder, content)
                self._builder.Slot(slot)
            self._stored[key] = self._builder.EndObject()
        return self._stored[key]

    def _vector(self, kind: str, content: Any) -> int:
        item, builder = kind.strip("[]"), self._builder
        if item in ("double", "float"):
            key: object = item, np.array(content, _CODES[item]).tobytes()
        else:
            key = item, content if item == "string" else bytes(content) if item == "ubyte" else tuple(content)
        if key in self._stored:
            return self._stored[key]
        if item in _CODES:
            array = np.frombuffer(content, np.uint8) if isinstance(content, bytes) else np.array(content, _CODES[item])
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
