"""Which operators a run covers."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from ..errors import Error
from ..manifest import RUNNABLE


def _matches(op: str, pattern: str) -> bool:
    overload = op.partition("::")[2]
    return any(fnmatchcase(name, pattern) for name in (op, overload, overload.partition(".")[0]))


def select_operators(patterns: Sequence[str], families: Sequence[str], among: Iterable[str] = RUNNABLE) -> list[str]:
    """Those that match a pattern, such as `add`, `add.out` or `aten::add*`, and are of a family. None means all."""
    chosen, known = list(among), {operator.family for operator in RUNNABLE.values()}
    for family in families:
        if family not in known:
            raise Error(f"there is no family {family}; there are {', '.join(sorted(known))}")
    chosen = [op for op in chosen if RUNNABLE[op].family in (families or known)]
    for pattern in patterns:
        if not any(_matches(op, pattern) for op in chosen):
            raise Error(f"no operator matches {pattern}")
    return [op for op in chosen if any(_matches(op, pattern) for pattern in patterns or ["*"])]
