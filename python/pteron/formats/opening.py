"""From what a user names to the two buffers that the readers and the runtime take: a program, and its data."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from ..errors import FormatError
from ..files import Source, contents
from .bundle import bundled_program, is_bundle
from .container import PROGRAM, check_identifier, is_tflite
from .data import DataFile, merged

DataSources = Source | Sequence[Source] | None


def open_program(source: Source) -> bytes | memoryview:
    """The bytes of a .pte, of the one in a .bpte, or of a .tflite. Only `compiler.importing` takes the last."""
    content = contents(source)
    if is_tflite(content):
        return content
    with _blaming(_name(source, "")):
        program = bundled_program(content) if is_bundle(content) else content
        check_identifier(memoryview(program), PROGRAM)
    return program


def open_data(data: DataSources) -> bytes | memoryview | None:
    """The bytes of one .ptd that has the entries of all that are given."""
    if data is None:
        return None
    sources: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    buffers = list(map(contents, sources))
    files = {}
    for index, (source, buffer) in enumerate(zip(sources, buffers, strict=True)):
        name = _name(source, f"data file {index}")
        with _blaming(name):
            files[name] = DataFile(buffer)
    if len(files) > 1:
        return merged(files)
    return buffers[0] if buffers else None


def _name(source: object, unnamed: str) -> str:
    return unnamed if isinstance(source, bytes | bytearray | memoryview) else str(source)


@contextlib.contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise FormatError(f"{name}: {error}" if name else str(error)) from None
