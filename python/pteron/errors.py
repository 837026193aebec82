"""The errors that a bad file or a bad input raises."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class Error(Exception):
    """Base of every error that a bad file or input raises."""


class FormatError(Error):
    """The file is damaged, or is not what it should be."""


class UnsupportedError(Error):
    """The file is sound, but needs an operator, a delegate or a feature that is not here."""


class ArgumentError(Error):
    """An operator refuses one of its arguments. `argument` is its name in the manifest."""

    def __init__(self, argument: str, problem: str, where: str = "") -> None:
        super().__init__(argument, problem, where)
        self.argument, self.problem, self.where = argument, problem, where

    def __str__(self) -> str:
        return f"{self.where}{': ' if self.where else ''}{self.argument} {self.problem}"


def reporting_lack_of_memory(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """For the ways in: a file says how much memory it takes, so too much is the file's fault, and an `Error`."""

    @functools.wraps(function)
    def guarded(*args: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        try:
            return function(*args, **keywords)
        except MemoryError:
            raise Error("the program needs more memory than this machine can give") from None

    return guarded
