"""Turn the XNNPACK delegates of a program back into ordinary operators. See docs/delegates.md."""

from .importer import BACKEND, expand_delegates

__all__ = ["BACKEND", "expand_delegates"]
