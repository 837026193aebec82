"""Running a method in C and in NumPy side by side.

After each instruction NumPy goes on from C's values, so rounding does not pile up, and the first difference is
the instruction at fault. NumPy's tensors share no memory, so a fault in the memory plan shows as well.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ..dtypes import kind
from ..errors import Error
from ..formats.bundle import Case
from ..ir.graph import Call
from ..manifest import OPERATORS
from ..reference.interpreter import Interpreter
from ..reference.promotion import widen
from .engines import NativeEngine
from .inputs import checked, type_text
from .program import Program

_finfo: Any = ml_dtypes.finfo


class Difference(NamedTuple):
    instruction: int | None
    operator: str | None
    argument: str
    problem: str

    def __str__(self) -> str:
        where = "" if self.instruction is None else f"instruction {self.instruction}, {self.operator}: "
        return f"{where}{self.argument} {self.problem}"


class _FoundError(Exception):
    pass


def mismatch(
    found: Any, expected: Any, slack: float = 1, sides: tuple[str, str] = ("in C", "in NumPy"), atol: float = 0
) -> str | None:
    """How C's value differs from NumPy's, if it does.

    A float may be off by 256 epsilons (4 for 16-bit floats) of itself, and a quarter of that of the largest
    element, since sums cancel, or else by `atol`. Anything else must be equal.
    """
    if isinstance(expected, list):
        problems = (mismatch(*pair, slack, sides, atol) for pair in zip(found, expected, strict=True))
        return next(filter(None, problems), None)
    if not (isinstance(expected, np.ndarray) and isinstance(found, np.ndarray)):
        return None if repr(found) == repr(expected) else f"is {found!r} {sides[0]}, but {expected!r} {sides[1]}"
    if (types := type_text(found.dtype, found.shape)) != type_text(expected.dtype, expected.shape):
        return f"is {types} {sides[0]}, but {type_text(expected.dtype, expected.shape)} {sides[1]}"
    got, want = widen(found), widen(expected)
    if kind(expected.dtype) in ("floating", "complex"):
        limits = _finfo(expected.dtype)
        relative = slack * float(limits.eps) * (4 if expected.itemsize == 2 else 256)
        floor = relative / 4 * np.abs(want[np.isfinite(want)]).max(initial=0.1)
        wrong = ~np.isclose(got, want, relative, max(floor, atol), equal_nan=True)
    else:
        wrong = got != want
    if not wrong.any():
        return None
    at = tuple(map(int, np.argwhere(wrong)[0]))
    count = f"{wrong.sum():,} of {wrong.size:,} differ"
    return f"at {list(at)} is {found[at]} {sides[0]}, but {expected[at]} {sides[1]} ({count})"


def _outputs_differ(found: list[Any], expected: list[Any], **rule: Any) -> Difference | None:
    problems = (mismatch(*pair, **rule) for pair in zip(found, expected, strict=True))
    return next((Difference(None, None, f"output {at}", text) for at, text in enumerate(problems) if text), None)


def _copied(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value


def compare_steps(program: Program, name: str, inputs: Sequence[Any]) -> tuple[int, Difference | None]:
    """How many kernel calls agreed, and the first difference. The program is reset before and after."""
    engine = program._engine(name)
    if not isinstance(engine, NativeEngine):
        raise Error("one side of a check is C, so its kernels cannot be the reference")
    method, agreed = engine.method, 0

    def observe(index: int, call: Call, results: list[Any]) -> list[Any]:
        nonlocal agreed
        while method.handle.next != index:
            if not method.step():
                raise _FoundError(Difference(index, call.op, "the call", "runs in NumPy, but not in C"))
        method.step()
        operator = OPERATORS[call.op]
        written = [(position, argument) for position, argument in enumerate(operator.arguments) if argument.written]
        found: list[Any] = []
        for (position, argument), expected in zip(written, results, strict=True):
            if isinstance(expected, list):
                found.append([_copied(method.argument(index, position, item)) for item in range(len(expected))])
            else:
                found.append(None if expected is None else _copied(method.argument(index, position)))
            if not operator.flags.keys() & {"random", "unspecified"} and (problem := mismatch(found[-1], expected)):
                raise _FoundError(Difference(index, call.op, argument.name, problem))
        agreed += 1
        return found

    program.reset()
    try:
        inputs = checked(name, engine.declared, inputs)
        engine.set_inputs(inputs)
        expected = Interpreter(program._model).run(name, inputs, observe)
        if method.handle.next or not agreed:
            method.run()
        return agreed, _outputs_differ(method.outputs(), expected, slack=1)
    except _FoundError as found:
        return agreed, found.args[0]
    finally:
        program.reset()


def compare_outputs(program: Program, original: Program, name: str, inputs: Sequence[Any]) -> Difference | None:
    """Compare whole runs, where rounding does pile up. Methods that draw random numbers cannot be compared."""
    calls = [node for node in original._model.methods[name].nodes if isinstance(node, Call)]
    if any("random" in OPERATORS[call.op].flags for call in calls):
        return None
    return _outputs_differ(program.run(*inputs, method=name), original.run(*inputs, method=name), slack=4)


def compare_case(program: Program, name: str, case: Case, atol: float = 0) -> Difference | None:
    """Run one test case of a bundle, from the state that the program is in."""
    found = program.run(*case.inputs, method=name)
    if not case.outputs:
        return None
    if len(found) != len(case.outputs):
        return Difference(None, None, "the outputs", f"are {len(found)}, but {len(case.outputs)} in the bundle")
    return _outputs_differ(found, case.outputs, slack=4, sides=("in C", "in the bundle"), atol=atol)
