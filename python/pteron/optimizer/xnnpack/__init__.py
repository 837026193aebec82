"""Turn the XNNPACK delegates of a program back into ordinary operators. See docs/delegates.md."""

from .importer import BACKEND, converted, read

__all__ = ["BACKEND", "converted", "read"]
