"""`pteron.Trainer`, which drives the C trainer."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from ..compiler import importing
from ..compiler.differentiate.freezing import matching_parameters
from ..dtypes import Array
from ..errors import ArgumentError, Error
from ..files import Source, contents, write_atomically
from ..formats.int8_ends import End
from ..formats.training_layout import aliases, is_module_name, name_state, require_layouts
from ..ir.graph import Model
from ..native import aligned_bytes, ffi, lib, values
from ..native.library import pointer
from ..runner.engines import NativeEngine
from ..runner.inputs import as_array
from ..runner.program import Program
from .optimizers import SGD, Adam, Optimizer, moment_count, require_setting
from .predictor import Predictor
from .weights import Weights


class Trainer:
    """Trains a program's weights where they lie, so `program.run` sees them too.

    `accumulate` updates once in that many steps, with their mean gradient. `max_norm` clips as
    `torch.nn.utils.clip_grad_norm_` does. It, the optimizer and its settings may be changed between steps.

    `lr` and `weight_decay` map shell patterns to the values that those parameters get in place of the optimizer's. The
    last pattern that matches counts. `schedule` gives a factor on all learning rates, from the steps made so far.
    """

    def __init__(
        self,
        program: Program,
        optimizer: SGD | Adam,
        *,
        method: str = "forward",
        accumulate: int = 1,
        max_norm: float = 0.0,
        lr: Mapping[str, float] | None = None,
        weight_decay: Mapping[str, float] | None = None,
        schedule: Callable[[int], float] | None = None,
    ) -> None:
        engine = program._engine(method)
        if not isinstance(engine, NativeEngine):
            raise Error('training runs in C: load the program without kernels="reference"')
        if not 1 <= accumulate < 2**32:
            raise Error(f"accumulate is {accumulate}, but must be at least 1")
        self.program, self.optimizer, self.max_norm, self.schedule = program, optimizer, max_norm, schedule
        self._engine, self._method, self._accumulate = engine, engine.method, accumulate
        self._followed = self._settings()
        with program._lock:
            self._trainer, self._memory = self._start(self._followed)
            self._own_rates = self._by_parameter("lr", lr)
            self._own_decays = self._by_parameter("weight_decay", weight_decay)
            self._hand_over(self._followed)

    def __reduce__(self) -> NoReturn:
        raise Error("a Trainer cannot be pickled or copied: use save_checkpoint, and load_checkpoint in a new one")

    @property
    def accumulate(self) -> int:
        """The steps that make one update. It is fixed."""
        return self._accumulate

    def _settings(self) -> dict[str, Any]:
        """The fields of a `pt_optimizer`."""
        if not isinstance(self.optimizer, Optimizer):
            found = f"{type(self.optimizer).__module__}.{type(self.optimizer).__name__}"
            raise Error(f"the optimizer is a {found}, but must be a pteron.SGD, pteron.Adam or pteron.AdamW")
        limits = {"accumulate": self._accumulate, "max_norm": require_setting("max_norm", self.max_norm)}
        return self.optimizer._fields() | limits

    def _by_parameter(self, setting: str, patterns: Mapping[str, float] | None) -> dict[str, float]:
        if not isinstance(patterns, Mapping | None):
            raise Error(f"{setting} is {patterns!r}, but must map patterns to numbers: one for all is the optimizer's")
        return {
            name: require_setting(f"{setting} of {pattern!r}", value)
            for pattern, value in (patterns or {}).items()
            for name in matching_parameters(self.program._model, pattern)
        }

    def _start(self, settings: dict[str, Any]) -> tuple[Any, Array]:
        """A new C trainer, and its memory."""
        handle, trainer, optimizer = self._method.handle, ffi.new("pt_trainer *"), ffi.new("pt_optimizer *", settings)
        state, backup = ffi.new("size_t *"), ffi.new("size_t *")
        self._method.check(lib.pt_trainer_measure(handle, optimizer, state))
        self._method.check(lib.pt_trainer_measure_backup(handle, backup))
        memory = aligned_bytes(state[0] + backup[0])
        self._method.check(lib.pt_trainer_init(trainer, handle, optimizer, pointer(memory), memory.size))
        return trainer, memory

    def _follow_settings(self) -> None:
        if (settings := self._settings()) == self._followed:
            return
        had, needed = self._trainer.moment_count, moment_count(settings)
        is_paused = (had, needed) == (1, 0) and self._trainer.updates  # as in PyTorch, the momentum waits
        if needed != had and not is_paused:
            self._change_state(settings)
        self._hand_over(settings)

    def _hand_over(self, settings: dict[str, Any]) -> None:
        """Where parameters have settings of their own, the factors hold all of them, and the optimizer's are 1."""
        self._followed = settings
        if self._own_rates or self._own_decays:
            rate, decay = settings["learning_rate"], settings["weight_decay"]
            own = [(self._own_rates.get(x, rate), self._own_decays.get(x, decay)) for x in self._parameter_names()]
            self._trainer.factors = self._factors = ffi.new("pt_factors[]", own)
            settings = settings | {"learning_rate": 1, "weight_decay": 1}
        self._trainer.optimizer = ffi.new("pt_optimizer *", settings)[0]
        self._unscheduled_rate = settings["learning_rate"]

    def _parameter_names(self) -> tuple[str, ...]:
        return require_layouts(self.program._model)[self._method.name].names

    def _follow_schedule(self) -> None:
        factor = require_setting("the schedule's factor", self.schedule(self.steps)) if self.schedule else 1
        self._trainer.optimizer.learning_rate = self._unscheduled_rate * factor

    def _change_state(self, settings: dict[str, Any]) -> None:
        """Move to a C trainer with other moments. They start at zero, which must be right for the next update."""
        old = self._trainer
        if old.updates and (old.moment_count or settings["rule"] != lib.PT_SGD):
            raise Error("the optimizer cannot change between SGD and Adam after an update: make a new Trainer")
        if old.updates and settings["dampening"]:
            raise Error("a momentum with dampening cannot start after an update: make a new Trainer")
        new, memory = self._start(settings)
        new.updates, new.pending = old.updates, old.pending
        if old.pending:
            ffi.memmove(new.sums, old.sums, old.elements * ffi.sizeof("float"))
        self._trainer, self._memory = new, memory

    def step(self, *inputs: Any) -> list[Any]:
        """Run on one batch and update. Returns the model's own outputs, the loss first.

        A step that fails, as by a loss or a gradient that is not finite, raises `pteron.Error` and changes nothing.
        """
        with self.program._lock:
            self._follow_settings()
            self._follow_schedule()
            self._engine.set_inputs(self._stored(inputs))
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
        return self._predictor.run(*self._stored(inputs))

    def _stored(self, inputs: Sequence[Any]) -> Sequence[Any]:
        """An array of floats is quantized, if the program takes integers for it and says what they stand for."""
        ends = self._input_ends
        return [ends[at].quantize(x) if at in ends and _has_floats(x) else x for at, x in enumerate(inputs)]

    @functools.cached_property
    def _input_ends(self) -> dict[int, End]:
        return {at: end for at, end in enumerate(self.program.quantization(self._method.name)[0]) if end}

    def save_inference(self, path: str | os.PathLike[str], *, batch: int | None = None) -> None:
        """Write a plain .pte whose `forward` does what `predict` does now.

        It takes any number of rows up to the batch of training, or exactly `batch`. Firmware is smallest with 1.
        """
        write_atomically(path, self._predictor.saved(batch))

    @functools.cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.program, self._method.name)

    @property
    def steps(self) -> int:
        """How many have been made, those before a checkpoint included."""
        return int(self._trainer.updates * self._accumulate + self._trainer.pending)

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
            self._follow_settings()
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
        """Also that which has only a made-up name."""
        buffer, cursor, found = ffi.new("pt_parameter *"), ffi.new("size_t *"), self._live_parameters()
        while lib.pt_next_buffer(self._trainer, cursor, buffer):
            found.setdefault(_name(buffer), values.view(buffer.weight))
        return found

    def _exported(self) -> Model:
        """The program as it was before it was optimized, so with its frozen tensors."""
        return importing.read(self.program._source, self.program._data)

    def _weights(self) -> Weights:
        model = self._exported()
        name_state(model)
        tensors = model.methods[self._method.name].tensors()
        given = {x.name: x for x in reversed(tensors) if is_module_name(x.name) and x.data is not None}
        live = {name: view for name, view in self._live_state().items() if is_module_name(name)}
        return Weights(live, given, aliases(model, self._method.name))


def _has_floats(given: Any) -> bool:
    """A NaN has no level, so an array with one is left for the check of the inputs to refuse."""
    array = as_array(given)
    return array.dtype.kind == "f" and not np.isnan(array).any()


def _name(parameter: Any) -> str:
    return str(ffi.string(parameter.name).decode(errors="replace"))


@contextlib.contextmanager
def _flash(slot_size: int) -> Iterator[tuple[Any, Array]]:
    """A `pt_flash *` of two empty slots, and its bytes."""
    page = aligned_bytes(4096)
    memory = np.zeros(2 * (slot_size // page.size + 1) * page.size, np.uint8)
    yield ffi.new("pt_flash *", lib.flash_in_memory(pointer(memory), memory.size, pointer(page), page.size)), memory
