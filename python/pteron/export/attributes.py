"""State that a module keeps in plain Python attributes, where a program cannot follow it.

Much of it is harmless, such as a count of calls or the last attention map. To tell, it is set to what it might be much
later, and the results must stay the same.
"""

from collections import deque
from collections.abc import Iterable
from typing import Any

import torch

from .subject import Subject

_LATE_COUNT = 504_000 - 1  # past any warm-up, and one short of a multiple of every usual period
_LATE_LENGTH = 1000
_OF_EVERY_MODULE = set(vars(torch.nn.Module()))

Attribute = tuple[str, str]  # the path of its module, and its name
Contents = dict[Attribute, list[Any]]
Changes = dict[Attribute, bool]  # whether it gets longer


def contents(subject: Subject) -> Contents:
    """The items of each attribute, or else the attribute itself."""
    return {
        (path, name): _items(value)
        for path, module in subject.modules().items()
        for name, value in vars(module).items()
        if name not in _OF_EVERY_MODULE
    }


def changes(before: Contents, after: Contents) -> Changes:
    found = {}
    for attribute, items in after.items():
        earlier = before.get(attribute, [])
        if list(map(_identity, items)) != list(map(_identity, earlier)):
            found[attribute] = len(items) > len(earlier)
    return found


def age(subject: Subject, changing: Changes) -> None:
    modules = subject.modules()
    for (path, name), grows in changing.items():
        if name in (values := vars(modules[path])):
            values[name] = _aged(values[name])
            if grows and isinstance(values[name], list | deque):
                values[name] *= _LATE_LENGTH


def names(attributes: Iterable[Attribute]) -> str:
    return ", ".join(repr(f"{path}.{name}".lstrip(".")) for path, name in sorted(attributes)[:5])


def _items(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple | deque) else [value]


def _identity(value: Any) -> Any:
    return repr(value) if isinstance(value, int | float | str | torch.dtype | torch.device) else id(value)


def _aged(value: Any) -> Any:
    if type(value) in (int, float):
        return type(value)(_LATE_COUNT)
    if torch.is_tensor(value) and not isinstance(value, torch.nn.Parameter):
        return (value.detach() + 1).to(value.dtype)
    if type(value) is dict:
        return {key: _aged(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_aged, value))
    return deque(map(_aged, value), value.maxlen) if type(value) is deque else value
