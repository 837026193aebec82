"""Turn the XNNPACK delegates of a program back into ordinary operators. See docs/how-to/delegates.md."""

from .. import XNNPACK as BACKEND
from .importer import expand_delegates

__all__ = ["BACKEND", "expand_delegates"]
