"""From the tables of a .pte to the graph."""

from collections.abc import Callable

from ..errors import FormatError, UnsupportedError
from ..ir.graph import (
    Call,
    DelegateCall,
    Frame,
    Free,
    JumpIfFalse,
    Label,
    Method,
    Model,
    Move,
    Node,
    Operand,
    Place,
    Symbol,
    Tensor,
    tensors_in,
)
from ..manifest import OPERATORS, Argument
from . import upgrades
from .aliases import find_aliases, shared_tensors
from .container import BORROWED, PROGRAM, Container, Flags, described_tensor, tensor_data
from .data import DataFile
from .operands import FileList, fits
from .tables import Buffer, Table, check, pick

NamedData = Callable[[str], memoryview]
Expansion = Callable[[Method, NamedData], None]

_SCALARS = ("Int", "Bool", "Double")


def read(program: Buffer, data: Buffer | None = None, expand: Expansion | None = None) -> Model:
    """The graph of a .pte, whose constants are read-only views of `program` and of `data`, its .ptd.

    `expand` may replace a method's delegates before its views are sought, since a delegate call does not say
    which arguments it writes. The named data that it asks for is left out of the model.
    """
    file = ProgramFile(program, data)
    segments = {entry.name or "": entry.segment for entry in file.root.named_data}
    unused = dict(segments)

    def named(name: str) -> memoryview:
        if name in segments:
            unused.pop(name, None)
            return file.segment(segments[name])
        if file.data is None:
            raise FormatError(f"it needs {name!r} from a .ptd file, which was not given")
        return file.data.content(name)

    methods = file.methods()
    if expand:
        for method, _ in methods:
            expand(method, named)
    named_data: dict[str, bytes | memoryview] = {name: file.blob(True, segment) for name, segment in unused.items()}
    is_optimized = bool(file.root.version)
    return Model(find_aliases(methods, may_be_tiled=is_optimized), named_data, optimized=is_optimized)


def operator_name(operator: Table) -> str:
    overload = operator.overload
    return f"{operator.name}.{overload}" if overload else operator.name or ""


def containers_of(method: Table) -> tuple[str, str]:
    containers = method.containers
    return (containers.inputs or "", containers.outputs or "") if containers else ("", "")


def planned_memory(method: Table) -> dict[int, int]:
    sizes = method.buffer_sizes
    check(all(size >= 0 for size in sizes[1:]), "the file is damaged: a method plans a negative amount of memory")
    return dict(enumerate(sizes[1:], 1))


class ProgramFile(Container):
    """What the methods of a program share."""

    def __init__(self, program: Buffer, data: Buffer | None = None) -> None:
        super().__init__(program, PROGRAM)
        self.lender = memoryview(data if data is not None and data[4:8] == PROGRAM and self.root.version else b"")
        self.data = None if data is None or self.lender else DataFile(data)
        constants = self.root.constants
        self._constants: tuple[int, tuple[int, ...]] = (constants.segment, constants.offsets) if constants else (0, ())
        self._inline_constants = self.root.inline_constants
        self._states = [(items.segment, items.offsets) for items in self.root.initial_states]
        self._blobs: dict[tuple[bool, int], memoryview] = {}
        self._frames: dict[int, Frame] = {}
        self._traces: dict[int, tuple[Frame, ...]] = {}
        self.is_upgraded = False  # whether `methods` met a form that the C runtime does not take
        self.unplanned_state: dict[tuple[object, ...], Tensor] = {}

    def methods(self) -> list[tuple[Method, list[Tensor]]]:
        """Each method in today's form, with the tensors that it declares, in the file's order."""
        methods = [_MethodReader(self, table).read() for table in self.root.methods]
        check(len({method.name for method, _ in methods}) == len(methods), "two methods have the same name")
        return methods

    def shares_state(self) -> bool:
        if Flags.FINAL in self.flags:
            return Flags.SHARES_STATE in self.flags
        return bool(shared_tensors(self.methods()))

    def constant(self, index: int) -> memoryview:
        segment, offsets = self._constants
        if offsets:
            return self._item(segment, offsets, index)
        return memoryview(pick(self._inline_constants, index, "constant").data)

    def initial_state(self, group: int, index: int) -> memoryview:
        return self._item(*pick(self._states, group, "group of initial states"), index)

    def _item(self, segment: int, offsets: tuple[int, ...], index: int) -> memoryview:
        return self.segment(segment)[pick(offsets, index, "constant") :]

    def blob(self, in_segment: bool, index: int) -> memoryview:
        """It is not copied, since an older one has its weights in it."""
        if (in_segment, index) not in self._blobs:
            content = self.segment(index) if in_segment else pick(self.root.inline_blobs, index, "blob").data
            self.source.spend(len(content))
            self._blobs[in_segment, index] = content
        return self._blobs[in_segment, index]

    def trace(self, table: Table) -> tuple[Frame, ...]:
        if table.position not in self._traces:
            self._traces[table.position] = tuple(map(self._frame, table.frames))
        return self._traces[table.position]

    def _frame(self, table: Table) -> Frame:
        if table.position not in self._frames:
            self._frames[table.position] = Frame(table.file or "", table.line, table.function or "", table.source or "")
        return self._frames[table.position]


