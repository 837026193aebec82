"""Check the references against PyTorch, so that C and NumPy cannot share a mistake."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch

from ..dtypes import BFLOAT16, BY_CODE, Array, DType
from ..manifest import OPERATORS
from . import quirks
from .compare import compare
from .tolerance import widest
from .trial import Mismatch, Trial
from .values import map_tensors, tensors_in

_FACTORY_OPTIONS = {"layout", "device", "pin_memory", "generator"}
_MEMORY_FORMATS = (torch.contiguous_format, torch.preserve_format, torch.channels_last, torch.channels_last_3d)


def _dtype(dtype: DType) -> Any:
    return getattr(torch, dtype.name)


def _to_torch(array: Array) -> Any:
    if array.dtype == BFLOAT16:
        return torch.from_numpy(array.astype(np.float32)).to(torch.bfloat16)
    return torch.from_numpy(array.copy()).clone(memory_format=torch.contiguous_format)


def _to_numpy(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_to_numpy(item) for item in value]
    if not isinstance(value, torch.Tensor):
        return value
    return value.float().numpy().astype(BFLOAT16) if value.dtype == torch.bfloat16 else value.numpy(force=True)


@cache
def functional(op: str) -> Callable[..., Any] | None:
    """The overload that takes the same inputs and makes its own outputs, and so chooses their dtypes."""
    namespace, _, rest = op.partition("::")
    if namespace != "aten" or op == "aten::allclose.out":  # that one is ExecuTorch's, despite its name
        return None
    name, _, overload = rest.partition(".")
    packet = getattr(torch.ops.aten, name)
    ignored = _FACTORY_OPTIONS | ({"dtype", "memory_format"} if "out_dtype" in OPERATORS[op].flags else set())

    def inputs(function: Any) -> list[tuple[str, str]]:
        return [(a.name, str(a.type)) for a in function._schema.arguments if not a.is_out and a.name not in ignored]

    wanted = inputs(getattr(packet, overload or "default"))
    overloads = (getattr(packet, name) for name in packet.overloads())
    return next((f for f in overloads if inputs(f) == wanted and not any(a.is_out for a in f._schema.arguments)), None)


def _call(trial: Trial, function: Callable[..., Any], retype: Callable[[DType], DType]) -> list[Any]:
    operator = trial.operator
    inputs = map_tensors(lambda array: _to_torch(array.astype(retype(array.dtype))), trial.inputs)
    values = dict(zip((a.name for a in operator.inputs), inputs, strict=True))
    if values.get("dtype") is not None:
        values["dtype"] = _dtype(retype(BY_CODE[values["dtype"]]))
    if values.get("memory_format") is not None:
        values["memory_format"] = _MEMORY_FORMATS[values["memory_format"]]
    if trial.out_dtype is not None:
        values["dtype"] = _dtype(retype(trial.out_dtype))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        returned = function(**values)
    updated = [values[a.name] for a in operator.inputs if a.written]
    outputs = list(returned) if len(operator.outputs) > 1 else [returned] * len(operator.outputs)
    return [_to_numpy(value) for value in updated + outputs]


def _compare(trial: Trial, found: list[Any]) -> None:
    assert trial.results is not None
    ignored = quirks.open_outputs(trial)
    names = [argument.name for argument in trial.operator.arguments if argument.written]
    triples = zip(names, found, trial.results, strict=True)
    compare(trial, [want if name in ignored else got for name, got, want in triples])


def _agrees_in_double(trial: Trial, function: Callable[..., Any], found: list[Any]) -> bool:
    """PyTorch's narrower kernels round more often than the tolerance allows, and some overflow on the way."""
    try:
        dtypes = iter([array.dtype for array in tensors_in(found)])
        with np.errstate(all="ignore"):
            _compare(trial, map_tensors(lambda array: array.astype(next(dtypes)), _call(trial, function, widest)))
    except (Mismatch, RuntimeError):
        return False
    return True


def _has_nothing_to_do(trial: Trial, results: list[Any]) -> bool:
    """PyTorch then often returns before it checks the arguments. Pteron checks them all the same."""
    return any(array.size == 0 for array in tensors_in([trial.inputs, results])) or not tensors_in(results)


def applies(trial: Trial) -> bool:
    return functional(trial.case.op) is not None


def check(trial: Trial) -> None:
    """Raise Mismatch unless PyTorch and the reference both refuse, or agree."""
    function = functional(trial.case.op)
    if function is None or quirks.is_no_oracle(trial):
        return
    try:
        found = _call(trial, function, np.dtype)
    except (RuntimeError, LookupError, ValueError, TypeError) as error:
        if trial.results is not None and not quirks.lacks_dtype(str(error)):
            raise Mismatch(f"the reference accepts it, but PyTorch says: {str(error).splitlines()[0][:160]}") from None
        return
    if trial.results is not None:
        try:
            _compare(trial, found)
        except Mismatch:
            if not _agrees_in_double(trial, function, found):
                raise
    elif trial.refusal and (trial.as_written or not _has_nothing_to_do(trial, found)):
        raise Mismatch(f"PyTorch accepts it, but the reference says: {trial.refusal}")
