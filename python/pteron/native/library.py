"""What every call into C needs: memory, micro-kernel tables, threads, and errors turned into exceptions."""

import functools
import itertools
import mmap
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .._native import ffi, lib
from ..dtypes import Array
from ..errors import ArgumentError, Error, FormatError, UnsupportedError

ALIGNMENT = 64  # a cache line
SPARE_SCRATCH = 4 << 20  # for each thread; kernels tile to it, and pages that they leave alone cost nothing
_SPARSE_FROM = 64 << 20

_EXCEPTIONS = {
    lib.PT_BAD_FILE: FormatError,
    lib.PT_UNSUPPORTED: UnsupportedError,
    lib.PT_MISSING_OPERATOR: UnsupportedError,
}


def aligned_bytes(size: int) -> Array:
    try:
        block = np.empty(size + ALIGNMENT, np.uint8)
    except (MemoryError, ValueError):
        raise _too_much(size) from None
    start = -block.ctypes.data % ALIGNMENT
    return block[start : start + size]


def planned_bytes(size: int) -> Array:
    """A very large plan is mostly caches, or room for dynamic shapes, of which a run touches a little here and there.

    On Linux NumPy asks for huge pages, and each touch would then clear and hold 2 MB.
    """
    if sys.platform != "linux" or size < _SPARSE_FROM:
        return aligned_bytes(size)
    try:
        return np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE), np.uint8)
    except (OSError, OverflowError):
        raise _too_much(size) from None


def _too_much(size: int) -> Error:
    return Error(f"the program needs {size:,} bytes of memory, which this machine cannot give")


def aligned(buffer: Any) -> Array:
    """The buffer's bytes, copied only if vectors of its weights would straddle cache lines."""
    array = np.frombuffer(buffer, np.uint8)
    if array.ctypes.data % ALIGNMENT == 0:
        return array
    copy = aligned_bytes(array.size)
    copy[:] = array
    return copy


def pointer(array: Array, ctype: str = "void *") -> Any:
    """The address of the array's first element. It does not keep the array alive."""
    return ffi.cast(ctype, array.__array_interface__["data"][0])


@functools.cache
def micro_tables() -> dict[str, Any]:
    """The micro-kernel tables that this CPU can run, by name, best first."""
    tables = itertools.takewhile(bool, map(lib.pt_micro_table, itertools.count()))
    return {ffi.string(lib.pt_micro_name(table)).decode(): table for table in tables}


def micro_table(kernels: str) -> Any:
    """The table for a `kernels=` argument."""
    tables = micro_tables()
    choices = {"auto": next(iter(tables.values())), "portable": tables["scalar"], **tables}
    if kernels not in choices:
        raise Error(f"kernels is {kernels!r}, but on this CPU must be one of reference, {', '.join(choices)}")
    return choices[kernels]


def thread_pool(threads: int) -> Any:
    """A `pt_threads *` that stops its threads when it is collected. One thread needs none."""
    if not isinstance(threads, int) or not 1 <= threads <= 1024:
        raise Error(f"threads is {threads!r}, but must be from 1 to 1024")
    if threads == 1:
        return ffi.NULL
    pool = lib.pool_start(threads)
    if not pool:
        raise Error(f"could not start {threads} threads")
    return ffi.gc(pool, lib.pool_stop)


def exception(error: Any, describe: Callable[[Any, int], int]) -> Error:
    """The exception for a `pt_error`, whose text `describe(buffer, size)` writes."""
    buffer = ffi.new("char[]", describe(ffi.NULL, 0) + 1)
    describe(buffer, len(buffer))
    text = ffi.string(buffer).decode(errors="replace")
    if error.status == lib.PT_BAD_ARGUMENT and error.subject:
        argument = ffi.string(error.subject).decode()
        where, _, problem = text.partition(f": {argument} ")
        return ArgumentError(argument, problem, where)
    return _EXCEPTIONS.get(error.status, Error)(text)
