"""From a program that predicts to one that trains: `pteron.differentiate`. See docs/differentiate.md."""

from collections.abc import Sequence
from numbers import Integral

from .. import formats
from ..compiler import Options, importing
from ..compiler.differentiate.reverse import chosen, find_parameters, forward_of, training_model
from ..compiler.plan import plan
from ..errors import Error, UnsupportedError, reporting_lack_of_memory
from ..files import Source
from ..ir.graph import Model
from ..runner.program import refuse_unsupported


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
) -> bytes:
    """The bytes of a training .pte. It takes the model's inputs and then the targets, and returns the loss first.

    `loss` is for the first output, or a list has one for each. `train` has shell patterns for the parameters that
    `pteron inspect` lists; with none, the weights and biases of every layer are trained. `classes` replaces the last
    layer by a new one with so many outputs, whose parameters are `head.weight` and `head.bias`.
    """
    options = Options(train=train or (), ram=ram)
    if classes is not None and (isinstance(classes, bool) or not isinstance(classes, Integral) or classes < 1):
        raise Error(f"classes is {classes!r}, but must be a positive whole number")
    if options.ram is not None:
        raise UnsupportedError("parameters cannot be chosen for a budget of RAM: name them with `train`")
    forward = forward_of(_inference_model(source, data), method, classes)
    parameters = chosen(find_parameters(forward), options.train)
    return formats.write(plan(training_model(forward, parameters, loss if isinstance(loss, list | tuple) else [loss])))


def _inference_model(source: Source, data: formats.DataSources) -> Model:
    program = formats.open_program(source)
    refuse_unsupported(formats.summary(program))
    model = importing.read(program, formats.open_data(data))
    model.embed_external_data()
    if any(tensor.external for method in model.methods.values() for tensor in method.tensors()):
        raise Error("the program keeps its weights in a .ptd file, which was not given")
    return model
