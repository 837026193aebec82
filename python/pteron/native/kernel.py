"""Calling one C kernel on arrays, with no program."""

import functools
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._native import ffi, lib
from ..dtypes import BY_CODE, CODES, Array, DType
from ..errors import ArgumentError, UnsupportedError
from ..manifest import Operator
from . import values
from .library import SPARE_SCRATCH, aligned_bytes, exception, pointer

# The fields of an argument struct, by signature letter, in the notation of `struct`.
_FORMATS = {
    **dict.fromkeys("TtORZz", "P"),
    **dict.fromkeys("LlWNnd", "PN"),
    **dict.fromkeys("Ssifb", "0q16s"),
    "I": "q",
    "F": "d",
    "B": "?",
    "M": "8?",
}


@functools.cache
def _descriptors() -> dict[str, Any]:
    table = lib.all_operators()
    return {ffi.string(op.name).decode(): op for op in table.operators[0 : table.count]}


class KernelCall:
    """A call that is prepared, so that its outputs have shapes, and then run.

    `inputs` are in manifest order and already of the right Python types; their arrays are dense. `outputs` has,
    for each output, a dense array to fill (a list of them for a `Tensor[]`), or None to allocate it.
    """

    def __init__(
        self, operator: Operator, inputs: Sequence[Any], outputs: Sequence[Any], dtype: DType | None = None
    ) -> None:
        if operator.name not in _descriptors():
            raise UnsupportedError(f"there is no kernel for {operator.name}")
        self.operator, self.inputs, self.outputs, self.dtype = operator, inputs, list(outputs), dtype
        self.context = ffi.new("pt_context *")
        self._alive: list[Any] = []
        self._records: dict[int, Any] = {}  # the C side of each wanted output
        pairs = zip(operator.inputs, inputs, strict=True)
        self._inputs = [field for argument, value in pairs for field in self._input_fields(argument.code, value)]
        self._wanted = operator.wanted(inputs)
        self._format = "".join([_FORMATS[argument.code] for argument in operator.arguments])

    def _address(self, cdata: Any) -> int:
        self._alive.append(cdata)
        return int(ffi.cast("uintptr_t", cdata))

    def _tensors(self, arrays: Sequence[Array | None], written: bool) -> Any:
        records = ffi.new("pt_tensor[]", len(arrays) + 1)
        for at, array in enumerate(arrays):
            if array is not None:
                values.describe(array, records + at)
                continue
            dtype = CODES[self.dtype] if written and self.dtype is not None else lib.PT_NO_DTYPE
            lib.pt_tensor_init(records + at, ffi.NULL, dtype, 0, ffi.NULL)
            records[at].flags = lib.PT_UNSHAPED if written else 0
        return records

    def _input_fields(self, code: str, value: Any) -> list[Any]:
        if code in "Ssifb":
            scalar = ffi.new("pt_scalar *")
            values.set_scalar(scalar, value)
            return [bytes(ffi.buffer(scalar))]
        if value is None:
            return [0] * len(_FORMATS[code])
        if code in "TtO":
            return [self._address(self._tensors([value], False))]
        if code in "Ll":
            return [self._address(self._tensors(value, False)), len(value)]
        if code in "Nnd":
            return [self._address(ffi.new("double[]" if code == "d" else "int64_t[]", [*value, 0])), len(value)]
        if code in "Zz":
            return [self._address(ffi.new("char[]", value.encode(errors="replace")))]
        return [*value, *[False] * (8 - len(value))] if code == "M" else [value]

    def _output_fields(self, index: int, code: str) -> list[Any]:
        given = self.outputs[index]
        arrays = (given or []) if code == "W" else [given]
        self._records[index] = ffi.new("pt_scalar *") if code == "R" else self._tensors(arrays, True)
        return [self._address(self._records[index]), *([len(arrays)] if code == "W" else [])]

    def _call(self, preparing: bool) -> None:
        fields = list(self._inputs)
        for index, (argument, wanted) in enumerate(zip(self.operator.outputs, self._wanted, strict=True)):
            fields += self._output_fields(index, argument.code) if wanted else [0]
        packed = struct.pack(self._format, *fields)
        self.context.preparing = preparing
        if lib.pt_call(self.context, _descriptors()[self.operator.name], ffi.new("char[]", packed)) != lib.PT_OK:
            error = ffi.addressof(self.context.error)
            raise exception(error, functools.partial(lib.pt_error_text, error))

    def prepare(self) -> None:
        try:
            self._call(preparing=True)
        except ArgumentError as error:
            # Only the kernel knows how many tensors a list of outputs has, and says so by refusing an empty one.
            lists = [argument.name for argument in self.operator.outputs if argument.code == "W"]
            if (
                lists != [error.argument]
                or self.outputs[0] is not None
                or not 0 < self.context.error.expected <= 1 << 16
            ):
                raise
            self.outputs[0] = [None] * self.context.error.expected
            self._call(preparing=True)

    def output_types(self, index: int) -> list[tuple[DType, tuple[int, ...]] | None]:
        """The dtype and shape that preparing gave each tensor of an output. None if it did not get that far."""
        count = len(self.outputs[index] or []) if self.operator.outputs[index].code == "W" else 1
        return [
            None if t.flags & lib.PT_UNSHAPED else (BY_CODE[t.dtype], tuple(t.sizes[0 : t.rank]))
            for t in self._records[index][0:count]
        ]

    def run(self) -> list[Any]:
        """The outputs: None where masked off."""
        self.prepare()
        codes = [argument.code for argument in self.operator.outputs]
        for index, records in self._records.items():
            if codes[index] == "W":
                self.outputs[index] = [
                    _filled(records[at], array) for at, array in enumerate(self.outputs[index] or [])
                ]
            elif codes[index] == "O":
                self.outputs[index] = _filled(records[0], self.outputs[index])
        if "scratch" in self.operator.flags or self.context.scratch_used:
            scratch = aligned_bytes(self.context.scratch_used + SPARE_SCRATCH)
            self.context.scratch, self.context.scratch_size = pointer(scratch), scratch.size
        self._call(preparing=False)
        return [
            None
            if index not in self._records
            else values.get_scalar(self._records[index])
            if code == "R"
            else self.outputs[index]
            for index, code in enumerate(codes)
        ]


def _filled(record: Any, given: Array | None) -> Array:
    if given is not None:
        return given
    dtype, shape = BY_CODE[record.dtype], tuple(record.sizes[0 : record.rank])
    if not record.capacity:
        return values.empty(shape, dtype)
    return np.ndarray(shape, dtype, aligned_bytes(record.capacity * dtype.itemsize))
