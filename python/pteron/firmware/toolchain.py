"""Compiling and linking a firmware folder, and the Makefile that does the same."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..errors import Error
from ..files import write_atomically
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
CLANG_SCALAR = "-fno-vectorize -fno-slp-vectorize"

# The linker reads the objects' names from this file, since Windows limits the length of a command.
_OBJECT_LIST = "objects/list.txt"

_PARALLEL_MAKE = """\
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(or $(NUMBER_OF_PROCESSORS),$(shell getconf _NPROCESSORS_ONLN),1)
endif
"""


def launcher() -> list[str]:
    """A command such as ccache to put before the compiler, as CMake has it."""
    return [word for word in os.environ.get("CMAKE_C_COMPILER_LAUNCHER", "").split(";") if word]


class Toolchain:
    """The board's compiler, unless `compiler` names the other. GCC always links, and has the C library."""

    def __init__(self, board: Board, compiler: str | None = None) -> None:
        compiler = compiler or board.compiler
        if compiler not in COMPILERS or (compiler == "clang" and board.family is not ARM):
            raise Error(f"{board.name} cannot be built with {compiler!r}: use gcc, or clang for an Arm board")
        self.board = board
        self.gcc = find_tool([f"{board.family.triple}-gcc"], board.family.compiler_packages)
        self.compiler = self.gcc
        self.flags = f"{board.flags} {board.counter} {_FLAGS}".split()
        self.small = _SMALL_LEVEL
        headers = self._library_headers()
        if compiler == "clang":
            self.compiler = find_tool(_CLANG, "clang-19", otherwise="build with --compiler gcc")
            self.flags += [f"--target={board.family.triple}", "-fshort-enums", "-isystem", headers.as_posix()]
            self.small += f" {CLANG_SCALAR}"

    def _library_headers(self) -> Path:
        """The folder of GCC's math.h. With -H it prints a dot and the path, which may have spaces."""
        command = [self.gcc, *self.flags, "-E", "-H", "-xc", "-"]
        probe = subprocess.run(command, input=b"#include <math.h>", capture_output=True)
        header = re.search(r"^\. (.+math\.h)", probe.stderr.decode(errors="replace"), re.M)
        if probe.returncode or not header:
            raise MissingToolError(f"the C library of {self.gcc}", self.board.family.compiler_packages)
        return Path(header[1]).resolve().parent

    def binutil(self, name: str) -> str:
        """A program such as objcopy, which is installed beside GCC."""
        return Path(self.gcc).with_stem(f"{self.board.family.triple}-{name}").as_posix()

    def build(self, directory: Path, names: Iterable[str], in_rom: bool = False) -> None:
        """Make firmware.elf, .hex and .bin from these files of the folder. A model in ROM goes into rom.bin."""
        for product in "firmware.elf", "firmware.hex", "firmware.bin", "rom.bin":
            (directory / product).unlink(missing_ok=True)
        objects = {name: f"objects/{name.removesuffix('.c')}.o" for name in sorted(names) if name.endswith(".c")}

        def compile_one(name: str) -> None:
            (directory / objects[name]).parent.mkdir(parents=True, exist_ok=True)
            level = FAST_LEVEL if name.startswith(FAST_FILES) else self.small
            flags = [*self.flags, *level.split()]
            run_tool([*launcher(), self.compiler, *flags, "-c", f"./{name}", "-o", objects[name]], directory)

        # The inner loops take longest to compile. Started last, one of them would keep all other cores waiting.
        slowest_first = sorted(objects, key=lambda name: not name.startswith(FAST_FILES))
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(compile_one, slowest_first))
        write_atomically(directory / _OBJECT_LIST, shlex.join(objects.values()).encode())
        for command in self._link_commands(in_rom):
            run_tool(command, directory)

    def _link_commands(self, in_rom: bool) -> list[list[str]]:
        flags = f"{self.board.flags} {self.board.family.link_flags} {_LINK_FLAGS}"
        link = [self.gcc, *flags.split(), f"@{_OBJECT_LIST}", "-lm", "-o", "firmware.elf"]
        copies = ["-O ihex firmware.elf firmware.hex", "-O binary firmware.elf firmware.bin"]
        if in_rom:
            copies[1:] = [f"-R .model {copies[1]}", "-j .model -O binary firmware.elf rom.bin"]
        return [link, *([self.binutil("objcopy"), *copy.split()] for copy in copies)]

    def section_sizes(self, directory: Path) -> dict[str, int]:
        listing = run_tool([self.binutil("size"), "-A", "firmware.elf"], directory)
        return {name: int(size) for name, size in re.findall(r"^(\.\S+) +(\d+)", listing, re.M)}

    def makefile(self, in_rom: bool) -> str:
        link = "".join(f"\t{shlex.join(command)}\n" for command in self._link_commands(in_rom))
        return (
            f"{_PARALLEL_MAKE}\n"
            f"CC = {shlex.quote(self.compiler)}\nCFLAGS = {shlex.join(self.flags)}\nLEVEL = {self.small}\n"
            "OBJECTS = $(patsubst %.c,objects/%.o,$(sort $(wildcard *.c board/*.c pteron/*.c)))\n\n"
            f"firmware.elf: $(OBJECTS) $(wildcard board/*.ld)\n\t@echo $(OBJECTS) > {_OBJECT_LIST}\n{link}\n"
            f"objects/{FAST_FILES}%.o: LEVEL = {FAST_LEVEL}\n"
            "objects/%.o: %.c $(wildcard *.h */*.h */*.inc)\n"
            "\tmkdir -p $(@D)\n\t$(CC) $(CFLAGS) $(LEVEL) -c $< -o $@\n\n"
            f".PHONY: run\nrun: firmware.elf\n\t{shlex.join(boot_command(self.board))}\n"
        )
