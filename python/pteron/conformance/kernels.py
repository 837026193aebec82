"""Check a kernel against the reference, on any engine that can load a program and call it.

The program's first input and first output are one tensor of bytes that covers all planned memory. So the
caller poisons the memory and reads the guards back through ordinary calls, and an engine needs nothing special.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..dtypes import Array
from ..formats import write
from ..ir.graph import Model, Place, Tensor, values_in
from .compare import compare
from .program import Program, build
from .trial import Mismatch, Trial
from .values import map_tensors


class Refusal(NamedTuple):
    argument: str  # the name in the error record
    text: str
    is_limit: bool = False  # the status is PT_LIMIT


# The outputs of each call, or its refusal. If the program does not load, every call gets that refusal.
Outcomes = list[list[Any] | Refusal]


def _poison(size: int, call: int) -> Array:
    """All ones, which is NaN in every float type, then bytes that are a large number in every type."""
    return np.full(size, 0x7A if call % 2 else 0xFF, np.uint8)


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
    outputs = [output.name for output in step.operator.outputs if not step.refusal.startswith(f"{output.name} ")]
    if step.refusal and not program.guessed and refusal.argument in outputs:
        raise Mismatch(f"C refuses only an output ({refusal.text}), but the reference says: {step.refusal}")


def _check_results(step: Trial, program: Program, results: list[Any]) -> None:
    if step.refusal:
        raise Mismatch(f"C accepts it, but the reference says: {step.refusal}")
    if program.misfit:
        raise Mismatch("C accepts an output of the wrong shape")
    if step.results is not None:
        compare(step, results)


class Job:
    """A trial, ready to run anywhere: load `program`, make each of `calls` in turn, and `judge` the outcomes.

    An engine that is slow to start can run a batch of jobs first, and judge them afterwards.
    """

    def __init__(self, trial: Trial) -> None:
        self.trial, self._built = trial, build(trial)
        method, steps = self._built.method, self._built.steps
        size = method.memory[1]
        memory = Tensor(np.dtype(np.uint8), (size,), place=Place(1, 0))
        self.method = replace(method, inputs=[memory, *method.inputs], outputs=[memory, *method.outputs])
        self._steps = steps if len(steps) > 1 else steps * 2
        self._passed: set[tuple[int, str]] = set()
        self.program = write(Model({"forward": self.method}))
        self.calls = [[_poison(size, number), *self._built.inputs(step)] for number, step in enumerate(self._steps)]
        self.guards = self._built.guards  # bytes of the first input that a kernel must not even read
        self.uses_scratch = "scratch" in trial.operator.flags

    def _judge_call(self, step: Trial, inputs: list[Any], outcome: list[Any] | Refusal) -> None:
        if isinstance(outcome, Refusal):
            _check_refusal(step, self._built, outcome)
            return
        _check_memory(self._built, inputs, outcome[0])
        key = (id(step), repr(map_tensors(lambda array: (array.shape, hash(array.tobytes())), outcome[1:])))
        if key not in self._passed:
            _check_results(step, self._built, self._built.results(outcome[1:]))
            self._passed.add(key)

    def judge(self, setting: str, outcomes: Outcomes) -> None:
        """Raise Mismatch unless C and the reference both refuse each call, or agree on it."""
        for number, (step, inputs, outcome) in enumerate(zip(self._steps, self.calls, outcomes, strict=True)):
            try:
                self._judge_call(step, inputs, outcome)
            except Mismatch as mismatch:
                resized = f", as {step}" if step is not self.trial else ""
                raise Mismatch(f"{mismatch} [{setting}, call {number + 1}{resized}]") from None


# Runs a job once for each of its settings, such as a micro-kernel table, and yields the setting's name with each.
Engine = Callable[[Job], Iterator[tuple[str, Outcomes]]]


def check(engine: Engine, trial: Trial) -> None:
    job = Job(trial)
    for setting, outcomes in engine(job):
        job.judge(setting, outcomes)
