"""Turn whatever PyTorch or the module raises into a `pteron.Error`."""

import contextlib
import traceback
from collections.abc import Iterator

from ..errors import Error
from .readings import source_line

# By words of PyTorch's message.
_WAYS_ROUND = {
    "data-dependent": "A program cannot follow a Python branch on a tensor's values: use torch.where or torch.cond",
    "modified by an inplace operation": "Clone the tensor that the backward pass needs before it is overwritten",
    "register it as buffer": "State must be in a buffer: use register_buffer",
    "uninitialized parameter": "Call the module once before the export",
}
_OTHERWISE = "Make sure that it runs on these examples in PyTorch, and write that part with plainer tensor operations"


@contextlib.contextmanager
def explained(action: str) -> Iterator[None]:
    """The original stays attached as the cause."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        text, where = str(error).strip(), source_line(traceback.extract_tb(error.__traceback__))
        reason = text.partition("\n")[0][:400].rstrip(".")
        way_round = next((way for words, way in _WAYS_ROUND.items() if words in text), _OTHERWISE)
        raise Error(f"cannot {action}{where}: {type(error).__name__}: {reason}. {way_round}") from error
