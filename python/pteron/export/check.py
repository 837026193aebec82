"""Compare an exported program with its module, over several calls or steps."""

import contextlib
from collections.abc import Iterable

from ..errors import Error
from . import attributes
from .failures import explained
from .rounding import NOISE_LEVELS, difference, movement
from .runs import Exported, ModuleRun, ProgramRun, Record, calls_for
from .subject import Subject

_MOST_TO_OPTIMIZE = 64 << 20  # bytes of a program that is also checked as `pteron.load` optimizes it


def check(subject: Subject, exported: Exported) -> None:
    """Raises `pteron.Error` with the first thing that differs."""
    calls = calls_for(subject)
    plain = ProgramRun(subject, exported, calls, optimize=False)
    with explained("run the module"):
        module = ModuleRun(subject, exported, calls, plain.draws)

    def compare(found: Record, expected: Record, cause: str) -> None:
        noisy = (_noisy_record(subject, exported, plain, level) for level in NOISE_LEVELS)
        if problem := _first_difference(found, expected, noisy):
            raise Error(f"the export differs from the module: {problem}. {cause}")

    compare(plain.record(module.calls_made), module.record, _likely_cause(module.changing))
    if module.changing:
        with explained("run the module"):
            late = ModuleRun(subject, exported, calls, plain.draws, aged=module.changing)
        if _first_difference(late.record, module.record, []):
            raise Error(f"the export would differ from the module in later calls. {_likely_cause(module.changing)}")
    if len(exported.program) <= _MOST_TO_OPTIMIZE:
        optimized = ProgramRun(subject, exported, calls, optimize=True).record(module.calls_made)
        compare(optimized, module.record, "It is right as exported: pass check=False, and load it with optimize=False")


def _noisy_record(subject: Subject, exported: Exported, plain: ProgramRun, level: int) -> Record:
    with contextlib.suppress(Exception):  # noise can push a value out of a function's domain
        return ModuleRun(subject, exported, plain.calls, plain.draws, noise=level).record
    return {}


def _first_difference(found: Record, expected: Record, noisy: Iterable[Record]) -> str | None:
    """The noisy runs are made one by one, and only while something is left for them to explain."""
    moved = {key: 0.0 for key in found if key in expected and difference(found[key], expected[key])}
    for record in noisy if moved else ():
        moved = {key: max(most, movement(record.get(key), expected[key])) for key, most in moved.items()}
        moved = {key: most for key, most in moved.items() if difference(found[key], expected[key], most)}
        if not moved:
            break
    return next((f"{key} {difference(found[key], expected[key], most)}" for key, most in moved.items()), None)


def _likely_cause(changing: attributes.Changes) -> str:
    if changing:
        return (
            f"The module changes {attributes.names(changing)} in Python, which a program cannot follow. "
            "Keep state in a buffer (register_buffer), and compute with it as a tensor"
        )
    return (
        "A program follows only what the module does with tensor operations on its inputs, parameters and buffers. "
        "If the difference does not matter, pass check=False"
    )
