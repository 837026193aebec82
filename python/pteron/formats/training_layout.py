"""How a training method arranges its outputs: the user's, then the gradients, then the parameters."""

import re
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..errors import Error, FormatError
from ..ir.graph import Method, Model, Operand, Tensor

PREFIX = "__et_training_"
_BUDGET = f"{PREFIX}ram"


class Parameter(NamedTuple):
    name: str
    gradient: Operand  # None if the loss does not depend on the parameter, which the optimizer then skips
    weight: Operand


class TrainingLayout(NamedTuple):
    gradients: int  # the index of the first, among the outputs
    parameters: int
    names: tuple[str, ...]

    @staticmethod
    def of(model: Model, name: str) -> "TrainingLayout | None":
        """None if the method was not exported for training."""
        if not all(key in model.methods for key in _notes(name)):
            return None
        gradients, parameters, names = (model.methods[key].outputs for key in _notes(name))
        first = len(model.methods[name].outputs) - 2 * len(names)
        is_whole = first >= 0 and gradients == [first] and parameters == [first + len(names)]
        if not is_whole or not all(isinstance(each, str) for each in names):
            raise FormatError(f"{name}: its gradients, parameters and their names do not match up")
        return TrainingLayout(first, first + len(names), tuple(names))

    @staticmethod
    def store(model: Model, name: str, results: Sequence[Operand], parameters: Sequence[Parameter]) -> None:
        """Set the outputs of a training method, and the exporter's notes on them."""
        gradients, weights = [each.gradient for each in parameters], [each.weight for each in parameters]
        model.methods[name].outputs = [*results, *gradients, *weights]
        notes: list[list[Operand]] = [[len(results)], [len(results) + len(weights)], [each.name for each in parameters]]
        for key, outputs in zip(_notes(name), notes, strict=True):
            model.methods[key] = Method(key, [], outputs, [])

    def split(self, method: Method) -> list[Parameter]:
        gradients, weights = method.outputs[self.gradients : self.parameters], method.outputs[self.parameters :]
        return list(map(Parameter, self.names, gradients, weights))


def _notes(name: str) -> list[str]:
    return [f"{PREFIX}{part}_{name}" for part in ("gradients_index", "parameters_index", "fqn")]


def layouts(model: Model) -> dict[str, TrainingLayout]:
    """Of each training method."""
    return {name: layout for name in model.methods if (layout := TrainingLayout.of(model, name))}


def require_layouts(model: Model) -> dict[str, TrainingLayout]:
    if not (found := layouts(model)):
        raise Error("the program was not exported for training")
    return found


def buffer_bytes(model: Model, name: str) -> int:
    """The state of a training method that is not trained. The trainer copies it, to undo a step that fails."""
    if not (layout := TrainingLayout.of(model, name)):
        return 0
    method = model.methods[name]
    trained = method.outputs[layout.parameters :]
    return sum(tensor.nbytes for tensor in set(method.tensors()) if tensor.state and tensor not in trained)


def store_aliases(model: Model, method: str, names: Mapping[str, str]) -> None:
    """Record the further names of tied tensors. `names` maps each to the name that the tensor has in the program."""
    if names:
        key = f"{PREFIX}aliases_{method}"
        model.methods[key] = Method(key, [], [name for pair in names.items() for name in pair], [])


def aliases(model: Model, method: str) -> dict[str, str]:
    """What `store_aliases` recorded."""
    note = model.methods.get(f"{PREFIX}aliases_{method}")
    names = note.outputs if note else []
    if len(names) % 2 or not all(isinstance(name, str) for name in names):
        raise FormatError(f"{method}: the names of its tied tensors are not pairs of strings")
    return dict(zip(names[::2], names[1::2], strict=True))


def prediction_name(method: str) -> str:
    """The name of the forward-only twin of a training method."""
    return "predict" if method == "forward" else f"{method}_predict"


def record_origin(model: Model, program: bytes | memoryview) -> None:
    """Note the checksum of the exported file, which ties checkpoints to it through any rewrite."""
    for name in layouts(model):
        key = f"{PREFIX}origin_{name}"
        model.methods.setdefault(key, Method(key, [], [zlib.crc32(program)], []))


def record_budget(model: Model, ram: int) -> None:
    """Note the RAM that the parameters were chosen for. The optimizer then keeps to it on a microcontroller."""
    model.methods[_BUDGET] = Method(_BUDGET, [], [ram], [])


def recorded_budget(model: Model) -> int | None:
    note = model.methods.get(_BUDGET)
    return note.outputs[0] if note and note.outputs and type(note.outputs[0]) is int and note.outputs[0] > 0 else None


def name_state(model: Model) -> None:
    """Name the state of training methods where the exporter did not, so that it can be found after any rewrite."""
    for name, layout in layouts(model).items():
        method = model.methods[name]
        for parameter in layout.split(method):
            if isinstance(parameter.weight, Tensor) and parameter.weight.state:
                parameter.weight.name = parameter.weight.name or parameter.name
        for index, tensor in enumerate(each for each in method.tensors() if each.state and not each.name):
            tensor.name = f"{name}.state.{index}"


def is_module_name(name: str) -> bool:
    """Whether a tensor's name is PyTorch's, and not missing or made up by `name_state`."""
    return bool(name) and not re.search(r"\.state\.\d+$", name)
