"""Turn `self.buffer = value` and `tensor.data = value` into writes to the old tensor, which is a program's state."""

from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from ..errors import Error


def store_assigned(before: dict[str, Any], after: dict[str, Any], results: Any) -> Any:
    """The two have the module's tensors by name. Returns the results, safe from the writes."""
    assigned = {name: after.get(name) for name, tensor in before.items() if after.get(name) is not tensor}
    if not assigned:
        return results
    for name, new in assigned.items():
        _require_alike(before[name], new, repr(name))
    with torch.no_grad():
        results, assigned = tree_map_only(torch.Tensor, torch.clone, (results, assigned))
        for name, value in assigned.items():
            before[name].copy_(value)
    return results


class DataAssignments(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """With `detaches`, `data` is read as `detach()`, which torch.export can follow. Only autograd tells them apart."""

    def __init__(self, detaches: bool = False) -> None:
        super().__init__()
        self._data = torch.Tensor.detach if detaches else torch.Tensor.data.__get__

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function == torch.Tensor.data.__get__:
            return self._data(*args)
        if function != torch.Tensor.data.__set__:
            return function(*args, **kwargs or {})
        tensor, value = args
        _require_alike(tensor, value, "a tensor's `data`")
        self._data(tensor).copy_(value.detach())
        return None


def _require_alike(old: Any, new: Any, name: str) -> None:
    if new is None or (new.dtype, new.shape) != (old.dtype, old.shape):
        raise Error(
            f"forward gives {name} another dtype or shape, but a program's state keeps both. Register it as it "
            "will be, or call the module once before the export"
        )
