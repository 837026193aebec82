"""The share of the labels that a model predicts, for `pteron train`.

Shapes alone do not say whether one number is a logit or a probability, which axis has the classes, or which labels do
not count. So those are read from the calls that lead to the loss. Where they are in doubt, there is no accuracy.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..compiler.differentiate.scores import find_scores
from ..dtypes import Array, kind
from ..errors import Error
from ..formats.training_layout import require_layouts
from ..ir.graph import Call, Model, Node, Tensor, Value, View, reads, tensors_in, values_in, writes
from ..manifest import OPERATORS
from .trainer import Trainer

_PERMUTE, _TRANSPOSE = "aten::permute_copy.out", "aten::transpose_copy.int_out"
_SOFTMAXES = ("aten::_log_softmax.out", "aten::_softmax.out")
_SIGMOID, _DIFFERENCE = "aten::sigmoid.out", "aten::sub.out"
_OF_LOGITS = (_SIGMOID, "aten::exp.out")
_OF_PROBABILITIES = ("aten::log.out", "aten::log1p.out")
_CLAMPS = ("aten::clamp.out", "aten::hardtanh.out")
_SHIFTS = ("aten::cat.out", "aten::constant_pad_nd.out", "aten::flip.out", "aten::roll.out")
_SLICES = ("aten::narrow_copy.out", "aten::slice_copy.Tensor_out")
_MASKS = tuple(f"aten::{relation}.Scalar_out" for relation in ("eq", "ge", "gt", "le", "lt", "ne"))
_SUMS = ("aten::add.Scalar_out", "aten::add.out", "aten::sub.Scalar_out", _DIFFERENCE)

Axes = tuple[int | None, ...]  # for each dimension of a tensor, the dimension of its origin that it is


def _rearranges(node: Node) -> bool:
    """Whether the node's result has all the values of its first operand, and no others."""
    if isinstance(node, View):
        return node.source.nbytes == node.result.nbytes
    if not isinstance(node, Call):
        return False
    if node.op in _SLICES:
        return bool(node["self"].shape == node["out"].shape)
    return node.op in (_PERMUTE, _TRANSPOSE) or OPERATORS[node.op].has("copy") or OPERATORS[node.op].has("reshape")


def _axes_after(node: Node, source: Tensor, result: Tensor, axes: Axes) -> Axes:
    """A reshape keeps a dimension if it keeps both its size and the number of elements before it."""
    if isinstance(node, Call) and node.op == _PERMUTE:
        return tuple(axes[dim] for dim in node["dims"])
    if isinstance(node, Call) and node.op == _TRANSPOSE:
        swapped = list(axes)
        swapped[node["dim0"]], swapped[node["dim1"]] = axes[node["dim1"]], axes[node["dim0"]]
        return tuple(swapped)
    kept = dict(zip(zip(np.cumprod(source.shape), source.shape, strict=True), axes, strict=True))
    return tuple(map(kept.get, zip(np.cumprod(result.shape), result.shape, strict=True)))


class _Loss:
    """The calls that lead to the loss, and what they do with the first prediction and the last input."""

    def __init__(self, model: Model, name: str) -> None:
        method = model.methods[name]
        results = method.outputs[: require_layouts(model)[name].gradients]
        self.scores, self.labels = find_scores(method, results)[0], method.inputs[-1]
        self.writers = {value: node for node in method.nodes for value in writes(node)}
        needed, self.nodes = set(values_in(results[:1])), list[Node]()
        for node in reversed(method.nodes):
            if needed.intersection(writes(node)):
                needed.update(reads(node))
                self.nodes.insert(0, node)

    def users(self, origin: Tensor) -> Iterator[tuple[Call, Axes]]:
        """The calls that take the tensor as it is or rearranged, each with the axes of what it takes."""
        forms: dict[Value, Axes] = {origin: tuple(range(len(origin.shape)))}
        for node in self.nodes:
            if taken := [tensor for tensor in tensors_in(reads(node)) if tensor in forms]:
                if _rearranges(node):
                    result = tensors_in(writes(node))[0]
                    forms[result] = _axes_after(node, taken[0], result, forms[taken[0]])
                elif isinstance(node, Call):
                    yield node, forms[taken[0]]

    def dependents(self, origin: Tensor) -> list[Call]:
        reached: set[Value] = {origin}
        calls = []
        for node in self.nodes:
            if reached.intersection(reads(node)):
                reached.update(writes(node))
                calls += [node] if isinstance(node, Call) else []
        return calls

    def source(self) -> tuple[Tensor, str]:
        """The scores before they were rearranged or clamped, and the operator that made them."""
        scores = self.scores
        while (node := self.writers.get(scores)) and (_rearranges(node) or getattr(node, "op", "") in _CLAMPS):
            if (earlier := tensors_in(reads(node))[0]) is scores:
                break
            scores = earlier
        return scores, getattr(node, "op", "")

    def threshold(self) -> float | None:
        """Between a score of no and one of yes, for labels that are 0 or 1."""
        scores, maker = self.source()
        if maker == _SIGMOID or scores.dtype == bool:
            return 0.5
        takes_labels = {call for call, _ in self.users(self.labels)}
        takes_both = takes_labels.intersection(call for call, _ in self.users(scores))
        for call in self.dependents(scores):
            if call.op in _OF_LOGITS:
                return 0
            if call.op in _OF_PROBABILITIES or (call.op == _DIFFERENCE and call in takes_both):
                return 0.5
        return None

    def class_axis(self) -> int | None:
        """The dimension of the scores that a softmax runs over."""
        for call, axes in self.users(self.scores):
            if call.op in _SOFTMAXES:
                return axes[call["dim"]]
        maker = self.writers.get(self.scores)
        if isinstance(maker, Call) and maker.op in _SOFTMAXES:
            return int(maker["dim"] % len(self.scores.shape))
        return None

    def ignored_labels(self) -> list[float]:
        tests = [call for call, _ in self.users(self.labels) if call.op == "aten::ne.Scalar_out"]
        return [call["other"] for call in tests]

    def labels_meet(self, *ops: str) -> bool:
        return any(call.op in ops for call, _ in self.users(self.labels))


