"""The losses. Each is a mean, as PyTorch's is by default, and starts the backward pass with its own gradient."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....errors import Error
from ....ir.graph import Tensor, tensors_in
from ....ir.inference.arguments import Dims
from ....ir.sizes import Size, bound
from .backward import FLOAT32, Backward
from .integers.reals import dequantize
from .outputs import SOFTMAXES, class_dim, has_probabilities, last_activation
from .terms import Term

_IGNORED_LABEL = -100
_LEAST_PROBABILITY = 1e-30
_MARGIN = 1e-7  # by which a float32 probability is kept from 0 and 1
_SIGMOID = "aten::sigmoid.out"


class Loss(NamedTuple):
    value: Tensor
    target: Tensor | None  # a new input
    scores: Tensor  # the tensor of the forward pass that it is a function of
    gradient: Tensor  # of `scores`


def _new_input(b: Backward, dtype: type, shape: Dims) -> Tensor:
    tensor = Tensor(np.dtype(dtype), tuple(map(bound, shape)), dynamic=any(isinstance(size, Size) for size in shape))
    if tensor.dynamic:
        b.known.shapes[tensor] = shape
    return tensor


def _mean(terms: Term) -> Tensor:
    return terms.call("aten::mean.out", None).tensor


def cross_entropy(b: Backward, output: Tensor) -> Loss:
    """The target has the number of the right class, for each index of the other dimensions."""
    softmax = last_activation(b.graph, output, *SOFTMAXES)
    scores, labels = softmax["self"] if softmax else output, _labels_for(b, output)
    dim, logits = class_dim(b.graph, softmax.result if softmax else output), Term(b, b.cast(scores, FLOAT32))
    if not softmax and has_probabilities(b.graph, output, "aten::_softmax.out"):
        probabilities = logits + _LEAST_PROBABILITY
        value, g = _entropy_of_logits(b, probabilities.apply("log").tensor, dim, labels)
        return Loss(value, labels, scores, (Term(b, g) / probabilities).tensor)
    value, g = _entropy_of_logits(b, logits.tensor, dim, labels)
    return Loss(value, labels, scores, g)


def _labels_for(b: Backward, output: Tensor) -> Tensor:
    dim = class_dim(b.graph, output)
    if not output.shape or output.shape[dim] < 2:
        raise Error(
            f"cross_entropy needs a score for each of two or more classes, but the output has the shape "
            f"{list(output.shape)}: use binary_cross_entropy or squared_error"
        )
    shape = tuple(size for each, size in enumerate(b.known.shape(output)) if each != dim)
    return _new_input(b, np.int64, shape[:1] if set(shape[1:]) <= {1} else shape)


def _entropy_of_logits(b: Backward, logits: Tensor, dim: int, labels: Tensor) -> tuple[Tensor, Tensor]:
    """And its gradient. The kernels take a row for each label."""
    others = [each for each in range(len(logits.shape)) if each != dim]
    classes_last, count = b.permute(logits, [*others, dim]), b.count(logits, others)
    rows, flat = b.reshape(classes_last, [count, b.size(logits, dim)]), b.reshape(labels, [count])
    logs = b.call("aten::_log_softmax.out", rows, 1, False)
    value = b.call("pteron::nll_loss.out", logs, flat, _IGNORED_LABEL, True)
    one, probabilities = b.constant(1, FLOAT32), b.call("aten::exp.out", logs)
    g = b.call("pteron::cross_entropy_backward.out", one, probabilities, flat, _IGNORED_LABEL, True)
    return value, b.permute(b.reshape(g, b.shape(classes_last)), np.argsort([*others, dim]).tolist())


def binary_cross_entropy(b: Backward, output: Tensor) -> Loss:
    """The output is a logit, or the sigmoid of one. The target has the probability of each element."""
    if last_activation(b.graph, output, *SOFTMAXES):
        raise Error("binary_cross_entropy needs logits or a sigmoid, but the model ends in a softmax")
    sigmoid = last_activation(b.graph, output, _SIGMOID)
    scores, target = sigmoid["self"] if sigmoid else output, _new_input(b, np.float32, b.known.shape(output))
    x, wanted, slope = Term(b, b.cast(scores, FLOAT32)), b.reshape(target, b.shape(scores)), None
    if not sigmoid and has_probabilities(b.graph, output, _SIGMOID):
        inside = x.call("aten::clamp.out", _MARGIN, 1 - _MARGIN)
        x, slope = inside.apply("logit"), inside * (1 - inside)
    softplus = x.apply("relu") + (-x.apply("abs")).apply("exp").apply("log1p")
    g = (x.apply("sigmoid") - wanted) / b.count(scores)
    return Loss(_mean(softplus - x * wanted), target, scores, (g / slope if slope else g).tensor)


def squared_error(b: Backward, output: Tensor) -> Loss:
    return _squared_distance(b, output, _new_input(b, np.float32, b.known.shape(output)))


def absolute_error(b: Backward, output: Tensor) -> Loss:
    target = _new_input(b, np.float32, b.known.shape(output))
    error = Term(b, b.cast(output, FLOAT32)) - target
    return Loss(_mean(error.apply("abs")), target, output, (error.apply("sign") / b.count(output)).tensor)


def reconstruction(b: Backward, output: Tensor) -> Loss:
    """The squared error from the model's first input, so there is no target."""
    given = tensors_in(b.graph.method.inputs)[:1]
    if not given or np.prod(given[0].shape) != np.prod(output.shape) or b.graph.storage(given[0]).writes:
        shapes = " and ".join(str(list(x.shape)) for x in (output, *given))
        raise Error(f"reconstruction needs an output with as many elements as the first input, but they are {shapes}")
    reals = dequantize(b, given[0]) if given[0].quantization else b.cast(given[0], FLOAT32)
    original = b.reshape(reals, b.shape(output))
    return _squared_distance(b, output, original)._replace(target=None)


def _squared_distance(b: Backward, output: Tensor, target: Tensor) -> Loss:
    error = Term(b, b.cast(output, FLOAT32)) - target
    return Loss(_mean(error * error), target, output, (error * 2 / b.count(output)).tensor)


LOSSES: dict[str, Callable[[Backward, Tensor], Loss] | None] = {
    "cross_entropy": cross_entropy,
    "binary_cross_entropy": binary_cross_entropy,
    "squared_error": squared_error,
    "absolute_error": absolute_error,
    "reconstruction": reconstruction,
    "none": None,  # for an output that is not trained on
}
