"""Put a training program together.

forward(x) -> scores        ->      forward(x, labels) -> loss, gradients, parameters
                                    predict(x) -> scores, with the parameters as they are by then
"""

from collections.abc import Sequence
from functools import reduce

from ....dtypes import kind
from ....errors import Error, UnsupportedError
from ....formats import training_layout
from ....formats.training_layout import TrainingLayout, prediction_name
from ....ir.graph import Call, Method, Model, Tensor, reads
from ....ir.rewriter import Rewriter
from ...canonicalize import dead_code, fold_constants
from ...fuse import attention, gelu, linears
from ...options import Options
from ...pipeline import run_passes
from ...stages import CANONICALIZE
from .backward import Backward
from .copies import unplanned_copy
from .losses import LOSSES, Loss
from .outputs import before_narrowing
from .overwrites import postpone_writes
from .parameters import Parameter
from .walk import NoGradientError, Walk, active_values

_NAME = "forward"


def training_model(method: Method, parameters: Sequence[Parameter], losses: Sequence[str]) -> Model:
    """`losses` has one for each of the first outputs. It edits the method, and the result is not planned.

    A parameter that the loss does not depend on stays a constant.
    """
    if not parameters:
        raise Error(f"{method.name} has no layer with weights to train")
    _make_state(method, parameters)
    twin = unplanned_copy(method, frozenset(parameter.tensor for parameter in parameters))
    method.name, twin.name, method.containers = _NAME, prediction_name(_NAME), ("", "")
    _fuse_formulas(method)
    updates = postpone_writes(method)
    loss, gradients = _append_backward(method, parameters, losses)
    method.nodes += updates
    trained = []
    for parameter in parameters:
        parameter.tensor.state = parameter.tensor in gradients
        if parameter.tensor.state:
            trained.append(training_layout.Parameter(parameter.name, gradients[parameter.tensor], parameter.tensor))
    if not trained:
        raise Error(f"the loss depends on none of the chosen parameters: {_listing(parameters)}")
    model = Model({method.name: method, twin.name: twin})
    TrainingLayout.store(model, method.name, [loss], trained)
    for each in method, twin:
        run_passes(each, [dead_code.run], Options())
    return model


def _make_state(method: Method, parameters: Sequence[Parameter]) -> None:
    graph = Rewriter(method)
    for parameter in parameters:
        if parameter.attach:
            parameter.attach(graph)
        parameter.tensor.state, parameter.tensor.name = True, parameter.name
    method.nodes = graph.nodes()


def _fuse_formulas(method: Method) -> None:
    """As one call each, GELU and attention keep only their inputs, and a linear layer does not repeat its weight."""
    has_bmm = any(isinstance(node, Call) and node.op == "aten::bmm.out" for node in method.nodes)
    passes = [*CANONICALIZE.passes, attention.run, linears.run] if has_bmm else [fold_constants.run]
    run_passes(method, [*passes, gelu.run], Options())


def _append_backward(
    method: Method, parameters: Sequence[Parameter], losses: Sequence[str]
) -> tuple[Tensor, dict[Tensor, Tensor]]:
    """It returns the loss, and the gradient of each parameter that has one."""
    graph, weights = Rewriter(method), [parameter.tensor for parameter in parameters]
    b = Backward(graph, active_values(graph, weights))
    walk, terms = Walk(b), _losses(b, losses)
    total = reduce(lambda one, other: b.call("aten::add.out", one, other), [term.value for term in terms])
    for term in terms:
        walk.add(term.scores, term.gradient)
    try:
        walk.run()
    except NoGradientError as error:
        before = [x for x in parameters if not active_values(graph, [x.tensor]).isdisjoint(reads(error.node))]
        raise UnsupportedError(
            f"the gradient of {_listing(before)} would pass through {error}. Train only parameters that come after it"
        ) from None
    gradients = {x: _as_output(b, walk.gradients[x], x) for x in weights if x in walk.gradients}
    method.inputs = [*method.inputs, *(term.target for term in terms if term.target)]
    method.nodes = [*method.nodes, *b.nodes]
    return total, gradients


def _losses(b: Backward, names: Sequence[str]) -> list[Loss]:
    outputs = b.graph.method.outputs
    if unknown := [name for name in names if not isinstance(name, str) or name not in LOSSES]:
        raise Error(f"there is no loss {unknown[0]!r}: choose from {', '.join(LOSSES)}")
    if len(names) > len(outputs):
        raise Error(f"there are {len(names)} losses, one for each output, but the model has {len(outputs)} outputs")
    terms = []
    for at, name in enumerate(names):
        if (function := LOSSES[name]) is None:
            continue
        if not isinstance(outputs[at], Tensor) or kind(outputs[at].dtype) != "floating":
            found = outputs[at].dtype if isinstance(outputs[at], Tensor) else "no tensor"
            raise Error(f"output {at} is {found}, but {name} needs floats")
        terms.append(function(b, before_narrowing(b.graph, outputs[at])))
    if not terms:
        raise Error("no output has a loss")
    return terms


def _as_output(b: Backward, gradient: Tensor, weight: Tensor) -> Tensor:
    """The trainer wants a tensor of its own for each, which lies as the weight does. The optimizer drops the copy."""
    output = Tensor(weight.dtype, weight.shape, weight.order)
    b.call("aten::clone.out", gradient, out=output)
    return output


def _listing(parameters: Sequence[Parameter], most: int = 3) -> str:
    """The last few by name."""
    names = ", ".join(parameter.name for parameter in parameters[-most:])
    return names if len(parameters) <= most else f"{names} and {len(parameters) - most} earlier parameters"
