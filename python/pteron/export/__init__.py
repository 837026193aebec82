"""From a PyTorch module to a .pte, in one call. This needs the `torch` extra, which running the file does not."""

import importlib.util
import os
from collections.abc import Callable
from typing import Any

from ..errors import Error
from ..files import write_atomically

__all__ = ["inference", "training"]

_Path = str | os.PathLike[str] | None


def inference(module: Any, inputs: Any, path: _Path = None, *, dynamic_shapes: Any = None, check: bool = True) -> bytes:
    """The stock exporter's program for the module in evaluation mode. It is also written to `path`, if one is given.

    `inputs` is an example tensor, a tuple of them, or a dict of keyword arguments. `dynamic_shapes` is as in
    `torch.export.export`. With `check`, a program that does not do what the module does raises `pteron.Error`.
    """
    _require("torch", "executorch")
    from . import stock
    from .subject import Subject

    return _export(lambda: Subject(module, inputs), lambda subject: stock.export(subject, dynamic_shapes), path, check)


def training(
    module: Any, loss: Callable[..., Any], inputs: Any, targets: Any = (), path: _Path = None, *, check: bool = True
) -> bytes:
    """A program that computes `loss(module(*inputs), *targets)` and its gradients, for `pteron.Trainer`.

    It takes the inputs and then the targets, in the shapes of these examples. It returns the loss, and then the
    module's output. Each layer keeps the mode that it is in, and a parameter that requires no gradient is frozen.
    `inputs`, `targets`, `path` and `check` are as for `inference`.
    """
    _require("torch")
    from . import joint
    from .subject import Subject

    if not callable(loss):
        raise Error(f"the loss is {type(loss).__name__}, but must be a function or a torch.nn.Module")
    return _export(lambda: Subject(module, inputs, loss, targets), lambda each: joint.export(each, check), path, check)


def _require(*packages: str) -> None:
    if missing := [name for name in packages if not importlib.util.find_spec(name)]:
        raise Error(f"exporting needs {' and '.join(missing)}: install Pteron with its `torch` extra")


def _export(describe: Callable[[], Any], export: Callable[[Any], Any], path: _Path, is_checked: bool) -> bytes:
    from .check import check
    from .failures import explained

    with explained("export the module"):
        subject = describe()
        exported = export(subject)
    if is_checked:
        check(subject, exported)
    program: bytes = exported.program
    if path is not None:
        write_atomically(path, program)
    return program
