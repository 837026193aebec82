"""Run, check and train ExecuTorch programs without PyTorch."""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import Error
from .runner.program import Program, load

# Running a saved program needs none of these, so each is imported from its module when it is first used.
_MODULES = {
    "SGD": "training.optimizers",
    "Adam": "training.optimizers",
    "AdamW": "training.optimizers",
    "Schedule": "training.schedules",
    "Trainer": "training.trainer",
    "differentiate": "training.differentiation",
    "export": "export",
    "generate": "generation",
    "ops": "ops",
    "optimize": "compiler.saving",
    "quantize": "quantizer",
}

if TYPE_CHECKING:
    from . import export, ops
    from .compiler.saving import optimize
    from .generation import generate
    from .quantizer import quantize
    from .training.differentiation import differentiate
    from .training.optimizers import SGD, Adam, AdamW
    from .training.schedules import Schedule
    from .training.trainer import Trainer

__all__ = [
    "SGD",
    "Adam",
    "AdamW",
    "Error",
    "Program",
    "Schedule",
    "Trainer",
    "differentiate",
    "export",
    "generate",
    "load",
    "ops",
    "optimize",
    "quantize",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'pteron' has no attribute {name!r}")
    module = importlib.import_module(f".{_MODULES[name]}", __name__)
    return globals().setdefault(name, module if _MODULES[name] == name else getattr(module, name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
