"""From a PyTorch module to a .pte, in one call. This needs the `torch` extra, which running the file does not."""

import importlib.util
import os
from collections.abc import Callable
from typing import Any

from ..errors import Error
from ..files import write_atomically

__all__ = ["inference", "training"]

_Path = str | os.PathLike[str] | None


def inference(module: Any, inputs: Any, path: _Path = None, *, dynamic_shapes: Any = None) -> bytes:
    """The stock exporter's program for the module in evaluation mode. It is also written to `path`, if one is given.

    `inputs` is an example tensor or a tuple of them, and `dynamic_shapes` is as in `torch.export.export`.
    """
    _require("torch", "executorch")
    import torch
    from executorch.exir import EdgeCompileConfig, to_edge

    modes = {each: each.training for each in module.modules()}
    try:
        exported = torch.export.export(module.eval(), _tuple(inputs), dynamic_shapes=dynamic_shapes)
    finally:
        for each, mode in modes.items():
            each.training = mode
    edge = to_edge(exported, compile_config=EdgeCompileConfig(_check_ir_validity=False))
    return _saved(edge.to_executorch().buffer, path)


def training(module: Any, loss: Callable[..., Any], inputs: Any, targets: Any = (), path: _Path = None) -> bytes:
    """A program that computes `loss(module(*inputs), *targets)` and its gradients, for `pteron.Trainer`.

    It takes the inputs and then the targets, in the shapes of these examples. It returns the loss, and then the
    module's output. Each layer keeps the mode that it is in, and a parameter that requires no gradient is frozen.
    """
    _require("torch")
    from .. import formats
    from .lowering import lower
    from .tracing import trace

    return _saved(formats.write(lower(trace(module, loss, _tuple(inputs), _tuple(targets)))), path)


def _require(*packages: str) -> None:
    if missing := [name for name in packages if not importlib.util.find_spec(name)]:
        raise Error(f"exporting needs {' and '.join(missing)}: install Pteron with its `torch` extra")


def _tuple(examples: Any) -> tuple[Any, ...]:
    return tuple(examples) if isinstance(examples, tuple | list) else (examples,)


def _saved(program: bytes, path: _Path) -> bytes:
    if path is not None:
        write_atomically(path, program)
    return program
