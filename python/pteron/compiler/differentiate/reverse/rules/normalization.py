"""Gradients of softmax and of norms."""

from .....ir.graph import Call, Tensor
from ..backward import Backward
from ..registry import Gradients, gradient
from ..terms import Term

_NORMALIZED = ("input", "weight", "bias")


@gradient("aten::_softmax")
def _softmax(b: Backward, call: Call, g: Tensor) -> Gradients:
    y = Term(b, call.result)
    weighted = y * g
    return {"self": weighted - y * b.sum(weighted.tensor, [call["dim"]], keepdim=True)}


@gradient("aten::_log_softmax")
def _log_softmax(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": Term(b, g) - Term(b, call.result).apply("exp") * b.sum(g, [call["dim"]], keepdim=True)}


@gradient("aten::native_layer_norm")
def _layer_norm(b: Backward, call: Call, g: Tensor) -> Gradients:
    saved = call["input"], call["normalized_shape"], call["out1"], call["out2"], call["weight"], call["bias"]
    results = b.call("aten::native_layer_norm_backward.out", g, *saved, b.mask(call, *_NORMALIZED))
    return dict(zip(_NORMALIZED, results, strict=True))


@gradient("aten::native_group_norm")
def _group_norm(b: Backward, call: Call, g: Tensor) -> Gradients:
    saved = call["input"], call["out1"], call["out2"], call["weight"]
    sizes = [call[name] for name in ("N", "C", "HxW", "group")]
    results = b.call("aten::native_group_norm_backward.out", g, *saved, *sizes, b.mask(call, *_NORMALIZED))
    return dict(zip(_NORMALIZED, results, strict=True))


@gradient("aten::_native_batch_norm_legit_no_training", "aten::_native_batch_norm_legit.no_stats_out")
@gradient("aten::native_batch_norm")
def _batch_norm(b: Backward, call: Call, g: Tensor) -> Gradients:
    if not call.named.get("training"):
        return _fixed_batch_norm(b, call, g)
    saved = call["input"], call["weight"], None, None, call["save_mean"], call["save_invstd"]
    results = b.call("aten::native_batch_norm_backward.out", g, *saved, True, call["eps"], b.mask(call, *_NORMALIZED))
    return dict(zip(_NORMALIZED, results, strict=True))


def _fixed_batch_norm(b: Backward, call: Call, g: Tensor) -> Gradients:
    """With running statistics it scales and shifts each channel. So only the weight's gradient needs the input."""
    others = [0, *range(2, len(g.shape))]
    spread = [b.size(g, 1), *[1] * (len(g.shape) - 2)]
    invstd = (Term(b, call["running_var"]) + call["eps"]).apply("rsqrt")
    scale = invstd * (call["weight"] or 1)
    gradients = {"input": Term(b, g) * b.reshape(scale.tensor, spread), "bias": b.sum(g, others)}
    if not b.wants(call["weight"]):
        return gradients
    saved = call["input"], call["weight"], call["running_mean"], call["running_var"], None, None
    results = b.call("aten::native_batch_norm_backward.out", g, *saved, False, call["eps"], [False, True, False])
    return gradients | {"weight": results[1]}
