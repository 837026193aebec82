"""Rewrite a program into a faster and smaller one. docs/design.md explains the stages, and stages.py lists them."""

from .options import Options
from .pipeline import Report, optimize

__all__ = ["Options", "Report", "optimize"]
