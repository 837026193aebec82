"""Read and write programs (.pte) and their external data (.ptd). docs/format.md describes both."""

from ..ir.graph import Label, Method, Node, View
from .container import VERSION
from .data import read_data, write_data
from .outline import MethodSummary, summary, trace
from .reader import read
from .writer import write, write_parts

__all__ = [
    "VERSION",
    "MethodSummary",
    "instructions",
    "read",
    "read_data",
    "summary",
    "trace",
    "write",
    "write_data",
    "write_parts",
]


def instructions(method: Method) -> list[Node]:
    """The nodes that are instructions, numbered as in the file."""
    return [node for node in method.nodes if not isinstance(node, View | Label)]
