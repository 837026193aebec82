"""The errors that a bad file or a bad input raises."""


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
