"""Reverse-mode differentiation: from an inference program to a training program. See docs/design/training.md.

method = forward_of(model, "forward", classes=10)
parameters = chosen(find_parameters(method), ["head.*"])
training = training_model(method, parameters, ["cross_entropy"])
"""

from . import rules  # noqa: F401
from .forward import forward_of
from .losses import LOSSES
from .parameters import Parameter, chosen, find_parameters
from .program import training_model

__all__ = ["LOSSES", "Parameter", "chosen", "find_parameters", "forward_of", "training_model"]
