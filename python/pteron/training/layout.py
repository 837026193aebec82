"""How a training method arranges its outputs: the user's, then the gradients, then the parameters."""

from typing import NamedTuple

from ..errors import FormatError
from ..graph import Model

PREFIX = "__et_training_"


class TrainingLayout(NamedTuple):
    gradients: int  # the index of the first, among the outputs
    parameters: int
    names: tuple[str, ...]

    @staticmethod
    def of(model: Model, name: str) -> "TrainingLayout | None":
        """None if the method was not exported for training."""
        keys = [f"{PREFIX}{part}_{name}" for part in ("gradients_index", "parameters_index", "fqn")]
        if not all(key in model.methods for key in keys):
            return None
        gradients, parameters, names = (model.methods[key].outputs for key in keys)
        first = len(model.methods[name].outputs) - 2 * len(names)
        if gradients != [first] or parameters != [first + len(names)] or not all(isinstance(n, str) for n in names):
            raise FormatError(f"{name}: its gradients, parameters and their names do not match up")
        return TrainingLayout(first, first + len(names), tuple(names))
