"""One `pt_method`, with the memory that it runs in."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._native import ffi, lib
from ..dtypes import BY_CODE, Array
from . import values
from .library import aligned, aligned_bytes, exception, planned_bytes, pointer

_MORE = lib.PT_MORE


class Method:
    """Checks and measures a method at once; `load` then gives it memory.

    `options` are fields of `pt_config`, such as `micro`, `threads`, `operators`, `seed` and `keep_arguments`.
    `buffers` is planned memory of the caller's, by memory id. Arrays that this class returns are views of the
    method's memory, valid while it lives.
    """

    def __init__(
        self,
        program: Any,
        name: str = "forward",
        data: Any = None,
        buffers: Mapping[int, Array] | None = None,
        **options: Any,
    ) -> None:
        self.name = name
        self.handle = ffi.new("pt_method *")
        self.need = ffi.new("pt_memory *")
        self._program, self._data = aligned(program), aligned(data if data is not None else b"")
        self._buffers = dict(buffers or {})
        self._borrowed: dict[tuple[str, int], Array] = {}  # for inputs and outputs with no planned memory
        table = ffi.new("pt_buffer[]", max(self._buffers, default=0) + 1)
        for memory_id, buffer in self._buffers.items():
            table[memory_id] = (pointer(buffer), buffer.size)
        self._fields = {
            "program": pointer(self._program),
            "program_size": self._program.size,
            "data": pointer(self._data) if self._data.size else ffi.NULL,
            "data_size": self._data.size,
            "method": ffi.new("char[]", name.encode()),
            "operators": lib.all_operators(),
            "buffers": table,
            "buffer_count": len(table),
            **options,
        }
        self._config = ffi.new("pt_config *", self._fields)
        self.check(lib.pt_measure(self.handle, self._config, self.need))

    def check(self, status: int) -> None:
        if status not in (lib.PT_OK, lib.PT_MORE):
            raise exception(self.handle.context.error, functools.partial(lib.pt_explain, self.handle))

    def load(self, memory: Array | None = None, spare: int = 0) -> None:
        """Set up in `memory` (aligned bytes), or else in new memory with `spare` bytes of extra scratch."""
        self.memory = planned_bytes(self.need.total + spare) if memory is None else memory
        self.check(lib.pt_load(self.handle, self._config, pointer(self.memory), self.memory.size))
        self.declared_inputs = [self._get(lib.pt_get_input, at) for at in range(lib.pt_input_count(self.handle))]
        self.declared_outputs = [self._get(lib.pt_get_output, at) for at in range(lib.pt_output_count(self.handle))]
        for index, value in enumerate(self.declared_outputs):
            if value.kind == lib.PT_TENSOR and not value.tensor.data:
                room = self._room("output", index, value.tensor)
                self.check(lib.pt_bind_output(self.handle, index, pointer(room), room.size))

    def use_scratch(self, scratch: Array) -> None:
        """In place of its own, and no smaller. Methods that take turns can share it."""
        self._scratch = scratch
        self.handle.context.scratch, self.handle.context.scratch_size = pointer(scratch), scratch.size

    def _get(self, getter: Any, *where: int) -> Any:
        value = ffi.new("pt_value *")
        self.check(getter(self.handle, *where, value))
        return value

    def _room(self, side: str, index: int, tensor: Any) -> Array:
        if (side, index) not in self._borrowed:
            self._borrowed[side, index] = aligned_bytes(tensor.capacity * BY_CODE[tensor.dtype].itemsize)
        return self._borrowed[side, index]

    def set_input(self, index: int, given: Any) -> None:
        """Copy in an array of one of our dtypes, or set a number, a string or None."""
        value, text = ffi.new("pt_value *"), None
        if isinstance(given, np.ndarray):
            value.kind = lib.PT_TENSOR
            given = self._stage(index, given)
            values.describe(given, ffi.addressof(value.tensor))
        elif isinstance(given, str):
            text = ffi.new("char[]", given.encode(errors="replace"))
            value.kind, value.string = lib.PT_STRING, text
        else:
            values.set_scalar(value.scalar, given)
            value.kind = value.scalar.kind
        self.check(lib.pt_set_input(self.handle, index, value))

    def _stage(self, index: int, given: Array) -> Array:
        """The array in the input's dim order, in memory that lasts if C will go on using it."""
        declared = self.declared_inputs[index] if index < len(self.declared_inputs) else None
        if declared is None or declared.kind != lib.PT_TENSOR or declared.tensor.rank != given.ndim:
            return np.asarray(given, order="C")
        order = list(declared.tensor.order[0 : given.ndim])
        staged = np.require(given.transpose(order), requirements=["C", "A"])
        if not declared.tensor.data and staged.nbytes <= (room := self._room("input", index, declared.tensor)).size:
            kept = np.ndarray(staged.shape, staged.dtype, room)
            kept[...] = staged
            staged = kept
        return staged.transpose(np.argsort(order))

    def run(self) -> None:
        try:
            while (status := lib.run_a_while(self.handle)) == _MORE:
                pass
        except BaseException:
            self.abandon()
            raise
        if status:
            self.check(status)

    def abandon(self) -> None:
        """Give up a run that is under way, so that the next starts from the first instruction."""
        lib.pt_abandon(self.handle)

    def step(self) -> bool:
        """Run one instruction. Returns whether more remain."""
        status = lib.pt_step(self.handle)
        self.check(status)
        return bool(status == lib.PT_MORE)

    def reset(self) -> None:
        self.check(lib.pt_reset(self.handle))

    def output(self, index: int) -> Any:
        return values.get_value(self._get(lib.pt_get_output, index))

    def outputs(self) -> list[Any]:
        return [self.output(index) for index in range(len(self.declared_outputs))]

    def argument(self, instruction: int, position: int, item: int = 0) -> Any:
        """An argument of a kernel call as it is now, or one item of a list of tensors."""
        return values.get_value(self._get(lib.pt_get_argument, instruction, position, item))