def _long(shape: tuple[int, ...]) -> list[int]:
    """A row's shape, less the dimensions of size 1."""
    return [size for size in shape[1:] if size != 1]


def _no_accuracy(reason: str) -> Error:
    return Error(f"the model has no accuracy: {reason}")


@dataclass(frozen=True)
class Accuracy:
    """How scores become classes: by the largest along `axis`, by `threshold`, or else as they are."""

    ignored: list[float]
    axis: int | None = None
    threshold: float | None = None
    one_hot: bool = False  # the labels have the shape of the scores

    @staticmethod
    def of(trainer: Trainer, data: list[Array]) -> "Accuracy":
        """The labels are the last array. It raises the reason if they are not what the first output predicts."""
        if len(data) < 2 or kind(data[-1].dtype) == "complex":
            raise _no_accuracy("its last input is not labels")
        loss = _Loss(trainer._exported(), trainer._method.name)
        if loss.labels_meet(*_SHIFTS, *_SLICES):
            raise _no_accuracy("its loss shifts or cuts the labels")
        labels = data[-1].astype(np.float64)
        is_alike = _long(loss.scores.shape) == _long(labels.shape)
        accuracy = _of_elements(loss, labels) if is_alike else _of_classes(loss, labels)
        accuracy._predictions(trainer, [column[:2] for column in data])
        return accuracy

    def measure(self, trainer: Trainer, data: list[Array]) -> float:
        predicted, labels = self._predictions(trainer, data)
        counts = ~np.isin(labels, self.ignored)
        if not counts.any():
            raise Error("the loss ignores every label of the validation rows")
        wanted = labels if self.threshold is None else labels > 0
        return float(np.mean(predicted[counts] == wanted[counts]))

    def _predictions(self, trainer: Trainer, data: list[Array]) -> tuple[Array, Array]:
        """The classes that are predicted, NaN where the scores are, and the labels in the same shape."""
        *inputs, labels = data
        scores, labels = trainer.predict(*inputs)[0].astype(np.float64), labels.astype(np.float64)
        if self.one_hot:
            labels = np.asarray(labels.reshape(scores.shape).argmax(self.axis))
        if self.axis is not None:
            predicted = np.where(np.isnan(scores).any(self.axis), np.nan, scores.argmax(self.axis))
        elif self.threshold is not None:
            predicted = np.where(np.isnan(scores), np.nan, scores > self.threshold)
        else:
            predicted = scores
        if len(predicted) != len(labels) or _long(predicted.shape) != _long(labels.shape):
            raise _no_accuracy("its first output does not have a class for each label")
        return predicted, labels.reshape(predicted.shape)


def _of_classes(loss: _Loss, labels: Array) -> Accuracy:
    """The scores have one more dimension than the labels."""
    shape, axis = loss.scores.shape, loss.class_axis()
    fitting = [dim for dim in range(1, len(shape)) if _long(shape[:dim] + shape[dim + 1 :]) == _long(labels.shape)]
    if axis is None and len(fitting) == 1:
        axis = fitting[0]
    if axis is None or axis not in fitting:
        raise _no_accuracy("it is not known which dimension of its first output has the classes")
    if (labels != np.round(labels)).any() or loss.labels_meet(*_SUMS):
        raise _no_accuracy("its last input is not the numbers of classes")
    negative = np.unique(labels[labels < 0]).tolist()
    return Accuracy(loss.ignored_labels() + negative, axis=axis)


def _of_elements(loss: _Loss, labels: Array) -> Accuracy:
    """The scores have an element for each label."""
    if kind(loss.scores.dtype) == "integer":
        if (labels != np.round(labels)).any():
            raise _no_accuracy("its labels are not whole numbers")
        return Accuracy(loss.ignored_labels())
    if axis := loss.class_axis():
        if not np.allclose(labels.reshape(-1, *loss.scores.shape[1:]).sum(axis), 1, atol=1e-2):
            raise _no_accuracy("its labels are neither classes nor their probabilities")
        return Accuracy([], axis=axis, one_hot=True)
    return _of_yes_or_no(loss, labels)


def _of_yes_or_no(loss: _Loss, labels: Array) -> Accuracy:
    """Beside 0 and 1, one more value may mark the labels that the loss masks."""
    values, threshold = set(np.unique(labels).tolist()), loss.threshold()
    if values == {-1, 1}:
        return Accuracy([], threshold=0.5 if loss.source()[1] == _SIGMOID else 0)
    others = values - {0, 1}
    if others and not (len(values) == 3 and len(others) == 1 and loss.labels_meet(*_MASKS)):
        raise _no_accuracy("it has one score for each label, but the labels are not 0 and 1, or -1 and 1")
    if threshold is None:
        raise _no_accuracy("its loss does not show whether its first output is a logit or a probability")
    rows = labels.reshape(len(labels), -1)
    if len(_long(labels.shape)) == 1 and not others and (rows.sum(1) == 1).all():
        return Accuracy([], axis=loss.scores.shape.index(rows.shape[1], 1), one_hot=True)
    return Accuracy(list(others), threshold=threshold)
