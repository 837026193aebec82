"""Check a kernel against the reference, on any engine that can load a program and call it.

The program's first input and first output are one tensor of bytes that covers all planned memory. So the
caller poisons the memory and reads the guards back through ordinary calls, and an engine needs nothing special.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..dtypes import Array
from ..format import write
from ..graph import Model, Place, Tensor, values_in
from .compare import compare
from .program import Program, build
from .trial import Mismatch, Trial
from .values import map_tensors


class Prepared(NamedTuple):
    program: bytes  # a .pte
    calls: list[list[Any]]  # the inputs of each call, to make in turn on one loaded method
    uses_scratch: bool  # then spare memory and threads are worth trying


class Refusal(NamedTuple):
    argument: str  # the name in the error record
    text: str
    is_limit: bool = False  # the status is PT_LIMIT


# The outputs of each call, or its refusal. If the program does not load, every call gets that refusal.
Outcomes = list[list[Any] | Refusal]

# Runs the calls once for each of its settings, such as a micro-kernel table, and yields the setting's name with each.
Engine = Callable[[Prepared], Iterator[tuple[str, Outcomes]]]


def _poison(size: int, call: int) -> Array:
    """All ones, which is NaN in every float type, then bytes that are a large number in every type."""
    return np.full(size, 0x7A if call % 2 else 0xFF, np.uint8)


def prepare(program: Program) -> tuple[Prepared, list[Trial]]:
    """The program and its calls, with the trial that each call must satisfy."""
    method, size = program.method, program.method.memory[1]
    memory = Tensor(np.dtype(np.uint8), (size,), place=Place(1, 0))
    framed = replace(method, inputs=[memory, *method.inputs], outputs=[memory, *method.outputs])
    steps = program.steps if len(program.steps) > 1 else program.steps * 2
    calls = [[_poison(size, number), *program.inputs(step)] for number, step in enumerate(steps)]
    return Prepared(write(Model({"forward": framed})), calls, "scratch" in steps[0].operator.flags), steps


def _check_memory(program: Program, inputs: list[Any], after: Array) -> None:
    """All bytes outside the written tensors must be as the call left them: poison, or inputs."""
    before = inputs[0].copy()
    for tensor, array in zip(program.method.inputs, inputs[1:], strict=True):
        if isinstance(tensor, Tensor) and tensor.place:
            data = np.frombuffer(array.transpose(tensor.order).tobytes(), np.uint8)
            before[tensor.place.offset :][: data.size] = data
    changed = before != after
    for tensor in program.method.outputs:
        if isinstance(tensor, Tensor) and tensor.place:
            changed[tensor.place.offset :][: tensor.nbytes] = False
    if changed.any():
        raise Mismatch(f"it wrote outside its outputs, at {_locate(program, int(changed.argmax()))}")


def _locate(program: Program, offset: int) -> str:
    tensors = [
        (argument.name, offset - tensor.place.offset, tensor.nbytes)
        for argument, operand in zip(program.steps[0].operator.arguments, program.call.args, strict=True)
        for tensor in values_in(operand)
        if isinstance(tensor, Tensor) and tensor.place
    ]
    name, byte, size = min(tensors, key=lambda found: max(-found[1], found[1] - found[2]))
    return f"byte {byte} of {name}, which has {size}"


def _check_refusal(step: Trial, program: Program, refusal: Refusal) -> None:
    if program.misfit or (refusal.is_limit and not step.as_written):
        return
    if step.results is not None:
        raise Mismatch(f"the reference accepts it, but C says: {refusal.text}")
    if step.as_written and refusal.argument != step.case.blame:
        raise Mismatch(f"C should blame {step.case.blame}, but says: {refusal.text}")
    if step.refusal and not program.guessed and refusal.argument in (output.name for output in step.operator.outputs):
        raise Mismatch(f"C refuses only an output ({refusal.text}), but the reference says: {step.refusal}")


def _check_results(step: Trial, program: Program, results: list[Any]) -> None:
    if step.refusal:
        raise Mismatch(f"C accepts it, but the reference says: {step.refusal}")
    if program.misfit:
        raise Mismatch("C accepts an output of the wrong shape")
    if step.results is not None:
        compare(step, results)


def check(engine: Engine, trial: Trial) -> None:
    """Raise Mismatch unless, in each of the engine's settings, C and the reference both refuse, or agree."""
    program = build(trial)
    prepared, steps = prepare(program)
    passed = set()
    for setting, outcomes in engine(prepared):
        for number, (step, inputs, outcome) in enumerate(zip(steps, prepared.calls, outcomes, strict=True)):
            try:
                if isinstance(outcome, Refusal):
                    _check_refusal(step, program, outcome)
                    continue
                _check_memory(program, inputs, outcome[0])
                key = (id(step), repr(map_tensors(lambda a: (a.shape, hash(a.tobytes())), outcome[1:])))
                if key not in passed:
                    _check_results(step, program, program.results(outcome[1:]))
                    passed.add(key)
            except Mismatch as mismatch:
                resized = f", as {step}" if step is not trial else ""
                raise Mismatch(f"{mismatch} [{setting}, call {number + 1}{resized}]") from None
