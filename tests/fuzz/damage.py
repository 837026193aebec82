"""Damage a program, and use it in each way that a caller can. Only `pteron.Error` may come of that."""

import contextlib
import struct
import warnings
from random import Random

import pteron
from pteron import format

_WORDS = [0, 1, 2, 3, 4, 2**16, 2**24, 2**31 - 1, 2**31, 2**32 - 1, 2**32 - 2]


def _tables_end(content):
    """Where the segments start. Most bytes of a real file are weights, and changing those shows nothing."""
    at = {b"eh00": 24, b"FH01": 32}.get(content[8:12])
    return min(struct.unpack_from("<Q", content, at)[0] or len(content), len(content)) if at else len(content)


def damaged(content, random: Random):
    if random.random() < 0.08:
        return content[: random.randrange(len(content))]
    changed, words = bytearray(content), _tables_end(content) // 4
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        at = 4 * random.randrange(words)
        for _ in range(random.choice([0, 8])):  # small numbers are sizes and indices, not offsets of tables
            at = at if 0 < struct.unpack_from("<I", content, at)[0] < 256 else 4 * random.randrange(words)
        (old,) = struct.unpack_from("<I", changed, at)
        (other,) = struct.unpack_from("<I", changed, 4 * random.randrange(words))
        near = old + random.choice([-2, -1, 1, 2])
        new = [near, near, random.randrange(16), old ^ 1 << random.randrange(32), random.choice(_WORDS), other]
        struct.pack_into("<I", changed, at, random.choice(new) % 2**32)
    return bytes(changed)


def _use(program, data, method, inputs, **options):
    loaded = pteron.load(program, data, **options)
    loaded.run(*inputs, method=method)
    if len(loaded.methods) < len(format.summary(program)) and options.get("kernels") != "reference":
        pteron.Trainer(loaded, pteron.Adam()).step(*inputs)


def exercise(program, data, method, inputs, reference=False):
    """Load and run with the optimizer on and off. Returns how many of those gave a result."""
    results = 0
    for options in [{"optimize": False}, {}] + [{"optimize": False, "kernels": "reference"}] * reference:
        with contextlib.suppress(pteron.Error), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _use(program, data, method, inputs, **options)
            results += 1
    return results


def damage_one(program, data, random: Random):
    """The program and its data, with one of them damaged."""
    return (program, damaged(data, random)) if data and random.random() < 0.4 else (damaged(program, random), data)
