"""Make a training program that fits a budget of RAM on a microcontroller. See docs/how-to/quantized-training.md.

`choice.py` only estimates. A choice is compiled and measured before it is accepted, so the budget always holds.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import formats
from ..compiler import Options, optimize
from ..compiler.differentiate.early_updates import update_early
from ..compiler.differentiate.reverse import Parameter, find_parameters
from ..compiler.differentiate.reverse.integers import narrow_gradients
from ..compiler.memory import ram_bytes
from ..compiler.plan import plan
from ..compiler.tile.budget import RamError
from ..dtypes import Array
from ..errors import Error, UnsupportedError
from ..formats.training_layout import record_budget, require_layouts
from ..ir.graph import Model, tensors_in
from ..runner.inputs import as_array
from ..runner.program import load
from .choice import STRATEGIES, Choice, Chooser, Room, Strategy, whole
from .optimizers import SGD, Adam, moment_count
from .task import Task
from .trainer import Trainer

_FLOAT = 4  # bytes
_TARGETS = "dsp", "helium"  # a microcontroller has the weight layouts of one of these
_APPLICATION_BYTES = 512  # for a `pt_trainer`, and a page of its checkpoints
_BANDS_MARGIN = 1.1  # the last few percent above the least RAM of a forward pass cost many instructions
_NOTABLE_SPARE = 0.1  # the share of the budget that is worth another choice
_MOST_TRIAL_STEPS = 512
_CLEAR_GAIN = 0.98  # a choice is preferred to a plainer one only if their losses or benefits differ by this ratio


class Budget(NamedTuple):
    ram: int
    optimizer: SGD | Adam

    @property
    def state_bytes(self) -> int:
        """Of the optimizer, for each trained value."""
        return _FLOAT * moment_count(self.optimizer._fields())


class Savings(NamedTuple):
    early: bool = False  # update each parameter as soon as its gradient exists
    narrow: bool = False  # keep the gradients of integer images in bfloat16


class Search:
    def __init__(self, task: Task, budget: Budget) -> None:
        self.task, self.budget = task, budget

    def with_patterns(self, patterns: Sequence[str]) -> Model:
        """It saves memory in further ways only if it must. Raises RamError if none of them is enough."""
        errors = []
        for savings in Savings(), Savings(early=True), Savings(early=True, narrow=True):
            try:
                return self._fitted(patterns, savings)[0]
            except RamError as error:
                errors.append(error)
        raise min(errors, key=lambda error: error.least)

    def with_best_choice(self, samples: Sequence[Array]) -> Model:
        parameters = self._reachable([each for each in find_parameters(self.task.forward) if each.layer])
        head = [each for each in parameters if each.name in ("head.weight", "head.bias")]
        chooser = Chooser(
            self.task.forward, parameters, whole(head or parameters[-1:]), _FLOAT + self.budget.state_bytes
        )
        least = self._least(chooser.required)
        if least.least > self.budget.ram:
            raise RamError(least.method, self.budget.ram, least.least, least.reason)
        if chooser.values(whole(parameters)) * chooser.value_bytes < self.budget.ram:
            try:
                return self.with_patterns(_patterns(whole(parameters)))
            except RamError:
                pass
        return self._searched(chooser, least, samples)

    def _searched(self, chooser: Chooser, least: RamError, samples: Sequence[Array]) -> Model:
        assert least.nearest
        planned = least.nearest.memory.get(1, 0)
        beside = least.least - planned - chooser.values(chooser.required) * chooser.value_bytes
        total = self.budget.ram - beside
        room = Room(total, int(min(planned * _BANDS_MARGIN, (planned + total) / 2)))
        narrow = room._replace(is_narrow=True)
        benefits = [chooser.benefit(chooser.best(each, STRATEGIES[0])) for each in (room, narrow)]
        room = narrow if benefits[0] < _CLEAR_GAIN * benefits[1] else room
        strategy = self._best_strategy(chooser, room, samples) if samples else STRATEGIES[0]
        return self._corrected(chooser, room, strategy)

    def _corrected(self, chooser: Chooser, room: Room, strategy: Strategy) -> Model:
        """Where the estimate was off, the next choice gets that much more or less room."""
        best, tried, least_step = None, list[Choice](), self.budget.ram // 100 + 1
        while (choice := chooser.best(room, strategy)) != chooser.required and not (best and choice in tried):
            change = -least_step
            if choice not in tried:
                tried.append(choice)
                try:
                    best, change = self._fitted(_patterns(choice), Savings(early=True, narrow=room.is_narrow))
                except RamError as error:
                    if best:
                        break
                    change = -max(min(error.least - self.budget.ram, room.total // 8), least_step)
                if best and change < _NOTABLE_SPARE * self.budget.ram:
                    break
            room = room._replace(total=room.total + change)
        return best or self.with_patterns(_patterns(chooser.required))

    def _reachable(self, parameters: list[Parameter]) -> list[Parameter]:
        """Those after the last operator that no gradient passes through. With none, it raises why."""

        def has_gradients(start: int) -> bool:
            try:
                self.task.model(_patterns(whole(parameters[start:])))
            except UnsupportedError:
                return False
            return True

        self.task.model(_patterns(whole(parameters[-1:])))
        first = 0 if has_gradients(0) else bisect_left(range(len(parameters)), True, key=has_gradients)
        return parameters[first:]

    def _least(self, choice: Choice) -> RamError:
        """The refusal of a budget of one byte, which tells the least."""
        try:
            Search(self.task, self.budget._replace(ram=1))._fitted(_patterns(choice), Savings(early=True))
        except RamError as error:
            return error
        raise AssertionError("no program fits in one byte")

    def _fitted(self, patterns: Sequence[str], savings: Savings) -> tuple[Model, int]:
        """With the bytes that it leaves spare. It records its share of the budget, for the optimizer to keep to."""
        model = self.task.model(patterns)
        if savings.narrow:
            narrow_gradients(model.methods["forward"])
        if savings.early:
            update_early(model)
        weights = [each.weight for each in require_layouts(model)["forward"].split(model.methods["forward"])]
        others = _APPLICATION_BYTES + self.budget.state_bytes * sum(math.prod(x.shape) for x in weights)
        record_budget(model, max(self.budget.ram - others, 1))
        plan(model)
        needs, errors = [], []
        for target in _TARGETS:
            try:
                compiled = optimize(model, Options(target))
                needs.append(ram_bytes(compiled, compiled.methods["forward"]))
            except RamError as error:
                errors.append(error)
        if errors:
            raise max(errors, key=lambda error: error.least).within(self.budget.ram, others)
        return model, self.budget.ram - others - max(needs)

    def _best_strategy(self, chooser: Chooser, room: Room, samples: Sequence[Array]) -> Strategy:
        choices = {tuple(_patterns(chooser.best(room, each))): each for each in reversed(STRATEGIES)}
        best, lowest = STRATEGIES[0], math.inf
        for patterns, strategy in sorted(choices.items(), key=lambda pair: STRATEGIES.index(pair[1])):
            if (loss := self._trial(patterns, samples)) < _CLEAR_GAIN * lowest:
                best, lowest = strategy, loss
        return best

    def _trial(self, patterns: Sequence[str], samples: Sequence[Array]) -> float:
        """The mean loss over the second half of one pass. No step has seen its rows before, so that is a fair test."""
        model = self.task.model(patterns)
        declared = tensors_in(model.methods["forward"].inputs)
        trainer = Trainer(load(formats.write(plan(model))), replace(self.budget.optimizer))
        losses = []
        for inputs in _batches(samples, [x.shape for x in declared]):
            try:
                losses.append(float(trainer.step(*inputs)[0]))
            except Error:
                if not losses:  # the samples are at fault, and not a choice that diverges
                    raise
                return math.inf
        return float(np.mean(losses[len(losses) // 2 :]))


def _batches(samples: Sequence[Array], shapes: list[tuple[int, ...]]) -> Iterator[list[Array]]:
    """In a random order that is always the same."""
    arrays = list(map(as_array, samples))
    if len(arrays) != len(shapes):
        raise Error(f"there are {len(arrays)} arrays of samples, but the inputs and targets are {len(shapes)}")
    counts, batch = {len(array) if array.ndim else 0 for array in arrays}, (shapes[0] or (1,))[0]
    if len(counts) > 1 or min(counts) < 2 * batch:
        raise Error(
            f"the arrays of samples have {sorted(counts)} rows, but all must have the same, {2 * batch} or more"
        )
    order = np.random.default_rng(0).permutation(len(arrays[0]))
    for step in range(min(len(order) // batch, _MOST_TRIAL_STEPS)):
        yield [array[order[step * batch : (step + 1) * batch]] for array in arrays]


def _patterns(choice: Choice) -> list[str]:
    return [f"{name}:{channels}" for name, channels in choice.items()]
