"""Train some parameters only. With the pattern `head.*`:

    return loss, d_body, d_head, body, head     ->      return loss, d_head, head

`body` becomes a constant. The passes then drop what only its gradient needed, and mask off the rest.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from ...errors import Error, UnsupportedError
from ...formats.training_layout import TrainingLayout, aliases, require_layouts
from ...ir.flow import Flow
from ...ir.graph import SHARED_MEMORY, Model, Tensor, is_opaque, tensors_in


def freeze(model: Model, patterns: Sequence[str]) -> None:
    layouts = require_layouts(model)
    chosen = {name for pattern in patterns for name in matching_parameters(model, pattern)}
    frozen: set[Tensor] = set()
    trained: set[Tensor] = set()
    for name, layout in layouts.items():
        method = model.methods[name]
        parameters = layout.split(method)
        kept = [parameter for parameter in parameters if parameter.name in chosen]
        frozen.update(tensors_in([parameter.weight for parameter in parameters]))
        trained.update(tensors_in([parameter.weight for parameter in kept]))
        TrainingLayout.store(model, name, method.outputs[: layout.gradients], kept)
    _make_constant(model, frozen - trained)
    for method in model.methods.values():  # what is still shared gets new places, with no gaps
        for tensor in method.tensors():
            if tensor.shared:
                tensor.place, method.memory[SHARED_MEMORY] = None, 0


def matching_parameters(model: Model, pattern: str) -> set[str]:
    """A tied weight matches under any of its names."""
    layouts = require_layouts(model)
    names = list(dict.fromkeys(name for layout in layouts.values() for name in layout.names))
    tied = {alias: name for method in layouts for alias, name in aliases(model, method).items() if name in names}
    return {tied.get(name, name) for name in matching(pattern, [*names, *tied])}


def matching(pattern: str, names: list[str]) -> list[str]:
    """The names that a shell pattern matches. There must be one."""
    found = [name for name in names if name == pattern or fnmatchcase(name, pattern)]
    if not found:
        raise Error(f"the pattern {pattern!r} matches no parameter. Their names are {', '.join(map(repr, names))}")
    return found


def _make_constant(model: Model, weights: set[Tensor]) -> None:
    """A weight that some method writes has to stay in RAM."""
    for method in model.methods.values():
        if any(map(is_opaque, method.nodes)):
            raise UnsupportedError(f"{method.name} has a delegate or an unknown operator, so no weight can be frozen")
        flow = Flow(method)
        weights = {weight for weight in weights if not flow.storage(weight).writes}
    for weight in weights:
        if weight.data is not None or weight.external:
            weight.state, weight.shared, weight.place = False, False, None
