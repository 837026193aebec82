"""Turn a trial into a one-operator program, and the calls to make on it."""

import math
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np

from ..dtypes import CODES
from ..ir import graph
from ..ir.graph import Place, Symbol, Tensor, values_in
from .shapes import outputs_by_kernel
from .trial import Trial
from .values import tensors_in

GUARD_BYTES = 48


@dataclass(frozen=True)
class Program:
    """A method of one kernel call. Each of `steps` is a trial to run on it, in turn."""

    method: graph.Method
    call: graph.Call
    steps: list[Trial]
    written: list[Any]  # the operand of each written argument; None where it is masked off
    guessed: bool  # nothing could tell the shapes of the outputs, so C may well refuse those
    misfit: bool  # an output is too small
    guards: list[range]  # the bytes of planned memory that belong to no tensor

    def inputs(self, step: Trial) -> list[Any]:
        """The method's inputs for one step."""
        pairs = zip(flatten(self.call.args), flatten(step.inputs), strict=False)
        return [value for operand, value in pairs if isinstance(operand, Tensor | Symbol)]

    def results(self, outputs: list[Any]) -> list[Any]:
        """The method's outputs, grouped by written argument as the reference has them."""
        rest = iter(outputs)
        return [[next(rest) for _ in w] if isinstance(w, list) else w and next(rest) for w in self.written]


def flatten(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in flatten(item)] if isinstance(value, list) else [value]


def _signature(trial: Trial) -> list[Any]:
    """What must stay the same between the calls on one program."""
    return [(v.dtype, v.ndim) if isinstance(v, np.ndarray) else type(v) for v in flatten([trial.inputs, trial.results])]


def _steps(trial: Trial) -> list[Trial]:
    resized = [replace(trial, case=case, resized=()) for case in trial.resized if trial.results]
    kept = [step for step in resized if step.results and _signature(step) == _signature(trial)]
    return [trial, *kept, trial] if kept else [trial]


def _operand(versions: list[Any], dynamic: bool) -> Any:
    """The operand that can take each of these values. The first is from the step with the largest inputs."""
    first = versions[0]
    if isinstance(first, list):
        return [_operand(list(items), dynamic) for items in zip(*versions, strict=True)]
    if isinstance(first, np.ndarray):
        return Tensor(first.dtype, tuple(map(max, zip(*(v.shape for v in versions), strict=True))), dynamic=dynamic)
    return Symbol(first) if type(first) is int and len(set(versions)) > 1 else first


def _outputs(trial: Trial, steps: list[Trial]) -> list[Any]:
    """The operands of the output arguments; None for those that are masked off."""
    operator = trial.operator
    count, varies = len(operator.outputs), "data_dependent" in operator.flags
    versions = [(step.results or [])[-count:] if count else [] for step in steps]
    operands = _operand(versions, varies or len(steps) > 1)
    for tensor in values_in(operands):
        if varies and isinstance(tensor, Tensor) and tensor.shape and not trial.misfit:
            tensor.shape = (tensor.shape[0] + trial.seed % 3, *tensor.shape[1:])
    return [Symbol(type(item)()) if isinstance(item, bool | int | float) else item for item in operands]


def _allow_resizing(trial: Trial, inputs: list[Any], steps: list[Trial]) -> None:
    """An input that is updated in place must have room for what it becomes."""
    written = [operand for argument, operand in zip(trial.operator.inputs, inputs, strict=True) if argument.written]
    for step in steps:
        for tensor, result in zip(written, step.results or [], strict=False):
            if isinstance(tensor, Tensor) and result is not None and result.shape != tensor.shape:
                tensor.shape, tensor.dynamic = tuple(map(max, tensor.shape, result.shape)), True


def _placeholder(random: Random) -> Tensor:
    shape = tuple(random.choice((0, 1, 3)) for _ in range(random.randrange(4)))
    return Tensor(random.choice(list(CODES)), shape, dynamic=random.random() < 0.3)


def _tensors(operands: Any) -> list[Tensor]:
    return [value for value in values_in(operands) if isinstance(value, Tensor)]


def _set_orders(trial: Trial, call: graph.Call, random: Random) -> None:
    """Half the time all tensors of a rank share an order, which is what fast paths look for."""
    shared = random.getrandbits(32) if random.random() < 0.5 else None
    for tensor in (
        _tensors(call.args) if trial.shuffled and not trial.operator.flags.keys() & {"view", "physical"} else ()
    ):
        rank, source = len(tensor.shape), random if shared is None else Random(shared)
        channels_last = (0, *range(2, rank), 1)
        tensor.order = channels_last if rank > 2 and source.random() < 0.4 else tuple(source.sample(range(rank), rank))
    for tensor in _tensors(call.args) if trial.case.channels_last and not trial.shuffled else ():
        tensor.order = (0, 2, 3, 1) if len(tensor.shape) == 4 else tensor.order
    names = [argument.name for argument in trial.operator.inputs]
    if "storage_offset" in names:  # the result then depends on the input's memory, which the reference has row-major
        call["self"].order = tuple(sorted(call["self"].order))
    if "dim_order" in names:
        order = call["dim_order"]
        if order is not None and sorted(order) == sorted(call["out"].order):
            call["out"].order = tuple(order)


def _place(tensors: list[Tensor]) -> list[range]:
    """Lay the tensors out, and return the guard bytes before, between and after them."""
    guards = [range(GUARD_BYTES)]
    for tensor in tensors:
        tensor.place = Place(1, guards[-1].stop)
        end = tensor.place.offset + tensor.nbytes
        guards.append(range(end, 16 * math.ceil(end / 16) + GUARD_BYTES))
    return guards


def _overlay(output: Tensor | None, source: Any) -> None:
    if output and isinstance(source, Tensor) and (source.dtype, source.shape) == (output.dtype, output.shape):
        output.place, output.order = source.place, source.order


def _shrink_one(outputs: list[Tensor], random: Random) -> bool:
    candidates = [tensor for tensor in outputs if tensor.nbytes and tensor.shape and tensor.shape[-1] > 1]
    for tensor in random.sample(candidates, min(len(candidates), 1)):
        tensor.shape, tensor.dynamic = (*tensor.shape[:-1], tensor.shape[-1] - 1), False
    return bool(candidates)


def build(trial: Trial) -> Program:
    operator, random, steps = trial.operator, Random(trial.seed), _steps(trial)
    by_size = sorted(steps, key=lambda step: -sum(sum(array.shape) for array in tensors_in(step.inputs)))
    inputs = _operand([step.inputs for step in by_size], len(steps) > 1)
    _allow_resizing(trial, inputs, steps)
    outputs, guessed = outputs_by_kernel(trial) if trial.results is None else (_outputs(trial, by_size), False)
    misfit = trial.misfit and _shrink_one(_tensors(outputs), random)
    placeholders = [_placeholder(random) if output is None else None for output in outputs]
    call = graph.Call(
        operator.name, inputs + [junk or output for junk, output in zip(placeholders, outputs, strict=True)]
    )
    _set_orders(trial, call, random)
    planned = inputs if "view" in operator.flags else inputs + outputs
    guards = _place(_tensors(planned + [junk for junk in placeholders if random.random() < 0.5]))
    if trial.overlay:
        _overlay(outputs[0], call[trial.overlay])
    written = [operand for argument, operand in zip(operator.inputs, inputs, strict=True) if argument.written] + outputs
    method = graph.Method("forward", list(values_in(inputs)), list(values_in(written)), [call], {1: guards[-1].stop})
    return Program(method, call, steps, written, guessed, misfit, guards)
