"""What the optimizer is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import Error
from ..native.library import micro_tables

TARGETS = ("host", "avx512", "avx2", "neon", "helium", "dsp", "scalar")


@dataclass(frozen=True)
class Options:
    target: str = "host"  # this CPU, or an instruction set. It changes a file's speed, never where it runs.
    train: Sequence[str] = ()  # shell patterns for the parameters to train. The rest are frozen.
    predict: bool = False  # give each training method a forward-only twin
    early_updates: bool = False  # apply each gradient as soon as it exists
    int8_io: bool = False  # take and give int8, where a method would begin by quantizing or end by dequantizing

    def __post_init__(self) -> None:
        object.__setattr__(self, "train", (self.train,) if isinstance(self.train, str) else tuple(self.train))
        if not all(isinstance(pattern, str) for pattern in self.train):
            raise Error(f"train is {self.train!r}, but must be patterns for the names of parameters")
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
