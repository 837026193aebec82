"""Leave only the gradients that are wanted, each as one call. docs/design/training.md describes it."""

from ...formats.training_layout import layouts, name_state, prediction_name
from ...ir.graph import Model
from ..options import Options
from .early_updates import update_early, update_late
from .freezing import freeze
from .prediction import add_predictions

__all__ = ["add_predictions", "convert", "method_names"]


def method_names(model: Model) -> set[str]:
    """Of the training methods and their forward-only twins."""
    return {each for name in layouts(model) for each in (name, prediction_name(name))}


def convert(model: Model, options: Options) -> None:
    """Make the changes that the options ask for, before any pass runs."""
    name_state(model)
    was_early = bool(options.train) and update_late(model)
    if options.predict:
        add_predictions(model)
    if options.train:
        freeze(model, options.train)
    if options.early_updates or was_early:
        update_early(model)
