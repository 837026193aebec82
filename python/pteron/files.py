"""Reading programs and arrays from wherever they are, and writing files whole or not at all."""

import contextlib
import io
import mmap
import os
import stat
import sys
from pathlib import Path

import numpy as np

from .dtypes import BFLOAT16, Array
from .errors import Error

Source = str | os.PathLike[str] | bytes | bytearray | memoryview

# A mapped file must not be rewritten in place while it is in use, so only large ones are worth it.
MAP_FROM = 16 << 20
# Windows lets nobody replace or delete a mapped file, so there it is read.
MAPS_FILES = sys.platform != "win32"


def contents(source: Source) -> bytes | memoryview:
    """The bytes of a file, or a buffer's bytes as they are now."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise Error(f"expected a path or bytes, but got {type(source).__name__}")
    try:
        with open(source, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size < MAP_FROM:
                return file.read()
            if MAPS_FILES:
                return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            pages = memoryview(mmap.mmap(-1, size))  # aligned, so that the weights need no second copy
            return pages[: file.readinto(pages)].toreadonly()
    except OSError as error:
        raise Error(f"cannot read {source}: {error.strerror}") from None


def is_mapped(content: object) -> bool:
    """Whether it is a mapped file, whose bytes take no memory until they are read."""
    return MAPS_FILES and isinstance(content, memoryview) and isinstance(content.obj, mmap.mmap)


def drop_pages(content: bytes | memoryview) -> None:
    """Let go of what has been read of a mapped file. Whatever is needed again comes back from the file."""
    if sys.platform != "win32" and isinstance(content, memoryview) and isinstance(content.obj, mmap.mmap):
        content.obj.madvise(mmap.MADV_DONTNEED)


def read_numpy(path: Path) -> dict[str, Array]:
    """The arrays of a .npz file in order, or that of a .npy file under the file's stem."""
    content = io.BytesIO(contents(path))
    try:
        loaded = np.load(content)
        members = {path.stem: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except Exception:  # NumPy, zipfile, zlib and tokenize each raise their own
        members = {}
    if not (arrays := {name: x for name, x in members.items() if isinstance(x, np.ndarray)}):
        raise Error(f"{path} is not a whole .npy or .npz file of numbers")
    # NumPy saves bfloat16 as two raw bytes.
    return {name: x.view(BFLOAT16) if x.dtype == "V2" else x for name, x in arrays.items()}


def read_safetensors(path: str | os.PathLike[str]) -> dict[str, Array]:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        return dict(load_file(path))
    except (AttributeError, OSError, SafetensorError, TypeError) as error:
        raise Error(f"cannot read {path} as safetensors: {error}") from None


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """A file that is rewritten keeps its mode, and a symbolic link to it stays a link.

    A device or a pipe, such as /dev/null, cannot be replaced, and is written to instead.
    """
    try:
        old = _status(path)
        if old and not stat.S_ISREG(old.st_mode):
            Path(path).write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data, old)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None


def _status(path: str | os.PathLike[str]) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


def _replace(target: Path, data: bytes, old: os.stat_result | None) -> None:
    draft = target.with_name(f".pteron-{os.urandom(8).hex()}")
    first_mode = 0o600 if old else 0o666  # nobody may open the draft of a private file
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, first_mode)) as file:
            file.write(data)
            file.flush()
            if old:
                _copy_permissions(old, file.fileno())
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(old: os.stat_result, descriptor: int) -> None:
    """As far as this user may, and as far as the file system has them. On Windows they are the folder's."""
    if sys.platform == "win32":
        return
    with contextlib.suppress(OSError):
        os.fchown(descriptor, -1, old.st_gid)
        os.fchown(descriptor, old.st_uid, -1)
    with contextlib.suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
