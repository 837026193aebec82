"""All that Python knows of each kind of processor. A target changes a file's speed, never where it runs."""

from dataclasses import dataclass, replace

from ..errors import Error
from ..native.library import micro_tables


@dataclass(frozen=True)
class Target:
    name: str  # of its table of micro-kernels
    micro_folders: tuple[str, ...]  # the folders of kernels/micro that the table needs
    has_caches: bool = False  # and memory and flash to spare, unlike a microcontroller
    lanes: int = 1  # the floats in a vector
    panel: int = 8  # the output channels in a tile of a float layer
    int8_layout: int = 1  # the order of int8 weights that its kernels read fastest: see formats/int8_layouts.py
    reads_windows_in_place: bool = False  # its int8 tiles need no im2col, if a kernel's rows are whole groups of terms


_X86_FOLDERS = "scalar", "avx2", "avx_vnni", "avx512"  # the library picks among their tables as it runs
_AVX2 = Target("avx2", _X86_FOLDERS, has_caches=True, lanes=8, panel=16, int8_layout=3, reads_windows_in_place=True)
TARGETS = {
    target.name: target
    for target in (
        replace(_AVX2, name="avx512", lanes=16, panel=64),
        replace(_AVX2, name="avx_vnni"),
        _AVX2,
        Target("neon", ("scalar", "neon"), has_caches=True, lanes=4, panel=16),
        Target("helium", ("scalar", "dsp", "helium"), lanes=4, int8_layout=2),
        Target("dsp", ("scalar", "dsp")),
        Target("scalar", ("scalar",)),
    )
}
NAMES = ("host", *TARGETS)


def target_for_kernels(kernels: str) -> str:
    """The name of the target that suits the `kernels=` of a program that runs here."""
    name = "scalar" if kernels == "portable" else kernels
    return name if name in micro_tables() else "host"


def find_target(name: str) -> Target:
    """The target "host" is the best instruction set that this CPU has."""
    if name not in NAMES:
        raise Error(f"the target is {name!r}, but must be one of {', '.join(NAMES)}")
    return replace(TARGETS[next(iter(micro_tables()))], has_caches=True) if name == "host" else TARGETS[name]
