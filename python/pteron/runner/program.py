"""A loaded program."""

import functools
import re
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import formats, native
from ..errors import ArgumentError, Error, UnsupportedError, reporting_lack_of_memory
from ..files import Source
from ..formats.int8_ends import Ends, note_names, recorded
from ..formats.nesting import Signature, nested, signature_of
from ..formats.training_layout import PREFIX
from ..ir.graph import Method, Model
from ..manifest import RUNNABLE
from ..native.library import SPARE_SCRATCH, aligned, micro_table, planned_bytes
from . import forks
from .arguments import flattened
from .casts import loses_information
from .engines import Engine, NativeEngine, ReferenceEngine
from .inputs import checked
from .ports import Port, methods_text, port


@reporting_lack_of_memory
def load(
    source: Source,
    data: formats.DataSources = None,
    optimize: bool = True,
    kernels: str = "auto",
    *,
    threads: int = 1,
    seed: int = 0,
    train: Sequence[str] = (),
    int8_io: bool = False,
    exact: bool = False,
) -> "Program":
    """Load a .pte, .bpte or .tflite from a path or bytes. `data` is its .ptd or a list of them, for external weights.

    `optimize` first rewrites the program to be faster and smaller, unless `pteron.optimize` has done so for a host.
    `kernels` is "auto" (the best micro-kernels for this CPU), "portable" (scalar ones), an instruction set such as
    "avx2", or "reference" (NumPy).
    `seed` starts the random operators' generator. `train` has shell patterns for the parameters to train, and
    freezes the rest. `int8_io` makes an int8 model take and give int8: see `Program.quantization`.
    `exact` keeps to the rewrites that change no bit of any result.
    """
    program, weights = formats.open_program(source), formats.open_data(data)
    refuse_unsupported(formats.summary(program))
    if train and not optimize:
        raise Error("it is the optimizer that freezes parameters, so `train` needs optimize=True")
    if int8_io and not optimize:
        raise Error("it is the optimizer that drops the conversions, so `int8_io` needs optimize=True")
    if formats.is_final(program) and not (train or int8_io):
        return Program(program, program, weights, kernels, threads, seed)
    # Importing the compiler takes longer than loading a saved program.
    if not optimize:
        from ..compiler.importing import converted

        program = converted(program, weights)
        return Program(program, program, weights, kernels, threads, seed)
    from .optimizing import optimized

    versions = optimized(program, weights, kernels, train=train, int8_io=int8_io, exact=exact)
    return Program(*versions, kernels, threads, seed)


def refuse_delegates(methods: dict[str, formats.MethodSummary]) -> None:
    """All but XNNPACK's, which can be imported."""
    if backends := sorted({backend for method in methods.values() for backend in method.backends} - {formats.XNNPACK}):
        names = ", ".join(map(repr, backends))
        raise UnsupportedError(f"the program is lowered to the delegate {names}: export it again with no partitioner")


def refuse_unsupported(methods: dict[str, formats.MethodSummary]) -> None:
    refuse_delegates(methods)
    if missing := sorted({op for method in methods.values() for op in method.operators} - RUNNABLE.keys()):
        raise UnsupportedError(f"the program needs operators that Pteron lacks: {', '.join(map(repr, missing))}")


