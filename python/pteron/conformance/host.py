"""The engine that runs trials on this machine, once in each setting that can change a kernel's path."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import ArgumentError, Error
from ..native import Method, aligned_bytes, ffi, lib, micro_tables, thread_pool
from . import sanitizer
from .kernels import Job, Outcomes, Refusal
from .trial import Mismatch
from .values import map_tensors

GUARD_BYTES = 256
MOST_BYTES = 1 << 27
POISON = 0xFF
SPARE_BYTES = (1000, 1 << 18)

_threads = functools.cache(thread_pool)


def _refusal(method: Method | None, error: Error) -> Refusal:
    is_limit = method is not None and method.handle.context.error.status == lib.PT_LIMIT
    return Refusal(error.argument if isinstance(error, ArgumentError) else "", str(error), is_limit)


def _call(method: Method, job: Job, inputs: list[Any]) -> list[Any] | Refusal:
    try:
        for index, value in enumerate(inputs):
            method.set_input(index, value)
        with sanitizer.forbidding(int(ffi.cast("uintptr_t", method.declared_inputs[0].tensor.data)), job.guards):
            method.run()
    except Error as error:
        return _refusal(method, error)
    outputs: list[Any] = map_tensors(np.copy, method.outputs())
    return outputs


def _run(job: Job, spare: int, **options: Any) -> Outcomes:
    method = None
    try:
        method = Method(job.program, **options)
        size = method.need.total + spare
        if size > MOST_BYTES:
            return [Refusal("", f"it needs {size:,} bytes", is_limit=True)] * len(job.calls)
        memory = aligned_bytes(size + GUARD_BYTES)
        memory[:] = POISON
        method.load(memory[:size])
    except Error as error:
        return [_refusal(method, error)] * len(job.calls)
    with sanitizer.forbidding(memory.ctypes.data, [range(size, memory.size)]):
        outcomes = [_call(method, job, inputs) for inputs in job.calls]
    if (memory[size:] != POISON).any():
        raise Mismatch(f"it wrote past its {method.need.scratch + spare} bytes of scratch")
    return outcomes


def run(job: Job, operators: Any = None) -> Iterator[tuple[str, Outcomes]]:
    """Each micro-kernel table gets the least memory. A kernel that takes scratch then gets more, and threads."""
    attempt = functools.partial(_run, job, operators=operators or lib.all_operators())
    for index, (name, micro) in enumerate(micro_tables().items()):
        yield name, attempt(0, micro=micro, keep_arguments=index % 2 == 1)
        for spare in SPARE_BYTES if job.uses_scratch else ():
            yield f"{name} with {spare} spare bytes", attempt(spare, micro=micro)
    if job.uses_scratch or len(job.calls[0][0]) > SPARE_BYTES[-1]:
        yield "2 threads", attempt(SPARE_BYTES[-1], threads=_threads(2))
