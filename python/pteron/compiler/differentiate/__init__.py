"""What the optimizer does for training programs alone. docs/training-memory.md describes it."""

from ...formats.training_layout import layouts, name_state, prediction_name
from ...ir.graph import Model
from ..canonicalize import dead_code, fold_constants, repeated_work, views
from ..options import Options
from . import activations, batch_slices, cross_entropy, norms, pooling, products, schedule, shape_only
from .early_updates import update_early, update_late
from .freezing import freeze
from .prediction import add_predictions

__all__ = ["FIRST_PASSES", "LAST_PASSES", "add_predictions", "convert", "method_names"]

# These go around the passes of inference. The formulas expect no copy and no repeated call.
FIRST_PASSES = [
    shape_only.fills,
    fold_constants.run,
    dead_code.run,
    products.transposes,
    views.run,
    repeated_work.run,
    pooling.run,
    activations.run,
    cross_entropy.run,
    norms.run,
    dead_code.run,
    products.sums,
    batch_slices.run,
]
LAST_PASSES = [shape_only.gradients, dead_code.run, schedule.run]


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
