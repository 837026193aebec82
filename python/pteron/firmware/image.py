"""A firmware image for a board: write its folder, build it, and run it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import Error
from ..manifest import OPERATORS
from ..runner.inputs import checked
from ..runner.lockstep import mismatch
from ..runner.program import load
from . import emulator
from .application import Application, Invocation
from .boards import KB, Board, memory_script
from .folder import write_folder
from .kernels import read_text
from .library import Library
from .sources import board_sources
from .toolchain import Toolchain
from .tools import ToolError

STACK_BYTES = 2 * KB  # kept free
LEAST_CODE = 8 * KB

BOARD_FILES = ("board.h", "port.h", "report.c", "semihosting.c", "start.c", "sections.ld")


class Run(NamedTuple):
    console: str
    stack_bytes: int
    calls: list[emulator.CallResult]  # none with a main.c of the application's own
    compared: bool  # with the host, which cannot run the application's own operators


def board_files(board: Board, in_rom: bool = False) -> dict[str, str]:
    return board_sources([*BOARD_FILES, board.family.port]) | {"board/memory.ld": memory_script(board, in_rom)}


class Image:
    """Building happens at once. `main` is a main.c to use in place of one that makes the `calls`."""

    def __init__(
        self,
        library: Library,
        board: Board,
        directory: Path,
        calls: Sequence[Invocation] = (),
        *,
        main: Path | None = None,
        compiler: str | None = None,
        profile: bool = False,
    ) -> None:
        self.library, self.board, self.directory = library, board, directory
        self.calls = [] if main else list(map(self._checked, calls))
        application = {"main.c": read_text(main)} if main else Application(library, self.calls, profile).files()
        stored = sum(model.model_bytes for model in library.models)
        stored += sum(getattr(x, "nbytes", 0) for call in self.calls for x in call.inputs)
        in_rom = board.rom is not None and stored > board.flash.size // 2
        loaded = [{call.method for call in self.calls if call.model == at} for at in range(len(library.models))]
        self._refuse("RAM", library.total_ram_bytes(loaded) + STACK_BYTES, board.ram.size)
        self._refuse("flash", stored + LEAST_CODE, board.rom.size if board.rom else board.flash.size)

        toolchain = Toolchain(board, compiler)
        self.compiler = toolchain.compiler
        files = library.files(board.target, application["main.c"])
        if clashes := files.keys() & application.keys():
            raise Error(f"two source files would both be named {min(clashes)}")
        files |= application | board_files(board, in_rom) | {"Makefile": toolchain.makefile(in_rom)}
        write_folder(directory, files)
        try:
            toolchain.build(directory, files, in_rom)
        except ToolError as error:
            self._explain_overflow(error.log)
            raise
        sizes = toolchain.section_sizes(directory)
        self.code_bytes = sum(sizes.get(name, 0) for name in (".reset", ".text", ".ARM.exidx", ".data"))
        self.flash_bytes = self.code_bytes + sizes.get(".model", 0)
        self.ram_bytes = sizes.get(".data", 0) + sizes.get(".bss", 0)
        self._refuse("RAM", self.ram_bytes + STACK_BYTES, board.ram.size)

    def _checked(self, call: Invocation) -> Invocation:
        model = self.library.models[call.model]
        model.config(call.method)
        return call._replace(inputs=checked(call.method, model.model.methods[call.method].inputs, call.inputs))

    def _refuse(self, what: str, needed: int, available: int) -> None:
        if needed > available:
            detail = f", {STACK_BYTES} of them for the stack" if what == "RAM" else ""
            raise Error(f"the model needs {needed} bytes of {what}{detail}, but {self.board.name} has {available}")

    def _explain_overflow(self, log: str) -> None:
        for region, excess in re.findall(r"region `(FLASH|RAM)' overflowed by (\d+) byte", log):
            what, size = ("RAM", self.board.ram.size) if region == "RAM" else ("flash", self.board.flash.size)
            self._refuse(what, size + int(excess) + (STACK_BYTES if what == "RAM" else 0), size)

    def run(self, seconds: float = 600) -> Run:
        """Boot in QEMU. It is an error if the firmware fails, or if an output is not the host's."""
        emulator.require_emulator(self.board)
        expected = self._host_outputs()
        code, console = emulator.boot(emulator.boot_command(self.board), self.directory, seconds)
        if code:
            raise Error(f"the firmware ended with code {code} on {self.board.name}: {emulator.failure(console)}")
        methods = [self.library.models[call.model].model.methods[call.method] for call in self.calls]
        results = emulator.read_calls(console, methods) if methods else []
        for call, result, outputs in zip(self.calls, results, expected, strict=bool(expected)):
            for at, pair in enumerate(zip(result.outputs, outputs, strict=True)):
                if problem := mismatch(*pair, slack=4, sides=(f"on {self.board.name}", "on this machine")):
                    raise Error(f"{call.method}: output {at} {problem}")
        return Run(console, emulator.peak_stack(console), results, bool(expected))

    def _host_outputs(self) -> list[list[object]]:
        models = self.library.models
        if not self.calls or any(kernel.name not in OPERATORS for model in models for kernel in model.kernels):
            return []
        programs = [load(model.program, model.data, optimize=False) for model in models]
        return [programs[call.model].run(*call.inputs, method=call.method) for call in self.calls]
