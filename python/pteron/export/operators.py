"""Which operator of the manifest does the work of one of PyTorch's."""

import functools
from collections import defaultdict
from typing import Any

from ..manifest import RUNNABLE, Operator

_RENAMED = {"_native_batch_norm_legit_functional": "_native_batch_norm_legit", "_unsafe_view": "view"}

# An output's own dtype and dim order say what these would.
IMPLIED = ("device", "dtype", "generator", "layout", "memory_format", "non_blocking", "pin_memory")


def _outline(name: str, type_: str) -> tuple[str, bool, bool]:
    """What tells overloads apart, from a type as PyTorch or the manifest spells it."""
    return name, "Tensor" in type_, "List" in type_ or "[]" in type_


@functools.cache
def _overloads() -> dict[str, list[Operator]]:
    found = defaultdict(list)
    for op in RUNNABLE.values():
        if not op.is_primitive:
            found[op.name.partition(".")[0]].append(op)
    return found


@functools.cache
def find(overload: Any) -> Operator | None:
    """The one with the same arguments. A view is its copy, since no tensor changes in place."""
    namespace, _, base = overload._schema.name.partition("::")
    if namespace not in ("aten", "pteron") or base == "as_strided":
        return None
    wanted = [_outline(x.name, str(x.type)) for x in overload._schema.arguments if x.name not in IMPLIED]
    for ending in "", "_copy":
        for op in _overloads().get(f"{namespace}::{_RENAMED.get(base, base)}{ending}", []):
            if [_outline(x.name, x.type) for x in op.inputs if x.name not in IMPLIED] == wanted:
                return op
    return None
