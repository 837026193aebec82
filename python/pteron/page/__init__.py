"""The page that `pteron inspect --html` writes."""

from .document import page

__all__ = ["page"]
