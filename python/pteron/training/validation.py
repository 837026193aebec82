"""The loss and the metric on rows that are not trained on, and the search for a row that a model refuses."""

import contextlib
import functools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .. import formats
from ..compiler.differentiate.prediction import evaluation, require_straight
from ..compiler.plan import plan
from ..dtypes import Array
from ..errors import Error
from ..formats.training_layout import name_state, require_layouts
from ..ir.graph import Method, Model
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


def _make_inputs(method: Method, live: dict[str, Array]) -> list[Array]:
    """The state that the trainer has becomes further inputs, whose values are returned. The rest is frozen."""
    values = []
    for tensor in [tensor for tensor in dict.fromkeys(method.tensors()) if tensor.state]:
        tensor.state, tensor.shared, tensor.place, tensor.external = False, False, None, False
        if tensor.name in live:
            values.append(live[tensor.name])
            tensor.data, tensor.name = None, ""
            method.inputs.append(tensor)
    return values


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
        self._trainer = trainer  # which owns the memory of the state
        self._batch = method.inputs[0].shape[0]
        measured = [self.graph.scores, self.graph.difference()] if self.graph else [None, None]
        method = evaluation(method, [results[0], *measured], may_draw=True)
        self._state = _make_inputs(method, trainer._live_state())
        whole = Model({"forward": replace(method, name="forward", memory={})}, optimized=model.optimized)
        optimized = load(formats.write(plan(whole)))._program
        self._load = functools.partial(load, optimized, optimize=False, threads=threads)
        self._program = self._load()

    def choose_metric(self, data: Dataset) -> None:
        """It is the accuracy, if the last input holds labels that the model predicts."""
        if self.graph and len(data.columns) > 1:
            labels = data.columns[-1]
            stride = math.ceil(labels.stored.size / _MOST_LABELS_LOOKED_AT)
            with contextlib.suppress(Error):
                self.accuracy = Accuracy.of(self.graph, labels.convert(labels.stored[::stride]))

    def measure(self, data: Dataset) -> Scores:
        """Each row counts once, however the rows fill the batches."""
        self._program = self._load()  # so that it draws the same random numbers each time
        losses, errors, sizes, right, counted = [], [], [], 0, 0
        for rows in self._groups(data):
            try:
                loss, scores, difference, labels = self._run(rows)
            except Error as error:
                raise self.blame(rows, error) from None
            if self.accuracy:
                hits, counts = self.accuracy.judge(scores, labels)
                right += int(hits[: len(rows)].sum())
                counted += int(counts[: len(rows)].sum())
                if not counts.any():
                    continue  # the mean of no terms is NaN
            has_error = not self.accuracy and difference is not None
            losses.append(np.mean(loss, dtype=np.float64))
            errors.append(np.abs(difference).mean(dtype=np.float64) if has_error else math.nan)
            sizes.append(len(rows))
        if not sizes:
            raise Error("the loss ignores every label of the validation rows")
        mean_loss, mean_error = (float(np.average(each, weights=sizes)) for each in (losses, errors))
        return Scores(mean_loss, right / counted if counted else math.nan, mean_error)

    def _groups(self, data: Dataset) -> Iterator[Dataset]:
        """Whole batches, and then the rest in groups that fill a batch evenly when they are repeated."""
        start = 0
        for size in (size for size in range(self._batch, 0, -1) if self._batch % size == 0):
            while start + size <= len(data):
                yield data[start : start + size]
                start += size

    def _run(self, data: Dataset, start: int = 0) -> list[Any]:
        """The loss, the scores, their difference from the targets, and the labels, for one batch."""
        inputs = data.batch_from(start, self._batch).inputs()
        return [*self._program.run(*inputs, *self._state), inputs[-1]]

    def check_rows(self, data: Dataset) -> str | None:
        """Try those that are likely to fail, before any step. A model may mask a NaN, which then gets a remark."""
        labels = data.columns[-1].stored
        if len(data.columns) > 1 and labels.dtype.kind in "iu" and labels.size:
            rows = labels.reshape(len(labels), -1)[data.rows]
            for at in int(rows.max(1).argmax()), int(rows.min(1).argmin()):
                self._require_accepted(data[at : at + 1])
        if (start := data.first_not_finite()) is None:
            return None
        found = f"{data.name(start)} has a number that is not finite"
        if not self._has_finite_loss(data, start):
            raise Error(found)
        return f"{found}, but the loss is finite all the same"

    def blame(self, rows: Dataset, error: Error) -> Error:
        """The error of a batch, with the row that fails by itself if there is one."""
        alone = [rows[at : at + 1] for at in range(len(rows))]
        for row in alone:
            self._require_accepted(row)
        bad = [row for row in alone if not self._has_finite_loss(row)]
        return failed_batch(bad[0] if 0 < len(bad) < len(rows) else rows, error)

    def _has_finite_loss(self, data: Dataset, start: int = 0) -> bool:
        return bool(np.isfinite(self._run(data, start)[0]).all())

    def _require_accepted(self, row: Dataset) -> None:
        try:
            self._run(row)
        except Error as error:
            raise Error(f"{row.name(0)}: {self._label_out_of_range(row) or error}") from None

    def _label_out_of_range(self, row: Dataset) -> str | None:
        if not self.accuracy or not self.graph or not (count := self.graph.class_count()):
            return None
        strays = np.setdiff1d(row.inputs()[-1], [*range(count), *self.graph.ignored_labels()])
        return f"the label is {strays[0]}, but the model's {count} classes are numbered from 0" if strays.size else None


def failed_batch(rows: Dataset, error: Error) -> Error:
    if (at := rows.first_not_finite()) is not None:
        return Error(f"{rows.name(at)} has a number that is not finite: {error}")
    others = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
    hint = ". Look at the scale of the data, or lower the learning rate" if "not finite" in str(error) else ""
    return Error(f"{rows.name(0)}{others}: {error}{hint}")
