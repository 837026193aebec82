"""Check each backward reference against finite differences of its forward reference, in float64."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..compiler.layers import RECURRENT_PRIMALS
from ..dtypes import Array, kind
from ..formats.int8_layouts import DEPTHWISE
from ..manifest import OPERATORS
from ..reference import evaluate
from ..reference.families.int8_training import real_weights
from .trial import Mismatch, Trial
from .values import map_tensors

Arguments = dict[str, Any]
STEP = 1e-6


class Derivation(NamedTuple):
    """How a backward operator relates to a forward one."""

    forward: Callable[[Arguments], list[Any]]  # of the backward call's arguments, by name
    primals: tuple[str, ...]  # the argument that each output is the gradient of
    saved: tuple[str, ...] = ()  # the arguments that are the forward's further results
    fixed: Mapping[str, Any] = {}  # turns off what makes the result no true gradient
    derived: Callable[[Arguments], Arguments] = lambda given: {}  # a missing primal, and what stands in its place


def _forward(op: str, **sources: str) -> Callable[[Arguments], list[Any]]:
    """Call `op` with the arguments of the same names, or of the names that `sources` gives."""
    defaults = {"eps": 1e-5, "momentum": 0.1}

    def call(given: Arguments) -> list[Any]:
        values = defaults | given | {name: given[source] for name, source in sources.items()}
        return evaluate(op, [values.get(a.name, None if a.default is ... else a.default) for a in OPERATORS[op].inputs])

    return call


def _added(op: str) -> Callable[[Arguments], list[Any]]:
    inner = _forward(op, self="tensor1", other="tensor2")
    return lambda given: evaluate("aten::add.out", [given["self"], inner(given)[0], given["value"]])


def _from_output(op: str) -> Derivation:
    def derived(given: Arguments) -> Arguments:
        return {"self": given["output"], "output": evaluate(op, [given["output"]])[0]}

    return Derivation(_forward(op), ("self",), derived=derived)


def _cross_entropy(given: Arguments) -> list[Any]:
    [scores] = evaluate("aten::_log_softmax.out", [given["self"], 1, False])
    return _forward("pteron::nll_loss.out")(given | {"self": scores})


def _logits(given: Arguments) -> Arguments:
    logits = given["probabilities"]
    return {"self": logits, "probabilities": evaluate("aten::_softmax.out", [logits, 1, False])[0]}


def _untied_image(given: Arguments) -> Arguments:
    return {"self": np.random.default_rng(0).standard_normal(given["input_size"]), "relu": False}


def _recurrent(op: str, *states: str) -> Derivation:
    """The slope is that of the hidden states, of which `grad_out` may have only the last."""
    inner = _forward(op)

    def forward(given: Arguments) -> list[Any]:
        return inner(given | {"all_outputs": len(given["grad_out"]) > 1})

    def derived(given: Arguments) -> Arguments:
        biases = {name: np.ones(len(given["input_weight"])) for name in RECURRENT_PRIMALS[4:6] if given[name] is None}
        return biases | dict(zip(states, inner(given | biases), strict=True))

    return Derivation(forward, RECURRENT_PRIMALS[: 5 + len(states)], fixed={"grad_cells": None}, derived=derived)


def _integer_linear(given: Arguments) -> list[Any]:
    """The gradient through an integer layer is that of the float layer whose weights its levels stand for."""
    rows = np.moveaxis(given["self"], given["dim"], -1)
    weight = real_weights(given["weight"], given["scaling"], given["scale"], given["layout"], 1, rows.shape[-1])
    return [np.moveaxis(evaluate("aten::linear.out", [rows, weight, None])[0], -1, given["dim"])]


def _integer_convolution(given: Arguments) -> list[Any]:
    image, kernel, padding = given["self"], given["kernel_size"], given["padding"]
    groups = given.get("groups", image.shape[1])  # a depthwise layer has neither groups nor a layout
    layout, packed_groups = (given["layout"], groups) if "layout" in given else (DEPTHWISE, 1)
    terms = image.shape[1] // groups * kernel[0] * kernel[1]
    rows = real_weights(given["weight"], given["scaling"], given["scale"], layout, packed_groups, terms)
    weight = np.moveaxis(rows.reshape(len(rows), *kernel, -1), -1, 1)
    sides = zip(padding[:2], padding[-2:], strict=True)
    padded = np.pad(image, [(0, 0), (0, 0), *sides])
    geometry = given["stride"], [0, 0], given["dilation"], False, [0, 0], groups
    return evaluate("aten::convolution.out", [padded, weight, None, *geometry])


def _with_bias(given: Arguments) -> list[Any]:
    zeros = np.moveaxis(np.zeros(given["grad_output"].shape), given["dim"], -1)
    return [np.moveaxis(zeros + given["bias"], -1, given["dim"])]


def _zero_bias(given: Arguments) -> Arguments:
    return {"bias": np.zeros(given["grad_output"].shape[given["dim"]])}


_AFFINE = ("input", "weight", "bias")
DERIVATIONS = {
    "pteron::add_backward.out": Derivation(_forward("aten::add.out"), ("self", "other")),
    "pteron::addcdiv_backward.out": Derivation(_added("aten::div.out"), ("self", "tensor1", "tensor2")),
    "pteron::addcmul_backward.out": Derivation(_added("aten::mul.out"), ("self", "tensor1", "tensor2")),
    "pteron::copy_backward.out": Derivation(_forward("aten::copy.out", self="grad_output"), ("src",)),
    "pteron::mul_backward.out": Derivation(_forward("aten::mul.out"), ("self", "other")),
    "pteron::where_backward.out": Derivation(_forward("aten::where.self_out"), ("self", "other")),
    "pteron::cross_entropy_backward.out": Derivation(_cross_entropy, ("self",), derived=_logits),
    "pteron::gelu_backward.out": Derivation(_forward("aten::gelu.out"), ("self",)),
    "pteron::gelu_tanh_backward.out": Derivation(_forward("aten::gelu.out"), ("self",), fixed={"approximate": "tanh"}),
    "pteron::gru_backward.out": _recurrent("pteron::gru.out", "outputs"),
    "pteron::int8_bias_backward.out": Derivation(_with_bias, ("bias",), derived=_zero_bias),
    "pteron::int8_convolution_backward.out": Derivation(_integer_convolution, ("self",), derived=_untied_image),
    "pteron::int8_depthwise_backward.out": Derivation(_integer_convolution, ("self",), derived=_untied_image),
    "pteron::int8_linear_backward.out": Derivation(_integer_linear, ("self",), derived=_untied_image),
    "pteron::lstm_backward.out": _recurrent("pteron::lstm.out", "outputs", "cells"),
    "pteron::max_pool_winners_backward.out": Derivation(
        _forward("pteron::max_pool_winners.out"), ("self",), ("winners",), derived=_untied_image
    ),
    "pteron::sigmoid_backward.out": _from_output("aten::sigmoid.out"),
    "pteron::silu_backward.out": Derivation(
        lambda given: [given["self"] * evaluate("aten::sigmoid.out", [given["self"]])[0]], ("self",)
    ),
    "pteron::tanh_backward.out": _from_output("aten::tanh.out"),
    "aten::_adaptive_avg_pool2d_backward.out": Derivation(
        lambda given: evaluate("aten::_adaptive_avg_pool2d.out", [given["self"], [*given["grad_output"].shape[-2:]]]),
        ("self",),
    ),
    "aten::avg_pool2d_backward.grad_input": Derivation(_forward("aten::avg_pool2d.out"), ("self",)),
    "aten::convolution_backward.out": Derivation(_forward("aten::convolution.out"), _AFFINE),
    "aten::embedding_dense_backward.out": Derivation(
        _forward("aten::embedding.out"), ("weight",), fixed={"padding_idx": -1, "scale_grad_by_freq": False}
    ),
    "aten::max_pool2d_with_indices_backward.grad_input": Derivation(
        _forward("aten::max_pool2d_with_indices.out"), ("self",), ("indices",)
    ),
    "aten::native_batch_norm_backward.out": Derivation(
        _forward("aten::native_batch_norm.out", training="train"), _AFFINE, ("save_mean", "save_invstd")
    ),
    "aten::native_group_norm_backward.out": Derivation(
        _forward("aten::native_group_norm.out"), _AFFINE, ("mean", "rstd")
    ),
    "aten::native_layer_norm_backward.out": Derivation(
        _forward("aten::native_layer_norm.out"), _AFFINE, ("mean", "rstd")
    ),
}


def applies(trial: Trial) -> bool:
    return (
        trial.case.op in DERIVATIONS and trial.as_written and not trial.case.blame and kind(trial.dtype) == "floating"
    )


def _slope(derivation: Derivation, given: Arguments, name: str, direction: Array) -> float:
    """The derivative of sum(grad_output * forward) as the argument `name` moves along `direction`."""
    ends = [np.asarray(given[name] + step * direction) for step in (STEP, -STEP)]
    up, down = (derivation.forward(given | {name: end})[0] for end in ends)
    upstream = given["grad_output" if "grad_output" in given else "grad_out"]
    return float(np.sum(np.conj(upstream) * (up - down)).real) / (2 * STEP)


def check(trial: Trial) -> None:
    """Raise Mismatch unless each gradient gives the forward's slope along a random direction."""
    derivation, rng = DERIVATIONS[trial.case.op], np.random.default_rng(trial.seed)

    def untie(array: Array) -> Array:
        """In float64, and with no ties, at which a maximum has no derivative."""
        if kind(array.dtype) != "floating":
            return array
        return np.asarray(array.astype(np.float64) * rng.uniform(1, 1.01, array.shape))

    names = [argument.name for argument in trial.operator.inputs]
    given = dict(zip(names, map_tensors(untie, trial.inputs), strict=True)) | dict(derivation.fixed)
    given |= derivation.derived(given)
    assert trial.results is not None
    for name, gradient in zip(derivation.primals, trial.results, strict=True):
        if given.get(name) is None and gradient is not None:
            given[name] = np.ones(gradient.shape)
    value, *saved = derivation.forward(given)
    if np.isnan(value).any():  # such as the mean loss of no rows, which has no slope
        return
    given.update(zip(derivation.saved, saved, strict=False))
    gradients = evaluate(trial.case.op, [given[name] for name in names])
    for name, gradient in zip(derivation.primals, gradients, strict=True):
        if gradient is None or kind(given[name].dtype) != "floating" or not np.isfinite(gradient).all():
            continue
        direction = rng.standard_normal(gradient.shape)
        terms, slope = gradient * direction, _slope(derivation, given, name, direction)
        if not abs(terms.sum() - slope) <= 1e-6 * (1 + np.abs(terms).sum()):
            raise Mismatch(
                f"the gradient of {name} gives a slope of {terms.sum()}, but finite differences give {slope}"
            )
