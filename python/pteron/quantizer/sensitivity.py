"""Measure what rounding some tensors or weights costs the outputs, by rounding them in the running float method."""

from collections.abc import Sequence

import numpy as np

from ..dtypes import Array
from ..ir.graph import Call, Tensor, tensors_in
from .calibration import Calls
from .outputs import GOOD_SNR_DB, are_scores, parts_of, relative_noise
from .placement import LAYERS
from .ranges import round_in_place
from .scheme import Scheme
from .watcher import Watcher
from .work import affordable_calls

Source = Tensor | Call  # of noise: a quantized tensor, or a layer for its weights

_WORK_OF_A_PROBE = 8e9
_MOST_CALLS = 128

# Few choices of a classifier change if the error is well below the lead that all but its closest calls have.
_CLOSE_CALLS = 0.05
_ERROR_OF_LEAD = 0.2
_MOST_STRICTNESS = 10

_CHOICES = ("aten::_softmax.out", "aten::_log_softmax.out", "aten::argmax.out", "aten::argmin.out")


class Probe:
    def __init__(self, scheme: Scheme, calls: Calls) -> None:
        self._scheme = scheme
        self._calls = affordable_calls(scheme.method, calls, _WORK_OF_A_PROBE, _MOST_CALLS)
        self._judged = list(map(self._scores_behind, tensors_in(scheme.method.outputs)))
        changed = [owner[name] for layer in scheme.choice.weights for owner, name in self._changes(layer)]
        self._watcher = Watcher(scheme.method, set(changed))
        self._exact = self._run(())
        self._parts = {tensor: parts_of(values) for tensor, values in self._exact.items()}
        self._strictness = {x: _strictness(values) for x, values in self._exact.items() if are_scores(values)}
        self._noises: dict[object, float] = {}

    def noise(self, sources: Sequence[Source]) -> float:
        """The power of the error over that of the signal in the worst output, if only these are quantized.

        It counts for more in scores that often have close calls.
        """
        key = tuple(sources), frozenset(self._scheme.wide.intersection(sources))
        if key not in self._noises:
            rough = self._run(sources)
            self._noises[key] = max((self._noise_in(x, rough[x]) for x in self._exact if x in rough), default=0.0)
        return self._noises[key]

    def culprits(self, sources: Sequence[Source], least: float) -> dict[Source, float]:
        """Those that alone make so much noise. Noises add up, so one probe can clear a whole group."""
        if not sources or (noise := self.noise(sources)) < least:
            return {}
        if len(sources) == 1:
            return {sources[0]: noise}
        middle = len(sources) // 2
        return self.culprits(sources[:middle], least) | self.culprits(sources[middle:], least)

    def _scores_behind(self, output: Tensor) -> Tensor:
        """A softmax or an argmax hides the noise on all but the few samples that are close calls."""
        graph = self._scheme.graph
        while call := graph.producer(output, *_CHOICES):
            output = call["self"]
        return output

    def _noise_in(self, tensor: Tensor, rough: list[Array]) -> float:
        exact = self._exact[tensor]
        if len(rough) != len(exact):  # the method took another branch
            return 1.0
        if tensor in self._strictness:
            return self._strictness[tensor] * relative_noise(_centered(exact), _centered(rough), [...])
        return relative_noise(exact, rough, self._parts[tensor])

    def _changes(self, layer: Call) -> dict[tuple[Call, str], Array]:
        stored = self._scheme.weights_of(layer)
        biases = {(owner, name): bias for (owner, name), bias in stored.biases.items() if owner[name]}
        return {(layer, LAYERS[layer.op].weight): stored.reals(), **biases}

    def _run(self, sources: Sequence[Source]) -> dict[Tensor, list[Array]]:
        """The value of each judged tensor in each call."""
        self._watcher.reset()
        for layer in sources:
            for (owner, name), data in self._changes(layer).items() if isinstance(layer, Call) else ():
                self._watcher.overwrite(owner, name, data)
        types = {point: self._scheme.type_of(point) for point in sources if isinstance(point, Tensor)}
        found: dict[Tensor, list[Array]] = {}

        def see(tensor: Tensor, values: Array) -> None:
            if tensor in types:
                round_in_place(values, types[tensor])
            if tensor in self._judged:
                found.setdefault(tensor, []).append(values.copy())

        with np.errstate(all="ignore"):
            for inputs in self._calls:
                outputs = self._watcher.run(inputs, see)
                for declared, value in zip(self._scheme.method.outputs, outputs, strict=True):
                    if declared in self._judged and declared.dtype != np.float32:
                        found.setdefault(declared, []).append(value)
        return found


def _centered(scores: list[Array]) -> list[Array]:
    """Only the differences between scores count. Two numbers may as well be a position, so they stay."""
    return [x - np.median(x, axis=-1, keepdims=True) if x.shape[-1] > 2 else x for x in scores]


def _strictness(scores: list[Array]) -> float:
    """By how much a classifier's noise must be below what is good for other outputs, to keep its choices."""
    rows = [row for x in _centered(scores) for row in x.reshape(-1, x.shape[-1]).astype(np.float64)]
    if len(rows) * _CLOSE_CALLS < 1 or not all(np.isfinite(row).all() for row in rows):
        return 1.0
    lead = np.quantile([np.diff(np.sort(row)[-2:])[0] for row in rows], _CLOSE_CALLS)
    usual = np.mean(np.concatenate(rows) ** 2) * 10 ** (-GOOD_SNR_DB / 10)
    bearable = max((_ERROR_OF_LEAD * lead) ** 2, usual / _MOST_STRICTNESS)
    return float(usual / bearable) if bearable < usual else 1.0
