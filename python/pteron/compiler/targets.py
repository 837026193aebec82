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


TARGETS = {
    target.name: target
    for target in (
        Target("avx512", ("scalar", "avx2", "avx512"), True, 16, 64, int8_layout=3, reads_windows_in_place=True),
        Target("avx2", ("scalar", "avx2"), has_caches=True, lanes=8, panel=16, int8_layout=3),
        Target("neon", ("scalar", "neon"), has_caches=True, lanes=4, panel=16),
        Target("helium", ("scalar", "dsp", "helium"), lanes=4, int8_layout=2),
        Target("dsp", ("scalar", "dsp")),
        Target("scalar", ("scalar",)),
    )
}
NAMES = ("host", *TARGETS)


def find_target(name: str) -> Target:
    """The target "host" is the best instruction set that this CPU has."""
    if name not in NAMES:
        raise Error(f"the target is {name!r}, but must be one of {', '.join(NAMES)}")
    return replace(TARGETS[next(iter(micro_tables()))], has_caches=True) if name == "host" else TARGETS[name]
