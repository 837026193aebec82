"""One rule for each operator's gradient. registry.py says how to write one."""

from . import elementwise, movement, normalization, products, recurrent, reduction, transformer, weight_only, windows  # noqa: F401
