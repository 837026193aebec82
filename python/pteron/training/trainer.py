"""`pteron.Trainer`, which drives the C trainer."""

import functools
import os
from typing import Any

from ..dtypes import Array
from ..errors import ArgumentError, Error
from ..files import write_atomically
from ..native import aligned_bytes, ffi, lib, values
from ..native.library import pointer
from ..runner.engines import NativeEngine
from ..runner.program import Program
from .optimizers import SGD, Adam, require_setting
from .predictor import Predictor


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

    def parameters(self) -> dict[str, Array]:
        """A copy of each trained weight, by its name in the PyTorch module."""
        parameter, found = ffi.new("pt_parameter *"), {}
        with self.program._lock:
            for index in range(lib.pt_parameter_count(self._trainer)):
                self._method.check(lib.pt_get_parameter(self._trainer, index, parameter))
                found[ffi.string(parameter.name).decode(errors="replace")] = values.view(parameter.weight).copy()
        return found
