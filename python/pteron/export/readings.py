"""Find where Python reads a tensor's values. A trace keeps the answer that the examples gave, and not the question."""

import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from .subject import tensors_of

aten = torch.ops.aten

_NUMBERS = (aten._local_scalar_dense, aten.is_nonzero, aten.equal, aten.allclose)
_SHAPED_BY_VALUES = (aten.nonzero, aten.masked_select, aten.index)
_PLUMBING = (Path(__file__).parents[1], Path(torch.__file__).parent)

_OF_NUMBER = (
    "Python reads the value of a tensor{where}, and the program would keep the value that it had on the examples. "
    "Compute with the tensor itself, as with torch.where. If the value changes no result, pass check=False"
)
_OF_SHAPE = (
    "the shape of a tensor depends on the values of a mask{where}, but a training program has fixed shapes. "
    "Use torch.where, or multiply by the mask. If it always selects as many elements, pass check=False"
)


class Reading(NamedTuple):
    tensor: Any
    problem: str  # if the tensor can change
    question: int | None = None  # its number among those whose answer is a bool


class Readings(TorchDispatchMode):  # type: ignore[misc]
    """Collects them. The question numbered `denied` gets the opposite answer."""

    def __init__(self, denied: int | None = None) -> None:
        super().__init__()
        self.found: list[Reading] = []
        self._denied, self._questions = denied, 0

    def note(self, tensors: Iterable[Any], problem: str = _OF_NUMBER, question: int | None = None) -> None:
        for tensor in tensors:
            where = source_line(traceback.extract_stack())
            self.found.append(Reading(tensor.detach().clone(), problem.format(where=where), question))

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if op.overloadpacket in _NUMBERS:
            return self._answer(op, args, kwargs or {})
        if op.overloadpacket in _SHAPED_BY_VALUES:
            selectors = tensors_of(args[-1])
            is_index = op.overloadpacket is aten.index
            self.note((x for x in selectors if not is_index or x.dtype in (torch.bool, torch.uint8)), _OF_SHAPE)
        return op(*args, **kwargs or {})

    def _answer(self, op: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        with _disable_current_modes():
            answer = op(*args, **kwargs)
        if not isinstance(answer, bool):
            self.note(tensors_of(args))
            return answer
        self._questions += 1
        self.note(tensors_of(args), question=self._questions)
        return answer != (self._questions == self._denied)


def source_line(frames: traceback.StackSummary) -> str:
    """Words for the innermost line of the user's own code that runs within the export, if there is one."""
    paths = [Path(frame.filename) for frame in frames]
    start = next((at for at, path in enumerate(paths) if path.is_relative_to(_PLUMBING[0])), len(paths))
    for frame, path in reversed(list(zip(frames, paths, strict=True))[start:]):
        is_library = any(map(path.is_relative_to, _PLUMBING)) or "executorch" in path.parts
        if frame.line and not is_library and path.name != "contextlib.py" and path.is_file():
            return f" (at {frame.filename!r}, line {frame.lineno}: {frame.line!r})"
    return ""
