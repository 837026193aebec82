"""What a method's inputs and outputs are called, and how they are nested.

A program's inputs and outputs are flat lists. For each list, ExecuTorch records how PyTorch had nested it, as the JSON
of a pytree spec. Here that becomes a pattern: the same tuples, lists and dicts, with a position in the flat list at
each leaf. So for `forward(x, mask=m)` that returns `{"logits": y, "states": (h, c)}`:

    parameters   {0: 0, "mask": 1}
    results      {"logits": 0, "states": (1, 2)}

A .tflite has no nesting, but has a name for each input and output.
"""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..ir.graph import Model
from .int8_ends import end_names
from .training_layout import PREFIX

Key = int | str
Pattern = int | tuple["Pattern", ...] | list["Pattern"] | dict[Key, "Pattern"]
Names = Sequence[str | None]

_LISTS = ("builtins.list", "torch.fx.immutable_collections.immutable_list")
_DEEPEST = 32


class Record(dict[Key, Any]):
    """A dict that also gives its items as attributes. It stands for a dataclass or a ModelOutput of transformers."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no {name!r} among {', '.join(map(repr, self))}")
        return self[name]


class Signature(NamedTuple):
    parameters: dict[Key, Pattern]  # by name, or by position where there is none
    positional: int  # how many of the first may be given by position
    results: Pattern
    input_names: Names
    output_names: Names


def signature_of(model: Model, method: str) -> Signature:
    """A spec that does not fit the method, or that is in an unknown notation, counts as none."""
    (input_spec, output_spec), (inputs, outputs) = model.methods[method].containers, end_names(model, method)
    parameters, positional = _parameters(input_spec, inputs)
    # The exporter puts the inputs that a method changes before its results, and gradients after them.
    trains = any(name.startswith(PREFIX) for name in model.methods)
    results = _results(output_spec, outputs, most_skipped=0 if trains else len(inputs))
    return Signature(parameters, positional, results, _names(parameters, inputs), _names(results, outputs))


def children(pattern: Pattern) -> dict[Key, Pattern]:
    """By key or by position. A leaf has none."""
    if isinstance(pattern, int):
        return {}
    return pattern if isinstance(pattern, dict) else dict(enumerate(pattern))


def nested(pattern: Pattern, values: Sequence[Any]) -> Any:
    """The pattern with a value in place of each position."""
    if isinstance(pattern, int):
        return values[pattern]
    if isinstance(pattern, dict):
        return type(pattern)({key: nested(child, values) for key, child in pattern.items()})
    return type(pattern)(nested(child, values) for child in pattern)


def _parameters(spec: str, names: Names) -> tuple[dict[Key, Pattern], int]:
    match _parsed(spec):
        case (tuple(arguments), dict(keywords)), count if count == len(names) and _are_names(list(keywords)):
            return children(arguments) | keywords, len(arguments)
    return children(_flat(names)), len(names)


def _results(spec: str, names: Names, most_skipped: int) -> Pattern:
    pattern, count = _parsed(spec)
    if pattern is not None and 0 <= len(names) - count <= most_skipped:
        shifted: Pattern = nested(pattern, range(len(names) - count, len(names)))
        return shifted
    return 0 if len(names) == 1 else _flat(names)


def _flat(names: Names) -> Pattern:
    if names and _are_names(names):
        return {str(name): position for position, name in enumerate(names)}
    return tuple(range(len(names)))


def _are_names(keys: Sequence[Any]) -> bool:
    return all(isinstance(key, str) for key in keys) and len(set(keys)) == len(keys)


def _names(pattern: Pattern, given: Names) -> Names:
    """The keys that lead to each leaf, joined by dots, if one of them is a word."""
    names = list(given)
    for position, path in _paths(pattern):
        if any(isinstance(key, str) for key in path):
            names[position] = ".".join(map(str, path))
    return names


def _paths(pattern: Pattern, path: tuple[Key, ...] = ()) -> Iterator[tuple[int, tuple[Key, ...]]]:
    if isinstance(pattern, int):
        yield pattern, path
    for key, child in children(pattern).items():
        yield from _paths(child, (*path, key))


def _parsed(spec: str) -> tuple[Pattern | None, int]:
    """The pattern, and the number of its leaves."""
    positions = itertools.count()
    try:
        version, root = json.loads(spec)
        return (_pattern(root, positions, 0), next(positions)) if version == 1 else (None, 0)
    except (LookupError, RecursionError, TypeError, ValueError):
        return None, 0


def _pattern(node: dict[str, Any], positions: Iterator[int], depth: int) -> Pattern:
    """No class is imported. One with keys becomes a `Record`, and any other a tuple."""
    if depth > _DEEPEST:
        raise ValueError("it is nested too deeply")
    kind = node["type"]
    if kind is None:
        return next(positions)
    items = [_pattern(child, positions, depth + 1) for child in node["children_spec"]]
    if kind in _LISTS:
        return items
    keys = _keys(node["context"])
    if keys is None or len(keys) != len(items):
        return tuple(items)
    pairs = zip(keys, items, strict=True)
    return dict(pairs) if kind == "builtins.dict" else Record(pairs)


def _keys(context: Any) -> list[Key] | None:
    """Each class has a context of its own. That of a named tuple is only the class's name, with no fields."""
    try:
        context = json.loads(context) if isinstance(context, str) else context
    except ValueError:
        return None
    match context:
        case {"dict_context": keys}:  # a defaultdict
            context = keys
        case [list(keys), list()]:  # a dataclass: its fields, and those that are None
            context = keys
    are_keys = isinstance(context, list) and all(isinstance(key, Key) for key in context)
    return context if are_keys and len(set(context)) == len(context) else None
