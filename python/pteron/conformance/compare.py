"""Compare results with the reference's, element by element."""

from typing import Any

import numpy as np

from ..dtypes import Array, kind
from ..reference.promotion import widen
from .tolerance import EXACT, SIGNED_ZERO, allowed_error, rounding_error
from .trial import Mismatch, Trial, describe
from .values import tensors_in


def _same(found: Array, expected: Array) -> Array:
    if kind(expected.dtype) == "complex":
        return np.asarray(_same(found.real, expected.real) & _same(found.imag, expected.imag))
    return np.asarray((found == expected) | ((found != found) & (expected != expected)))


def _wrong_elements(trial: Trial, index: int, found: Array, expected: Array) -> Array:
    family, got, want = trial.operator.family, widen(found), widen(expected)
    wrong = ~_same(got, want)
    if wrong.any() and family not in EXACT and kind(want.dtype) in ("floating", "complex"):
        if kind(want.dtype) == "complex":  # C99 leaves open which part of a complex infinity is NaN
            wrong = wrong & (np.isfinite(got) | np.isfinite(want))
        error = np.abs(got - want)
        wrong = wrong & ~(error <= rounding_error(family, expected))
        if wrong.any():  # only now is it worth running the reference again
            wrong = wrong & ~(error <= allowed_error(trial, index, expected))
    if family in SIGNED_ZERO and kind(want.dtype) == "floating":
        wrong = wrong | ((got == 0) & (want == 0) & (np.signbit(got) != np.signbit(want)))
    return np.asarray(wrong)


def _operands_at(trial: Trial, shape: tuple[int, ...], where: tuple[int, ...]) -> str:
    """The input elements at the same place, which is all that it takes to debug an elementwise operator."""
    alike = [array for array in tensors_in(trial.inputs) if array.shape in (shape, shape[-1:], ())]
    return f" (inputs there: {', '.join(str(np.broadcast_to(a, shape)[where]) for a in alike)})" if alike else ""


def _compare_tensor(trial: Trial, name: str, index: int, found: Any, expected: Array) -> None:
    if not isinstance(found, np.ndarray) or (found.dtype, found.shape) != (expected.dtype, expected.shape):
        raise Mismatch(f"{name} is {describe(found)}, but the reference has {describe(expected)}")
    if not trial.has_fixed_values or found.tobytes() == expected.tobytes():
        return
    with np.errstate(all="ignore"):
        wrong = _wrong_elements(trial, index, found, expected)
    if wrong.any():
        where = tuple(map(int, np.argwhere(wrong)[0]))
        raise Mismatch(
            f"{name}{list(where)} is {found[where]}, but the reference has {expected[where]}"
            f"{_operands_at(trial, wrong.shape, where)}; {wrong.sum()} of {wrong.size} differ"
        )


def compare(trial: Trial, found: list[Any]) -> None:
    """Raise Mismatch unless `found` is what the reference gives for each written argument."""
    assert trial.results is not None
    names = [argument.name for argument in trial.operator.arguments if argument.written]
    index = 0
    for name, got, want in zip(names, found, trial.results, strict=True):
        if isinstance(want, list):
            if len(got) != len(want):
                raise Mismatch(f"{name} has {len(got)} tensors, but the reference has {len(want)}")
            for item, pair in enumerate(zip(got, want, strict=True)):
                _compare_tensor(trial, f"{name}[{item}]", index + item, *pair)
        elif isinstance(want, np.ndarray):
            _compare_tensor(trial, name, index, got, want)
        elif want is not None and repr(got) != repr(want):
            raise Mismatch(f"{name} is {got!r}, but the reference has {want!r}")
        index += len(tensors_in(want))
