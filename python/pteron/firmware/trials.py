"""The processors that the conformance suite runs on, and the image with every operator that serves its trials."""

from pathlib import Path
from typing import NamedTuple

from ..compiler.memory import LEAST_RANK
from ..manifest import RUNNABLE
from .boards import BOARDS, MB, Board, Family, Region
from .emulator import QUIET, emulator_of, require_emulator
from .folder import write_folder
from .image import board_files
from .kernels import descriptors, operator_table, own_kernel
from .settings import configured
from .sources import board_sources, library_sources
from .toolchain import Toolchain

TRIAL_BYTES = 7 * MB // 2

_AARCH64 = Family(
    "aarch64-linux-gnu", "gcc-aarch64-linux-gnu libc6-dev-arm64-cross", "qemu-aarch64", "qemu-user", "", "linux.c", ""
)
_LINUX = Board("aarch64", _AARCH64, "neon", "-static", Region(0, 0), Region(0, 0))


class Build(NamedTuple):
    board: Board
    max_rank: int = 8
    compiler: str | None = None


class Processor(NamedTuple):
    name: str
    build: Build
    command: list[str]
    checks_stack: bool = False

    def require_tools(self) -> None:
        Toolchain(self.build.board, self.build.compiler)
        require_emulator(self.build.board)


def _bare(board: Board, flags: str = "", max_rank: int = 8, compiler: str | None = None) -> Processor:
    flags += " -bios none" if board.name == "virt" else ""
    command = [emulator_of(board), *f"-M {board.name} {QUIET} {flags} -semihosting -kernel firmware.elf".split()]
    name = f"{board.name}-{compiler}" if compiler else board.name
    return Processor(name, Build(board, max_rank, compiler), command, checks_stack=max_rank == LEAST_RANK)


# The M0 gets more memory than a micro:bit has, so that every case fits. The M4 is built as for a typical model.
_LARGE_M0 = BOARDS["microbit"]._replace(flash=Region(0, MB), ram=Region(0x2000_0000, 4 * MB))

PROCESSORS = {
    processor.name: processor
    for processor in (
        _bare(_LARGE_M0, f"-global nrf51-soc.flash-size={MB} -global nrf51-soc.sram-size={4 * MB}"),
        _bare(BOARDS["mps2-an386"], max_rank=LEAST_RANK),
        _bare(BOARDS["mps2-an500"]),
        _bare(BOARDS["mps2-an505"]),
        _bare(BOARDS["mps3-an547"]),
        _bare(BOARDS["mps3-an547"], compiler="gcc"),
        _bare(BOARDS["virt"]),
        Processor("aarch64", Build(_LINUX), ["qemu-aarch64", "-cpu", "max", "firmware.elf"]),
        Processor("cortex-a53", Build(_LINUX), ["qemu-aarch64", "-cpu", "cortex-a53", "firmware.elf"]),
    )
}


def build_server(build: Build, directory: Path) -> None:
    board, hosted = build.board, build.board is _LINUX
    kernels = list(map(own_kernel, RUNNABLE))
    sources = library_sources({kernel.source for kernel in kernels}, None if hosted else board.target)
    sources["config.h"] = configured(sources["config.h"], {"PT_MAX_RANK": build.max_rank, "PT_WITH_MESSAGES": 0})
    sources["operators.c"] = descriptors(kernels) + operator_table("pt_all_operators", kernels)
    files = {f"pteron/{name}": text for name, text in sources.items()}
    files |= board_sources(["board.h", board.family.port]) if hosted else board_files(board)
    files |= {name: f"#define TRIAL_BYTES {TRIAL_BYTES}\n{text}" for name, text in board_sources(["trials.c"]).items()}
    write_folder(directory, files)
    Toolchain(board, build.compiler).build(directory, files)
