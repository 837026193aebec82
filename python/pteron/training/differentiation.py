"""From a program that predicts to one that trains: `pteron.differentiate`. See docs/how-to/differentiate.md."""

import contextlib
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from .. import formats
from ..compiler import Options, importing
from ..compiler.differentiate.reverse import forward_of
from ..compiler.plan import plan
from ..compiler.tile.budget import RamError
from ..errors import Error, reporting_lack_of_memory
from ..files import Source
from ..formats.int8_ends import recorded
from ..ir.graph import Model, tensors_in
from ..runner.program import refuse_unsupported
from .budget import Budget, Search
from .optimizers import SGD, Adam
from .task import Task

_INPUT_SHARE = 0.25


@reporting_lack_of_memory
def differentiate(
    source: Source,
    loss: str | Sequence[str] = "cross_entropy",
    train: Sequence[str] | None = (),
    classes: int | None = None,
    ram: int | None = None,
    *,
    data: formats.DataSources = None,
    method: str = "forward",
    optimizer: SGD | Adam | None = None,
    samples: Sequence[Any] = (),
) -> bytes:
    """The bytes of a training .pte. It takes the model's inputs and then the targets, and returns the loss first.

    `loss` is for the first output, or a list has one for each. `train` has shell patterns for the parameters that
    `pteron inspect` lists; with none, the weights and biases of every layer are trained. `classes` replaces the last
    layer by a new one with so many outputs, whose parameters are `head.weight` and `head.bias`.

    `ram` bounds the bytes that a microcontroller needs to train it with `optimizer`, which is plain SGD by default.
    With no `train`, it chooses the parameters. `samples` may then have an array of examples for each input and each
    target, on which a few choices are tried.
    """
    options = Options(train=train or (), ram=ram)
    if classes is not None and (isinstance(classes, bool) or not isinstance(classes, Integral) or classes < 1):
        raise Error(f"classes is {classes!r}, but must be a positive whole number")
    if not isinstance(optimizer, SGD | Adam | None):
        raise Error(f"the optimizer is a {type(optimizer).__name__}, but must be a pteron.SGD, Adam or AdamW")
    if len(samples) and (ram is None or options.train):
        raise Error("samples serve to choose the parameters, so they need `ram`, and no patterns to train")
    model = _inference_model(source, data)
    forward = forward_of(model, method, classes)
    losses = loss if isinstance(loss, Sequence) and not isinstance(loss, str) else [loss]
    task = Task(forward, losses, recorded(model, method)[0])
    if ram is None:
        return formats.write(plan(task.model(options.train)))
    return formats.write(_within(Budget(int(ram), optimizer or SGD()), task, options.train, [*samples]))


def _within(budget: Budget, task: Task, patterns: Sequence[str], samples: Sequence[Any]) -> Model:
    """Inputs become integers, if as floats they would take too much of the budget, or not fit."""

    def fitted(task: Task) -> Model:
        search = Search(task, budget)
        return search.with_patterns(patterns) if patterns else search.with_best_choice(samples)

    lean = task.with_integer_inputs()
    if (
        lean.inputs != task.inputs
        and sum(x.nbytes for x in tensors_in(task.forward.inputs)) <= _INPUT_SHARE * budget.ram
    ):
        with contextlib.suppress(RamError):
            return fitted(task)
    return fitted(lean)


def _inference_model(source: Source, data: formats.DataSources) -> Model:
    program = formats.open_program(source)
    refuse_unsupported(formats.summary(program))
    model = importing.read(program, formats.open_data(data))
    model.embed_external_data()
    if any(tensor.external for method in model.methods.values() for tensor in method.tensors()):
        raise Error("the program keeps its weights in a .ptd file, which was not given")
    return model
