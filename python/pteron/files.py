"""Reading programs from wherever they are, and writing files whole or not at all."""

import mmap
import os
import secrets
from pathlib import Path

from .dtypes import Array
from .errors import Error

Source = str | os.PathLike[str] | bytes | bytearray | memoryview

# A mapped file must not be rewritten in place while it is in use, so only large ones are worth it.
MAP_FROM = 16 << 20


def contents(source: Source) -> bytes | memoryview:
    """The bytes of a file, or a buffer's bytes as they are now."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise Error(f"expected a path or bytes, but got {type(source).__name__}")
    try:
        with open(source, "rb") as file:
            if os.fstat(file.fileno()).st_size < MAP_FROM:
                return file.read()
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except OSError as error:
        raise Error(f"cannot read {source}: {error.strerror}") from None


def read_safetensors(path: str | os.PathLike[str]) -> dict[str, Array]:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        return dict(load_file(path))
    except (AttributeError, OSError, SafetensorError, TypeError) as error:
        raise Error(f"cannot read {path} as safetensors: {error}") from None


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        try:
            with open(draft, "xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
