"""The share of the labels that a model predicts. Where the loss leaves that in doubt, there is no accuracy."""

from dataclasses import dataclass

import numpy as np

from ..dtypes import Array, kind
from ..errors import Error
from .loss_graph import DIFFERENCE, SIGMOID, SLICES, LossGraph

_SHIFTS = ("aten::cat.out", "aten::constant_pad_nd.out", "aten::flip.out", "aten::roll.out")
_MASKS = tuple(f"aten::{relation}.Scalar_out" for relation in ("eq", "ge", "gt", "le", "lt", "ne"))
_SUMS = ("aten::add.Scalar_out", "aten::add.out", "aten::sub.Scalar_out", DIFFERENCE)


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
    def of(loss: LossGraph, labels: Array) -> "Accuracy":
        """It raises the reason if the labels are not what the first output predicts."""
        if kind(labels.dtype) == "complex":
            raise _no_accuracy("its last input is not labels")
        if loss.labels_meet(*_SHIFTS, *SLICES):
            raise _no_accuracy("its loss shifts or cuts the labels")
        labels = labels.astype(np.float64)
        is_alike = _long(loss.scores.shape) == _long(labels.shape)
        accuracy = _of_elements(loss, labels) if is_alike else _of_classes(loss, labels)
        accuracy.judge(np.zeros(loss.scores.shape), np.zeros(loss.labels.shape))
        return accuracy

    def judge(self, scores: Array, labels: Array) -> tuple[Array, Array]:
        """For each row, how many of its labels are predicted, and how many count."""
        predicted, labels = self._predictions(scores.astype(np.float64), labels.astype(np.float64))
        counts = ~np.isin(labels, self.ignored)
        is_right = counts & (predicted == (labels if self.threshold is None else labels > 0))
        return is_right.reshape(len(labels), -1).sum(1), counts.reshape(len(labels), -1).sum(1)

    def _predictions(self, scores: Array, labels: Array) -> tuple[Array, Array]:
        """The classes that are predicted, NaN where the scores are, and the labels in the same shape."""
        if len(scores) != len(labels):
            raise _no_accuracy("its first output does not have a row for each example")
        if self.one_hot:
            labels = np.asarray(labels.reshape(scores.shape).argmax(self.axis))
        if self.axis is not None:
            predicted = np.where(np.isnan(scores).any(self.axis), np.nan, scores.argmax(self.axis))
        elif self.threshold is not None:
            predicted = np.where(np.isnan(scores), np.nan, scores > self.threshold)
        else:
            predicted = scores
        if _long(predicted.shape) != _long(labels.shape):
            raise _no_accuracy("its first output does not have a class for each label")
        return predicted, labels.reshape(predicted.shape)


def _of_classes(loss: LossGraph, labels: Array) -> Accuracy:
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


def _of_elements(loss: LossGraph, labels: Array) -> Accuracy:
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


def _of_yes_or_no(loss: LossGraph, labels: Array) -> Accuracy:
    """Beside 0 and 1, one more value may mark the labels that the loss masks."""
    values, threshold = set(np.unique(labels).tolist()), loss.threshold()
    if values == {-1, 1}:
        return Accuracy([], threshold=0.5 if loss.source()[1] == SIGMOID else 0)
    others = values - {0, 1}
    if others and not (len(values) == 3 and len(others) == 1 and loss.labels_meet(*_MASKS)):
        raise _no_accuracy("it has one score for each label, but the labels are not 0 and 1, or -1 and 1")
    if threshold is None:
        raise _no_accuracy("its loss does not show whether its first output is a logit or a probability")
    rows = labels.reshape(len(labels), -1)
    if len(_long(labels.shape)) == 1 and not others and (rows.sum(1) == 1).all():
        return Accuracy([], axis=loss.scores.shape.index(rows.shape[1], 1), one_hot=True)
    return Accuracy(list(others), threshold=threshold)
