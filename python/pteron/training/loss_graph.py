"""What a training method's loss does with the prediction and the labels.

Shapes alone do not say whether one number is a logit or a probability, which axis has the classes, or which labels do
not count. So those are read from the calls that lead to the loss.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..compiler.differentiate.scores import find_scores
from ..dtypes import kind
from ..ir.graph import Call, Method, Node, Operand, Tensor, Value, View, reads, tensors_in, values_in, writes
from ..manifest import OPERATORS

_PERMUTE, _TRANSPOSE = "aten::permute_copy.out", "aten::transpose_copy.int_out"
_SOFTMAXES = ("aten::_log_softmax.out", "aten::_softmax.out")
SIGMOID, DIFFERENCE = "aten::sigmoid.out", "aten::sub.out"
_OF_LOGITS = (SIGMOID, "aten::exp.out")
_OF_PROBABILITIES = ("aten::log.out", "aten::log1p.out")
_CLAMPS = ("aten::clamp.out", "aten::hardtanh.out")
SLICES = ("aten::narrow_copy.out", "aten::slice_copy.Tensor_out")
_IGNORING = {"aten::ne.Scalar_out": "other", "pteron::nll_loss.out": "ignore_index"}

Axes = tuple[int | None, ...]  # for each dimension of a tensor, the dimension of its origin that it is


def _rearranges(node: Node) -> bool:
    """Whether the node's result has all the values of its first operand, and no others."""
    if isinstance(node, View):
        return node.source.nbytes == node.result.nbytes
    if not isinstance(node, Call):
        return False
    if node.op in SLICES:
        return bool(node["self"].shape == node["out"].shape)
    return node.op in (_PERMUTE, _TRANSPOSE) or any(map(OPERATORS[node.op].has, ("copy", "reshape", "dequantizes")))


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


class LossGraph:
    """The calls that lead to the loss, and what they do with the first prediction and the last input."""

    def __init__(self, method: Method, results: list[Operand]) -> None:
        """`results` is the method's own outputs, the loss first."""
        self.scores, self.labels = find_scores(method, results)[0], method.inputs[-1]
        self.writers = {value: node for node in method.nodes for value in writes(node)}
        needed, self.nodes = set(values_in(results[:1])), list[Node]()
        for node in reversed(method.nodes):
            if needed.intersection(writes(node)):
                needed.update(reads(node))
                self.nodes.insert(0, node)
        self._undo_flattening()

    def _undo_flattening(self) -> None:
        """A loss may make a row of each pixel or token. The scores are then taken from before that."""
        scores = self.scores
        while scores.shape[:1] != self.labels.shape[:1]:
            node = self.writers.get(scores)
            if not node or not _rearranges(node) or scores in reads(node):
                return
            scores = tensors_in(reads(node))[0]
        self.scores = scores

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
        if maker == SIGMOID or scores.dtype == bool:
            return 0.5
        takes_labels = {call for call, _ in self.users(self.labels)}
        takes_both = takes_labels.intersection(call for call, _ in self.users(scores))
        for call in self.dependents(scores):
            if call.op in _OF_LOGITS:
                return 0
            if call.op in _OF_PROBABILITIES or (call.op == DIFFERENCE and call in takes_both):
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
        return [call[_IGNORING[call.op]] for call, _ in self.users(self.labels) if call.op in _IGNORING]

    def difference(self) -> Tensor | None:
        """Of the scores and the last input, element by element, as a regression or an autoencoder takes it."""
        takes_labels = {call for call, _ in self.users(self.labels)}
        for call, _ in self.users(self.scores):
            is_plain = call.op == DIFFERENCE and call["alpha"] == 1
            if is_plain and call in takes_labels and math.prod(call["out"].shape) == math.prod(self.scores.shape):
                return tensors_in(writes(call))[0]
        return None

    def class_count(self) -> int | None:
        """One score stands for two classes. None where an example has several labels, and no softmax tells."""
        if (axis := self.class_axis()) is not None:
            return int(self.scores.shape[axis])
        long = [size for size in self.scores.shape[1:] if size != 1]
        return max(math.prod(long), 2) if len(long) <= 1 and kind(self.scores.dtype) == "floating" else None

    def labels_meet(self, *ops: str) -> bool:
        return any(call.op in ops for call, _ in self.users(self.labels))
