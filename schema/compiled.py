"""Write what `pteron firmware` must know from a C compiler. With --check, only report stale files.

It needs gcc and arm-none-eabi-gcc, and is quicker the second time if ccache is installed.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from manifest import KINDS

ROOT = Path(__file__).resolve().parent.parent
NOTICE = '"""Written by schema/compiled.py. Do not edit."""'
FLAGS = ["-std=c11", "-Iruntime/include", "-Ikernels/include", "-DPT_DEBUG_LIBRARY=1", "-c"]
RANKS = range(5, 17)
FEATURES = ["MESSAGES", "F64", "HALF", "COMPLEX", "INTEGER_GEMM", "FUSED_ACTIVATIONS"]

# Each option is on in the first and off in the second, so one of them compiles either side of every choice.
CONFIGURATIONS = [["-DPT_HOSTED=1"], ["-DPT_HOSTED=0", *(f"-DPT_WITH_{feature}=0" for feature in FEATURES)]]
STRUCTS = ["pt_method", "pt_decoded_call", "pt_planned_argument"]


def run(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def compile_c(compiler: str, source: Path, output: Path, *options: str) -> None:
    launcher = ["ccache"] if shutil.which("ccache") else []
    run(*launcher, compiler, *FLAGS, *options, source, "-o", output)


def sizes_on_device(expressions: list[str], folder: Path, *options: str) -> list[int]:
    """The values of constant expressions on a 32-bit processor. Each becomes the size of an array."""
    source, output = folder / "sizes.c", folder / "sizes.o"
    arrays = "".join(f"const char size_{at:03}[{each}] = {{1}};\n" for at, each in enumerate(expressions))
    source.write_text(f'#include "pteron/decoded.h"\n{arrays}')
    compile_c("arm-none-eabi-gcc", source, output, *options)
    return [int(line.split()[3]) for line in run("arm-none-eabi-nm", "-P", "-td", output).splitlines()]


def abi_module(folder: Path) -> str:
    types = {name.removeprefix("pt_").upper(): name for name in STRUCTS} | {"POINTER": "void *"}
    sizes = sizes_on_device([f"sizeof({each})" for each in types.values()], folder)
    fields = dict(KINDS.values())
    field_sizes = sizes_on_device([f"sizeof({each})" for each in fields.values()], folder)
    records = {rank: sizes_on_device(["PT_TENSOR_BYTES"], folder, f"-DPT_MAX_RANK={rank}")[0] for rank in RANKS}
    return (
        "# Sizes on a 32-bit processor.\n"
        + "".join(f"{name}_BYTES = {size}\n" for name, size in zip(types, sizes, strict=True))
        + "\n# A field of an argument struct, by its letter in a signature.\n"
        + f"FIELD_BYTES = {dict(zip(fields, field_sizes, strict=True))}\n"
        + f"\n# PT_TENSOR_BYTES, by PT_MAX_RANK.\nTENSOR_BYTES = {records}\n"
    )


def external_symbols(sources: list[Path], folder: Path, options: list[str]) -> set[tuple[Path, str, bool]]:
    """Each file with each of its symbols, and whether it defines that."""
    objects = {folder / f"{at}.o": source for at, source in enumerate(sources)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda output: compile_c("gcc", objects[output], output, *options), objects))
    rows = (line.split() for line in run("nm", "-AP", "--extern-only", *objects).splitlines())
    return {(objects[Path(file.removesuffix(":"))], name, kind != "U") for file, name, kind, *_ in rows}


def symbols_module(folder: Path) -> str:
    """The rest of the runtime and the micro-kernels are left out, since they are copied as a whole."""
    patterns = "kernels/portable/**/*.c", "runtime/src/train/*.c"
    sources = sorted(path.relative_to(ROOT) for pattern in patterns for path in ROOT.glob(pattern))
    rows = sorted({row for options in CONFIGURATIONS for row in external_symbols(sources, folder, options)})
    ours = {name for _, name, is_defined in rows if is_defined}
    text = "# For each C file: the symbols that it defines, and those that it needs from the others.\nSYMBOLS = {\n"
    for source in sources:
        defined = " ".join(name for file, name, is_defined in rows if file == source and is_defined)
        needed = " ".join(name for file, name, is_defined in rows if file == source and not is_defined and name in ours)
        text += f"    {source.as_posix()!r}: (\n        {defined!r},\n        {needed!r},\n    ),\n"
    return text + "}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    with tempfile.TemporaryDirectory() as folder:
        modules = {"abi.py": abi_module(Path(folder)), "symbols.py": symbols_module(Path(folder))}
    stale = False
    for name, body in modules.items():
        path = ROOT / "python/pteron/generated" / name
        text = f"{NOTICE}\n\n{body}"
        if not check:
            path.write_text(text)
        elif path.read_text() != text:
            stale = True
            print(f"{path.relative_to(ROOT)} is stale: run `python schema/compiled.py`")
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
