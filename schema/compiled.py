"""Write what `pteron firmware` must know from a C compiler. With --check, only report stale files.

It needs gcc and arm-none-eabi-gcc, and is quicker the second time if ccache is installed.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from manifest import KINDS

ROOT = Path(__file__).resolve().parent.parent
NOTICE = '"""Written by schema/compiled.py. Do not edit."""'
FLAGS = ["-std=c11", "-Iruntime/include", "-Ikernels/include", "-c"]
RANKS = range(5, 17)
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    with tempfile.TemporaryDirectory() as folder:
        modules = {"abi.py": abi_module(Path(folder))}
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
