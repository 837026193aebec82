"""Labels in the form that a loss takes: names become numbers, and numbers one-hot rows or the reverse."""

import math
import unicodedata

import numpy as np

from ...dtypes import Array, kind
from ...errors import Error
from ...ir.graph import Tensor
from .examples import Folder, Labels
from .reading import listed


def find_classes(labels: Labels | None, count: int | None) -> list[str] | None:
    """The name of each class, by its number. None if the labels are numbers. `count` is how many the model has.

    Names are sorted. Folders named by numbers that the model has keep them, even if some are missing.
    """
    if not labels or not labels.are_text:
        return None
    names: list[str] = np.unique(labels.values).tolist()
    if all(name.isascii() and name.isdigit() for name in names):
        by_number = {int(name): name for name in names}
        if count and max(by_number) < count and len(by_number) == len(names):
            return [by_number.get(number, str(number)) for number in range(count)]
        return sorted(names, key=int)
    if not isinstance(labels.source, Folder):
        _require_one_spelling(labels, names)
    return names


def _require_one_spelling(labels: Labels, names: list[str]) -> None:
    """A slip of the hand would become a class. Single letters may differ in case alone."""
    spellings: dict[str, str] = {}
    for name in (name for name in names if len(name) > 1):
        plain = "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
        if (other := spellings.setdefault(plain, name)) != name:
            rare, usual = sorted((name, other), key=lambda each: np.count_nonzero(labels.values == each))
            raise Error(f"{_first(labels, labels.values == rare)} has the label {rare!r}, but others have {usual!r}")


def numbered(labels: Labels, classes: list[str] | None) -> Labels:
    if not labels.are_text and not classes:
        return labels
    if not labels.are_text or not classes:
        raise Error(f"the labels of {labels.source.path} and those to train on must both be names, or both be numbers")
    names, places = np.unique(labels.values, return_inverse=True)
    numbers = {name: number for number, name in enumerate(classes)}
    values = np.array([numbers.get(name, -1) for name in names.tolist()])[places].reshape(labels.values.shape)
    if (is_unknown := values < 0).any():
        found = f"{_first(labels, is_unknown)} has the label {str(labels.values[is_unknown][0])!r}"
        raise Error(f"{found}, but the classes are {listed(classes)}")
    return Labels(values, labels.source)


def is_one_hot(values: Array) -> Array:
    """For each row along the last dimension."""
    return np.asarray(((values == 1).sum(-1) == 1) & ((values == 0).sum(-1) == values.shape[-1] - 1))


def as_target(labels: Labels, target: Tensor, class_count: int | None) -> Array | None:
    """Only floats are rounded. None if the rows have another shape than any that stands for the target."""
    values, row = labels.values, target.shape[1:]
    given, wanted = ([size for size in shape if size != 1] for shape in (values.shape[1:], row))
    is_flat = len(given) == 1 or len(wanted) == 1
    if given == wanted or (is_flat and math.prod(given) == math.prod(wanted)):
        pass
    elif kind(target.dtype) == "integer" and given[:-1] == wanted and class_count in (None, given[-1]):
        values = values.reshape(len(values), *given)
        _refuse(labels, ~is_one_hot(values), "is not one-hot, but the loss takes the number of one class")
        values = values.argmax(-1)
    elif not given and len(wanted) == 1:
        is_class = np.isin(values, np.arange(wanted[0]))
        _refuse(labels, ~is_class, f"is not the number of a class, from 0 to {wanted[0] - 1}")
        values = np.eye(wanted[0])[values.astype(int)]
    else:
        return None
    with np.errstate(all="ignore"):
        converted = values.astype(target.dtype)
    if kind(target.dtype) in ("bool", "integer"):
        _refuse(labels, converted != values, f"does not fit {target.dtype.name}, which the loss takes")
    return converted.reshape(len(values), *row)


def _first(labels: Labels, is_bad: Array) -> str:
    return labels.source.row_name(int(np.argwhere(is_bad)[0, 0]))


def _refuse(labels: Labels, is_bad: Array, problem: str) -> None:
    if is_bad.any():
        label = labels.values[np.argwhere(is_bad)[0, 0]].astype(float).ravel()
        text = listed([f"{number:g}" for number in label])
        raise Error(f"{_first(labels, is_bad)}: the label {text if len(label) == 1 else f'[{text}]'} {problem}")
