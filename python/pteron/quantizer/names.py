"""A name for each layer, such as `convolution_3`, and the layers that patterns choose."""

from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
from numpy.typing import DTypeLike

from ..compiler.quantize.moves import MAX_POOL, moved
from ..errors import Error
from ..ir.graph import Call, Method, tensors_in, writes
from ..ir.rewriter import Rewriter

_LINEAR = ("addmm", "mm")


def operator_name(call: Call) -> str:
    return call.op.partition("::")[2].partition(".")[0].strip("_").removesuffix("_with_indices")


def layer_names(method: Method, dtypes: Sequence[DTypeLike] = (np.float32,)) -> dict[Call, str]:
    """Each call that computes one of these dtypes is numbered among those of its kind, so no option changes a name."""
    graph, names = Rewriter(method), {}
    counts: Counter[str] = Counter()
    for call in graph.calls():
        results = tensors_in(writes(call))
        is_move = call.op == "aten::copy_" or (call.op != MAX_POOL and moved(graph, call)[0])
        if results and results[0].dtype in dtypes and not is_move:
            kind = "linear" if operator_name(call) in _LINEAR else operator_name(call)
            names[call] = f"{kind}_{counts[kind]}"
            counts[kind] += 1
    return names


def matching(names: dict[Call, str], patterns: Sequence[str] | str) -> set[Call]:
    """The layers whose names match any of these shell patterns. Each must match one."""
    found = set()
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        if not isinstance(pattern, str):
            raise Error(f"a pattern for layers must be a string, such as 'linear_*', not {pattern!r}")
        if not (layers := {call for call, name in names.items() if fnmatchcase(name, pattern)}):
            raise Error(f"the pattern {pattern!r} matches no layer. Their names are {_listing(list(names.values()))}")
        found |= layers
    return found


def _listing(names: list[str]) -> str:
    """The first and the last of each kind."""
    kinds: dict[str, list[str]] = {}
    for name in names:
        kinds.setdefault(name.rpartition("_")[0], []).append(name)
    return ", ".join(each[0] if len(each) == 1 else f"{each[0]} to {each[-1]}" for each in kinds.values())
