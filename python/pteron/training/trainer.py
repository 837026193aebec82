"""`pteron.Trainer`, which drives the C trainer."""

import contextlib
import functools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..compiler import importing
from ..dtypes import Array
from ..errors import ArgumentError, Error
from ..files import Source, contents, write_atomically
from ..formats.training_layout import aliases, is_module_name, name_state
from ..native import aligned_bytes, ffi, lib, values
from ..native.library import pointer
from ..runner.engines import NativeEngine
from ..runner.program import Program
from .optimizers import SGD, Adam, require_setting
from .predictor import Predictor
from .weights import Weights


class Trainer:
    """Trains a program's weights where they lie, so `program.run` sees them too.

    The optimizer's `lr` and `weight_decay` may be changed between steps. `accumulate` updates once in that many
    steps, with their mean gradient. `max_norm` clips as `torch.nn.utils.clip_grad_norm_` does.
    """

    def __init__(
        self,
        program: Program,
        optimizer: SGD | Adam,
        *,
        method: str = "forward",
        accumulate: int = 1,
        max_norm: float = 0.0,
    ) -> None:
        engine = program._engine(method)
        if not isinstance(engine, NativeEngine):
            raise Error('training runs in C: load the program without kernels="reference"')
        if not 1 <= accumulate < 2**32:
            raise Error(f"accumulate is {accumulate}, but must be at least 1")
        self.program, self.optimizer = program, optimizer
        self._engine, self._method = engine, engine.method
        limits = {"accumulate": accumulate, "max_norm": require_setting("max_norm", max_norm)}
        settings, size = ffi.new("pt_optimizer *", {**optimizer._fields(), **limits}), ffi.new("size_t *")
        self._trainer = ffi.new("pt_trainer *")
        with program._lock:
            handle = self._method.handle
            self._method.check(lib.pt_trainer_measure(handle, settings, size))
            self._memory = aligned_bytes(size[0])
            self._method.check(lib.pt_trainer_init(self._trainer, handle, settings, pointer(self._memory), size[0]))
        self._follow_schedule()

    def _follow_schedule(self) -> None:
        self._trainer.optimizer.learning_rate = require_setting("lr", self.optimizer.lr)
        self._trainer.optimizer.weight_decay = require_setting("weight_decay", self.optimizer.weight_decay)

    def step(self, *inputs: Any) -> list[Any]:
        """Run on one batch and update. Returns the model's own outputs, the loss first.

        A gradient that is not finite raises `pteron.Error`, and leaves the weights untouched.
        """
        with self.program._lock:
            self._follow_schedule()
            self._engine.set_inputs(inputs)
            try:
                self._method.check(lib.pt_train_step(self._trainer))
            except ArgumentError as error:
                raise self.program._with_source_line(error, self._method.name) from None
            outputs = list(map(self._engine.output, range(self._trainer.first_gradient)))
            cast = self._method.handle.complex_cast
        if cast >= 0:
            self.program._warn_of_cast(self._method.name, cast)
        return outputs

    def predict(self, *inputs: Any) -> list[Any]:
        """The model's predictions with the weights as they are now, as in evaluation. It takes no labels."""
        return self._predictor.run(*inputs)

    def save_inference(self, path: str | os.PathLike[str]) -> None:
        """Write a plain .pte whose `forward` does what `predict` does now."""
        write_atomically(path, self._predictor.saved())

    @functools.cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.program, self._method.name)

    @property
    def steps(self) -> int:
        """How many have been made, those before a checkpoint included."""
        return int(self._trainer.updates * self._trainer.optimizer.accumulate + self._trainer.pending)

    def parameters(self) -> dict[str, Array]:
        """A copy of each trained weight, by its name in the PyTorch module."""
        with self.program._lock:
            return {name: view.copy() for name, view in self._live_parameters().items()}

    def save_weights(self, path: str | os.PathLike[str]) -> None:
        """Write a .ptd or a .safetensors file of every tensor that has a name, frozen ones and buffers too."""
        with self.program._lock:
            self._weights().save(path)

    def load_weights(self, path: str | os.PathLike[str]) -> None:
        """Take the weights and buffers from a .ptd or a .safetensors file. The optimizer's state stays."""
        with self.program._lock:
            self._weights().load(path)

    def save_checkpoint(self, path: str | os.PathLike[str]) -> None:
        """Write all that it takes to carry on bit for bit. Firmware loads the same bytes from its flash."""
        write_atomically(path, self._checkpoint())

    def load_checkpoint(self, source: Source) -> None:
        """The model, the trained parameters and the kind of optimizer must be those that it was saved with."""
        stored = np.frombuffer(contents(source), np.uint8)
        with self.program._lock, _flash(stored.size) as (flash, memory):
            memory[: stored.size] = stored
            self._method.check(lib.pt_checkpoint_load(self._trainer, flash))

    def _checkpoint(self) -> bytes:
        size = ffi.new("size_t *")
        with self.program._lock:
            self._method.check(lib.pt_checkpoint_measure(self._trainer, size))
            with _flash(size[0]) as (flash, memory):
                self._method.check(lib.pt_checkpoint_save(self._trainer, flash))
                return memory[: size[0]].tobytes()

    def _live_parameters(self) -> dict[str, Array]:
        parameter, found = ffi.new("pt_parameter *"), {}
        for index in range(lib.pt_parameter_count(self._trainer)):
            self._method.check(lib.pt_get_parameter(self._trainer, index, parameter))
            found[_name(parameter)] = values.view(parameter.weight)
        return found

    def _live_state(self) -> dict[str, Array]:
        buffer, cursor, found = ffi.new("pt_parameter *"), ffi.new("size_t *"), self._live_parameters()
        while lib.pt_next_buffer(self._trainer, cursor, buffer):
            found.setdefault(_name(buffer), values.view(buffer.weight))
        return {name: view for name, view in found.items() if is_module_name(name)}

    def _weights(self) -> Weights:
        """Frozen tensors come from the program as it was before it was optimized."""
        model = importing.read(self.program._source, self.program._data)
        name_state(model)
        tensors = model.methods[self._method.name].tensors()
        given = {x.name: x for x in reversed(tensors) if is_module_name(x.name) and x.data is not None}
        return Weights(self._live_state(), given, aliases(model, self._method.name))


def _name(parameter: Any) -> str:
    return str(ffi.string(parameter.name).decode(errors="replace"))


@contextlib.contextmanager
def _flash(slot_size: int) -> Iterator[tuple[Any, Array]]:
    """A `pt_flash *` of two empty slots, and its bytes."""
    page = aligned_bytes(4096)
    memory = np.zeros(2 * (slot_size // page.size + 1) * page.size, np.uint8)
    yield ffi.new("pt_flash *", lib.flash_in_memory(pointer(memory), memory.size, pointer(page), page.size)), memory
