"""Which kernel serves each operator of a model: the application's, or else ours."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import Error, UnsupportedError
from ..files import contents
from ..manifest import RUNNABLE

_DESCRIPTOR = re.compile(r'^PT_OPERATOR\(\s*(\w+),\s*"([^"\\]+)",\s*"([A-Za-z]*)",[^;]*;', re.M)


class Kernel(NamedTuple):
    name: str
    symbol: str
    signature: str
    source: str  # ours, from the root of the C tree; empty for the application's
    descriptor: str  # its PT_OPERATOR line


def read_text(path: Path) -> str:
    return bytes(contents(path)).decode(errors="replace")


def application_kernels(paths: Sequence[Path]) -> dict[str, Kernel]:
    """The operators that these C files define with PT_OPERATOR."""
    kernels = {}
    for path in paths:
        for match in _DESCRIPTOR.finditer(read_text(path)):
            symbol, name, signature = match.groups()
            if any(symbol == operator.symbol for operator in RUNNABLE.values()):
                raise Error(f"{path}: Pteron has a kernel with the C name {symbol}, so give this one another")
            if name in RUNNABLE and signature != (wanted := own_kernel(name).signature):
                raise Error(f"{path}: {name} has the signature {signature!r}, but must have {wanted!r}")
            kernels[name] = Kernel(name, symbol, signature, "", match[0])
    return kernels


def own_kernel(name: str) -> Kernel:
    operator = RUNNABLE[name]
    signature = "".join(argument.code for argument in operator.arguments)
    names = "\\0".join(argument.name for argument in operator.arguments)
    flags = " | ".join(f"PT_OP_{flag.upper()}" for flag in ("scratch", "view") if flag in operator.flags) or "0"
    descriptor = f'PT_OPERATOR({operator.symbol}, "{name}", "{signature}", "{names}", {flags});'
    return Kernel(name, operator.symbol, signature, operator.source, descriptor)


def choose_kernels(operators: Iterable[str], application: dict[str, Kernel]) -> list[Kernel]:
    names = sorted(set(operators))
    if missing := [x for x in names if x not in application and not (x in RUNNABLE and RUNNABLE[x].source)]:
        listed = ", ".join(map(repr, missing))
        raise UnsupportedError(f"the program needs operators that Pteron lacks: {listed}. Add them with --source")
    return [application.get(name) or own_kernel(name) for name in names]


def operator_table(name: str, kernels: Sequence[Kernel]) -> str:
    """C source that defines a pt_operator_table."""
    if not kernels:
        return f"const pt_operator_table {name} = {{NULL, 0, NULL}};\n"
    entries = "".join(f"    &pt_operator_{kernel.symbol},\n" for kernel in kernels)
    foreign = "".join(f"extern const pt_operator pt_operator_{k.symbol};\n" for k in kernels if not k.source)
    return (
        f"{foreign}static const pt_operator *const operators[] = {{\n{entries}}};\n\n"
        f"const pt_operator_table {name} = {{operators, sizeof operators / sizeof *operators, NULL}};\n"
    )


def descriptors(kernels: Sequence[Kernel]) -> str:
    """C source that stands in for kernels/generated/operators.c, with only these operators."""
    return '#include "operators.h"\n\n' + "".join(f"{kernel.descriptor}\n" for kernel in kernels if kernel.source)
