"""Write cases as files, for a runtime that shares no code with this one."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from ..dtypes import BFLOAT16, Array, kind
from ..files import write_atomically
from ..formats import write
from ..ir.graph import Model
from .program import build, flatten
from .tolerance import allowed_error
from .trial import Trial
from .values import tensors_in

VERSION = 1


def _entry(value: Any, name: str, arrays: dict[str, Array]) -> dict[str, Any]:
    """A number as text, since JSON has no NaN; a tensor by its name in the .npz, where bfloat16 is kept as its bits."""
    if not isinstance(value, np.ndarray):
        return {"number": repr(value), "type": type(value).__name__}
    arrays[name] = value.view(np.uint16) if value.dtype == BFLOAT16 else value
    return {"array": name, "dtype": value.dtype.name}


def _outputs(trial: Trial, results: list[Any], arrays: dict[str, Array]) -> list[dict[str, Any]]:
    values = [value for value in flatten(results) if value is not None]
    entries = [_entry(value, f"output_{index}", arrays) for index, value in enumerate(values)]
    for index, array in enumerate(tensors_in(values)):
        if kind(array.dtype) in ("floating", "complex"):
            entries[index]["tolerance"] = f"tolerance_{index}"
            arrays[f"tolerance_{index}"] = allowed_error(trial, index, array)
    return entries


def applies(trial: Trial) -> bool:
    """Others need not share Pteron's limits, nor its rules for overlays and resizing."""
    return not (trial.extreme or trial.overlay or trial.misfit or trial.resized)


def export(directory: Path, trial: Trial) -> None:
    """Write the program, its arrays, and last the description that ties them together."""
    if trial.results is None and not trial.as_written:
        return
    program, stem = build(trial), directory / f"{trial.operator.symbol}-{trial.dtype}-{trial.seed:08x}"
    arrays: dict[str, Any] = {}
    description: dict[str, Any] = {
        "version": VERSION,
        "operator": trial.case.op,
        "call": str(trial),
        "inputs": [_entry(value, f"input_{index}", arrays) for index, value in enumerate(program.inputs(trial))],
    }
    if trial.results is None:
        description["refuses"] = trial.case.blame
    else:
        description["outputs"] = _outputs(trial, trial.results, arrays)
        description["shapes_only"] = not trial.has_fixed_values
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    write_atomically(Path(f"{stem}.pte"), write(Model({"forward": program.method})))
    write_atomically(Path(f"{stem}.npz"), archive.getvalue())
    write_atomically(Path(f"{stem}.json"), json.dumps(description, indent=2).encode())
