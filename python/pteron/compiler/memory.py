"""How much memory a method needs on a target. The host's loader counts it, and only a tensor's record differs."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from .. import formats, native
from ..errors import Error
from ..formats import MethodSummary
from ..formats.training_layout import PREFIX, buffer_bytes
from ..generated import abi
from ..ir.graph import Call, Method, Model, Tensor, tensors_in, writes
from ..manifest import OPERATORS
from ..native import ffi, lib

PLANNED_MEMORY = 1  # the memory id of a method's own tensors
_LIBM_BYTES = 64  # for errno and a few flags, of which only a build tells whether they are linked

# Kernels see a 1-D convolution or pooling as a larger one, and some add a dimension to a view of their input.
LEAST_RANK, MOST_RANK = 5, 16


class UnmeasurableError(Error):
    """The runtime cannot load a method, as when it lacks a kernel or the weights."""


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


class Footprint:
    """The RAM of a program on a 32-bit processor. `model` is its graph.

    `foreign` has the signature of each kernel of the application's. Those cannot run here, and are taken to need
    no scratch.
    """

    def __init__(self, program: bytes, data: bytes | None, model: Model, foreign: Mapping[str, str]) -> None:
        self._program, self._data, self._model, self._foreign = program, data, model, foreign
        self._summaries = formats.summary(program)
        trains = any(name.startswith(PREFIX) for name in self._summaries)
        self.shared = _shared_memory(model, self._summaries, trains)

    def shared_by(self, method: str) -> dict[int, int]:
        """The bytes that it shares with other methods, by memory id."""
        return self.shared if self._summaries[method].shared else {}

    def need(self, method: str, outside: Iterable[int]) -> Need:
        """What pt_load must be given, if the caller has buffers for the memory ids `outside`.

        The trainer's memory counts as scratch.
        """
        sizes = {memory_id: self._summaries[method].memory.get(memory_id, 0) for memory_id in outside}
        need = _measure(self._program, self._data, method, sizes, self._foreign)
        return need._replace(scratch=need.scratch + buffer_bytes(self._model, method))


def loaded_bytes(method: Method, need: Need, record_bytes: int) -> int:
    """All that it takes to have a method loaded, but for the stack and for memory that it shares."""
    rooms = [x for side in ("input", "output") for x in supplied(method, side).values()]
    return need.total(record_bytes) + abi.METHOD_BYTES + sum(x.nbytes for x in rooms)


def keeps_state_in(method: Method, memory_id: int) -> bool:
    return any(x.state and x.place and x.place.memory == memory_id for x in method.tensors())


def ram_bytes(model: Model, method: Method) -> int:
    """No less than `ram_bytes` of the firmware that calls this planned form of one of the model's methods."""
    model = replace(model, methods=model.methods | {method.name: method})
    try:
        footprint = Footprint(formats.write(model), None, model, {})
        need = footprint.need(method.name, footprint.shared_by(method.name))
    except Error as error:
        raise UnmeasurableError(
            f"the RAM of {method.name} cannot be measured, so no budget can be kept: {error}"
        ) from None
    total = sum(footprint.shared.values()) + loaded_bytes(method, need, abi.TENSOR_BYTES[max_rank(model)])
    calls = [node for each in model.methods.values() for node in each.nodes if isinstance(node, Call)]
    return total + _LIBM_BYTES * any(map(_may_use_libm, calls))


def _may_use_libm(call: Call) -> bool:
    if call.op not in OPERATORS:
        return True
    if call.has("window") or "activation" in call.named:
        return any(operand for name, operand in call.named.items() if name.endswith("activation"))
    gives_floats = any(not isinstance(x, Tensor) or x.dtype.kind not in "iub" for x in writes(call))
    return gives_floats and not (call.has("moves") or call.has("dequantizes"))


def supplied(method: Method, side: str) -> dict[int, Tensor]:
    """The inputs or outputs whose memory is the application's, by position."""
    operands = method.inputs if side == "input" else method.outputs
    return {
        at: x
        for at, x in enumerate(operands)
        if isinstance(x, Tensor) and x.supplied and (side == "input" or x not in method.inputs)
    }


def max_rank(model: Model) -> int:
    """The least PT_MAX_RANK that the model runs with."""
    tensors = [tensor for method in model.methods.values() for tensor in method.tensors()]
    nodes = [node for method in model.methods.values() for node in method.nodes]
    calls = [node for node in nodes if isinstance(node, Call) and node.op in OPERATORS]
    ranks = [LEAST_RANK, *(len(tensor.shape) + 1 for tensor in tensors), *map(_selection_rank, calls)]
    return min(max(ranks), MOST_RANK)


def _selection_rank(call: Call) -> int:
    """The rank of self[indices], or 0 for a call with no such list. In index_put, no tensor need have that rank."""
    if not any(argument.type == "Tensor?[]" for argument in OPERATORS[call.op].arguments):
        return 0
    indices = tensors_in(call["indices"])
    masks = [index for index in indices if index.dtype.name in ("bool", "uint8")]
    indexed = sum(len(index.shape) if index in masks else 1 for index in indices)
    added = max((1 if index in masks else len(index.shape) for index in indices), default=0)
    return len(call["self"].shape) - indexed + added


def _shared_memory(model: Model, summaries: Mapping[str, MethodSummary], training: bool) -> dict[int, int]:
    """The bytes that the methods with shared state all use, by memory id.

    Training and prediction take turns, so they share their other tensors too, if no state lies among those.
    """
    sharers = [summary for summary in summaries.values() if summary.shared]
    ids = {memory_id for summary in sharers for memory_id in summary.shared}
    if training and sharers and not any(keeps_state_in(model.methods[x.name], PLANNED_MEMORY) for x in sharers):
        ids.add(PLANNED_MEMORY)
    return {memory_id: max(summary.memory.get(memory_id, 0) for summary in sharers) for memory_id in sorted(ids)}


def _measure(
    program: bytes, data: bytes | None, method: str, shared: Mapping[int, int], foreign: Mapping[str, str]
) -> Need:
    texts = [[ffi.new("char[]", text.encode()) for text in pair] for pair in foreign.items()]
    stand_ins = [ffi.new("pt_operator *", {"name": name, "signature": signature}) for name, signature in texts]
    entries = ffi.new("pt_operator *[]", stand_ins)
    table = ffi.new("pt_operator_table *", (entries, len(stand_ins), lib.all_operators()))
    buffers = {memory_id: native.aligned_bytes(size) for memory_id, size in shared.items()}
    need = native.Method(program, method, data, buffers, operators=table).need
    host_record = -(-ffi.sizeof("pt_tensor") // 16) * 16
    return Need(need.planned, need.scratch, need.bookkeeping - need.tensor_records * host_record, need.tensor_records)
