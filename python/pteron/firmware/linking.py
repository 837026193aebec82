"""What lets the folders of several models be linked into one image, in plain C and at no cost to an image with one.

Each folder has a copy of the runtime, built with its own settings. Two generated headers keep the copies apart.

- names.h gives every external symbol the folder's name and its settings, as in `kws_pt_load_v100_rank5`. So two copies
  do not collide, and files that were compiled with different settings do not link.
- dispatch.h serves a C file that includes the headers of several folders. There the first folder gives the types and
  the names. Each later one wraps the functions that take a method, and sends its own methods to its own copy.
"""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..generated.symbols import SYMBOLS
from .kernels import Kernel
from .sources import ROOT, flat_name

DISPATCH_HEADER = "dispatch.h"

_WORD = re.compile(r"\bpt_\w*[^\W_]\b")
_PROTOTYPE = re.compile(r"^(?!static|typedef)(\w[\w *]*?[ *])(pt_\w+)\(([^()]*)\);", re.M)
_SETTING = re.compile(r"^#ifndef (PT_(?:WITH|HAS)_\w+)", re.M)
_MACRO = re.compile(r"#define (pt_\w+)")
_TYPE = re.compile(r"(?:\b(?:struct|enum) |^\} |^typedef [^(;{]*[ *])(pt_\w+)", re.M)
_STATIC = re.compile(r"^(?:static|\w+_INLINE) [^(;=]*\b(pt_\w+)\(", re.M)

# The name of a micro-kernel is pasted from that of an instruction set, and one from a definition or from a table.
_INSTRUCTION_SET = re.compile(r"pt_(\w+)_##")
_MICRO_KERNEL = re.compile(r"(?:_KERNEL\(|X\(isa, \w+, |##isa##_)(\w+)")

_TRAINER_HEADERS = "train.h", "checkpoint.h"


class _Function(NamedTuple):
    """A function of a public header."""

    result: str
    name: str
    parameters: str

    @property
    def arguments(self) -> list[str]:
        return re.findall(r"(\w+)(?:,|$)", self.parameters)

    @property
    def config(self) -> str | None:
        """The C expression for the pt_config of the method that it works on, if it works on one."""
        ways = {
            "config": "config",
            "method": "&method->config",
            "trainer": "trainer->method ? &trainer->method->config : NULL",
        }
        return next((way for argument, way in ways.items() if argument in self.arguments), None)

    @property
    def has_tensors(self) -> bool:
        return bool(re.search(r"\bpt_(tensor|value|parameter)\b", self.parameters))

    def declaration(self, name: str) -> str:
        return f"{self.result}{name}({self.parameters})"


def rank_macro(folder: str) -> str:
    """The folder's own PT_MAX_RANK, which holds even in a file that included another folder first."""
    return f"{folder.upper()}_PT_MAX_RANK"


def set_apart(
    sources: Mapping[str, str],
    folder: str,
    models: Sequence[str],
    kernels: Iterable[Kernel],
    settings: Mapping[str, int],
) -> dict[str, str]:
    """The library's `sources`, by flat name, as the copy that is called `folder` and runs these models."""
    config, guard_end, _ = sources["config.h"].rpartition("#endif")
    return {
        **{name: f'#include "config.h"\n{text}' if name.endswith(".c") else text for name, text in sources.items()},
        "config.h": f'{config}#include "names.h"\n\n{guard_end}\n',
        "names.h": _names_header(sources, folder, kernels),
        DISPATCH_HEADER: _dispatch_header(sources, folder, models, settings),
    }


def _functions(sources: Mapping[str, str], headers: Iterable[str]) -> list[_Function]:
    found = (match for name in headers for match in _PROTOTYPE.findall(sources.get(name, "")))
    return [_Function(result, name, " ".join(parameters.split())) for result, name, parameters in found]


def _external_symbols(sources: Mapping[str, str]) -> set[str]:
    """With a few words that are no symbols, which it does no harm to rename.

    SYMBOLS has those of the portable kernels. Those of the runtime and the micro-kernels are read from their text.
    """
    compiled = (defined for path, (defined, _) in SYMBOLS.items() if flat_name(ROOT / path) in sources)
    text = "\n".join(text for name, text in sources.items() if name.startswith(("runtime_", "micro_")))
    headers = "\n".join(text for name, text in sources.items() if name.endswith(".h") and name != "operators.h")
    others = [_MACRO.findall(headers + text), _TYPE.findall(headers), _STATIC.findall(headers)]
    words = set(_WORD.findall(text)).difference(*others)
    pairs = itertools.product(set(_INSTRUCTION_SET.findall(text)), set(_MICRO_KERNEL.findall(text)))
    pasted = {f"pt_{instruction_set}_{name}" for instruction_set, name in pairs}
    return words | pasted | {symbol for defined in compiled for symbol in defined.split()}


_NAMES = """\
/* The linker's names for this folder's symbols. They keep it apart from other folders in the same image.
 * They also have the version and the settings: if one is undefined, the files were not all compiled alike.
 * The digits after `settings` are those below, in order. */
#define PT_IN_FOLDER
#define PT_IN_FOLDER_{macro}

{digit_macros}
#define PT_PASTED_SETTINGS(name, {parameters}) name##_settings##{pasted}
#define PT_EXPANDED_SETTINGS(name, {parameters}) PT_PASTED_SETTINGS(name, {parameters})
#define PT_PRIVATE_NAME(name) PT_EXPANDED_SETTINGS(PT_LINK_NAME(name, PT_MAX_RANK), {digits})

{public}
{private}"""

