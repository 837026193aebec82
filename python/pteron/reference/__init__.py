"""What each operator means, in NumPy. `families/` has a module or a few for each family of the manifest."""

import importlib
import pkgutil

from . import families
from .registry import REFERENCES, evaluate

for _module in pkgutil.iter_modules(families.__path__):
    importlib.import_module(f"{families.__name__}.{_module.name}")

__all__ = ["REFERENCES", "evaluate"]
