"""Choose the parameters that give the most benefit in so many bytes, by an estimate of both. `budget.py` checks it.

Training a tensor of n values is worth the root of n, and less the earlier its layer is, which also takes longer. So
biases come first, and then parts of several weights rather than all of one. A depthwise weight mixes no channels, and
is worth no more than a bias. A layer with a small input is cheap, since that input must be kept.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..compiler.differentiate.reverse import Parameter
from ..compiler.differentiate.reverse.parameters import constants_behind
from ..ir.graph import Call, Method, Tensor, tensors_in
from ..ir.rewriter import Rewriter

_FLOAT, _HALF = 4, 2  # bytes
_NEARLY = 0.96
_SHARES = 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1.0  # of a layer's channels
_KEPT_OF_FLOAT_RESULT = 0.5  # bytes for each element, between a bit for a ReLU and a float for what is not recomputed

Choice = dict[str, int]  # for each trained parameter, the size of its first dimension


class Room(NamedTuple):
    total: int  # bytes, for all tensors
    forward: int  # the least that those of the forward pass take
    is_narrow: bool = False  # whether integer layers that can will keep their gradients in bfloat16


class Strategy(NamedTuple):
    reach: float = 1.0  # the share of the layers that gradients may go back through, of those that the bytes allow
    weights: str = "parts"  # or "whole", or "none"


STRATEGIES = Strategy(), Strategy(weights="whole"), Strategy(0.5), Strategy(weights="none"), Strategy(0)


@dataclass(frozen=True)
class _Layer:
    biases: list[Parameter]
    weights: list[Parameter]
    input: Tensor
    result: Tensor
    is_light: bool  # an integer linear or depthwise layer, whose gradient can work in place and in bfloat16

    @property
    def is_integer(self) -> bool:
        return self.result.dtype.kind == "i"


class _Step(NamedTuple):
    """Training so many channels of a weight, and what that is worth for each byte beside the step before."""

    merit: float
    weight: Parameter
    channels: int


def _count(tensor: Tensor) -> int:
    return math.prod(tensor.shape)


def _values(parameter: Parameter, choice: Choice) -> int:
    return choice.get(parameter.name, 0) * math.prod(parameter.tensor.shape[1:])


def whole(parameters: Sequence[Parameter]) -> Choice:
    return {parameter.name: parameter.tensor.shape[0] for parameter in parameters}


class Chooser:
    """`parameters` are those of layers, in order. `required` is always trained, and each value takes `value_bytes`."""

    def __init__(self, method: Method, parameters: Sequence[Parameter], required: Choice, value_bytes: int) -> None:
        self.parameters, self.required, self.value_bytes = parameters, required, value_bytes
        graph, calls = Rewriter(method), dict.fromkeys(each.layer for each in parameters if each.layer)
        self.layers = [_layer(graph, call, [each for each in parameters if each.layer is call]) for call in calls]

    def values(self, choice: Choice) -> int:
        return sum(_values(parameter, choice) for parameter in self.parameters)

    def _starts(self, room: Room) -> list[int]:
        """The layers from which on there is room to train all biases."""
        return [at for at in range(len(self.layers)) if self._bytes(self._biases_from(at), room) <= room.total]

    def best(self, room: Room, strategy: Strategy) -> Choice:
        """Of those with nearly the most benefit, the one with the shortest backward pass."""
        feasible = self._starts(room)
        allowed = feasible[len(feasible) - math.ceil(strategy.reach * len(feasible)) :]
        choices = [self._filled(start, room, strategy.weights) for start in reversed(allowed)]
        enough = _NEARLY * max(map(self.benefit, choices), default=0)
        return next((choice for choice in choices if self.benefit(choice) >= enough), self.required)

    def _biases_from(self, start: int) -> Choice:
        return whole([bias for layer in self.layers[start:] for bias in layer.biases]) | self.required

    def _filled(self, start: int, room: Room, weights: str) -> Choice:
        choice, spare = self._biases_from(start), room.total - room.forward
        steps = [] if weights == "none" else self._steps(start, weights == "parts")
        for _, weight, channels in sorted(steps, key=lambda step: -step.merit):
            larger = choice | {weight.name: max(channels, choice.get(weight.name, 0))}
            if _values(weight, larger) * self.value_bytes <= spare and self._bytes(larger, room) <= room.total:
                choice = larger
        return choice

    def _steps(self, start: int, has_parts: bool) -> Iterator[_Step]:
        for position, layer in enumerate(self.layers[start:], start):
            for weight in layer.weights:
                total, before = weight.tensor.shape[0], 0
                shares = _SHARES if has_parts and weight.is_divisible else _SHARES[-1:]
                for channels in sorted({math.ceil(share * total) for share in shares}):
                    values = _values(weight, {weight.name: channels})
                    cost = (values - before) * self.value_bytes + (0 if before else _kept_for_weight(layer))
                    gain = self._worth(position, weight, values) - self._worth(position, weight, before)
                    yield _Step(gain / cost, weight, channels)
                    before = values

    def _worth(self, position: int, parameter: Parameter, values: int) -> float:
        channels, depth, *_ = *parameter.tensor.shape, 1
        return math.sqrt(min(values, channels) if depth == 1 else values) * ((position + 1) / len(self.layers)) ** 2

    def benefit(self, choice: Choice) -> float:
        trained = ((at, each) for at, layer in enumerate(self.layers) for each in layer.biases + layer.weights)
        return sum(self._worth(position, each, _values(each, choice)) for position, each in trained)

    def _bytes(self, choice: Choice, room: Room) -> float:
        """The trained values, and the higher of two peaks. At each layer, the backward pass still holds what the
        earlier ones have kept."""
        kept, peak, values = 0.0, float(room.forward), 0
        for layer in self.layers:
            of_weights = sum(_values(weight, choice) for weight in layer.weights)
            passes_on = values > 0
            values += of_weights + sum(_values(bias, choice) for bias in layer.biases)
            if not values:
                continue
            kept += _count(layer.result) * (1 / 8 if layer.is_integer else _KEPT_OF_FLOAT_RESULT)
            kept += _kept_for_weight(layer) if of_weights else 0
            has_second_image = passes_on and not (layer.is_light and layer.input.shape == layer.result.shape)
            is_narrow = room.is_narrow and (layer.is_light or (layer.is_integer and not passes_on))
            images = (_count(layer.result) + has_second_image * _count(layer.input)) * (_HALF if is_narrow else _FLOAT)
            share = of_weights / max(sum(_count(weight.tensor) for weight in layer.weights), 1)
            copies = _count(layer.input) + share * _count(layer.result) if of_weights and layer.is_integer else 0
            peak = max(peak, kept + images + _FLOAT * (of_weights + copies))
        return values * self.value_bytes + peak


def _kept_for_weight(layer: _Layer) -> int:
    """Its input, and an integer layer's rounded weights."""
    return layer.input.nbytes + layer.is_integer * sum(_count(weight.tensor) for weight in layer.weights)


def _layer(graph: Rewriter, call: Call, parameters: list[Parameter]) -> _Layer:
    biases = [each for each in parameters if "bias" in each.name.rpartition(".")[2]]
    operands = tensors_in(call.inputs)
    source = next((x for x in operands if not constants_behind(graph, x)), operands[0])
    weights = [each for each in parameters if each not in biases]
    is_light = call.result.dtype.kind == "i" and call.op.endswith(("_linear.out", "_depthwise.out"))
    return _Layer(biases, weights, source, call.result, is_light)