_DIGIT = "#if {0}\n#define {0}_DIGIT 1\n#else\n#define {0}_DIGIT 0\n#endif\n"


def _names_header(sources: Mapping[str, str], folder: str, kernels: Iterable[Kernel]) -> str:
    """An application sees only the layout of a tensor. Between the library's own files, every setting matters."""
    headers = (path.name for path in (ROOT / "runtime/include/pteron").glob("*.h"))
    public = {function.name for function in _functions(sources, headers)}
    operators = {f"pt_{kind}_{kernel.symbol}" for kernel in kernels for kind in ("op", "operator")}
    private = (_external_symbols(sources) | operators) - public
    settings = _SETTING.findall(sources["config.h"])
    parameters = [f"d{at}" for at in range(len(settings))]
    return _NAMES.format(
        macro=folder.upper(),
        digit_macros="".join(map(_DIGIT.format, settings)),
        digits=", ".join(f"{setting}_DIGIT" for setting in settings),
        parameters=", ".join(parameters),
        pasted="##".join(parameters),
        public="".join(f"#define {name} PT_LINK_NAME({folder}_{name}, PT_MAX_RANK)\n" for name in sorted(public)),
        private="".join(f"#define {name} PT_PRIVATE_NAME({folder}_{name})\n" for name in sorted(private)),
    )


_DISPATCH = """\
/* For a file that has included another folder's headers before this one's. Each function that takes a method is
 * wrapped, so that a method of this folder goes to this folder's runtime. */
#ifndef {macro}_PT_DISPATCH_H
#define {macro}_PT_DISPATCH_H

#ifdef PT_MAX_RANK_IS_DEFAULT
#define {rank} {default_rank}
#else
#define {rank} PT_MAX_RANK
#endif

#ifndef PT_IN_FOLDER_{macro}
{includes}
#ifdef __cplusplus
extern "C" {{
#endif

extern const pt_operator_table {tables};

static inline bool {folder}_pt_owns(const pt_config *config) {{
    for (const pt_operator_table *table = config ? config->operators : NULL; table; table = table->next)
        if ({is_ours}) return true;
    return false;
}}

/* Otherwise the first folder's loader and executor serve as well, and only one copy of them is linked. */
#if {rank} != PT_MAX_RANK || {has_messages} > PT_WITH_MESSAGES
{runtime}#endif
{trainer}
/* A file has one pt_tensor type, which cannot suit both folders. Generate them with the same --max-rank. */
#if {rank} != PT_MAX_RANK
{refusals}#endif

#ifdef __cplusplus
}}
#endif

#endif
#endif
"""


def _dispatch_header(
    sources: Mapping[str, str], folder: str, models: Sequence[str], settings: Mapping[str, int]
) -> str:
    trainer_headers = [name for name in _TRAINER_HEADERS if name in sources]
    runtime = [function for function in _functions(sources, ["pteron.h"]) if function.config]
    trainer = _functions(sources, trainer_headers)
    # Every kernel and delegate calls pt_output.
    outputs = [function for function in _functions(sources, ["kernel.h"]) if function.name == "pt_output"]
    return _DISPATCH.format(
        folder=folder,
        macro=folder.upper(),
        rank=rank_macro(folder),
        default_rank=settings["PT_MAX_RANK"],
        has_messages=int(settings["PT_WITH_MESSAGES"]),
        includes="".join(f'#include "{name}"\n' for name in trainer_headers),
        tables=", ".join(f"{model}_operators" for model in models),
        is_ours=" || ".join(f"table == &{model}_operators" for model in models),
        runtime="".join(_wrapper(function, folder) for function in runtime),
        trainer="".join(_wrapper_or_own(function, folder) for function in trainer),
        refusals="".join(_refusal(function) for function in [*runtime, *trainer, *outputs] if function.has_tensors),
    )


def _own_name(function: _Function, folder: str) -> str:
    return f"PT_LINK_NAME({folder}_{function.name}, {rank_macro(folder)})"


def _wrapper(function: _Function, folder: str) -> str:
    """Within it, the function's name still means what the earlier folders have made of it."""
    own, wrapper = _own_name(function, folder), f"{folder}_or_other_{function.name}"
    arguments, gives = ", ".join(function.arguments), "" if function.result == "void " else "return "
    return (
        f"\n{function.declaration(own)};\n"
        f"static inline {function.declaration(wrapper)} {{\n"
        f"    if ({folder}_pt_owns({function.config})) {gives}{own}({arguments});\n"
        f"    else {gives}{function.name}({arguments});\n}}\n"
        f"#undef {function.name}\n#define {function.name} {wrapper}\n"
    )


def _wrapper_or_own(function: _Function, folder: str) -> str:
    """For a function that the earlier folders may lack."""
    own = _own_name(function, folder)
    return (
        f"\n#if defined({function.name}) || !defined(PT_IN_FOLDER){_wrapper(function, folder)}"
        f"#else\n{function.declaration(own)};\n#define {function.name} {own}\n#endif\n"
    )


def _refusal(function: _Function) -> str:
    """Nothing defines the new name, so a call does not link."""
    name = f"{function.name}_needs_one_PT_MAX_RANK_for_all_models_in_a_file"
    return f"{function.declaration(name)};\n#undef {function.name}\n#define {function.name} {name}\n"
