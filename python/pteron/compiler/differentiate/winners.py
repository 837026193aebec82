"""Keep a byte for each window of a max pooling, in place of its input and an int64 index.

    a = relu(x)
    y, indices = max_pool(a)                            y, winners = max_pool_winners(x, relu=True)
    da = max_pool_backward(dy, a, indices)      ->      dx = max_pool_winners_backward(dy, winners)
    dx = where(le(a, 0), 0, da)

The gradient reaches only winners, and the ReLU passes it for a winner above zero, or NaN.
"""

import numpy as np

from ...ir.graph import Call, Tensor
from ...ir.matcher import matches_at
from ...ir.operands import is_plain
from ...ir.rewriter import Rewriter, new_call
from ..options import Options
from .activations import RELU_BACKWARD

_WINDOWS = ("kernel_size", "stride", "padding", "dilation", "ceil_mode")
_MOST_TAPS = 255


def run(graph: Rewriter, options: Options) -> None:
    for backward in graph.calls("aten::max_pool2d_with_indices_backward.grad_input"):
        indices = backward["indices"]
        pool = graph.producer(indices, "aten::max_pool2d_with_indices.out")
        if pool is None or graph.sole_user(indices) is not backward or not _is_pair(pool, backward):
            continue
        x, gradient, windows = pool["self"], backward["grad_input"], [pool[name] for name in _WINDOWS]
        old = [backward]
        relu = graph.producer(x, "aten::relu.out")
        if relu and graph.can_delay(relu, pool) and (masking := _relu_backward(graph, backward, x)):
            x, gradient, old = relu["self"], masking["out"], [backward, masking]
        winners = Tensor(np.dtype(np.uint8), indices.shape, pool["out"].order)
        graph.replace(
            pool, new_call("pteron::max_pool_winners.out", x, *windows, len(old) > 1, out=pool["out"], winners=winners)
        )
        arguments = backward["grad_output"], winners, x.shape, *windows
        graph.replace(old, new_call("pteron::max_pool_winners_backward.out", *arguments, out=gradient))


def _is_pair(pool: Call, backward: Call) -> bool:
    """With padding, a dilated window can miss the input, and its index then means something else."""
    kernel = pool["kernel_size"]
    if not pool.is_fixed or kernel[0] * kernel[-1] > _MOST_TAPS:
        return False
    may_miss = set(pool["dilation"]) != {1} and set(pool["padding"]) != {0}
    is_alike = is_plain(pool["self"], backward["self"], backward["grad_input"], shape=pool["self"].shape)
    return is_alike and not may_miss and all(pool[name] == backward[name] for name in _WINDOWS)


def _relu_backward(graph: Rewriter, backward: Call, activation: Tensor) -> Call | None:
    gradient = backward["grad_input"]
    user = graph.sole_user(gradient)
    if not isinstance(user, Call) or not graph.feeder(user, gradient):
        return None
    is_masking = any(matches_at(graph, user, RELU_BACKWARD, {"grad": gradient, "x": activation}))
    return user if is_masking and is_plain(user.result, shape=gradient.shape) else None
