"""A model's three files: a header with its sizes and shapes, a pt_config for each method, and the program's bytes."""

import math
import zlib
from typing import TYPE_CHECKING

from ..compiler.memory import PLANNED_MEMORY
from ..formats.int8_ends import End, recorded
from ..ir.graph import Operand, Tensor
from . import c_text, linking
from .decoded import Decoder
from .kernels import operator_table
from .settings import version

if TYPE_CHECKING:
    from .library import Library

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
_ARENA = """
/* A method with no state keeps its tensors in {0.name}, {0.size} bytes that the folder's models share. That has its
 * inputs and outputs too: finish with one method before loading another, or writing an input of another. */
extern uint8_t {0.name}[];
"""
_VERSION_CHECK = """
#if PT_VERSION != {version}
#error "{name}.h and the other Pteron headers in this file come from two versions of Pteron"
#endif
"""


def model_files(library: "Library", folder: str | None, defines_arena: bool) -> dict[str, str]:
    """`folder` names the copy of the runtime that lies beside them, if there is one."""
    name = library.name
    data = "".join(c_text.aligned_array(array, content) for array, content in _arrays(library).items())
    return {
        f"{name}.h": _header(library, folder),
        f"{name}.c": _source(library, defines_arena),
        f"{name}_data.c": f'#include "{name}.h"\n\n{data}',
    }


def _arrays(library: "Library") -> dict[str, bytes]:
    weights = {f"{library.name}_weights": library.data} if library.data else {}
    return {f"{library.name}_program": library.program, **weights}


def _source(library: "Library", defines_arena: bool) -> str:
    text = f'#include "{library.name}.h"\n#include "pteron/decoded.h"\n#include "pteron/operators.h"\n\n'
    text += "#include <math.h>\n\n"
    needs = [f"{name} < {int(value)}" for name, value in library.settings.items() if value and "MESSAGES" not in name]
    text += "".join(f'#if {need}\n#error "this model cannot run with {need}"\n#endif\n' for need in needs) + "\n"
    text += operator_table(f"{library.name}_operators", library.kernels)
    for buffer in library.shared.values():
        text += f"\nstatic _Alignas(PT_ALIGNMENT) uint8_t {buffer.name}[{buffer.size or 1}];\n"
    if library.arena and defines_arena:
        text += f"\n_Alignas(PT_ALIGNMENT) uint8_t {library.arena.name}[{library.arena.size}];\n"
    decoder = Decoder(_arrays(library), library.kernels, library.settings["PT_MAX_RANK"], library.decoded)
    tables = {method: decoder.table(library.model.methods[method], library.config(method)) for method in library.stems}
    return f"{text}\n{decoder.source()}" + "".join(_config(library, *pair) for pair in tables.items())


def _config(library: "Library", method: str, decoded: str | None) -> str:
    name, config, text = library.name, library.config(method), ""
    fields = {
        "program": f"{name}_program",
        "program_size": len(library.program),
        **({"data": f"{name}_weights", "data_size": len(library.data)} if library.data else {}),
        "method": c_text.string(method),
        "operators": f"&{name}_operators",
    }
    if index := list(library.summaries).index(method):
        fields["seed"] = f"UINT64_C({index}) << 48"  # as pteron.load seeds it
    if decoded:
        fields["decoded"] = f"&{decoded}"
    if buffers := library.buffers[method]:
        entries = (f"[{id_}] = {{{buffer.name}, {buffer.size}}}" for id_, buffer in sorted(buffers.items()))
        text += f"\nstatic const pt_buffer buffers_of_{config}[] = {c_text.braces(entries)};\n"
        fields |= {"buffers": f"buffers_of_{config}", "buffer_count": max(buffers) + 1}
    lines = "".join(f"    .{field} = {value},\n" for field, value in fields.items())
    definition = f"const pt_config {config} = {{\n{lines}}};\n"
    return f"{text}\n{definition}\n/* For a file that declares it with no header. */\n#undef {config}\n{definition}"


def _header(library: "Library", folder: str | None) -> str:
    name = library.name
    first = library.config(next(iter(library.stems))) if library.stems else f"{name}_forward"
    guard = f"{name.upper()}_MODEL_H"
    rank = linking.rank_macro(folder) if folder else "PT_MAX_RANK"
    return (
        _USAGE.format(macro=first.upper(), config=first)
        + f'#ifndef {guard}\n#define {guard}\n\n#include "pteron/pteron.h"\n'
        + _VERSION_CHECK.format(name=name, version=version())
        + (f'\n#include "pteron/{linking.DISPATCH_HEADER}"\n' if folder else "")
        + '\n#ifdef __cplusplus\nextern "C" {\n#endif\n\n'
        + f"extern const uint32_t {name}_program[]{f', {name}_weights[]' if library.data else ''};\n"
        + f"extern const pt_operator_table {name}_operators;\n"
        + (_SHARED_STATE.format(sum(x.size for x in library.shared.values())) if library.shared else "")
        + (_SHARED_TENSORS if PLANNED_MEMORY in library.shared else "")
        + (_ARENA.format(library.arena) if library.arena else "")
        + "".join(_method_declarations(library, method, rank) for method in library.stems)
        + "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n"
    )


def _method_declarations(library: "Library", name: str, rank: str) -> str:
    method, need, config = library.model.methods[name], library.needs[name], library.config(name)
    macro = config.upper()
    text = (
        f"/* Exact: {need.planned} bytes of tensors, {need.scratch} of scratch, and bookkeeping. */\n"
        f"#define {macro}_MEMORY_BYTES ({need.fixed} + {need.records} * PT_TENSOR_BYTES_AT({rank}))\n"
        f"#define {macro}_INPUTS {len(method.inputs)}\n#define {macro}_OUTPUTS {len(method.outputs)}\n"
    )
    sides = zip(("input", "output"), (method.inputs, method.outputs), recorded(library.model, name), strict=True)
    for side, operands, mappings in sides:
        text += "".join(_tensor_declarations(f"{config}_{side}_{at}", x, mappings[at]) for at, x in enumerate(operands))
    return (
        "\n/* The linker's name has a checksum of the sizes below, so that a stale copy of them does not link. */\n"
        f"#define {config} PT_LINK_NAME({config}_header_{zlib.crc32(text.encode()):08x}, {rank})\n"
        f"extern const pt_config {config};\n\n{text}"
    )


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
