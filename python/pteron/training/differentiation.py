"""From a program that predicts to one that trains: `pteron.differentiate`. See docs/differentiate.md."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from .. import formats
from ..compiler import Options, importing
from ..compiler.differentiate.reverse import forward_of
from ..compiler.differentiate.reverse.integers import with_integer_inputs
from ..compiler.plan import plan
from ..errors import Error, reporting_lack_of_memory
from ..files import Source
from ..formats.int8_ends import End, Ends, recorded
from ..ir.graph import Method, Model, tensors_in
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
    inputs = _input_ends(forward, recorded(model, method)[0], ram)
    task = Task(forward, loss if isinstance(loss, Sequence) and not isinstance(loss, str) else [loss], inputs)
    if ram is None:
        return formats.write(plan(task.model(options.train)))
    search = Search(task, Budget(int(ram), optimizer or SGD()))
    return formats.write(search.with_patterns(options.train) if options.train else search.with_best_choice([*samples]))


def _input_ends(forward: Method, given: Ends, ram: int | None) -> Ends:
    """Inputs that are only quantized become integers, if as floats they would take too much of the budget."""
    floats = list(forward.inputs)
    if ram and sum(x.nbytes for x in tensors_in(floats)) > _INPUT_SHARE * ram:
        with_integer_inputs(forward)
    return [
        end if x is real else End(x.quantization.scale, x.quantization.zero_point)
        for x, real, end in zip(forward.inputs, floats, given, strict=True)
    ]


def _inference_model(source: Source, data: formats.DataSources) -> Model:
    program = formats.open_program(source)
    refuse_unsupported(formats.summary(program))
    model = importing.read(program, formats.open_data(data))
    model.embed_external_data()
    if any(tensor.external for method in model.methods.values() for tensor in method.tensors()):
        raise Error("the program keeps its weights in a .ptd file, which was not given")
    return model
