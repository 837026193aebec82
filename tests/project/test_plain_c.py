"""What keeps the C library plain C11, and right under other projects' flags. .ci/flags and .ci/compilers build it."""

import functools
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from pteron.firmware.sources import _INCLUDE, _resolve
from support.toolchains import need_tools

ROOT = Path(__file__).parents[2]
FILES = sorted(
    path for top in ("runtime", "kernels") for kind in ("c", "h", "inc") for path in ROOT.glob(f"{top}/**/*.{kind}")
)
INCLUDES = [f"-I{ROOT / part / 'include'}" for part in ("runtime", "kernels")]

# Only GCC and Clang compile these, or the parts of them that need an extension.
MAY_EXTEND = r".*/pteron/(compiler|prelude)\.h|kernels/micro/(avx\w+|dsp|helium|neon|vector|tables\.c|int8/rows_lanes)"
EXTENSION = (
    r"\b(__asm__|asm|__attribute__|__builtin_\w+|__int128|_Float16|__fp16|_Complex|typeof|__typeof__|__restrict)\b"
)

# A floating constant with no suffix, and what stands before it.
UNSUFFIXED = (
    r"(\(real\)|PT_DOUBLE\(|REAL\()?-?(?<![\w.])(0x[\da-fA-F.]+p[-+]?\d+|\d+\.\d*(?:e[-+]?\d+)?|\d+e[-+]?\d+)(?![\w.])"
)


def code(path):
    """The text with no comments or strings."""
    return re.sub(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', "", path.read_text(), flags=re.DOTALL)


def name(path):
    return path.relative_to(ROOT).as_posix()


def errors(text, *flags, compiler="gcc"):
    need_tools(compiler)
    command = [compiler, "-xc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", *INCLUDES, *flags, "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True).stderr


def test_extensions_stay_in_their_files():
    guarded = r"^#if [^\n]*PT_GNU_C.*?^#(else|endif)"
    plain = {name(path): re.sub(guarded, "", code(path), flags=re.DOTALL | re.MULTILINE) for path in FILES}
    assert [file for file, text in plain.items() if re.search(EXTENSION, text) and not re.match(MAY_EXTEND, file)] == []


def test_no_constant_depends_on_the_precision_of_constants():
    """For -fsingle-precision-constant, write 0.1f, PT_DOUBLE(0.1) or (real)0.1L."""

    def is_safe(before, number):
        value = float.fromhex(number) if "x" in number else float(number)
        return float(np.float32(value)) == value if before == "(real)" else bool(before)

    found = [(name(path), *each) for path in FILES for each in re.findall(UNSUFFIXED, code(path))]
    assert found
    assert [(file, number) for file, before, number in found if not is_safe(before, number)] == []


def test_the_library_has_the_prelude_and_applications_do_not():
    @functools.cache
    def has_prelude(path):
        included = [_resolve(path, header) for _, header in _INCLUDE.findall(path.read_text())]
        return path.name == "prelude.h" or any(map(has_prelude, included))

    sources = [path for path in FILES if path.suffix == ".c" and path.parent.name != "generated"]
    assert [name(path) for path in sources if not has_prelude(path)] == []
    assert [path.name for path in FILES if "include" in path.parts[-3:] and has_prelude(path)] == ["prelude.h"]


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
@pytest.mark.parametrize("flag", ["-ffast-math", "-ffinite-math-only"])
def test_fast_math_is_refused_in_the_library_only(compiler, flag):
    assert "add -fno-fast-math" in errors('#include "pteron/prelude.h"', flag, compiler=compiler)
    assert errors('#include "pteron/pteron.h"', flag, compiler=compiler) == ""


@pytest.mark.parametrize(
    ("headers", "old_name"),
    [(['"pteron/pteron.h"'], 1), (["<elf.h>", '"pteron/pteron.h"'], 2), (['"pteron/pteron.h"', "<elf.h>"], 2)],
)
def test_the_headers_compile_beside_elf_h(headers, old_name):
    if errors("#include <elf.h>"):
        pytest.skip("this system has no <elf.h>")
    text = "".join(f"#include {header}\n" for header in headers)
    assert errors(f'{text}_Static_assert(PT_RESIZABLE == 1 && PT_DYNAMIC == {old_name}, "");') == ""
