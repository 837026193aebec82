"""A training program: the joint forward and backward pass, and where it needs one, a method that predicts."""

from .. import formats
from ..compiler.plan import plan
from ..errors import Error
from ..formats.training_layout import Parameter, TrainingLayout, store_aliases
from ..ir.graph import Model, Tensor
from .evaluation import add_evaluation
from .lowering import constant, lower
from .runs import Exported
from .subject import Subject
from .tracing import trace_step


def export(subject: Subject, check: bool) -> Exported:
    if not subject.trained:
        raise Error("the module has no parameter that requires a gradient")
    trace, tensors = trace_step(subject, check), _named_tensors(subject)
    method = lower(trace, "forward", tensors)
    results, gradients = method.outputs[: len(trace.results)], method.outputs[len(trace.results) :]
    weights = [tensors[name] for name in subject.trained]
    model = Model({"forward": method})
    TrainingLayout.store(model, "forward", results, list(map(Parameter, subject.trained, gradients, weights)))
    prediction = add_evaluation(model, subject, tensors, {*subject.trained, *trace.written}, check)
    store_aliases(model, "forward", _aliases(subject, {tensor.name for tensor in method.tensors()}))
    state = {name: tensor for name, tensor in tensors.items() if tensor.state}
    return Exported(formats.write(plan(model)), state, method, prediction)


def _named_tensors(subject: Subject) -> dict[str, Tensor]:
    """What `state_dict` leaves out has no name in the file, unless it is trained."""
    listed = {*subject.module.state_dict(), *subject.trained}
    tensors = {name: constant(tensor) for name, tensor in subject.tensors().items()}
    for name, tensor in tensors.items():
        tensor.name, tensor.state = name if name in listed else "", name in subject.trained
    return tensors


def _aliases(subject: Subject, used: set[str]) -> dict[str, str]:
    """The first name of each tied tensor, by its other names."""
    first = {id(tensor): name for name, tensor in subject.tensors().items() if name in used}
    listed = subject.module.state_dict().keys()
    names = {name: first.get(id(tensor), name) for name, tensor in subject.every_name().items() if name in listed}
    return {alias: name for alias, name in names.items() if alias != name}