class Program:
    """What `pteron.load` returns. State persists between calls. Threads that share one program take turns."""

    def __init__(
        self,
        program: bytes | memoryview,
        source: bytes | memoryview,
        data: bytes | memoryview | None,
        kernels: str,
        threads: int,
        seed: int,
    ) -> None:
        self._program, self._data = program, data
        self._source = source  # of a training program, as it was before the optimizer
        self._settings = kernels, threads, seed
        self._signatures: dict[str, Signature] = {}
        self._lock: threading.Lock | forks.TornState = threading.Lock()
        self._warned = False
        self._harmless_casts: set[tuple[str, int]] = set()
        self._engines: dict[str, Engine]
        if kernels == "reference":
            from ..reference.interpreter import Interpreter

            interpreter = Interpreter(self._model, seed)
            self._engines = {name: ReferenceEngine(interpreter, name) for name in self._model.methods}
        else:
            self._engines = self._load_native(kernels, threads, seed)
        forks.programs.add(self)

    def _load_native(self, kernels: str, threads: int, seed: int) -> dict[str, Engine]:
        summaries = formats.summary(self._program).values()
        sizes = {id_: max(each.memory.get(id_, 0) for each in summaries) for one in summaries for id_ in one.shared}
        self._shared = {id_: planned_bytes(size) for id_, size in sizes.items()}
        options = {"micro": micro_table(kernels), "threads": native.thread_pool(threads), "keep_arguments": True}
        program, data = aligned(self._program), aligned(self._data or b"")
        methods, spare = [], SPARE_SCRATCH * threads
        trains = any(summary.name.startswith(PREFIX) for summary in summaries)  # a trainer keeps data in the scratch
        for index, summary in enumerate(summaries):
            buffers = {id_: self._shared[id_] for id_ in summary.shared}
            method = native.Method(program, summary.name, data, buffers, seed=(seed + (index << 48)) % 2**64, **options)
            method.load(spare=spare if trains and summary.operators else 0)
            methods.append(method)
        if methods and not trains:
            scratch = native.aligned_bytes(max(method.need.scratch for method in methods) + spare)
            for method in methods:
                method.use_scratch(scratch)
        return {method.name: NativeEngine(method) for method in methods}

    @functools.cached_property
    def _model(self) -> Model:
        return formats.read(self._program, self._data)

    @functools.cached_property
    def _ends(self) -> Model:
        """The methods with just their inputs and outputs, which takes no reading of the graph."""
        summaries = formats.summary(self._program)
        methods = [
            Method(name, engine.declared, engine.returned, [], containers=summaries[name].containers)
            for name, engine in self._engines.items()
        ]
        return Model({method.name: method for method in methods})

    @property
    def _has_state(self) -> bool:
        return any(tensor.state for method in self._model.methods.values() for tensor in method.tensors())

    @property
    def methods(self) -> list[str]:
        """The names that `run` takes, less the notes that the exporter adds on training, or an importer on ends."""
        is_imported = any(name.endswith("put0_name") for name in self._engines)
        notes = note_names(self._ends) if is_imported else ()
        return [name for name in self._engines if not name.startswith(PREFIX) and name not in notes]

    def inputs(self, method: str = "forward") -> list[Port]:
        """The `name`, `dtype` and `shape` of each input."""
        return list(map(port, self._signature(method).input_names, self._engine(method).declared))

    def outputs(self, method: str = "forward") -> list[Port]:
        """The `name`, `dtype` and `shape` of each output."""
        return list(map(port, self._signature(method).output_names, self._engine(method).returned))

    def quantization(self, method: str = "forward") -> tuple[Ends, Ends]:
        """The scale and zero point of each quantized input, and of each quantized output. Others have None."""
        self._engine(method)
        return recorded(self._ends, method)

    def _engine(self, method: str) -> Engine:
        if method not in self._engines:
            raise Error(f"the program has no method {method!r}, but has {', '.join(map(repr, self.methods))}")
        return self._engines[method]

    def _signature(self, method: str) -> Signature:
        if method not in self._signatures:
            self._engine(method)
            self._signatures[method] = signature_of(self._ends, method)
        return self._signatures[method]

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Call `forward` as the model was called: with its keywords and nesting, and for results that are nested."""
        return self._call("forward", *arguments, **keywords)

    def method(self, name: str) -> Callable[..., Any]:
        """A function that calls this method as the program itself calls `forward`."""
        self._engine(name)
        return functools.partial(self._call, name)

    def _call(self, method: str, /, *arguments: Any, **keywords: Any) -> Any:
        outputs = self.run(*self._flat_inputs(method, arguments, keywords), method=method)
        return nested(self._signature(method).results, outputs)

    def _flat_inputs(self, method: str, arguments: Sequence[Any], keywords: dict[str, Any]) -> tuple[Any, ...]:
        signature = self._signature(method)
        inputs = flattened(method, signature, arguments, keywords)
        return tuple(checked(method, self._engine(method).declared, inputs, signature.input_names))

    def run(self, /, *inputs: Any, method: str = "forward", **keywords: Any) -> list[Any]:
        """Call a method. Returns a flat list of its outputs: arrays that are the caller's own, numbers and strings.

        The inputs are a flat list too, unless some are given by keyword.
        """
        if keywords:
            inputs = self._flat_inputs(method, inputs, keywords)
        with self._lock:
            try:
                outputs, cast = self._engine(method).run(inputs)
            except ArgumentError as error:
                raise self._with_source_line(error, method) from None
        if cast >= 0:
            self._warn_of_cast(method, cast)
        return outputs

    def reset(self) -> None:
        """Put state, such as a cache or trained weights, back to its first values."""
        if isinstance(self._lock, forks.TornState):
            self._lock = threading.Lock()
        with self._lock:
            for engine in self._engines.values():
                engine.reset()

    def __repr__(self) -> str:
        if not self.methods:
            return "<pteron.Program with no methods>"
        first, *others = sorted(self.methods, key=lambda name: name != "forward")
        return f"<pteron.Program {methods_text(self._ends.methods[first], self._signature(first), others)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle has the program as it was optimized, with its weights. A copy would silently lose any state."""
        if self._has_state:
            raise Error(
                "a program with state, such as a cache or weights to train, cannot be pickled or copied: "
                "pass its path or its bytes, and call pteron.load in each process"
            )
        program = bytes(self._program)
        return Program, (program, program, None if self._data is None else bytes(self._data), *self._settings)

    def _after_fork(self) -> None:
        if isinstance(self._lock, forks.TornState):
            return
        if self._lock.acquire(blocking=False):
            self._lock.release()
            return
        for engine in self._engines.values():
            if isinstance(engine, NativeEngine):
                engine.method.abandon()
        self._lock = forks.TornState() if self._has_state else threading.Lock()

    def _with_source_line(self, error: ArgumentError, method: str) -> ArgumentError:
        instruction = re.search(r"instruction (\d+)", error.where.removeprefix(method))
        frames = formats.trace(self._program, method, int(instruction[1])) if instruction else ()
        if not frames:
            return error
        file, line, _, source = frames[-1]
        return ArgumentError(error.argument, f"{error.problem} (from {file!r}, line {line}: {source!r})", error.where)

    def _warn_of_cast(self, method: str, instruction: int) -> None:
        if self._warned or (method, instruction) in self._harmless_casts:
            return
        if not loses_information(self._model, method, instruction):
            self._harmless_casts.add((method, instruction))
            return
        self._warned = True
        message = f"{method}: instruction {instruction} casts complex to real, which discards the imaginary part"
        warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=3)
