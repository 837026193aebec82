"""Run, check and train ExecuTorch programs without PyTorch."""

from .errors import Error

__all__ = ["Error"]
