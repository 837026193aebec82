"""Training a quantized program. Its forward pass stays integer. docs/how-to/quantized-training.md describes it.

The gradient of an integer tensor is a float one: that of the real numbers which its levels stand for.
"""

from . import layers, meanings, tables  # noqa: F401
from .ends import float_ends, with_integer_inputs
from .lowering import lower
from .narrowing import narrow_gradients

__all__ = ["float_ends", "lower", "narrow_gradients", "with_integer_inputs"]
