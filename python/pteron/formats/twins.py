"""Find arrays of equal bytes, without reading the whole of each."""

import hashlib

import numpy as np

from ..dtypes import Array

_SAMPLES = 16
_SAMPLE_BYTES = 16
_CHUNK_BYTES = 1 << 18


class Twins:
    """It keeps each distinct array of bytes that it is shown."""

    def __init__(self) -> None:
        self._by_sample: dict[tuple[int, bytes], Array] = {}
        self._by_digest: dict[bytes, Array] = {}  # those whose sample another array had first

    def first(self, content: Array) -> Array:
        """The earliest array that equals this one."""
        step = max(content.size // _SAMPLES, _SAMPLE_BYTES)
        sample = b"".join(content.data[at : at + _SAMPLE_BYTES] for at in range(0, content.size, step))
        earliest = self._by_sample.setdefault((content.size, sample), content)
        if earliest is content or _are_equal(earliest, content):
            return earliest
        return self._by_digest.setdefault(hashlib.sha256(content.data).digest(), content)


def _are_equal(one: Array, other: Array) -> bool:
    chunks = (slice(at, at + _CHUNK_BYTES) for at in range(0, one.size, _CHUNK_BYTES))
    return one.ctypes.data == other.ctypes.data or all(np.array_equal(one[each], other[each]) for each in chunks)
