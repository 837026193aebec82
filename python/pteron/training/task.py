"""A model and its losses, from which a training program is made for any choice of parameters."""

from collections.abc import Sequence
from typing import NamedTuple

from ..compiler.differentiate.reverse import chosen, find_parameters, training_model
from ..compiler.differentiate.reverse.copies import unplanned_copy
from ..compiler.differentiate.reverse.integers import with_integer_inputs
from ..formats.int8_ends import End, Ends, mapping_notes
from ..formats.training_layout import prediction_name
from ..ir.graph import Method, Model


class Task(NamedTuple):
    forward: Method  # as `forward_of` gives it. It is not changed.
    losses: Sequence[str]
    inputs: Ends  # what its integer inputs stand for

    def with_integer_inputs(self) -> "Task":
        method = unplanned_copy(self.forward)
        floats = list(method.inputs)
        with_integer_inputs(method)
        ends = [
            end if x is real else End(x.quantization.scale, x.quantization.zero_point)
            for x, real, end in zip(method.inputs, floats, self.inputs, strict=True)
        ]
        return Task(method, self.losses, ends)

    def model(self, patterns: Sequence[str]) -> Model:
        """It is not planned."""
        method = unplanned_copy(self.forward)
        model = training_model(method, chosen(find_parameters(method), patterns), self.losses)
        for name in method.name, prediction_name(method.name):
            model.methods |= {note.name: note for note in mapping_notes(name, "input", self.inputs)}
        return model
