"""Rewrite a program into a faster and smaller one. docs/optimizer.md describes the passes."""

from .options import Options
from .pipeline import optimize

__all__ = ["Options", "optimize"]
