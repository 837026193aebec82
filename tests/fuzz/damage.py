"""Damage a program, and use it in each way that a caller can. Only `pteron.Error` may come of that."""

import contextlib
import math
import struct
import warnings
from random import Random

import numpy as np

import pteron
from pteron import formats
from pteron.dtypes import CODES
from pteron.ir.graph import Call, Symbol, Tensor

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


def _change_tensor(tensor, random):
    """It gets no larger, so that it still fits its planned memory."""
    shape = list(tensor.shape)
    if random.random() < 0.25:
        tensor.dtype = random.choice([dtype for dtype in CODES if dtype.itemsize <= tensor.dtype.itemsize])
    elif shape and random.random() < 0.5:
        at = random.randrange(len(shape))
        shape[at] = random.choice([0, min(shape[at], 1), shape[at] // 2, max(shape[at] - 1, 0)])
    else:
        shape = random.choice([shape[1:], shape[:-1], [1, *shape], [*shape, 1], shape[::-1], shape, []])
    tensor.order = tuple(random.sample(range(len(shape)), len(shape)) if random.random() < 0.2 else range(len(shape)))
    tensor.shape = tuple(shape)
    tensor.dynamic ^= random.random() < 0.1
    if tensor.data is not None:
        tensor.data = np.ones(shape, tensor.dtype)


def _changed(operand, method, random):
    if isinstance(operand, list):
        at = random.randrange(len(operand) or 1)
        items = operand[at : at + 1]
        items = random.choice([[], items * 2, *[[_changed(item, method, random)] for item in items] * 3])
        return [*operand[:at], *items, *operand[at + 1 :]]
    if isinstance(operand, Tensor) and random.random() < 0.7:
        _change_tensor(operand, random)
        return operand
    if isinstance(operand, Tensor):
        return random.choice([*method.tensors(), None])
    if isinstance(operand, bool):
        return not operand
    if isinstance(operand, int):
        return random.choice([operand // 2, 0, 1, 2, 5, -1, -7, 2**31 - 1, 2**63 - 1, -(2**63), Symbol(operand)])
    return random.choice([0.0, -1.0, 1e300, 1e-300, math.inf, math.nan]) if isinstance(operand, float) else operand


def inconsistent(program, random: Random):
    """A file that is well formed, but in which one call has an argument that may not fit the others."""
    model = formats.read(program)
    calls = [(method, x) for method in model.methods.values() for x in method.nodes if isinstance(x, Call)]
    for method, call in random.sample(calls, min(len(calls), 1)):
        at = random.randrange(len(call.args))
        call.args[at] = _changed(call.args[at], method, random)
    return formats.write(model)


def _use(program, data, method, inputs, **options):
    loaded = pteron.load(program, data, **options)
    loaded.run(*inputs, method=method)
    if (
        len(loaded.methods) < len(formats.summary(formats.open_program(program)))
        and options.get("kernels") != "reference"
    ):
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
    """The program and its data file or list of them, with one of them damaged."""
    if random.random() < 0.4 and not formats.is_tflite(program):
        with contextlib.suppress(pteron.Error):
            return inconsistent(program, random), data
    if not (data and random.random() < 0.4):
        return damaged(program, random), data
    if not isinstance(data, list):
        return program, damaged(data, random)
    chosen = random.randrange(len(data))
    return program, [damaged(file, random) if index == chosen else file for index, file in enumerate(data)]
