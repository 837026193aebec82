"""A user's own kernels, from a shared library."""

import ctypes
from pathlib import Path
from typing import Any

from ..errors import Error
from ..manifest import RUNNABLE
from ..native import ffi, lib


def load_operators(path: Path) -> tuple[Any, list[str]]:
    """The library's `pt_operator_table *`, and the names in it that the suite knows."""
    try:
        library = ctypes.CDLL(str(path.resolve()))
        rank = ctypes.c_int.in_dll(library, "pteron_max_rank").value
        table = ffi.cast("pt_operator_table *", ctypes.addressof(ctypes.c_char.in_dll(library, "pteron_operators")))
    except OSError as error:
        raise Error(f"cannot load the kernel library: {error}") from None
    except ValueError:
        raise Error(f"{path} must define pteron_operators and pteron_max_rank") from None
    if rank != lib.PT_MAX_RANK:
        raise Error(f"{path} has PT_MAX_RANK {rank}: build it with -DPT_MAX_RANK={lib.PT_MAX_RANK}")
    signatures = {
        ffi.string(op.name).decode(errors="replace"): ffi.string(op.signature).decode(errors="replace")
        for op in table.operators[0 : table.count]
    }
    names = [name for name in RUNNABLE if name in signatures]
    for name in names:
        if signatures[name] != (wanted := "".join(argument.code for argument in RUNNABLE[name].arguments)):
            raise Error(f"{path} gives {name} the signature {signatures[name]}, but it must be {wanted}")
    if not names:
        raise Error(f"{path} has no operator that the suite has cases for")
    return table, names
