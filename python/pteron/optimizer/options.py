"""What the optimizer is asked for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    target: str = "host"  # this CPU, or an instruction set. It changes a file's speed, never where it runs.

    @property
    def hosted(self) -> bool:
        """Whether the target has cache lines and memory to spare, unlike a microcontroller."""
        return self.target in ("host", "avx2", "avx512", "neon")
