"""Epochs over a data set, in an order that the step count fixes, so that a resumed run equals an unbroken one."""

import io
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..dtypes import BFLOAT16, Array, DType, kind
from ..errors import Error
from ..files import read_numpy, write_atomically
from ..ir.graph import Operand, Tensor
from ..runner.inputs import declared_text, type_text
from .trainer import Trainer

VERSION = 1


def _converts(array: Array, dtype: DType, is_labels: bool) -> bool:
    """Floats may be rounded. Other numbers must keep their values, and only labels of yes or no may change kind."""
    if array.dtype.kind not in "biufc" and array.dtype != BFLOAT16:
        return False
    if kind(array.dtype) != kind(dtype) and not (is_labels and array.dtype.kind != "c" and _is_yes_or_no(array)):
        return False
    return kind(dtype) in ("floating", "complex") or bool((array.astype(dtype) == array).all())


def _is_yes_or_no(array: Array) -> bool:
    return bool(np.isin(array, (-1, 0, 1)).all())


def columns(arrays: Sequence[Array], declared: Sequence[Operand]) -> list[Array]:
    """One array for each input, with a row for each example. Only what is exact or plain rounding is converted."""
    tensors = [each for each in declared if isinstance(each, Tensor) and each.shape]
    if len(tensors) != len(declared) or len({tensor.shape[0] for tensor in tensors}) != 1:
        raise Error("the program's inputs must all be tensors that start with the batch dimension")
    if len(arrays) != len(tensors):
        raise Error(
            f"the data has {len(arrays)} arrays, but the program takes {', '.join(map(declared_text, tensors))}"
        )
    fitted = []
    for index, (array, tensor) in enumerate(zip(arrays, tensors, strict=True)):
        found = f"array {index} of the data is {type_text(array.dtype, array.shape)}, but"
        if not array.ndim or [n for n in array.shape[1:] if n != 1] != [n for n in tensor.shape[1:] if n != 1]:
            raise Error(f"{found} each row must have the shape {list(tensor.shape[1:])}")
        if len(array) != len(arrays[0]):
            raise Error(f"{found} array 0 has {len(arrays[0])} rows")
        if not _converts(array, tensor.dtype, is_labels=0 < index == len(arrays) - 1):
            raise Error(f"{found} must be {tensor.dtype.name}: convert it, scaled as the model expects")
        fitted.append(array.astype(tensor.dtype, copy=False).reshape(len(array), *tensor.shape[1:]))
    return fitted


class Session:
    """`settings` is text that a resumed run must have alike."""

    def __init__(self, trainer: Trainer, data: list[Array], batch: int, seed: int, settings: str) -> None:
        if len(data[0]) < batch:
            raise Error(f"there are {len(data[0])} examples to train on, but a batch has {batch}")
        self.trainer, self.data, self.batch, self.seed = trainer, data, batch, seed
        self.steps_per_epoch = len(data[0]) // batch
        self.losses: list[float] = []  # of each step
        self.accuracies: list[float] = []  # after each epoch
        self._settings = f"{settings}, data {[zlib.crc32(column.tobytes()) for column in data]}"

    def rest_of_epoch(self) -> Iterator[float]:
        """Yields each step's loss. The rows that fill no batch differ from epoch to epoch."""
        epoch, done = divmod(self.trainer.steps, self.steps_per_epoch)
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.data[0]))
        for rows in order[: self.steps_per_epoch * self.batch].reshape(-1, self.batch)[done:]:
            self.losses.append(float(np.mean(self.trainer.step(*(column[rows] for column in self.data))[0])))
            yield self.losses[-1]

    def epoch_losses(self) -> list[float]:
        starts = range(0, len(self.losses), self.steps_per_epoch)
        return [float(np.mean(self.losses[start : start + self.steps_per_epoch])) for start in starts]

    def save(self, path: Path) -> None:
        checkpoint, file = np.frombuffer(self.trainer._checkpoint(), np.uint8), io.BytesIO()
        np.savez(
            file, version=VERSION, settings=self._settings, checkpoint=checkpoint,
            losses=self.losses, accuracies=self.accuracies,
        )  # fmt: skip
        write_atomically(path, file.getvalue())

    def made(self, path: Path) -> bool:
        """Whether the file is of a run with these settings and rows."""
        return str(read_numpy(path).get("settings")) == self._settings

    def resume(self, path: Path) -> None:
        stored = read_numpy(path)
        try:
            if stored["version"] != VERSION:
                raise Error(f"{path} has version {stored['version']}, but the newest known is {VERSION}: update Pteron")
            if stored["settings"] != self._settings:
                raise Error(f"{path} is of a run with {stored['settings']}, but this one has {self._settings}")
            self.trainer.load_checkpoint(stored["checkpoint"].tobytes())
            self.losses, self.accuracies = stored["losses"].tolist(), stored["accuracies"].tolist()
        except (KeyError, ValueError):
            raise Error(f"{path} is not a checkpoint of `pteron train`") from None
