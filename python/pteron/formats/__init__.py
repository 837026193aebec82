"""Read and write programs (.pte) and their external data (.ptd). docs/reference/format.md describes both."""

from ..ir.graph import Label, Method, Node, View
from .container import VERSION, is_tflite
from .data import read_data, write_data
from .opening import DataSources, open_data, open_program
from .outline import XNNPACK, MethodSummary, is_final, needs_upgrade, summary, trace
from .reader import read
from .writer import write, write_parts

__all__ = [
    "VERSION",
    "XNNPACK",
    "DataSources",
    "MethodSummary",
    "instructions",
    "is_final",
    "is_tflite",
    "needs_upgrade",
    "open_data",
    "open_program",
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
