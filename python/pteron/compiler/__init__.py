"""Rewrite a program into a faster and smaller one. See docs/design/overview.md, and stages.py for the passes."""

from .options import Options
from .pipeline import Report, optimize

__all__ = ["Options", "Report", "optimize"]
