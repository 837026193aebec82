"""Run, check and train ExecuTorch programs without PyTorch."""

from . import ops
from .errors import Error
from .runner.program import Program, load

__all__ = ["Error", "Program", "load", "ops"]
