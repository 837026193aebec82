"""A model and its losses, from which a training program is made for any choice of parameters."""

from collections.abc import Sequence
from typing import NamedTuple

from ..compiler.differentiate.reverse import chosen, find_parameters, training_model
from ..compiler.differentiate.reverse.copies import unplanned_copy
from ..formats.int8_ends import Ends, mapping_notes
from ..formats.training_layout import prediction_name
from ..ir.graph import Method, Model


class Task(NamedTuple):
    forward: Method  # as `forward_of` gives it. It is not changed.
    losses: Sequence[str]
    inputs: Ends  # what its integer inputs stand for

    def model(self, patterns: Sequence[str]) -> Model:
        """It is not planned."""
        method = unplanned_copy(self.forward)
        model = training_model(method, chosen(find_parameters(method), patterns), self.losses)
        for name in method.name, prediction_name(method.name):
            model.methods |= {note.name: note for note in mapping_notes(name, "input", self.inputs)}
        return model
