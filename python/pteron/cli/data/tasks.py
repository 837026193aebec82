"""The loss that fits some labels, for a model that has none yet."""

import math
from typing import NamedTuple

import numpy as np

from ...ir.graph import Tensor
from .examples import Folder, Labels
from .labels import find_classes, is_one_hot


class Task(NamedTuple):
    loss: str
    classes: int | None  # the outputs of a new head, if there is to be one


def choose_task(labels: Labels | None, first: Tensor, output: Tensor, given: Task) -> Task:
    """Whatever `given` has is kept. `first` is the model's first input."""
    width = given.classes or math.prod(output.shape[1:])
    is_autoencoder = width == math.prod(first.shape[1:]) and not given.classes
    if not labels or (isinstance(labels.source, Folder) and is_autoencoder and not given.loss):
        return Task(given.loss or "reconstruction", given.classes)
    names = find_classes(labels, max(width, 2))
    if names is None:
        return Task(given.loss or _loss_for_numbers(labels, width), given.classes)
    is_binary = width == 1 and len(names) == 2
    loss = given.loss or ("binary_cross_entropy" if is_binary else "cross_entropy")
    keeps_head = len(names) == width or loss == "reconstruction" or (is_binary and loss != "cross_entropy")
    return Task(loss, given.classes or (None if keeps_head else len(names)))


def _loss_for_numbers(labels: Labels, width: int) -> str:
    rows = labels.values.reshape(len(labels.values), -1)
    if rows.shape[1] != width or (width > 1 and is_one_hot(rows).all()):
        return "cross_entropy"
    return "binary_cross_entropy" if np.isin(rows, (0, 1)).all() else "squared_error"
