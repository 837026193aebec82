"""Where PyTorch's CPU kernels are no oracle. Each entry says why, and is as narrow as its reason."""

from collections.abc import Callable
from fnmatch import fnmatchcase

import numpy as np

from ..dtypes import CODES, kind
from ..reference.promotion import widen
from .trial import Trial
from .values import tensors_in


def _is_empty(trial: Trial) -> bool:
    return any(array.size == 0 for array in tensors_in(trial.inputs))


def _is_not_finite(trial: Trial) -> bool:
    return not all(np.isfinite(widen(array)).all() for array in tensors_in(trial.inputs))


def _has_complex(trial: Trial) -> bool:
    return any(kind(array.dtype) == "complex" for array in tensors_in(trial.inputs))


def _is_complex_and_not_finite(trial: Trial) -> bool:
    return _has_complex(trial) and _is_not_finite(trial)


def _divides_least_by_minus_one(trial: Trial) -> bool:
    dividend = trial["self"]
    is_signed = dividend.dtype.kind == "i"
    return is_signed and (dividend == np.iinfo(dividend.dtype).min).any() and bool(np.any(trial["other"] == -1))


def _leaves_indices_over(trial: Trial) -> bool:
    return trial["include_last_offset"] and trial["indices"].size not in trial["offsets"].ravel()[-1:]


def _has_zero_d_mask(trial: Trial) -> bool:
    return any(index.ndim == 0 and index.itemsize == 1 for index in tensors_in(trial["indices"]))


def _has_odd_mask(trial: Trial) -> bool:
    return _has_zero_d_mask(trial) or any(index.dtype == np.uint8 for index in tensors_in(trial["indices"]))


def _has_huge_integers(trial: Trial) -> bool:
    return any(array.dtype == np.int64 and (abs(array / 2**53) > 1).any() for array in tensors_in(trial.inputs))


def _raises_huge_integers_to_a_float(trial: Trial) -> bool:
    return isinstance(trial["exponent"], float) and _has_huge_integers(trial)


def _scales_past_the_image(trial: Trial) -> bool:
    axes = zip(trial["self"].shape[2:], trial["output_size"], (trial["scales_h"], trial["scales_w"]), strict=True)
    return any(scale and outputs > (size + 1) * scale for size, outputs, scale in axes)


def _scans_a_number_as_bool(trial: Trial) -> bool:
    return bool(trial["self"].ndim == 0 and trial["dtype"] == CODES[np.dtype(bool)])


def _makes_any_byte_a_bool(trial: Trial) -> bool:
    return trial.case.op == "aten::view_copy.dtype_out" and trial["dtype"] == CODES[np.dtype(bool)]


def _has_exponent_past_int32(trial: Trial) -> bool:
    return trial["other"].dtype == np.int64 and bool((trial["other"] != trial["other"].astype(np.int32)).any())


def _has_mixed_dtypes(trial: Trial) -> bool:
    return len({array.dtype for array in tensors_in(trial.inputs)}) > 1


def _counts_from_the_end(trial: Trial) -> bool:
    return min(trial["dim"], default=0) < 0


