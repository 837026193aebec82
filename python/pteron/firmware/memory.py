"""How much memory a method needs on a target. The host's loader counts it, and only a tensor's record differs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import native
from ..formats import MethodSummary
from ..ir.graph import Model
from ..native import ffi, lib
from .kernels import Kernel

PLANNED_MEMORY = 1  # the memory id of a method's own tensors


class Need(NamedTuple):
    planned: int
    scratch: int
    fixed_bookkeeping: int
    records: int  # of PT_TENSOR_BYTES each

    @property
    def fixed(self) -> int:
        return self.planned + self.scratch + self.fixed_bookkeeping

    def bookkeeping(self, record_bytes: int) -> int:
        return self.fixed_bookkeeping + self.records * record_bytes

    def total(self, record_bytes: int) -> int:
        return self.fixed + self.records * record_bytes


def shared_memory(model: Model, summaries: Mapping[str, MethodSummary], training: bool) -> dict[int, int]:
    """The bytes that the methods with shared state all use, by memory id.

    Training and prediction take turns, so they share their other tensors too, if no state lies among those.
    """
    sharers = [summary for summary in summaries.values() if summary.shared]
    ids = {memory_id for summary in sharers for memory_id in summary.shared}
    tensors = [tensor for summary in sharers for tensor in model.methods[summary.name].tensors()]
    if training and sharers and not any(x.state and x.place and x.place.memory == PLANNED_MEMORY for x in tensors):
        ids.add(PLANNED_MEMORY)
    return {memory_id: max(summary.memory.get(memory_id, 0) for summary in sharers) for memory_id in sorted(ids)}


def measure(
    program: bytes, data: bytes | None, method: str, shared: Mapping[int, int], kernels: Sequence[Kernel]
) -> Need:
    """The application's kernels cannot run here. They are known by their signatures, and taken to need no scratch."""
    texts = [[ffi.new("char[]", x.encode()) for x in (k.name, k.signature)] for k in kernels if not k.source]
    stand_ins = [ffi.new("pt_operator *", {"name": name, "signature": signature}) for name, signature in texts]
    entries = ffi.new("pt_operator *[]", stand_ins)
    table = ffi.new("pt_operator_table *", (entries, len(stand_ins), lib.all_operators()))
    buffers = {memory_id: native.aligned_bytes(size) for memory_id, size in shared.items()}
    need = native.Method(program, method, data, buffers, operators=table).need
    host_record = -(-ffi.sizeof("pt_tensor") // 16) * 16
    return Need(need.planned, need.scratch, need.bookkeeping - need.tensor_records * host_record, need.tensor_records)
