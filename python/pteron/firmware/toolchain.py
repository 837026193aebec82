"""Compiling and linking a firmware folder, and the Makefile that does the same."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..errors import Error
from .boards import ARM, Board
from .emulator import boot_command
from .tools import MissingToolError, find_tool, run_tool

COMPILERS = ("gcc", "clang")
_CLANG = ("clang-19", "clang")

# Kernels read neither errno nor the floating-point flags.
MATH_FLAGS = "-fno-math-errno -fno-trapping-math"
_FLAGS = f"-Wall -Wextra -ffunction-sections -fdata-sections {MATH_FLAGS}"
_LINK_FLAGS = "-Wl,--gc-sections -Wl,-Map=firmware.map -Wl,-z,noexecstack"

# The inner loops are built for speed, and all else for size.
FAST_FILES, FAST_LEVEL, _SMALL_LEVEL = "pteron/micro_", "-O2", "-Os"

# When Clang 19 vectorizes a comparison for Helium, it gets NaN wrong. The micro-kernels allow for that.
_CLANG_SCALAR = "-fno-vectorize -fno-slp-vectorize"


def launcher() -> list[str]:
    """A command such as ccache to put before the compiler, as CMake has it."""
    return [word for word in os.environ.get("CMAKE_C_COMPILER_LAUNCHER", "").split(";") if word]


class Toolchain:
    """The default compiler is GCC, but for Helium, where Clang makes faster code. GCC always links."""

    def __init__(self, board: Board, compiler: str | None = None) -> None:
        compiler = compiler or ("clang" if board.target == "helium" and any(map(shutil.which, _CLANG)) else "gcc")
        if compiler not in COMPILERS or (compiler == "clang" and board.family is not ARM):
            raise Error(f"{board.name} cannot be built with {compiler!r}: use gcc, or clang for an Arm board")
        self.board, self.prefix = board, f"{board.family.triple}-"
        self.gcc = find_tool([f"{self.prefix}gcc"], board.family.compiler_packages)
        self.compiler, self.flags = self.gcc, f"{board.flags} {board.counter} {_FLAGS}".split()
        probe = subprocess.run(
            [self.gcc, *self.flags, "-M", "-xc", "-"], input=b"#include <math.h>", capture_output=True
        )
        header = re.search(r"\S+/math\.h", os.fsdecode(probe.stdout))
        if probe.returncode or not header:
            raise MissingToolError(f"the C library of {self.gcc}", board.family.compiler_packages)
        self.small = _SMALL_LEVEL
        if compiler == "clang":
            self.small += f" {_CLANG_SCALAR}"
            self.compiler = find_tool(_CLANG, "clang-19")
            headers = str(Path(header[0]).resolve().parent)
            self.flags += [f"--target={board.family.triple}", "-fshort-enums", "-isystem", headers]

    def build(self, directory: Path, names: Iterable[str], in_rom: bool = False) -> None:
        """Make firmware.elf, .hex and .bin from these files of the folder. A model in ROM goes into rom.bin."""
        for product in "firmware.elf", "firmware.hex", "firmware.bin", "rom.bin":
            (directory / product).unlink(missing_ok=True)

        def compile_one(name: str) -> str:
            output = f"objects/{name.removesuffix('.c')}.o"
            (directory / output).parent.mkdir(parents=True, exist_ok=True)
            level = FAST_LEVEL if name.startswith(FAST_FILES) else self.small
            run_tool(
                [*launcher(), self.compiler, *self.flags, *level.split(), "-c", f"./{name}", "-o", output], directory
            )
            return output

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(compile_one, sorted(name for name in names if name.endswith(".c"))))
        for command in self._link_commands(objects, in_rom):
            run_tool(command, directory)

    def _link_commands(self, objects: Sequence[str], in_rom: bool) -> list[list[str]]:
        flags = f"{self.board.flags} {self.board.family.link_flags} {_LINK_FLAGS}"
        link = [self.gcc, *flags.split(), *objects, "-lm", "-o", "firmware.elf"]
        copies = ["-O ihex firmware.elf firmware.hex", "-O binary firmware.elf firmware.bin"]
        if in_rom:
            copies[1:] = [f"-R .model {copies[1]}", "-j .model -O binary firmware.elf rom.bin"]
        return [link, *([f"{self.prefix}objcopy", *copy.split()] for copy in copies)]

    def section_sizes(self, directory: Path) -> dict[str, int]:
        listing = run_tool([f"{self.prefix}size", "-A", "firmware.elf"], directory)
        return {name: int(size) for name, size in re.findall(r"^(\.\S+) +(\d+)", listing, re.M)}

    def makefile(self, in_rom: bool) -> str:
        link = "".join(f"\t{' '.join(command)}\n" for command in self._link_commands(["$(OBJECTS)"], in_rom))
        return (
            f"CC = {self.compiler}\nCFLAGS = {shlex.join(self.flags)}\nLEVEL = {self.small}\n"
            "OBJECTS = $(patsubst %.c,objects/%.o,$(sort $(wildcard *.c board/*.c pteron/*.c)))\n\n"
            f"firmware.elf: $(OBJECTS) $(wildcard board/*.ld)\n{link}\n"
            f"objects/{FAST_FILES}%.o: LEVEL = {FAST_LEVEL}\n"
            "objects/%.o: %.c $(wildcard *.h */*.h */*.inc)\n"
            "\tmkdir -p $(@D)\n\t$(CC) $(CFLAGS) $(LEVEL) -c $< -o $@\n\n"
            f".PHONY: run\nrun: firmware.elf\n\t{shlex.join(boot_command(self.board))}\n"
        )
