"""The options that say how files are read, and what the readers have to tell."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...dtypes import Array
from ...errors import Error


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading images and tables").add_argument
    add(
        "--mean", type=float, nargs="+", default=[0.0],
        help="a float input gets an image as (pixel / 255 - mean) / std, and a table as (number - mean) / std; "
        "one number, or one for each channel or column",
    )  # fmt: skip
    add("--std", type=float, nargs="+", default=[1.0], help="see --mean")
    add("--header", action=argparse.BooleanOptionalAction, help="whether a table's first row has the columns' names")
    add(
        "--skip-column", action="append", default=[], metavar="COLUMN",
        help="leave out the column of this name, or of this number from 1 (repeatable)",
    )  # fmt: skip


@dataclass
class Reading:
    mean: list[float]
    std: list[float]
    header: bool | None  # None leaves it to the table
    skipped: list[str]
    notes: list[str] = field(default_factory=list)  # what was chosen, for the command to print
    has_scaled: bool = False

    @staticmethod
    def of(args: argparse.Namespace) -> "Reading":
        return Reading(args.mean, args.std, args.header, args.skip_column)

    @property
    def scales(self) -> bool:
        return (self.mean, self.std) != ([0], [1])

    def check_scaling(self, count: int, things: str) -> None:
        if not {len(self.mean), len(self.std)} <= {1, count} or not all(self.std):
            raise Error(f"--mean and --std each take one number or one for each of {count} {things}, and std is not 0")
        self.has_scaled = True

    def scaled(self, values: Array) -> Array:
        """Along the last dimension."""
        return np.asarray((values - self.mean) / self.std)

    def scaling_text(self, value: str) -> str:
        return f"as ({value} - {self.mean}) / {self.std}"


def listed(names: Sequence[str], most: int = 12) -> str:
    """For a message, which a thousand names would drown."""
    return ", ".join(names if len(names) <= most else [*names[: most - 2], "...", names[-1]])
