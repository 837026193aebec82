"""What an image gets beyond the needs of its model, so that a later model can run in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ..compiler.memory import LEAST_RANK, MOST_RANK
from ..errors import Error
from ..manifest import RUNNABLE
from .settings import FEATURES, SETTINGS_OF_DTYPES


@dataclass(frozen=True)
class Spare:
    items: Sequence[str] = ()  # dtypes, features, and operators or shell patterns for them
    max_rank: int = LEAST_RANK
    ram: int = 0  # bytes, for each block of memory

    def __post_init__(self) -> None:
        if not LEAST_RANK <= self.max_rank <= MOST_RANK:
            raise Error(f"--max-rank is {self.max_rank}, but must be from {LEAST_RANK} to {MOST_RANK}")
        if self.ram < 0:
            raise Error("the bytes of spare RAM cannot be negative")

    def settings(self) -> dict[str, int]:
        """The least values of the settings that it bears on."""
        of_dtypes = [setting for item in self.items for setting in SETTINGS_OF_DTYPES.get(item, ())]
        of_features = [FEATURES[item] for item in self.items if item in FEATURES]
        return {"PT_MAX_RANK": self.max_rank} | dict.fromkeys(of_dtypes + of_features, 1)

    def operators(self, of_application: Iterable[str]) -> list[str]:
        known = [*of_application, *(name for name, operator in RUNNABLE.items() if operator.source)]
        chosen = []
        for item in self.items:
            matches = [name for name in known if fnmatchcase(name, item)]
            if not (matches or item in SETTINGS_OF_DTYPES or item in FEATURES):
                others = ", ".join([*SETTINGS_OF_DTYPES, *FEATURES])
                raise Error(f"--spare {item} matches no operator, such as aten::relu.out, and is none of {others}")
            chosen += matches
        return chosen
