"""The part of a firmware folder that needs no board: the model, its header, and the C sources that it uses."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from .. import formats
from ..compiler import importing
from ..compiler.memory import PLANNED_MEMORY, Footprint, supplied
from ..errors import Error
from ..formats.int8_ends import End, note_names, recorded
from ..formats.training_layout import PREFIX
from ..ir.graph import Operand, Tensor
from ..runner.program import refuse_delegates
from . import c_text
from .decoded import Decoder, default_budget
from .kernels import application_kernels, choose_kernels, descriptors, operator_table, read_text
from .settings import configured, settings_for
from .sources import ROOT, library_sources

_USAGE = """\
/* The sizes and shapes of one model. To run it:
 *
 *     static _Alignas(PT_ALIGNMENT) uint8_t memory[{macro}_MEMORY_BYTES];
 *     static pt_method method;
 *     pt_load(&method, &{config}, memory, sizeof memory);
 *     write each input to pt_input_data(&method, index), call pt_run(&method), and read pt_output_data(&method, index).
 */
"""
_SHARED_STATE = """
/* The methods also share {} bytes of static memory, which has their state. Load them all before any runs. */
"""
_SHARED_TENSORS = (
    "/* It has their inputs and outputs too: finish with one method before writing an input of another. */\n"
)


class Library:
    """A program as C. `sources` are the application's files, whose operators go before ours.

    `scratch` is extra bytes of RAM, and `decoded` the bytes of flash for calls that are decoded ahead of time.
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
    ) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or re.match(r"(pt|pteron|board|main|input)(_|$)", name):
            raise Error(f"the name {name!r} must be a lower-case C identifier, and not pt, board, main or input")
        if others := [path for path in sources if path.suffix not in (".c", ".h")]:
            raise Error(f"{others[0]} must be a .c or a .h file")
        if min(scratch, decoded or 0) < 0:
            raise Error("the bytes of extra scratch, and of decoded calls, cannot be negative")
        program = importing.converted(program, data)
        self.program, self.data, self.name, self.sources = program, data, name, sources
        self.summaries = formats.summary(program)
        refuse_delegates(self.summaries)
        operators = [op for summary in self.summaries.values() for op in summary.operators]
        self.decoded = default_budget(self.model_bytes, operators) if decoded is None else decoded
        offered = application_kernels(sources)
        self.kernels = choose_kernels(operators, offered)
        self.unused = [name for name, kernel in offered.items() if kernel not in self.kernels]
        self.model = formats.read(program, data)
        self.settings = settings_for(self.model, messages)
        notes = note_names(self.model)
        methods = [method for method in self.summaries if not (method.startswith(PREFIX) or method in notes)]
        self.stems = c_text.identifiers(methods, taken=("program", "weights", "operators"))
        foreign = {kernel.name: kernel.signature for kernel in self.kernels if not kernel.source}
        self._footprint = Footprint(program, data, self.model, foreign)
        self.shared, self.record_bytes = self._footprint.shared, self._footprint.record_bytes
        needs = {method: self._footprint.need(method) for method in methods}
        self.needs = {method: need._replace(scratch=need.scratch + scratch) for method, need in needs.items()}

    def config(self, method: str) -> str:
        """The C name of a method's pt_config. Its macros start with the same, in upper case."""
        if method not in self.stems:
            raise Error(f"the program has no method {method!r}, but has {', '.join(map(repr, self.stems))}")
        return f"{self.name}_{self.stems[method]}"

    def ram_bytes(self, methods: Iterable[str]) -> int:
        """All but the stack that it takes to have these methods loaded on a 32-bit processor, to a few bytes."""
        return self._footprint.ram_bytes({method: self.needs[method] for method in methods})

    def supplied(self, method: str, side: str) -> dict[int, Tensor]:
        """The inputs or outputs whose memory is the application's, by position."""
        return supplied(self.model.methods[method], side)

    @property
    def model_bytes(self) -> int:
        return len(self.program) + len(self.data or b"")

    def model_files(self) -> dict[str, str]:
        data = "".join(c_text.aligned_array(name, content) for name, content in self._arrays().items())
        return {
            f"{self.name}.h": self._header(),
            f"{self.name}.c": self._source(),
            f"{self.name}_data.c": f'#include "{self.name}.h"\n\n{data}',
        }

    def files(self, target: str | None = None, main: str = "") -> dict[str, str]:
        """Everything, by path. With a microcontroller's target, the micro-kernels that it cannot have are left out."""
        application = {path.name: read_text(path) for path in self.sources}
        roots = [kernel.source for kernel in self.kernels if kernel.source]
        if any(method.startswith(PREFIX) for method in self.summaries):
            roots += [path.relative_to(ROOT).as_posix() for path in (ROOT / "runtime/src/train").glob("*.c")]
        sources = library_sources(roots, target, "\n".join([main, *application.values()]))
        sources["config.h"] = configured(sources["config.h"], self.settings | ({"PT_HOSTED": 0} if target else {}))
        sources["operators.c"] = descriptors(self.kernels)
        files = self.model_files() | {f"pteron/{name}": text for name, text in sources.items()}
        names = [*files, *(path.name for path in self.sources)]
        if clashes := [name for name in application if names.count(name) > 1]:
            raise Error(f"two source files would both be named {clashes[0]}")
        return files | application

    def _arrays(self) -> dict[str, bytes]:
        return {f"{self.name}_program": self.program, **({f"{self.name}_weights": self.data} if self.data else {})}

    def _source(self) -> str:
        text = f'#include "{self.name}.h"\n#include "pteron/decoded.h"\n#include "pteron/operators.h"\n\n'
        text += "#include <math.h>\n\n"
        needs = [f"{name} < {int(value)}" for name, value in self.settings.items() if value and "MESSAGES" not in name]
        text += "".join(f'#if {need}\n#error "this model cannot run with {need}"\n#endif\n' for need in needs) + "\n"
        text += operator_table(f"{self.name}_operators", self.kernels)
        for id_, size in self.shared.items():
            text += f"\nstatic _Alignas(PT_ALIGNMENT) uint8_t shared_{id_}[{size or 1}];"
        if self.shared:
            entries = (f"[{id_}] = {{shared_{id_}, sizeof shared_{id_}}}" for id_ in self.shared)
            text += f"\nstatic const pt_buffer buffers[] = {c_text.braces(entries)};\n"
        decoder = Decoder(self._arrays(), self.kernels, self.settings["PT_MAX_RANK"], self.decoded)
        tables = {method: decoder.table(self.model.methods[method], self.config(method)) for method in self.stems}
        text += f"\n{decoder.source()}"
        for method in self.stems:
            fields = {
                "program": f"{self.name}_program",
                "program_size": len(self.program),
                **({"data": f"{self.name}_weights", "data_size": len(self.data)} if self.data else {}),
                "method": c_text.string(method),
                "operators": f"&{self.name}_operators",
            }
            if index := list(self.summaries).index(method):
                fields["seed"] = f"UINT64_C({index}) << 48"  # as pteron.load seeds it
            if tables[method]:
                fields["decoded"] = f"&{tables[method]}"
            if self.summaries[method].shared:
                fields |= {"buffers": "buffers", "buffer_count": "sizeof buffers / sizeof *buffers"}
            lines = "".join(f"    .{field} = {value},\n" for field, value in fields.items())
            text += f"\nconst pt_config {self.config(method)} = {{\n{lines}}};\n"
        return text

    def _header(self) -> str:
        first = self.config(next(iter(self.stems))) if self.stems else f"{self.name}_forward"
        guard = f"{self.name.upper()}_MODEL_H"
        return (
            _USAGE.format(macro=first.upper(), config=first)
            + f'#ifndef {guard}\n#define {guard}\n\n#include "pteron/pteron.h"\n\n'
            + '#ifdef __cplusplus\nextern "C" {\n#endif\n\n'
            + f"extern const uint32_t {self.name}_program[]{f', {self.name}_weights[]' if self.data else ''};\n"
            + f"extern const pt_operator_table {self.name}_operators;\n"
            + (_SHARED_STATE.format(sum(self.shared.values())) if self.shared else "")
            + (_SHARED_TENSORS if PLANNED_MEMORY in self.shared else "")
            + "".join(map(self._method_declarations, self.stems))
            + "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n"
        )

    def _method_declarations(self, name: str) -> str:
        method, need, config = self.model.methods[name], self.needs[name], self.config(name)
        macro = config.upper()
        text = (
            f"\nextern const pt_config {config};\n\n"
            f"/* Exact: {need.planned} bytes of tensors, {need.scratch} of scratch, and bookkeeping. */\n"
            f"#define {macro}_MEMORY_BYTES ({need.fixed} + {need.records} * PT_TENSOR_BYTES)\n"
            f"#define {macro}_INPUTS {len(method.inputs)}\n#define {macro}_OUTPUTS {len(method.outputs)}\n"
        )
        sides = zip(("input", "output"), (method.inputs, method.outputs), recorded(self.model, name), strict=True)
        for side, operands, mappings in sides:
            text += "".join(
                _tensor_declarations(f"{config}_{side}_{at}", x, mappings[at]) for at, x in enumerate(operands)
            )
        return text


def _tensor_declarations(name: str, tensor: Operand, mapping: End | None) -> str:
    if not isinstance(tensor, Tensor):
        return ""
    macros = {
        "DTYPE": c_text.dtype_constant(tensor.dtype),
        "RANK": len(tensor.shape),
        "SHAPE": c_text.braces(tensor.shape or [1]) + (" /* at most */" if tensor.dynamic else ""),
        **({"ORDER": c_text.braces(tensor.order)} if list(tensor.order) != sorted(tensor.order) else {}),
        "ELEMENTS": math.prod(tensor.shape),
        "BYTES": tensor.nbytes,
        **({"SCALE": f"{mapping.scale:.8e}f", "ZERO_POINT": f"({mapping.zero_point})"} if mapping else {}),
    }
    lines = "".join(f"#define {name.upper()}_{key} {value}\n" for key, value in macros.items())
    return f"\ntypedef {c_text.element_type(tensor.dtype)} {name}_type;\n{lines}"
