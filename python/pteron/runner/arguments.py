"""From the arguments of a call, nested and by keyword, to the method's flat list of inputs."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..errors import Error
from ..formats.nesting import Key, Pattern, Signature, children


def flattened(method: str, signature: Signature, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> list[Any]:
    try:
        given = _bound(signature, arguments, keywords)
        parts = (_leaves(pattern, given[key], f"argument {key!r}") for key, pattern in signature.parameters.items())
        return [leaf for part in parts for leaf in part]
    except Error as error:
        raise Error(f"{method}: {error}") from None


def _bound(signature: Signature, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> dict[Key, Any]:
    """The argument for each parameter."""
    names = [key for key in signature.parameters if isinstance(key, str)]
    if unknown := [name for name in keywords if name not in names]:
        known = f"its keywords are {_listed(names)}" if names else "the file records no names: give them by position"
        raise Error(f"has no input {unknown[0]!r}: {known}")
    if len(arguments) > signature.positional:
        keyword_only = list(signature.parameters)[signature.positional :]
        rest = f", and {_listed(keyword_only)} by keyword" if keyword_only else ""
        raise Error(f"got {len(arguments)} arguments by position, but takes {signature.positional}{rest}")
    given: dict[Key, Any] = dict(zip(signature.parameters, arguments, strict=False))
    if twice := [name for name in keywords if name in given]:
        raise Error(f"got {twice[0]!r} both by position and by keyword")
    given.update(keywords.items())
    if missing := [key for key in signature.parameters if key not in given]:
        raise Error(f"argument {missing[0]!r} is missing")
    return given


def _leaves(pattern: Pattern, given: Any, where: str) -> Iterator[Any]:
    if isinstance(pattern, int):
        yield given
        return
    items = _by_key(pattern, given, where) if isinstance(pattern, dict) else _by_position(pattern, given, where)
    for key, child in children(pattern).items():
        yield from _leaves(child, items[key], f"{where}[{key!r}]")


def _by_key(pattern: dict[Key, Pattern], given: Any, where: str) -> Any:
    if dataclasses.is_dataclass(given):  # the exporter leaves out the fields that are None
        fields = {field.name: getattr(given, field.name) for field in dataclasses.fields(given)}
        given = {name: value for name, value in fields.items() if value is not None or name in pattern}
    if not isinstance(given, Mapping):
        raise Error(f"{where} is {type(given).__name__}, but must be a dict with the keys {_listed(pattern)}")
    if set(given) != set(pattern):
        raise Error(f"{where} has the keys {_listed(given)}, but must have {_listed(pattern)}")
    return given


def _by_position(pattern: Sequence[Pattern], given: Any, where: str) -> Any:
    if not isinstance(given, tuple | list):
        raise Error(f"{where} is {type(given).__name__}, but must be a tuple or a list of {len(pattern)}")
    if len(given) != len(pattern):
        raise Error(f"{where} has {len(given)} items, but must have {len(pattern)}")
    return given


def _listed(keys: Iterable[Any]) -> str:
    return ", ".join(map(repr, keys)) or "none"