# Trials to leave out, by the operator's name less its overload.
_NO_ORACLE: dict[str, Callable[[Trial], bool]] = {
    "div": _divides_least_by_minus_one,  # it traps, where Pteron wraps
    "floor_divide": _divides_least_by_minus_one,
    "ldexp": _has_exponent_past_int32,  # it keeps only the low bits
    "view_copy": lambda trial: trial.case.op.endswith("dtype_out") and _is_empty(trial),  # it judges by the strides
    "native_dropout": _is_empty,  # its mask is then not bool, though the exporter says so
    "pixel_unshuffle": _is_empty,  # it keeps the input's shape, though the exporter does not
    # It does not broadcast `self`, though the exporter does; and a complex product that is scaled by 0 keeps its NaNs.
    "addmv": lambda trial: _is_empty(trial) or _is_complex_and_not_finite(trial),
    "addmm": lambda trial: np.isinf(trial["alpha"]),  # it scales each block of a long sum
    "addbmm": _is_empty,  # it then refuses a float `beta` for integers
    "linear": lambda trial: np.ndim(trial["bias"]) > 2,  # whether such a bias broadcasts depends on the input's layout
    "convolution_backward": lambda trial: (  # it believes `bias_sizes`, and refuses an `output_padding` of no effect
        _is_empty(trial) or (not trial["transposed"] and any(trial["output_padding"]))
    ),
    "sum": lambda trial: trial["dtype"] is not None and _has_huge_integers(trial),  # the order decides what cancels
    "_adaptive_avg_pool2d_backward": _is_empty,  # it crashes
    "native_batch_norm_backward": _is_empty,
    "_fft_c2r": _counts_from_the_end,  # it reads outside its shapes
    "_fft_c2c": _counts_from_the_end,
    "_fft_r2c": _counts_from_the_end,
    # It repeats the first row, or divides by a total weight of 0.
    "_upsample_bilinear2d_aa": lambda trial: trial["output_size"][1] == 1 or _scales_past_the_image(trial),
    "index": _has_zero_d_mask,  # it fails an internal assertion
    "index_put": _has_odd_mask,  # that, or it refuses a uint8 mask if `values` has one element
    "index_put_": _has_odd_mask,
    # It lacks the dtypes of quantized images.
    "upsample_nearest2d": lambda trial: trial["input"].dtype in (np.int8, np.int16),
    "topk": lambda trial: not trial["sorted"],  # any order is right
    "_embedding_bag_forward_only": _leaves_indices_over,  # some of its modes add those to the last bag
    # Its vector and scalar loops disagree.
    "pow": lambda trial: _is_complex_and_not_finite(trial) or _raises_huge_integers_to_a_float(trial),
    "_cdist_forward": lambda trial: trial["compute_mode"] == 1 and _is_not_finite(trial),  # it expands the square
    "dist": _is_complex_and_not_finite,
}

# Kernels that PyTorch calls only with checked arguments. Given others, they go on, or crash.
_TRUSTING = ("*_backward", "*_norm*", "_fft_*", "_pdist_forward", "_embedding_bag_forward_only", "grid_sampler_*")

# Bad arguments that PyTorch refuses as a rule, but not on these paths.
_OVERLOOKED: dict[str, Callable[[Trial], bool]] = {
    "cumprod": _scans_a_number_as_bool,
    "cumsum": _scans_a_number_as_bool,
    "view_copy": _makes_any_byte_a_bool,
    "fft_rfftfreq": lambda trial: -4 < trial["n"] < 0,  # half of it, plus 1, is still a size
    "convolution": _has_mixed_dtypes,  # some of its algorithms cast the bias
}

# The mean that PyTorch keeps as it goes turns an infinity into NaN, unless that comes last.
_RUNNING_MEAN = ("var_mean", "native_group_norm", "native_layer_norm")


def _name(trial: Trial) -> str:
    return trial.case.op.partition("::")[2].partition(".")[0]


def is_no_oracle(trial: Trial) -> bool:
    name = _name(trial)
    if trial.extreme:  # its own arithmetic overflows
        return True
    if trial.refusal:
        is_left_out = _has_complex(trial) and not any(kind(dtype) == "complex" for dtype in trial.operator.dtypes)
        is_overlooked = _OVERLOOKED.get(name, lambda _: False)(trial)
        return is_left_out or is_overlooked or any(fnmatchcase(name, pattern) for pattern in _TRUSTING)
    if trial.operator.family == "normalization" and not name.endswith("backward") and trial["eps"] <= 0:
        return True  # it multiplies by an infinite scale before it centres
    return _NO_ORACLE.get(name, lambda _: False)(trial)


def lacks_dtype(message: str) -> bool:
    """Whether PyTorch refuses a call only because it has no kernel, or no promotion, for uint16 or 16-bit complex."""
    return "ComplexHalf" in message or "uint16" in message.lower()


def open_outputs(trial: Trial) -> tuple[str, ...]:
    """The outputs for which PyTorch's answer is only one of several."""
    name = _name(trial)
    if name == "_embedding_bag_forward_only":  # their shapes differ from the exporter's, which Pteron must follow
        return ("out1", "out2", "out3")
    if name in _RUNNING_MEAN and _is_not_finite(trial):
        return ("out1",)
    is_stable = trial.case.op == "aten::sort.values_stable" and trial["stable"]
    if name in ("kthvalue", "median", "nanmedian", "sort", "topk") and not is_stable:
        return ("indices",) if np.unique(widen(trial["self"])).size < trial["self"].size else ()
    return ()
