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

    def load(self, tensor: Tensor) -> Array:
        """The data of an external tensor. A view of one has its name and size, but a shape of its own."""
        content, entry = self.content(tensor.name), self.entries[tensor.name]
        if entry.layout is not None:
            found = described_tensor(entry.layout)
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
    for name, entry in file.entries.items():
        content, layout = file.container.segment(entry.segment), entry.layout
        result[name] = tensor_data(described_tensor(layout), content) if layout else file.container.copy(content)
    return result


def write_data(entries: Mapping[str, Array | Tensor | bytes]) -> bytes:
    """A .ptd of these entries. An array keeps the dim order of its strides, and a Tensor its own."""
    builder, segments, tables = Builder(), Pool(), []
    for name, entry in entries.items():
        if isinstance(entry, bytes):
            tables.append(builder.table("DataEntry", name=name, segment=segments.add(entry)))
            continue
        tensor = entry if isinstance(entry, Tensor) else _as_tensor(np.asarray(entry))
        layout = builder.table("DataLayout", dtype=CODES[tensor.dtype], sizes=tensor.shape, dim_order=tensor.order)
        tables.append(builder.table("DataEntry", name=name, segment=segments.add(tensor.to_bytes()), layout=layout))
    root = builder.table("DataFile", segments=segments.tables(builder, "DataSegment"), entries=tables)
    return b"".join(assemble(builder.finish(root, DATA), segments))


def _as_tensor(array: Array) -> Tensor:
    order = tuple(sorted(range(array.ndim), key=lambda dim: -array.strides[dim]))
    is_permuted = not array.flags.c_contiguous and array.transpose(order).flags.c_contiguous
    return Tensor(array.dtype, array.shape, order if is_permuted else (), data=array)
