"""Run, check and train ExecuTorch programs without PyTorch."""

from . import export, ops
from .compiler.saving import optimize
from .errors import Error
from .generation import generate
from .quantizer import quantize
from .runner.program import Program, load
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
