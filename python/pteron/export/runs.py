"""Make the same calls of a program and of its module, and record what each gives under the same words."""

import contextlib
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils._pytree import tree_leaves

from .. import formats
from ..dtypes import Array
from ..errors import Error
from ..formats.training_layout import prediction_name
from ..ir.graph import Call, Method, Node, Tensor
from ..manifest import OPERATORS
from ..runner.engines import NativeEngine
from ..runner.program import load
from . import attributes
from .arrays import to_array, to_tensor
from .draws import Draw, Replay
from .rounding import WorseRounding
from .subject import Subject, copies, leaves, tensors_of

Record = dict[str, Any]

_PREDICT = prediction_name("forward")
_GIVEN_CALLS = 2  # these are on the examples as they are, and the module must accept them


class Prediction(NamedTuple):
    """Which of the examples `predict` takes, and which of the module's outputs it gives."""

    inputs: list[int]
    outputs: list[int]


class Exported(NamedTuple):
    program: bytes
    state: Mapping[str, Tensor]  # by its name in the module
    method: Method | None = None  # `forward`, if there is state
    prediction: Prediction | None = None


def results_of(output: Any) -> list[Any]:
    """What an inference program returns of a module's output."""
    return [x for x in leaves(output) if x is None or isinstance(x, torch.Tensor | int | float | str | torch.SymInt)]


def calls_for(subject: Subject) -> list[list[Any]]:
    """The examples twice, and then others like them, since a value that was taken for a constant shows only there."""
    generator = torch.Generator().manual_seed(0)
    return [*[subject.examples] * _GIVEN_CALLS, [_varied(example, generator) for example in subject.examples]]


def _varied(example: Any, generator: Any) -> Any:
    """Floats shrink, so probabilities stay valid. Integers change rows, unless they ascend as offsets do."""
    if example.is_floating_point() or example.is_complex():
        return example.clone().mul_(1 - torch.rand(example.shape, generator=generator) / 2)
    is_ascending = example.dim() == 0 or (example.dim() == 1 and bool((example.long().diff() >= 0).all()))
    return example if is_ascending else example.roll(1, 0)


def _nudged(weights: Array) -> Array:
    """This stands for an update. It is the same on both sides, so that rounding does not pile up from step to step."""
    pattern = np.resize(np.sin(np.arange(1021, dtype=np.float32) ** 2), weights.shape)
    return np.asarray(weights + pattern * (np.abs(weights) / 32 + 2**-10), weights.dtype)


def _call_record(subject: Subject, call: int, results: Sequence[Any], gradients: Sequence[Any]) -> Record:
    when = _when(subject, call)
    record = {f"{when} the loss": results[0]} if subject.loss else {}
    outputs = results[len(record) :]
    record[f"{when} the number of outputs"] = len(outputs)
    record |= {f"{when} output {at}": output for at, output in enumerate(outputs)}
    return record | {f"{when} the gradient of {name!r}": x for name, x in zip(subject.trained, gradients, strict=True)}


def _state_record(subject: Subject, call: int, state: Mapping[str, Array]) -> Record:
    return {f"{_when(subject, call)} the new value of {name!r}": value for name, value in state.items()}


def _prediction_record(outputs: Sequence[Any]) -> Record:
    return {f"in evaluation mode, output {at}": output for at, output in enumerate(outputs)}


def _when(subject: Subject, call: int) -> str:
    varied = "" if call < _GIVEN_CALLS else ", on a variation of the examples"
    return f"in {'step' if subject.loss else 'call'} {call + 1}{varied},"


def _watched(subject: Subject, call: int) -> dict[str, Any]:
    """Parameters are large and forward seldom changes them, so they are compared after one call alone."""
    tensors = subject.every_name().items()
    return {name: x for name, x in tensors if call == _GIVEN_CALLS - 1 or not isinstance(x, torch.nn.Parameter)}


