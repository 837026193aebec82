"""Run the forward-only twin of a training method, on any number of rows, and save it as a program of its own."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from .. import formats
from ..compiler import importing
from ..compiler.differentiate.prediction import derive, inference_model, written_state
from ..compiler.differentiate.rebatching import rebatched
from ..compiler.plan import plan
from ..dtypes import Array, kind
from ..errors import Error, UnsupportedError
from ..formats.training_layout import prediction_name
from ..ir.graph import SHARED_MEMORY, Model, Tensor, tensors_in
from ..runner.inputs import as_typed_array
from ..runner.program import Program, load

_TRIED_ROWS = 16


def _unlike(row: Array) -> Array:
    """Zeros, or ones if the row is zeros. Most indices and masks allow both."""
    return np.zeros_like(row) if row.any() else np.ones_like(row)


def _agree(one: Array, other: Array, share: float = 1e-5) -> bool:
    """Floats may differ by rounding, since a kernel may treat the edge of a tile in another way."""
    if kind(one.dtype) not in ("floating", "complex"):
        return np.array_equal(one, other)
    share = 1e-2 if one.dtype.itemsize == 2 else share
    one, other = one.astype(np.complex128), other.astype(np.complex128)
    largest = np.abs(one[np.isfinite(one)]).max(initial=0)
    return np.allclose(one, other, rtol=0, atol=share * largest, equal_nan=True)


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
        if written_state(graph):  # each further run would advance it
            self._batch = 0
        self._dtypes = [tensor.dtype for tensor in tensors_in(graph.inputs)]

    def run(self, *inputs: Any) -> list[Any]:
        if not self._batch or len(inputs) != len(self._dtypes):
            return self._program.run(*inputs, method=self._name)
        arrays = [as_typed_array(*pair) for pair in zip(inputs, self._dtypes, strict=True)]
        counts = {len(array) if array.ndim else 0 for array in arrays}
        if len(counts) != 1 or (rows := counts.pop()) in (0, self._batch):
            return self._program.run(*inputs, method=self._name)
        results = [result[:rows] for result in self._in_batches(arrays)]
        if self._batch > 1:
            self._require_rows_apart(arrays, results)
        return results

    def _in_batches(self, arrays: list[Array]) -> list[Array]:
        """The first rows fill up the last batch, and their results are returned too."""
        batches = []
        for start in range(0, len(arrays[0]), self._batch):
            rows = np.arange(start, start + self._batch) % len(arrays[0])
            batches.append(self._program.run(*(array[rows] for array in arrays), method=self._name))
            if any(len(result) != self._batch for result in batches[-1]):
                raise self._not_a_batch()
        return [np.concatenate(parts) for parts in zip(*batches, strict=True)]

    def _require_rows_apart(self, arrays: list[Array], results: list[Array]) -> None:
        """The first dimension may be cut only if a row's result depends on neither its place nor its neighbours.

        So some rows run again, backwards and after a made-up one. That is tried on each call, since it can change with
        the weights. Classes hide small differences, so for those every row runs again.
        """
        count = len(arrays[0])
        is_fine_grained = all(kind(result.dtype) in ("floating", "complex") for result in results)
        tried = min(count, max(self._batch, _TRIED_ROWS) - 1) if is_fine_grained else count
        rows = np.linspace(count - 1, 0, tried).round().astype(int)
        again = self._in_batches([np.concatenate([_unlike(array[-1:]), array[rows]]) for array in arrays])
        if not all(_agree(one[rows], other[1 : tried + 1]) for one, other in zip(results, again, strict=True)):
            raise self._not_a_batch()

    def _not_a_batch(self) -> Error:
        return Error(
            f"{self._name}: the rows of its first dimension are not independent, as when that is time, "
            f"so it takes exactly {self._batch}"
        )

    def saved(self, batch: int | None = None) -> bytes:
        """It comes from the program as it was given, so that it has no operator that the exporter did not write."""
        if batch is not None and (isinstance(batch, bool) or not isinstance(batch, Integral) or batch < 1):
            raise Error(f"batch is {batch!r}, but must be a positive whole number")
        program = self._program
        with program._lock:
            live = {
                tensor.name: tensor.over(program._shared[SHARED_MEMORY][tensor.place.offset :]).copy()
                for tensor in program._model.methods[self._name].tensors()
                if tensor.state and tensor.shared and tensor.place
            }
        model = inference_model(importing.read(program._source, program._data), self._trained, live)
        as_trained = formats.write(model)
        try:
            return self._with_batch(model, as_trained, batch)
        except Error as error:
            if batch is None:
                return as_trained
            raise UnsupportedError(f"{self._name} cannot be given a batch of {batch}: {error}") from None

    def _with_batch(self, model: Model, as_trained: bytes, batch: int | None) -> bytes:
        """None stands for any batch up to that of training."""
        method = model.methods["forward"]
        if not self._batch or any(tensor.dynamic for tensor in method.tensors()):
            raise Error("it has state or dynamic shapes, or its inputs and outputs do not all start with one size")
        if (batch or 1) > self._batch:
            raise Error(f"it was exported with {self._batch}, which is the most")
        if (batch or 1) == self._batch:
            return as_trained
        smaller = formats.write(plan(replace(model, methods={"forward": rebatched(method, batch)})))
        _require_same_rows(as_trained, smaller, method.inputs, {batch} if batch else {1, self._batch - 1})
        return smaller


def _require_same_rows(whole: bytes, smaller: bytes, inputs: list[Tensor], counts: set[int]) -> None:
    """The first rows of a made-up batch must give by themselves what they give among the others."""
    rng = np.random.default_rng(0)
    arrays = [rng.uniform(0, 2, tensor.shape).astype(tensor.dtype) for tensor in inputs]
    expected, program = load(whole, optimize=False).run(*arrays), load(smaller, optimize=False)
    for rows in counts:
        found = program.run(*(array[:rows] for array in arrays))
        pairs = zip(expected, found, strict=True)
        if not all(one[:rows].shape == other.shape and _agree(one[:rows], other, 1e-4) for one, other in pairs):
            raise Error("the rows of its first dimension are not independent")