class _MethodReader:
    def __init__(self, file: ProgramFile, table: Table) -> None:
        self.file, self.table = file, table
        self.memory = planned_memory(table)
        self.operators = [operator_name(operator) for operator in table.operators]
        self.delegates = table.delegates
        self.entries: list[Table] = [value.content for value in table.values]
        self.values: dict[int, Operand] = {}  # decoded on first use, so that a placeholder never is
        self.lists: dict[tuple[str, tuple[int, ...]], list[Operand]] = {}  # any number of calls can share a long one
        self.placeholders: set[int] = set()
        self.labels: dict[int, Label] = {}

    def read(self) -> tuple[Method, list[Tensor]]:
        chains, name = self.table.chains, self.table.name or ""
        check(len(chains) <= 1, f"{name} has {len(chains)} chains of instructions, but only one is supported")
        steps = [step.content for step in chains[0].instructions] if chains else []
        traces = chains[0].traces if chains else []
        self._find_symbols(steps)
        nodes = []
        for index, step in enumerate(steps):
            try:
                nodes.append(self._node(step, self.file.trace(traces[index]) if index < len(traces) else ()))
            except FormatError as error:
                raise FormatError(f"{name}: instruction {index}: {error}") from None
        inputs, outputs = ([self._value(index) for index in each] for each in (self.table.inputs, self.table.outputs))
        for tensor in tensors_in([inputs, outputs]):
            tensor.supplied = not (tensor.place or tensor.constant or tensor.state)
        method = Method(name, inputs, outputs, self._with_labels(nodes), self.memory, containers_of(self.table))
        declared = self._declared()
        if any(x.name and not x.place for x in declared) and upgrades.find_unplanned_state(method, declared):
            method = upgrades.share_by_name(method, self.file.unplanned_state)
            self.file.is_upgraded = True
        return method, declared

    def _find_symbols(self, steps: list[Table]) -> None:
        targets = list(self.table.inputs)
        for step in steps:
            if step.kind == "Move":
                targets.append(step.target)
            elif step.kind == "KernelCall":
                operator = OPERATORS.get(pick(self.operators, step.operator, "operator"))
                if operator is None or operator.arguments[-1].type == "Scalar!":
                    targets += step.args[-1:]
        for index in targets:
            entry = pick(self.entries, index, "value")
            if entry.kind in _SCALARS:
                self.values[index] = Symbol(entry.value)

    def _declared(self) -> list[Tensor]:
        """The tensors in use, and state that only views of it use."""
        for index, entry in enumerate(self.entries):
            is_unused = index not in self.values and index not in self.placeholders
            if is_unused and entry.kind == "Tensor" and entry.allocation and (entry.data_index or entry.extra):
                self._value(index)
        return [value for _, value in sorted(self.values.items()) if isinstance(value, Tensor)]

    def _with_labels(self, instructions: list[Node]) -> list[Node]:
        check(all(0 <= index <= len(instructions) for index in self.labels), "a jump lands outside its method")
        pairs = ((self.labels.get(index), node) for index, node in enumerate([*instructions, None]))
        return [node for pair in pairs for node in pair if node]

    def _node(self, step: Table, trace: tuple[Frame, ...]) -> Node:
        if step.kind == "KernelCall":
            call = self._call(self.operators[step.operator], step.args)
            call.trace = trace
            return call
        if step.kind == "DelegateCall":
            delegate = pick(self.delegates, step.delegate, "delegate")
            check(delegate.blob, "a delegate has no data")
            blob = self.file.blob(bool(delegate.blob.in_segment), delegate.blob.index)
            options = {option.key or "": self.file.copy(option.value) for option in delegate.options}
            return DelegateCall(delegate.backend or "", blob, options, [self._value(at) for at in step.args], trace)
        if step.kind == "Move":
            source, target = self._value(step.source), self._value(step.target)
            kind = "Tensor" if isinstance(target, Tensor) else "Scalar"
            check(fits(source, kind) and fits(target, kind), "a move must be between tensors or between numbers")
            return Move(source, target)
        if step.kind == "JumpFalse":
            condition = self._value(step.condition)
            check(fits(condition, "bool") or fits(condition, "Tensor"), "a condition must be a bool or a tensor")
            return JumpIfFalse(condition, self.labels.setdefault(step.destination, Label()))
        return Free(self._value(step.value))

    def _call(self, name: str, indices: tuple[int, ...]) -> Call:
        if name not in OPERATORS:
            return Call(name, [self._value(index) for index in indices])
        operator = OPERATORS[name]
        if operator.has("internal"):
            raise UnsupportedError(f"there is no kernel for {name}")
        returned = not operator.is_primitive  # its return value follows its arguments
        signature = upgrades.signature(name, len(indices) - returned)
        count = len(signature) + returned
        check(len(indices) == count, f"{name} has {len(indices)} arguments, but must have {count}")
        call = Call(name, self._arguments(name, signature, indices))
        if len(signature) < len(operator.arguments):
            call = upgrades.completed(name, {x.name: operand for x, operand in zip(signature, call.args, strict=True)})
            self.file.is_upgraded = True
        self.file.is_upgraded |= upgrades.mend(call)
        return call

    def _arguments(self, name: str, signature: tuple[Argument, ...], indices: tuple[int, ...]) -> list[Operand]:
        args: list[Operand] = []
        mask: list[bool] = []
        for argument, index in zip(signature, indices, strict=False):
            if argument.is_output and mask and not mask.pop(0):
                self.placeholders.add(index)
                args.append(None)
                continue
            args.append(self._value(index))
            check(fits(args[-1], argument.type), f"{name}: {argument.name} must be of type {argument.type}")
            if argument.code == "M":
                mask = list(args[-1])
                is_whole = len(mask) == len(OPERATORS[name].outputs) and all(isinstance(bit, bool) for bit in mask)
                check(is_whole, f"{name}: {argument.name} must have one bool for each output")
            check(argument.type != "Scalar!" or isinstance(args[-1], Symbol), f"{name}: its result is a constant")
        return args

    def _value(self, index: int) -> Operand:
        if index not in self.values:
            entry = pick(self.entries, index, "value")
            if entry.kind.endswith("List"):
                return self._list(entry)  # a new one for each use, since passes edit them
            if entry.kind == "Tensor":
                self.values[index] = self._tensor(entry)
            elif entry.kind == "String":
                self.values[index] = entry.value or ""
            else:
                self.values[index] = None if entry.kind == "Null" else entry.value
        return self.values[index]

    def _list(self, entry: Table) -> FileList:
        kind, stored = entry.kind, entry.items
        is_inline = kind in ("DoubleList", "BoolList")
        if not is_inline and (kind, stored) not in self.lists:
            self.lists[kind, stored] = [self._item(kind, index) for index in stored]
        items = FileList(stored if is_inline else self.lists[kind, stored])
        items.kind = kind
        return items

    def _item(self, list_kind: str, index: int) -> Operand:
        allowed = {"IntList": ("Int",), "TensorList": ("Tensor",)}.get(list_kind, ("Tensor", "Null"))
        if index == -1 and "Null" in allowed:
            return None
        check(pick(self.entries, index, "value").kind in allowed, f"an item of a {list_kind} is of another kind")
        return self._value(index)

    def _tensor(self, entry: Table) -> Tensor:
        tensor = described_tensor(entry)
        check(not entry.storage_offset and not entry.layout, "a tensor has a storage offset or a sparse layout")
        allocation, extra, index = entry.allocation, entry.extra, entry.data_index
        if extra and extra.external == BORROWED:
            tensor.data = tensor_data(tensor, self.file.lender[extra.initial_state :])
            return tensor
        name = extra.name if extra else None
        tensor.dynamic, tensor.name, tensor.external = bool(entry.dynamism), name or "", bool(extra and extra.external)
        if allocation:
            tensor.place = Place(allocation.memory_id, allocation.offset_low | allocation.offset_high << 32)
            end, size = tensor.place.offset + tensor.nbytes, self.memory.get(tensor.place.memory, 0)
            check(end <= size or not tensor.nbytes, f"a tensor ends at byte {end} of a planned memory of {size}")
            if tensor.place.memory not in self.memory:  # an empty tensor may name any, and the planner would make it
                tensor.place = Place(1, 0)
        if tensor.external:
            tensor.data = self.file.data.load(tensor) if self.file.data else None
        elif index and allocation:
            tensor.data = tensor_data(tensor, self.file.initial_state(extra.initial_state if extra else 0, index))
        elif index:
            tensor.data = tensor_data(tensor, self.file.constant(index))
        tensor.state = bool(allocation) if index or tensor.external else name is not None
        return tensor
