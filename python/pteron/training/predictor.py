"""Run the forward-only twin of a training method, on any number of rows, and save it as a program of its own."""

from typing import Any

import numpy as np

from .. import formats
from ..compiler import importing
from ..compiler.differentiate.prediction import derive, inference_model
from ..dtypes import Array
from ..errors import Error
from ..formats.training_layout import prediction_name
from ..ir.graph import SHARED_MEMORY, Tensor
from ..runner.inputs import as_array
from ..runner.program import Program


class Predictor:
    def __init__(self, program: Program, method: str) -> None:
        self._program, self._trained, self._name = program, method, prediction_name(method)
        if self._name not in program.methods:
            derive(program._model, method)  # which says why, if it cannot be done
            raise Error(f"the program has no method {self._name!r}: load it with optimize=True, which adds one")
        graph = program._model.methods[self._name]
        if not any(tensor.shared for tensor in graph.tensors()):
            raise Error(f"the program has a method {self._name!r} of its own, which does not see the trained weights")
        ends = [*graph.inputs, *graph.outputs]
        sizes = {each.shape[0] if isinstance(each, Tensor) and each.shape else 0 for each in ends}
        self._batch = sizes.pop() if len(sizes) == 1 else 0  # 0 unless all inputs and outputs start with it
        self._arity, self._rows_are_apart = len(graph.inputs), False

    def run(self, *inputs: Any) -> list[Any]:
        if not self._batch or len(inputs) != self._arity:
            return self._program.run(*inputs, method=self._name)
        arrays = [as_array(each) for each in inputs]
        counts = {len(array) if array.ndim else 0 for array in arrays}
        if len(counts) != 1 or (rows := counts.pop()) in (0, self._batch):
            return self._program.run(*inputs, method=self._name)
        self._require_rows_apart(arrays)
        batches = [self._run_rows(arrays, np.arange(at, at + self._batch) % rows) for at in range(0, rows, self._batch)]
        return [np.concatenate(parts)[:rows] for parts in zip(*batches, strict=True)]

    def _run_rows(self, arrays: list[Array], rows: Array) -> list[Any]:
        return self._program.run(*(array[rows] for array in arrays), method=self._name)

    def _require_rows_apart(self, arrays: list[Array]) -> None:
        """Batches may be made up freely only if a row's result does not depend on its neighbours. Try that once."""
        if self._rows_are_apart:
            return
        with_blank = [np.concatenate([array[:1], np.zeros_like(array[:1])]) for array in arrays]
        repeated, alone = (self._run_rows(with_blank, np.minimum(np.arange(self._batch), most)) for most in (0, 1))
        if not all(one[0].tobytes() == other[0].tobytes() for one, other in zip(repeated, alone, strict=True)):
            raise Error(f"{self._name}: the rows of a batch affect each other, so it takes exactly {self._batch}")
        self._rows_are_apart = any(array[0].any() for array in arrays)

    def saved(self) -> bytes:
        """It comes from the program as it was given, so that it has no operator that the exporter did not write."""
        program = self._program
        with program._lock:
            live = {
                tensor.name: tensor.over(program._shared[SHARED_MEMORY][tensor.place.offset :]).copy()
                for tensor in program._model.methods[self._name].tensors()
                if tensor.state and tensor.shared and tensor.place
            }
        return formats.write(inference_model(importing.read(program._source, program._data), self._trained, live))
