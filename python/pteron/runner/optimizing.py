"""Optimize a program as it is loaded, holding each weight once."""

import contextlib
import gc
from typing import Any, NamedTuple

import numpy as np

from .. import compiler, formats, native
from ..compiler import importing
from ..compiler.differentiate import add_predictions
from ..compiler.pipeline import collector_paused
from ..compiler.targets import target_for_kernels
from ..compiler.weights import owner_of
from ..dtypes import Array
from ..errors import Error
from ..files import drop_pages, is_mapped
from ..formats.tables import Buffer
from ..formats.training_layout import layouts, record_origin

_STEP_BYTES = 1 << 20  # so much is copied before its source is freed


class Optimized(NamedTuple):
    program: memoryview
    source: Buffer  # what a trainer starts from
    data: Buffer | None  # the .ptd, or the mapped original that it borrows constants from


def optimized(program: Buffer, data: Buffer | None, kernels: str, **settings: Any) -> Optimized:
    options = compiler.Options(target_for_kernels(kernels), **settings)
    with collector_paused():
        model = importing.read(program, data, planned=False)
        record_origin(model, program)
        with contextlib.suppress(Error):  # Trainer.predict says why
            add_predictions(model)
        trains = bool(layouts(model))
        lender = program if is_mapped(program) and data is None and not trains else b""
        model = compiler.optimize(model, options, within_plan=False)
        model.final = True
        drop_pages(program)
        parts = formats.write_parts(model, lender)
        del model
        gc.collect(0)  # only `parts` may hold the weights now
    whole = _joined(parts)
    drop_pages(program)
    return Optimized(whole, program if trains else whole, lender or data)


def _joined(parts: list[Buffer]) -> memoryview:
    """In memory that starts on a cache line, as packed weights then do. It empties the list, and frees as it copies."""
    whole = native.aligned_bytes(sum(map(len, parts)))
    end = trimmed_at = whole.size
    while parts:
        size = len(parts[-1])
        part = _as_owned(parts.pop())
        for start in reversed(range(0, size, _STEP_BYTES)):
            piece = part.reshape(-1).view(np.uint8)[start : start + _STEP_BYTES]
            end -= piece.size
            whole[end : end + piece.size] = piece
            del piece
            with contextlib.suppress(ValueError):  # NumPy refuses if anything else still uses the memory
                part.resize(start // part.itemsize)
            if trimmed_at - end >= _STEP_BYTES:
                native.lib.return_free_memory()
                trimmed_at = end
    return whole.data.toreadonly()


def _as_owned(part: Buffer) -> Array:
    """The array that owns just these bytes, if there is one, since only that can shrink."""
    array = part if isinstance(part, np.ndarray) else np.frombuffer(part, np.uint8)
    owner = owner_of(array)
    return owner if owner.nbytes == array.nbytes and owner.flags.c_contiguous else array
