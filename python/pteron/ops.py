"""Call any kernel on arrays, by the operator's name and with PyTorch's arguments.

    pteron.ops.add(x, y, alpha=2)
    pteron.ops.convolution_backward(..., output_mask=(False, True, False), out=(None, grad_weight, None))
    getattr(pteron.ops, "aten::div.out_mode")(x, y, rounding_mode="floor")

The arguments pick the overload. Every operator also takes these keywords:

    out      a buffer to fill and return, or one (or None) for each output; a masked output gives None
    kernels  as in `pteron.load`
    dtype    the result's, where the operator leaves that open
    seed     for a random operator; by default a new one each call
"""

import functools
from collections.abc import Callable
from typing import Any

from .manifest import RUNNABLE as _RUNNABLE
from .manifest import Operator as _Operator
from .runner import direct as _direct


@functools.cache
def _overloads() -> dict[str, list[_Operator]]:
    """Operators by full name, by base name, and by base name less a leading underscore. ATen's come first."""
    table: dict[str, list[_Operator]] = {}
    for operator in sorted(_RUNNABLE.values(), key=lambda each: not each.name.startswith("aten::")):
        base = operator.name.partition("::")[2].partition(".")[0]
        for name in {operator.name, base, base.lstrip("_")}:
            table.setdefault(name, []).append(operator)
    return table


@functools.cache
def __getattr__(name: str) -> Callable[..., Any]:
    if name not in _overloads():
        raise AttributeError(f"pteron.ops has no operator {name!r}")
    function = functools.partial(_direct.call, _overloads()[name])
    function.__doc__ = "\n".join(map(_direct.signature, _overloads()[name]))
    return function


def __dir__() -> list[str]:
    return sorted(name for name in _overloads() if name.isidentifier())
