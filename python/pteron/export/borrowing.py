"""Run the user's own module, and then put everything back.

A copy of the module would not do: a loss that closes over `model.parameters()`, and a hook on a parameter, know the
original alone.
"""

import contextlib
import copy
import logging
import random
import types
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

_MAPPINGS = (dict, OrderedDict, defaultdict)
_NOT_OWNED = (type, types.ModuleType, types.FunctionType, logging.Logger)


@contextlib.contextmanager
def borrowed(*owners: Any) -> Iterator[None]:
    """Meanwhile the owners' tensors are copies on the CPU. Their attributes and the global generators are restored."""
    with contextlib.ExitStack() as undo:
        undo.enter_context(torch.inference_mode(False))
        undo.enter_context(torch.random.fork_rng([]))
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        undo.callback(torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled())
        torch.backends.mha.set_fastpath_enabled(False)  # it cannot be traced, and it zeroes the rows of padding
        _Loan(undo).take(owners)
        yield


class _Loan:
    def __init__(self, undo: contextlib.ExitStack) -> None:
        self._undo = undo
        self._stand_ins: dict[int, Any] = {}
        self._storages: dict[int, Any] = {}  # so that tensors that share memory still do
        self._pending: list[Any] = []

    def take(self, owners: tuple[Any, ...]) -> None:
        self._stand_in(owners)
        while self._pending:
            self._take_one(self._pending.pop())

    def _stand_in(self, value: Any) -> Any:
        """A parameter stays the same object. Another tensor does not, since a write can tie it into a graph."""
        if type(value) is tuple:
            items = tuple(map(self._stand_in, value))
            return value if _are_same(items, value) else items
        if id(value) not in self._stand_ins:
            if isinstance(value, torch.Tensor) and not isinstance(value, torch.nn.Parameter):
                self._stand_ins[id(value)] = self._copy(value) if value.grad_fn is None else value
            else:
                self._stand_ins[id(value)] = value
                self._pending.append(value)
        return self._stand_ins[id(value)]

    def _copy(self, tensor: Any) -> Any:
        return copy.deepcopy(tensor.detach().cpu(), self._storages)

    def _take_one(self, value: Any) -> None:
        if isinstance(value, torch.nn.Parameter):
            self._undo.callback(_restore_parameter, value, value.data, value.grad)
            self._undo.callback(value.requires_grad_, value.requires_grad)
            value.grad, value.data = None, self._copy(value)
        elif isinstance(value, torch.Generator):
            self._undo.callback(value.set_state, value.get_state())
        elif type(value) in _MAPPINGS:
            self._undo.callback(_refill_mapping, value, dict(value))
            _refill_mapping(value, {key: self._stand_in(item) for key, item in value.items()})
        elif type(value) in (list, deque):
            self._undo.callback(_refill_sequence, value, list(value))
            _refill_sequence(value, [self._stand_in(item) for item in value])
        elif isinstance(value, types.MethodType):
            self._stand_in(value.__self__)
        elif hasattr(value, "__dict__") and not isinstance(value, _NOT_OWNED):
            self._stand_in(vars(value))
            if isinstance(value, torch.nn.Module):
                self._drop_history(value)

    def _drop_history(self, module: Any) -> None:
        """A buffer that an earlier call wrote with gradients on still hangs on that call's graph."""
        for buffer in module._buffers.values():
            if buffer is not None and buffer.grad_fn is not None:
                self._stand_ins[id(buffer)] = self._copy(buffer)


def _are_same(first: Any, second: Any) -> bool:
    return len(first) == len(second) and all(one is other for one, other in zip(first, second, strict=True))


def _restore_parameter(parameter: Any, data: Any, gradient: Any) -> None:
    parameter.grad, parameter.data = None, data
    parameter.grad = gradient


def _refill_mapping(mapping: dict[Any, Any], items: dict[Any, Any]) -> None:
    if not (_are_same(mapping, items) and _are_same(mapping.values(), items.values())):
        mapping.clear()
        mapping.update(items)


def _refill_sequence(sequence: Any, items: list[Any]) -> None:
    if not _are_same(sequence, items):
        sequence.clear()
        sequence.extend(items)
