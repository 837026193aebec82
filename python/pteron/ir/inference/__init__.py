"""The dtype and shape of each result of a call, from its arguments.

An operator has one rule. It is the first that is registered under the operator's name, one of its traits, or its
family, so most operators need no line here. A rule checks what the types of the results depend on, and that the
tensors fit together. The kernel checks the rest when it runs.
"""

from ..sizes import ONE, Size
from . import elementwise, indexing, llama, making, movement, normalization, products, reduction, sequences, sliding  # noqa: F401
from .arguments import Known, Scalar, Type, UndecidedError
from .rules import check_call, infer, rule
from .shapes import Shape, Shapes
from .sliding import windows_of

__all__ = [
    "ONE",
    "Known",
    "Scalar",
    "Shape",
    "Shapes",
    "Size",
    "Type",
    "UndecidedError",
    "check_call",
    "infer",
    "rule",
    "windows_of",
]
