"""What the compiler is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

from ..errors import Error
from .targets import Target, find_target
from .weights import Weights


@dataclass(frozen=True)
class Options:
    target: str = "host"  # this CPU, or an instruction set. It changes a file's speed, never where it runs.
    train: Sequence[str] = ()  # shell patterns for the parameters to train. The rest are frozen.
    predict: bool = False  # give each training method a forward-only twin
    early_updates: bool = False  # apply each gradient as soon as it exists
    int8_io: bool = False  # take and give int8, where a method would begin by quantizing or end by dequantizing
    exact: bool = False  # never reorder float arithmetic, so that results keep every bit
    ram: int | None = None  # the most bytes of RAM that a method may take on a 32-bit processor, all but the stack

    def __post_init__(self) -> None:
        object.__setattr__(self, "train", (self.train,) if isinstance(self.train, str) else tuple(self.train))
        if not all(isinstance(pattern, str) for pattern in self.train):
            raise Error(f"train is {self.train!r}, but must be patterns for the names of parameters")
        if self.ram is not None and (isinstance(self.ram, bool) or not isinstance(self.ram, Integral) or self.ram < 1):
            raise Error(f"ram is {self.ram!r}, but must be a positive whole number of bytes")
        find_target(self.target)

    @cached_property
    def processor(self) -> Target:
        return find_target(self.target)

    @cached_property
    def weights(self) -> Weights:
        """What the passes have packed under these options. Each run of the optimizer has a copy of its own."""
        return Weights()

    @property
    def keeps_meaning(self) -> bool:
        """Whether the original would do as a result. The other options ask for another program."""
        return self == Options(self.target, exact=self.exact, ram=self.ram)
