"""AddressSanitizer, when the process runs under it. It then catches reads of the guard bytes too."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator, Sequence

_process = ctypes.CDLL("kernel32" if sys.platform == "win32" else None)  # Windows cannot search the whole process

ACTIVE = hasattr(_process, "__asan_poison_memory_region")


@contextlib.contextmanager
def forbidding(start: int, ranges: Sequence[range]) -> Iterator[None]:
    """Make any access to these bytes, counted from the address `start`, end the process."""

    def mark(function: str) -> None:
        for span in ranges if ACTIVE else ():
            _process[function](ctypes.c_void_p(start + span.start), ctypes.c_size_t(len(span)))

    mark("__asan_poison_memory_region")
    try:
        yield
    finally:
        mark("__asan_unpoison_memory_region")
