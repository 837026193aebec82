"""The losses and the metric of a run, as a picture. This needs the `plot` extra."""

import importlib.util
import io
from pathlib import Path

import numpy as np

from ..errors import Error
from ..files import write_atomically
from .session import Session

_SUFFIXES = (".png", ".svg", ".pdf")


def require_plotting(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise Error(f"{path} must end in one of {', '.join(_SUFFIXES)}")
    if not importlib.util.find_spec("matplotlib"):
        raise Error("a plot needs matplotlib: install Pteron with its `plot` extra")


def write_plot(path: Path, session: Session) -> None:
    from matplotlib.figure import Figure

    figure, losses = Figure(figsize=(7, 4), layout="constrained"), np.array(session.losses)
    epochs, window = np.arange(1, len(losses) + 1) / session.steps_per_epoch, max(1, len(losses) // 50)
    axes = figure.add_subplot(xlabel="epoch")
    axes.set_ylabel("loss", color="C0")
    axes.plot(epochs, losses, "C0", alpha=0.2, linewidth=0.5)
    axes.plot(
        *(np.convolve(each, np.ones(window) / window, "valid") for each in (epochs, losses)), "C0", label="training"
    )
    ends = np.arange(len(session.scores)) + 1
    validation_losses, accuracies, errors = np.array(session.scores).reshape(-1, 3).T
    if np.isfinite(validation_losses).any():
        axes.plot(ends, validation_losses, "C2o--", label="validation")
        figure.legend(loc="outside upper center", ncols=2)
    for label, values in ("validation accuracy, %", accuracies * 100), ("validation mean absolute error", errors):
        if np.isfinite(values).any():
            right = axes.twinx()
            right.set_ylabel(label, color="C1")
            right.plot(ends, values, "C1o-")
    figure.savefig(picture := io.BytesIO(), format=path.suffix[1:].lower())
    write_atomically(path, picture.getvalue())
