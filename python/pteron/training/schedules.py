"""How the learning rate changes over a run."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ..errors import Error

# The factor on the learning rate, given the share of the run after the warm-up that is done.
SHAPES: dict[str, Callable[[float], float]] = {
    "constant": lambda done: 1.0,
    "linear": lambda done: 1 - done,
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
}


@dataclass(frozen=True)
class Schedule:
    """A factor on the learning rates. It rises evenly to 1 over the first `warmup` steps.

    It then stays there if `shape` is "constant", or falls to reach 0 after `steps` in all, as "linear" or "cosine".
    """

    shape: str
    steps: int = 0
    warmup: int = 0

    def __post_init__(self) -> None:
        if self.shape not in SHAPES:
            raise Error(f"the schedule's shape is {self.shape!r}, but must be one of {', '.join(map(repr, SHAPES))}")
        if self.warmup < 0:
            raise Error(f"the warm-up has {self.warmup} steps, but must have at least 0")
        if self.shape != "constant" and self.steps <= self.warmup:
            raise Error(
                f"a {self.shape} schedule of {self.steps} steps must be longer than its warm-up of {self.warmup}"
            )

    def __call__(self, step: int) -> float:
        """`step` counts from 0."""
        if step < self.warmup:
            return (step + 1) / self.warmup
        return SHAPES[self.shape](min((step - self.warmup) / max(self.steps - self.warmup, 1), 1))
