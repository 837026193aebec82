"""A .ptd file: named tensors and blobs that live outside a program."""

from collections.abc import Mapping

import numpy as np

from ..dtypes import Array
from ..ir.graph import Tensor
from .container import CODES, DATA, Container, Pool, assemble, described_tensor, tensor_data
from .tables import Buffer, Builder, check


class DataFile:
    def __init__(self, buffer: Buffer) -> None:
        self.container = Container(buffer, DATA)
        self.entries = {entry.name or "": entry for entry in self.container.root.entries}

    def content(self, name: str) -> memoryview:
        check(name in self.entries, f"the data file has no tensor named {name!r}")
        return self.container.segment(self.entries[name].segment)

    def layout(self, name: str) -> Tensor | None:
        """The dtype, shape and dim order of an entry. A blob has none."""
        layout = self.entries[name].layout
        return None if layout is None else described_tensor(layout)

    def load(self, tensor: Tensor) -> Array:
        """The data of an external tensor. A view of one has its name and size, but a shape of its own."""
        content = self.content(tensor.name)
        if found := self.layout(tensor.name):
            same_items = (found.dtype, found.nbytes) == (tensor.dtype, tensor.nbytes)
            check(
                same_items and (found.shape != tensor.shape or _layout(found) == _layout(tensor)),
                f"{tensor.name!r} is {_describe(found)} in the data file, but must be {_describe(tensor)}",
            )
        return tensor_data(tensor, content)


def _layout(tensor: Tensor) -> list[int]:
    return [dim for dim in tensor.order if tensor.shape[dim] != 1]


def _describe(tensor: Tensor) -> str:
    return f"{tensor.dtype}{list(tensor.shape)} with dim order {list(tensor.order)}"


def read_data(buffer: Buffer) -> dict[str, Array | bytes]:
    """Each entry of a .ptd. A tensor is a read-only view of the buffer, indexed in logical order."""
    file = DataFile(buffer)
    result: dict[str, Array | bytes] = {}
    for name in file.entries:
        content, layout = file.content(name), file.layout(name)
        result[name] = tensor_data(layout, content) if layout else file.container.copy(content)
    return result


def write_data(entries: Mapping[str, Array | Tensor | bytes]) -> bytes:
    """A .ptd of these entries. An array keeps the dim order of its strides, and a Tensor its own."""
    segments = Pool()
    places: dict[str, tuple[int, Tensor | None]] = {}
    for name, entry in entries.items():
        if isinstance(entry, bytes):
            places[name] = segments.add(entry), None
        else:
            tensor = entry if isinstance(entry, Tensor) else _as_tensor(np.asarray(entry))
            places[name] = segments.add(tensor.to_bytes()), tensor
    return _assembled(places, segments)


def merged(files: Mapping[str, DataFile]) -> bytes:
    """One .ptd with the entries of several, which go by their names in errors. They may repeat an entry exactly."""
    segments = Pool()
    places: dict[str, tuple[int, Tensor | None]] = {}
    origins: dict[str, str] = {}
    for label, file in files.items():
        copied: dict[int, int] = {}  # tied weights share a segment
        for name, entry in file.entries.items():
            origin = origins.setdefault(name, label)
            if origin != label:
                check(_agree(files[origin], file, name), f"{origin} and {label} define {name!r} differently")
                continue
            if entry.segment not in copied:
                content = file.content(name)
                file.container.source.spend(len(content))
                copied[entry.segment] = segments.append([content])
            places[name] = copied[entry.segment], file.layout(name)
    return _assembled(places, segments)


def _agree(one: DataFile, other: DataFile, name: str) -> bool:
    first, second = (tensor and tensor.layout for tensor in (one.layout(name), other.layout(name)))
    return first == second and np.array_equal(one.content(name), other.content(name))


def _assembled(places: Mapping[str, tuple[int, Tensor | None]], segments: Pool) -> bytes:
    """A .ptd, from the segment and the layout of each entry."""
    builder, tables = Builder(), []
    for name, (segment, tensor) in places.items():
        layout = None
        if tensor:
            layout = builder.table("DataLayout", dtype=CODES[tensor.dtype], sizes=tensor.shape, dim_order=tensor.order)
        tables.append(builder.table("DataEntry", name=name, segment=segment, layout=layout))
    root = builder.table("DataFile", segments=segments.tables(builder, "DataSegment"), entries=tables)
    return b"".join(assemble(builder.finish(root, DATA), segments))


def _as_tensor(array: Array) -> Tensor:
    order = tuple(sorted(range(array.ndim), key=lambda dim: -array.strides[dim]))
    is_permuted = not array.flags.c_contiguous and array.transpose(order).flags.c_contiguous
    return Tensor(array.dtype, array.shape, order if is_permuted else (), data=array)
