"""Where PyTorch's CPU kernels are no oracle. Each entry says why, and is as narrow as its reason."""

from collections.abc import Callable

import numpy as np

from ..dtypes import kind
from ..reference.promotion import widen
from .trial import Trial
from .values import tensors_in


def _is_empty(trial: Trial) -> bool:
    return any(array.size == 0 for array in tensors_in(trial.inputs))


def _is_not_finite(trial: Trial) -> bool:
    return not all(np.isfinite(widen(array)).all() for array in tensors_in(trial.inputs))


def _has_complex(trial: Trial) -> bool:
    return any(kind(array.dtype) == "complex" for array in tensors_in(trial.inputs))


def _divides_least_by_minus_one(trial: Trial) -> bool:
    dividend = trial["self"]
    is_signed = dividend.dtype.kind == "i"
    return is_signed and (dividend == np.iinfo(dividend.dtype).min).any() and bool(np.any(trial["other"] == -1))


def _leaves_indices_over(trial: Trial) -> bool:
    return trial["include_last_offset"] and trial["indices"].size not in trial["offsets"].ravel()[-1:]


# Trials to leave out, by the operator's name less its overload.
_NO_ORACLE: dict[str, Callable[[Trial], bool]] = {
    "div": _divides_least_by_minus_one,  # it traps, where Pteron wraps
    "native_dropout": _is_empty,  # its mask is then not bool, though the exporter says so
    "pixel_unshuffle": _is_empty,  # it keeps the input's shape, though the exporter does not
    "topk": lambda trial: not trial["sorted"],  # any order is right
    "_embedding_bag_forward_only": _leaves_indices_over,  # some of its modes add those to the last bag
    "pow": lambda trial: _has_complex(trial) and _is_not_finite(trial),  # its vector and scalar loops disagree
}

# Arguments whose bad values it does not notice.
_UNCHECKED = {
    "embedding_dense_backward": ("grad_output", "indices"),
    "grid_sampler_2d": ("interpolation_mode", "padding_mode"),
    "grid_sampler_3d": ("interpolation_mode", "padding_mode"),
}


def _name(trial: Trial) -> str:
    return trial.case.op.partition("::")[2].partition(".")[0]


def is_no_oracle(trial: Trial) -> bool:
    """Its own arithmetic also overflows on extreme numbers."""
    return trial.extreme or _NO_ORACLE.get(_name(trial), lambda _: False)(trial)


def is_unchecked(trial: Trial) -> bool:
    """Whether PyTorch lets pass what the reference refuses here, or takes a complex dtype that Pteron leaves out."""
    is_left_out = _has_complex(trial) and not any(kind(dtype) == "complex" for dtype in trial.operator.dtypes)
    return is_left_out or trial.refusal.partition(" ")[0] in _UNCHECKED.get(_name(trial), ())


def open_outputs(trial: Trial) -> tuple[str, ...]:
    """The outputs for which PyTorch's answer is only one of several."""
    name = _name(trial)
    if name == "_embedding_bag_forward_only":  # their shapes differ from the exporter's, which Pteron must follow
        return ("out1", "out2", "out3")
    is_stable = trial.case.op == "aten::sort.values_stable" and trial["stable"]
    if name in ("kthvalue", "median", "nanmedian", "sort", "topk") and not is_stable:
        return ("indices",) if np.unique(widen(trial["self"])).size < trial["self"].size else ()
    return ()
