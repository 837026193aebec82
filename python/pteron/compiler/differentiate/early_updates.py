"""Hand each gradient to the trainer inside the run, so that its memory is free for the next.

    return loss, dw, w          ->      apply_gradient_(w, dw)
                                        return loss, nothing, w

The schedule moves each such call up to the last use of its weight.
"""

import math

import numpy as np

from ...errors import UnsupportedError
from ...formats.training_layout import TrainingLayout, require_layouts
from ...ir.graph import Call, Model, Tensor
from ...ir.operands import is_plain

APPLY_GRADIENT = "pteron::apply_gradient_"


def update_early(model: Model) -> None:
    for name, layout in require_layouts(model).items():
        method, offset = model.methods[name], 0
        if any(isinstance(node, Call) and node.op == APPLY_GRADIENT for node in method.nodes):
            continue
        parameters = layout.split(method)
        for index, (parameter, gradient, weight) in enumerate(parameters):
            if gradient is None:
                continue
            if not is_plain(weight) or not weight.state or not is_plain(gradient, shape=weight.shape):
                raise UnsupportedError(f"{name}: {parameter!r} is no float32 weight, so it cannot be updated early")
            method.nodes.append(Call(APPLY_GRADIENT, [weight, gradient, index, offset]))
            offset += math.prod(weight.shape)
        nothing = Tensor(np.dtype(np.float32), (0,))
        emptied = [each if each.gradient is None else each._replace(gradient=nothing) for each in parameters]
        TrainingLayout.store(model, name, method.outputs[: layout.gradients], emptied)


def update_late(model: Model) -> bool:
    """Undo that, and return whether there was anything to undo."""
    was_early = False
    for name, layout in require_layouts(model).items():
        method = model.methods[name]
        for call in [node for node in method.nodes if isinstance(node, Call) and node.op == APPLY_GRADIENT]:
            if call["index"] in range(len(layout.names)):
                method.nodes.remove(call)
                method.outputs[layout.gradients + call["index"]] = call["gradient"]
                was_early = True
    return was_early
