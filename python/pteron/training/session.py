"""Epochs over a data set, in an order that the step count fixes, so that a resumed run equals an unbroken one."""

import io
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Error
from ..files import read_numpy, write_atomically
from .dataset import Dataset
from .trainer import Trainer
from .validation import Scores, failed_batch

VERSION = 1
_SCORE_KEYS = ("validation_losses", "accuracies", "mean_absolute_errors")  # the first release stored only accuracies


class Session:
    """`settings` is text that a resumed run must have alike."""

    def __init__(self, trainer: Trainer, data: Dataset, batch: int, seed: int, settings: str) -> None:
        if len(data) < batch:
            raise Error(f"there are {len(data)} examples to train on, but a batch has {batch}")
        self.trainer, self.data, self.batch, self.seed = trainer, data, batch, seed
        self.steps_per_epoch = len(data) // batch
        self.losses: list[float] = []  # of each step
        self.scores: list[Scores] = []  # after each epoch
        self._settings = f"{settings}, data {data.checksums()}"

    def rest_of_epoch(self, blame: Callable[[Dataset, Error], Error] = failed_batch) -> Iterator[float]:
        """Yields each step's loss. The rows that fill no batch differ from epoch to epoch."""
        epoch, done = divmod(self.trainer.steps, self.steps_per_epoch)
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.data))
        for rows in order[: self.steps_per_epoch * self.batch].reshape(-1, self.batch)[done:]:
            try:
                loss = self.trainer.step(*self.data[rows].inputs())[0]
            except Error as error:
                raise blame(self.data[rows], error) from None
            self.losses.append(float(np.mean(loss)))
            yield self.losses[-1]

    def history(self) -> dict[str, list[float]]:
        """Each of the scores, epoch by epoch. One that was never measured is empty."""
        columns = ([scores[at] for scores in self.scores] for at in range(len(_SCORE_KEYS)))
        return {key: [] if np.isnan(column).all() else column for key, column in zip(_SCORE_KEYS, columns, strict=True)}

    def epoch_losses(self) -> list[float]:
        starts = range(0, len(self.losses), self.steps_per_epoch)
        return [float(np.mean(self.losses[start : start + self.steps_per_epoch])) for start in starts]

    def save(self, path: Path) -> None:
        checkpoint, file = np.frombuffer(self.trainer._checkpoint(), np.uint8), io.BytesIO()
        history: dict[str, Any] = {"losses": self.losses, **self.history()}
        np.savez(file, version=VERSION, settings=self._settings, checkpoint=checkpoint, **history)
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
            self.losses = stored["losses"].tolist()
            unmeasured = [math.nan] * (len(self.losses) // self.steps_per_epoch)
            columns = [stored.get(key, np.empty(0)).tolist() or unmeasured for key in _SCORE_KEYS]
            self.scores = list(map(Scores, *columns))
        except (KeyError, ValueError):
            raise Error(f"{path} is not a checkpoint of `pteron train`") from None