class ProgramRun:
    """`draws` has those of each call, and last those of the prediction."""

    def __init__(self, subject: Subject, exported: Exported, calls: list[list[Any]], optimize: bool) -> None:
        self.calls, self.draws = calls, [list[Draw]() for _ in range(len(calls) + 1)]
        self._subject, self._exported, self._optimize = subject, exported, optimize
        self._program = load(exported.program, optimize=optimize)
        self._records: list[Record] = []
        self._failure: Error | None = None
        try:
            for call in range(len(calls)):
                self._records.append(self._call(call))
        except Error as error:
            self._failure = error

    def record(self, calls: int) -> Record:
        """Of as many calls as the module accepted."""
        if calls > len(self._records):
            when = _when(self._subject, len(self._records))
            raise Error(f"the export differs from the module: {when} the program fails: {self._failure}")
        return {key: value for record in self._records[:calls] for key, value in record.items()}

    def _call(self, call: int) -> Record:
        subject, count = self._subject, len(self._subject.trained)
        outputs = self._run("forward", self._inputs(self.calls[call]), self.draws[call])
        first_gradient, first_weight = len(outputs) - 2 * count, len(outputs) - count
        record = _call_record(subject, call, outputs[:first_gradient], outputs[first_gradient:first_weight])
        if not self._optimize:
            record |= _state_record(subject, call, self._state(call, outputs[first_weight:]))
        for index in range(first_weight, len(outputs)):
            weights = self._engine("forward").method.output(index)
            weights[...] = _nudged(weights)
        if call == _GIVEN_CALLS - 1 and self._exported.prediction and _PREDICT in self._program.methods:
            inputs = [to_array(subject.examples[at]) for at in self._exported.prediction.inputs]
            record |= _prediction_record(self._run(_PREDICT, inputs, self.draws[-1]))
        return record

    def _inputs(self, examples: list[Any]) -> list[Any]:
        """An inference program also takes the positional arguments that are not tensors."""
        (args, kwargs), _ = self._subject.arguments(examples)
        given = examples if self._subject.loss else tree_leaves(args) + tensors_of(kwargs)
        return [to_array(each) if torch.is_tensor(each) else each for each in given]

    def _engine(self, name: str) -> NativeEngine:
        engine = self._program._engine(name)
        assert isinstance(engine, NativeEngine)
        return engine

    def _run(self, name: str, inputs: list[Any], draws: list[Draw]) -> list[Any]:
        engine = self._engine(name)
        instructions = [] if self._optimize else formats.instructions(self._program._model.methods[name])
        if not any(map(_is_random, instructions)):
            return engine.run(inputs)[0]
        method = engine.method
        engine.set_inputs(inputs)
        has_more = True
        while has_more:
            index = method.handle.next
            has_more, node = method.step(), instructions[index]
            if isinstance(node, Call) and _is_random(node):
                kind, values = (
                    node.op.removeprefix("aten::").removesuffix(".out"),
                    method.argument(index, len(node.args) - 1),
                )
                draws.append(Draw(kind, values.copy(), node["p"] if kind == "native_dropout" else 0.0))
        return [engine.output(index) for index in range(len(method.declared_outputs))]

    def _state(self, call: int, weights: list[Array]) -> dict[str, Array]:
        """What is not state in the program keeps its first value."""
        subject = self._subject
        live = dict(zip(subject.trained, weights, strict=True)) | dict(self._written_state())
        by_tensor = {id(tensor): live[name] for name, tensor in subject.every_name().items() if name in live}
        watched = _watched(subject, call).items()
        return {name: by_tensor[id(x)] if id(x) in by_tensor else to_array(x) for name, x in watched}

    def _written_state(self) -> Iterator[tuple[str, Array]]:
        names = {tensor: name for name, tensor in self._exported.state.items()}
        instructions = formats.instructions(self._exported.method) if self._exported.method else []
        for index, node in enumerate(instructions):
            for position in OPERATORS[node.op].updated if isinstance(node, Call) else ():
                if isinstance(node, Call) and node.args[position] in names:
                    yield names[node.args[position]], self._engine("forward").method.argument(index, position).copy()


def _is_random(node: Node) -> bool:
    return isinstance(node, Call) and "random" in OPERATORS[node.op].flags


class ModuleRun:
    """`changing` has the plain attributes that the second call changed.

    `aged` has those to age before that call, and `noise` is a level of `WorseRounding`.
    """

    def __init__(
        self,
        subject: Subject,
        exported: Exported,
        calls: list[list[Any]],
        draws: list[list[Draw]],
        noise: int = 0,
        aged: attributes.Changes | None = None,
    ) -> None:
        self.record: Record = {}
        self.changing: attributes.Changes = {}
        self.calls_made, self._aged = 0, aged or {}
        self._subject, self._prediction, self._draws = subject, exported.prediction, draws
        self._replay = Replay()
        self._rounding = WorseRounding(noise) if noise else contextlib.nullcontext()
        with subject.borrowed(), torch.set_grad_enabled(bool(subject.loss)):
            if not subject.loss:
                subject.module.eval()
            self._make(calls)

    def _make(self, calls: list[list[Any]]) -> None:
        for call, examples in enumerate(calls):
            if call == 1:
                attributes.age(self._subject, self._aged)
            before, generators = attributes.contents(self._subject), _python_generators()
            try:
                self.record |= self._call(call, copies(examples))
            except Exception:
                if call < _GIVEN_CALLS:
                    raise
                return  # the variation is not a valid input
            if generators != _python_generators():
                raise Error("the module draws from `random` or NumPy, which a program would keep fixed: use torch.rand")
            if call == 1:
                self.changing = attributes.changes(before, attributes.contents(self._subject))
            self.calls_made += 1

    def _call(self, call: int, examples: list[Any]) -> Record:
        subject = self._subject
        with self._rounding, self._replaying(self._draws[call]):
            results, gradients = subject.step(examples) if subject.loss else (results_of(subject.forward(examples)), [])
        record = _call_record(subject, call, _arrays(results), _arrays(gradients))
        record |= _state_record(subject, call, {name: to_array(x) for name, x in _watched(subject, call).items()})
        for name, tensor in subject.tensors().items():
            if name in subject.trained:
                tensor.data.copy_(to_tensor(_nudged(to_array(tensor))))
        self._cut_history()
        if call == _GIVEN_CALLS - 1 and self._prediction:
            outputs = self._evaluate()
            record |= _prediction_record(_arrays([outputs[at] for at in self._prediction.outputs]))
        return record

    def _replaying(self, draws: list[Draw]) -> Any:
        self._replay.begin_call(draws)
        return self._replay if draws else contextlib.nullcontext()

    def _evaluate(self) -> list[Any]:
        subject = self._subject
        modes = {each: each.training for each in subject.module.modules()}
        subject.module.eval()
        with self._rounding, self._replaying(self._draws[-1]):
            outputs = tensors_of(subject.forward(copies(subject.examples)))
        for each, mode in modes.items():
            each.training = mode
        self._cut_history()
        return outputs

    def _cut_history(self) -> None:
        """No gradient flows from one step into an earlier one."""
        for owner in self._subject.modules().values():
            for name, buffer in list(owner.named_buffers(recurse=False)):
                if buffer.grad_fn is not None:
                    owner._buffers[name] = buffer.detach()


def _arrays(values: Sequence[Any]) -> list[Any]:
    return [to_array(value) if torch.is_tensor(value) else value for value in values]


def _python_generators() -> tuple[Any, ...]:
    _, keys, position, *_ = np.random.get_state()
    return random.getstate(), np.asarray(keys).tobytes(), position
