"""The part of a firmware folder that needs no board: the models, their headers, and the C sources that they use."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .. import formats
from ..compiler import importing
from ..compiler.memory import PLANNED_MEMORY, Footprint, Need, keeps_state_in, loaded_bytes, supplied
from ..errors import Error
from ..formats.int8_ends import note_names
from ..formats.training_layout import PREFIX
from ..generated import abi
from ..ir.graph import Tensor
from ..runner.program import refuse_delegates
from . import c_text, linking, updates
from .decoded import default_budget
from .kernels import application_kernels, choose_kernels, descriptors, read_text
from .model_files import model_files
from .settings import configured, covering, settings_for
from .sources import ROOT, library_sources
from .spare import Spare

_NO_SPARE = Spare()


class Buffer(NamedTuple):
    """A static array that several methods are given as planned memory."""

    name: str
    size: int


class Library:
    """A program as C. `sources` are the application's files, whose operators go before ours.

    `scratch` is extra bytes of RAM, and `decoded` the bytes of flash for calls that are decoded ahead of time.
    `optimizer` has the options that the program was optimized with, for the folder's record.
    """

    def __init__(
        self,
        program: bytes,
        data: bytes | None = None,
        *,
        name: str = "model",
        sources: Sequence[Path] = (),
        messages: bool = False,
        scratch: int = 0,
        decoded: int | None = None,
        spare: Spare = _NO_SPARE,
        optimizer: Mapping[str, Any] | None = None,
    ) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or re.match(r"(pt|pteron|board|main|input)(_|$)", name):
            raise Error(f"the name {name!r} must be a lower-case C identifier, and not pt, board, main or input")
        if others := [path for path in sources if path.suffix not in (".c", ".h")]:
            raise Error(f"{others[0]} must be a .c or a .h file")
        if min(scratch, decoded or 0) < 0:
            raise Error("the bytes of extra scratch, and of decoded calls, cannot be negative")
        program = importing.converted(program, data)
        self.program, self.data, self.name, self.sources = program, data, name, sources
        self.optimizer, self._scratch, self._spare_ram = optimizer, scratch, spare.ram
        self.summaries = formats.summary(program)
        refuse_delegates(self.summaries)
        self.trains = any(method.startswith(PREFIX) for method in self.summaries)
        operators = [op for summary in self.summaries.values() for op in summary.operators]
        self.decoded = default_budget(self.model_bytes, operators) if decoded is None else decoded
        offered = application_kernels(sources)
        self.kernels = choose_kernels([*operators, *spare.operators(offered)], offered)
        self.unused = [name for name, kernel in offered.items() if kernel not in self.kernels]
        self.model = formats.read(program, data)
        self.settings = covering(settings_for(self.model, messages), spare.settings())
        notes = note_names(self.model)
        methods = [method for method in self.summaries if not (method.startswith(PREFIX) or method in notes)]
        self.stems = c_text.identifiers(methods, taken=("program", "weights", "operators", "arena"))
        self.models = [self]  # that share this copy of the runtime
        self.arena: Buffer | None = None
        foreign = {kernel.name: kernel.signature for kernel in self.kernels if not kernel.source}
        self._footprint = Footprint(program, data, self.model, foreign)
        self._place_memory()

    def join(self, others: Sequence["Library"], arena: bool = False) -> None:
        """Let other models share this one's copy of the runtime, and with `arena` the memory of their tensors too."""
        self.models = [self, *others]
        if repeated := [name for name, count in Counter(model.name for model in self.models).items() if count > 1]:
            raise Error(f"two models would both be named {repeated[0]}: give each a --name")
        settings = covering(*(model.settings for model in self.models))
        sizes = [x.summaries[method].memory[PLANNED_MEMORY] for x in self.models for method in x._arena_methods()]
        shared = Buffer(f"{self.name}_arena", max(sizes) + self._spare_ram) if arena and sizes else None
        for model in self.models:
            model.models, model.settings, model.arena = self.models, settings, shared
            model._place_memory()

    def _arena_methods(self) -> list[str]:
        """Those whose tensors may be written over between runs."""
        planned = [method for method in self.stems if self.summaries[method].memory.get(PLANNED_MEMORY)]
        return [method for method in planned if not keeps_state_in(self.model.methods[method], PLANNED_MEMORY)]

    def _place_memory(self) -> None:
        """Set each method's static `buffers`, by memory id, and what it `needs` from pt_load besides."""
        self.buffers: dict[str, dict[int, Buffer]] = {}
        self.needs: dict[str, Need] = {}
        for method in self.stems:
            sizes = self._footprint.shared_by(method)
            buffers = {id_: Buffer(f"shared_{id_}", size + self._spare_ram) for id_, size in sizes.items()}
            if self.arena and method in self._arena_methods():
                buffers[PLANNED_MEMORY] = self.arena
            need = self._footprint.need(method, outside=buffers)
            self.buffers[method] = buffers
            self.needs[method] = need._replace(scratch=need.scratch + self._scratch + self._spare_ram)

    @property
    def shared(self) -> dict[int, Buffer]:
        """The buffers that only this model's methods share, by memory id."""
        return {id_: x for buffers in self.buffers.values() for id_, x in buffers.items() if x != self.arena}

    @property
    def record_bytes(self) -> int:
        """PT_TENSOR_BYTES on a 32-bit processor."""
        return abi.TENSOR_BYTES[self.settings["PT_MAX_RANK"]]

    def config(self, method: str) -> str:
        """The C name of a method's pt_config. Its macros start with the same, in upper case."""
        if method not in self.stems:
            raise Error(f"the program has no method {method!r}, but has {', '.join(map(repr, self.stems))}")
        return f"{self.name}_{self.stems[method]}"

    def ram_bytes(self, methods: Iterable[str]) -> int:
        """All but the stack that it takes to have these methods loaded on a 32-bit processor, to a few bytes."""
        loaded = (loaded_bytes(self.model.methods[name], self.needs[name], self.record_bytes) for name in methods)
        return sum(loaded) + sum(buffer.size for buffer in (*self.shared.values(), self.arena) if buffer)

    def total_ram_bytes(self, methods: Iterable[Iterable[str]]) -> int:
        """The same for all the `models`, given the methods of each."""
        total = sum(model.ram_bytes(names) for model, names in zip(self.models, methods, strict=True))
        return total - (self.arena.size if self.arena else 0) * (len(self.models) - 1)

    def supplied(self, method: str, side: str) -> dict[int, Tensor]:
        """The inputs or outputs whose memory is the application's, by position."""
        return supplied(self.model.methods[method], side)

    @property
    def main_method(self) -> str:
        """The one that an example calls."""
        return "forward" if "forward" in self.stems else next(iter(self.stems), "forward")

    @property
    def model_bytes(self) -> int:
        return len(self.program) + len(self.data or b"")

    def model_files(self, folder: str | None = None) -> dict[str, str]:
        """`folder` names the copy of the runtime that lies beside them. With none, the runtime is built apart."""
        return _merged(*(model_files(model, folder, defines_arena=model is self) for model in self.models))

    def files(self, target: str | None = None, main: str = "") -> dict[str, str]:
        """Everything, by path. With a microcontroller's target, the micro-kernels that it cannot have are left out."""
        application = _merged(*({path.name: read_text(path)} for path in self.sources))
        kernels = sorted({kernel for model in self.models for kernel in model.kernels})
        roots = [kernel.source for kernel in kernels if kernel.source]
        if any(model.trains for model in self.models):
            roots += [path.relative_to(ROOT).as_posix() for path in (ROOT / "runtime/src/train").glob("*.c")]
        sources = library_sources(roots, target, "\n".join([main, *application.values()]))
        sources["config.h"] = configured(sources["config.h"], self.settings | ({"PT_HOSTED": 0} if target else {}))
        sources["operators.c"] = descriptors(kernels)
        offered = application_kernels(self.sources).values()
        names = [model.name for model in self.models]
        sources = linking.set_apart(sources, self.name, names, [*kernels, *offered], self.settings)
        sources[updates.RECORD] = updates.record_text(self)
        runtime = {f"pteron/{name}": text for name, text in sources.items()}
        return _merged(self.model_files(self.name), runtime, application)


def _merged(*groups: Mapping[str, str]) -> dict[str, str]:
    counts = Counter(name for files in groups for name in files)
    if clashes := [name for name, count in counts.items() if count > 1]:
        raise Error(f"two source files would both be named {clashes[0]}")
    return {name: text for files in groups for name, text in files.items()}
