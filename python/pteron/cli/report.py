"""Printing for people and for programs. Names from a model stay text: no markup, and no control characters."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def tell(text: str) -> None:
    """A remark beside the results."""
    print(printable(text), file=sys.stderr, flush=True)


def print_json(report: Any) -> None:
    print(json.dumps(report, indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A header that starts with `>` is of a column of numbers."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(h.lstrip(">"), justify="right" if h[0] == ">" else "left", overflow="fold") for h in headers)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*(f"{cell:,}" if isinstance(cell, int) else printable(str(cell)) for cell in row))
    Console(markup=False, emoji=False, highlight=False).print(table)
