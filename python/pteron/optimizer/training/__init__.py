"""What the optimizer does for training programs alone. docs/training-memory.md describes it."""

from ...graph import Model
from ...training.layout import name_state
from ..options import Options
from .freezing import freeze
from .prediction import add_predictions

__all__ = ["add_predictions", "convert"]


def convert(model: Model, options: Options) -> None:
    """Make the changes that the options ask for, before any pass runs."""
    name_state(model)
    if options.predict:
        add_predictions(model)
    if options.train:
        freeze(model, options.train)
