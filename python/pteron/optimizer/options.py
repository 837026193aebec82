"""What the optimizer is asked for."""

from dataclasses import dataclass

from ..errors import Error
from ..native.library import micro_tables

TARGETS = ("host", "avx512", "avx2", "neon", "helium", "dsp", "scalar")


@dataclass(frozen=True)
class Options:
    target: str = "host"  # this CPU, or an instruction set. It changes a file's speed, never where it runs.

    def __post_init__(self) -> None:
        if self.target not in TARGETS:
            raise Error(f"the target is {self.target!r}, but must be one of {', '.join(TARGETS)}")

    @property
    def isa(self) -> str:
        """The target's instruction set, which for "host" is the best that this CPU has."""
        return next(iter(micro_tables())) if self.target == "host" else self.target

    @property
    def hosted(self) -> bool:
        """Whether the target has cache lines and memory to spare, unlike a microcontroller."""
        return self.target in ("host", "avx2", "avx512", "neon")

    @property
    def keeps_meaning(self) -> bool:
        """Whether the original would do as a result. Every option but the target asks for another program."""
        return self == Options(self.target)
