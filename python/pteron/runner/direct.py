"""One operator call of `pteron.ops`: pick the overload, run it, and deliver the results."""

import secrets
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..dtypes import CODES, Array, DType, drops_imaginary
from ..errors import ArgumentError, Error
from ..manifest import Operator
from ..native.kernel import KernelCall
from ..native.library import micro_table
from ..native.values import is_dense
from ..reference import evaluate
from .inputs import type_text
from .operands import converted, dtype_of


def signature(operator: Operator) -> str:
    arguments = (f"{a.type} {a.name}" + ("" if a.default is ... else f"={a.default!r}") for a in operator.inputs)
    return f"{operator.name}({', '.join(arguments)})"


def _bind(operator: Operator, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[list[Any], DType | None]:
    kwargs = dict(kwargs)
    dtype = kwargs.pop("dtype", None) if "out_dtype" in operator.flags else None
    given = zip(operator.inputs, operator.bind(args, kwargs), strict=True)
    inputs = [converted(operator.name, argument, value) for argument, value in given]
    try:
        return inputs, None if dtype is None else dtype_of(dtype)
    except Error as error:
        raise ArgumentError("dtype", str(error), operator.name) from None


def _choose(
    overloads: list[Operator], args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[Operator, list[Any], DType | None]:
    """Of the overloads that fit, the one that keeps most arrays as tensors."""
    fitting, problems = [], []
    for operator in overloads:
        try:
            fitting.append((operator, *_bind(operator, args, kwargs)))
        except Error as error:
            problems.append(error)
    if len(fitting) == 1:
        return fitting[0]
    if not fitting:
        raise problems[0] if len(problems) == 1 else Error(f"no overload fits: {'; '.join(map(str, problems))}")
    return max(fitting, key=lambda choice: len(list(_arrays(choice[1]))))


def _arrays(value: Any) -> Iterator[Array]:
    if isinstance(value, list):
        for item in value:
            yield from _arrays(item)
    elif isinstance(value, np.ndarray):
        yield value


def _buffers(operator: Operator, inputs: list[Any], out: Any) -> list[Any]:
    """The caller's buffer, or None, for each output. What stands for a masked output is not looked at."""
    outputs = operator.outputs
    several = isinstance(out, tuple | list) and [argument.code for argument in outputs] != ["W"]
    given = [None] * len(outputs) if out is None else list(out) if several else [out]
    if len(given) != len(outputs):
        raise ArgumentError("out", f"has {len(given)} items, but must have {len(outputs)}", operator.name)
    buffers = []
    for argument, buffer, wanted in zip(outputs, given, operator.wanted(inputs), strict=True):
        if wanted and buffer is not None:
            listed = argument.code == "W" and isinstance(buffer, tuple | list)
            buffer = list(buffer) if listed else buffer
            usable = (
                isinstance(x, np.ndarray) and x.flags.writeable and x.dtype in CODES
                for x in (buffer if listed else [buffer])
            )
            if not all(usable) or argument.code != ("W" if listed else "O"):
                raise ArgumentError(argument.name, "must be a writable array of a supported dtype", operator.name)
        buffers.append(buffer if wanted else None)
    return buffers


def _dense(value: Any) -> Any:
    if isinstance(value, list):
        return [_dense(item) for item in value]
    return value.copy() if isinstance(value, np.ndarray) and not is_dense(value) else value


def _target(buffer: Any, others: list[Array]) -> Any:
    """The buffer itself if the kernel can write to it, else a stand-in."""
    if isinstance(buffer, list):
        return [_target(item, others) for item in buffer]
    if buffer is None:
        return None
    shared = sum(np.may_share_memory(buffer, other) for other in others) > 1
    return buffer if is_dense(buffer) and not shared else np.array(buffer, order="C")


def _run_in_c(
    operator: Operator, inputs: list[Any], buffers: list[Any], dtype: DType | None, kernels: str, seed: int
) -> tuple[list[Any], bool]:
    """The new value of each written argument, and whether an imaginary part was dropped."""
    arrays = list(_arrays([inputs, buffers]))
    pairs = zip(operator.inputs, inputs, strict=True)
    staged = [_target(value, arrays) if argument.written else _dense(value) for argument, value in pairs]
    kernel = KernelCall(operator, staged, [_target(buffer, arrays) for buffer in buffers], dtype)
    kernel.context.micro, kernel.context.random = micro_table(kernels), seed
    results = kernel.run()
    updated = [value for argument, value in zip(operator.inputs, staged, strict=True) if argument.written]
    return updated + results, kernel.context.dropped_imaginary


def _deliver(result: Any, buffer: Any, argument: str, where: str) -> Any:
    if buffer is None or result is buffer:
        return result
    if isinstance(buffer, list):
        if len(buffer) != len(result):
            raise ArgumentError(argument, f"has {len(buffer)} tensors, but must have {len(result)}", where)
        return [_deliver(item, each, argument, where) for item, each in zip(result, buffer, strict=True)]
    found, needed = type_text(buffer.dtype, buffer.shape), type_text(result.dtype, result.shape)
    if found != needed:
        raise ArgumentError(argument, f"is {found}, but must be {needed}", where)
    buffer[...] = result
    return buffer


def call(
    overloads: list[Operator],
    /,
    *args: Any,
    out: Any = None,
    kernels: str = "auto",
    seed: int | None = None,
    **kwargs: Any,
) -> Any:
    operator, inputs, dtype = _choose(overloads, args, kwargs)
    if "view" in operator.flags:
        raise Error(f"{operator.name} only rebinds memory inside a program: use view_copy")
    buffers = _buffers(operator, inputs, out)
    seed = secrets.randbits(64) if seed is None else seed % 2**64
    if kernels == "reference":
        dtype = next((array.dtype for array in _arrays(buffers)), dtype)
        results = evaluate(operator.name, inputs, dtype, np.random.default_rng(seed))
        lossy = operator.family == "cast" and drops_imaginary([*_arrays(inputs)][-1].dtype, results[0].dtype)
    else:
        results, lossy = _run_in_c(operator, inputs, buffers, dtype, kernels, seed)
    if lossy:
        message = f"{operator.name} casts complex to real, which discards the imaginary part"
        warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=2)
    written = [(a, target) for a, target in zip(operator.arguments, [*inputs, *buffers], strict=True) if a.written]
    delivered = [
        _deliver(result, target, a.name, operator.name) for result, (a, target) in zip(results, written, strict=True)
    ]
    returned = delivered[-len(operator.outputs) :] if operator.outputs else delivered
    return returned[0] if len(returned) == 1 else tuple(returned)
