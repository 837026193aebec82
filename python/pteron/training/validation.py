"""The loss and the metric on rows that are not trained on, and the search for a row that a model refuses."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import formats
from ..compiler.differentiate.prediction import evaluation, require_straight
from ..compiler.plan import plan
from ..errors import Error
from ..formats.training_layout import name_state, require_layouts
from ..ir.graph import Method, Model, Operand
from ..runner.program import load
from .accuracy import Accuracy
from .dataset import Dataset
from .loss_graph import LossGraph
from .trainer import Trainer

_MOST_LABELS_LOOKED_AT = 2**22


class Scores(NamedTuple):
    """What was not measured is NaN."""

    loss: float = math.nan
    accuracy: float = math.nan
    mean_absolute_error: float = math.nan


class Validator:
    """It runs the loss as in evaluation, in a program of its own that takes the trainer's state as further inputs.

    So it changes nothing in the trainer. Making one raises the reason if the loss cannot be run so.
    """

    def __init__(self, trainer: Trainer, threads: int = 1) -> None:
        model, name = trainer._exported(), trainer._method.name
        name_state(model)
        method = model.methods[name]
        require_straight(method)
        results = method.outputs[: require_layouts(model)[name].gradients]
        self.graph: LossGraph | None = None
        with contextlib.suppress(Error):  # the loss alone is then measured
            self.graph = LossGraph(method, results)
        self.accuracy: Accuracy | None = None
        self._trainer, self._batch = trainer, method.inputs[0].shape[0]
        self._difference = self.graph.difference() if self.graph else None
        outputs: list[Operand] = [results[0], self.graph.scores if self.graph else None, self._difference]
        self._load(evaluation(method, outputs, may_draw=True), model, threads)

    def _load(self, method: Method, model: Model, threads: int) -> None:
        live = self._trainer._live_state()
        state = [tensor for tensor in dict.fromkeys(method.tensors()) if tensor.state]
        self._state = [live[tensor.name] for tensor in state if tensor.name in live]
        for tensor in state:
            tensor.state, tensor.shared, tensor.place, tensor.external = False, False, None, False
            if tensor.name in live:
                tensor.data, tensor.name = None, ""
                method.inputs.append(tensor)
        whole = Model({"forward": replace(method, name="forward", memory={})}, optimized=model.optimized)
        self._program = load(formats.write(plan(whole)), threads=threads)

    def choose_metric(self, data: Dataset) -> None:
        """It is the accuracy, if the last input holds labels that the model predicts."""
        if self.graph and len(data.columns) > 1:
            labels = data.columns[-1]
            stride = math.ceil(labels.stored.size / _MOST_LABELS_LOOKED_AT)
            with contextlib.suppress(Error):
                self.accuracy = Accuracy.of(self.graph, labels.convert(labels.stored[::stride]))

    def measure(self, data: Dataset) -> Scores:
        """Each row counts once, however the rows fill the batches."""
        self._program.reset()
        losses, errors, sizes, right, counted = [], [], [], 0, 0
        for rows in self._groups(data):
            inputs = self._filled(rows).inputs()
            try:
                loss, scores, difference = self._run(inputs)
            except Error as error:
                raise self.blame(rows, error) from None
            if self.accuracy:
                hits, counts = self.accuracy.judge(scores, inputs[-1])
                right, counted = right + hits[: len(rows)].sum(), counted + counts[: len(rows)].sum()
                if not counts.any():
                    continue  # the mean of no terms is NaN
            losses.append(np.mean(loss, dtype=np.float64))
            errors.append(
                math.nan if self.accuracy or difference is None else np.abs(difference).mean(dtype=np.float64)
            )
            sizes.append(len(rows))
        if not sizes:
            raise Error("the loss ignores every label of the validation rows")
        mean_loss, mean_error = (float(np.average(each, weights=sizes)) for each in (losses, errors))
        return Scores(mean_loss, float(right / counted) if counted else math.nan, mean_error)

    def _groups(self, data: Dataset) -> Iterator[Dataset]:
        """Whole batches, and then the rest in groups that fill a batch evenly when they are repeated."""
        start = 0
        for size in (size for size in range(self._batch, 0, -1) if self._batch % size == 0):
            while start + size <= len(data):
                yield data[start : start + size]
                start += size

    def _filled(self, rows: Dataset) -> Dataset:
        return rows[np.arange(self._batch) % len(rows)]

    def _run(self, inputs: list[Any]) -> list[Any]:
        return self._program.run(*inputs, *self._state)

    def check_labels(self, data: Dataset) -> None:
        """Try the rows with the least and the greatest label, so that one out of range is found before any step."""
        labels = data.columns[-1].stored
        if len(data.columns) > 1 and labels.dtype.kind in "iu" and labels.size:
            rows = labels.reshape(len(labels), -1)[data.rows]
            for at in rows.max(1).argmax(), rows.min(1).argmin():
                if problem := self._refusal(data[at : at + 1]):
                    raise Error(f"{data[at : at + 1].row_names()[0]}: {problem}")

    def blame(self, rows: Dataset, error: Error) -> Error:
        """The error of a batch, with the row that fails by itself if there is one."""
        alone = [rows[at : at + 1] for at in range(len(rows))]
        for row in alone:
            if problem := self._refusal(row):
                return Error(f"{row.row_names()[0]}: {problem}")
        bad = [row for row in alone if not np.isfinite(self._run(self._filled(row).inputs())[0]).all()]
        if 0 < len(bad) < len(rows):
            return Error(f"{bad[0].row_names()[0]}: {error}")
        return failed_batch(rows, error)

    def _refusal(self, row: Dataset) -> str | None:
        inputs = self._filled(row).inputs()
        try:
            self._run(inputs)
        except Error as error:
            count = self.graph.class_count() if self.graph and self.accuracy else None
            ignored = self.graph.ignored_labels() if self.graph else []
            strays = [x for x in np.unique(inputs[-1]).tolist() if count and x not in range(count) and x not in ignored]
            return (
                f"the label is {strays[0]}, but the model's {count} classes are numbered from 0"
                if strays
                else str(error)
            )
        return None


def failed_batch(rows: Dataset, error: Error) -> Error:
    others = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
    hint = ". Look at the scale of the data, or lower the learning rate" if "not finite" in str(error) else ""
    return Error(f"{error}, on {rows.row_names()[0]}{others}{hint}")
