"""From a planned graph to a .pte."""

from typing import Any, NamedTuple

import numpy as np

from ..dtypes import Array
from ..errors import Error
from ..ir.graph import (
    SHARED_MEMORY,
    Call,
    DelegateCall,
    Free,
    JumpIfFalse,
    Label,
    Method,
    Model,
    Move,
    Node,
    Operand,
    Symbol,
    Tensor,
    View,
)
from ..manifest import OPERATORS
from .container import BORROWED, CODES, NO_FLAGS, OPTIMIZED, PROGRAM, VERSION, Flags, Pool, assemble
from .operands import list_kind, parse_type
from .panels import SLACK
from .tables import Buffer, Builder

_SCALAR_KINDS = {bool: "Bool", int: "Int", float: "Double", str: "String"}
_LEAST_LOAN = 4096
_SLACK_BYTES = 4 * SLACK  # by which a packed weight is longer than the same one plain
_PLACEHOLDER = Tensor(np.dtype(np.uint8), (0,))


class _Pools(NamedTuple):
    constants: Pool
    states: Pool
    segments: Pool
    lender: Array

    def lent(self, content: Array) -> int | None:
        """Where the lender has these very bytes, if they are aligned for the runtime and worth borrowing."""
        offset = content.ctypes.data - self.lender.ctypes.data
        return offset if content.size >= _LEAST_LOAN and 0 < offset < self.lender.size and offset % 16 == 0 else None


def write(model: Model) -> bytes:
    """The .pte of a model whose tensors have their places. The data of external tensors is left out."""
    return b"".join(write_parts(model))


def write_parts(model: Model, lender: Buffer = b"") -> list[Buffer]:
    """The same in parts, less the constants that still lie in `lender`. That must then be given as its data."""
    builder, constants, states, segments = Builder(), Pool(), Pool(), Pool()
    pools = _Pools(constants, states, segments, np.frombuffer(lender, np.uint8))
    methods = [_MethodWriter(builder, pools, each).write() for each in model.methods.values()]
    named = [builder.table("NamedSegment", name=name, segment=segments.add(x)) for name, x in model.named_data.items()]

    def items(pool: Pool) -> int:
        offsets = [0, *(offset for offset, _ in pool.spans)]  # entry 0 means "none"
        return builder.table("SegmentItems", segment=segments.append(pool.parts), offsets=offsets)

    root = builder.table(
        "Program",
        version=OPTIMIZED + VERSION if model.optimized or _has_own_operators(model) else 0,
        methods=methods,
        constants=items(constants),
        initial_states=[items(states)] if states.spans else None,
        named_data=named or None,
        segments=segments.tables(builder, "Segment"),
    )
    return assemble(builder.finish(root, PROGRAM), segments, _flags(model))


def _flags(model: Model) -> Flags:
    if not model.final:
        return NO_FLAGS
    sharers = (method for method in model.methods.values() if SHARED_MEMORY in method.memory)
    shares_state = any(tensor.shared for method in sharers for tensor in method.tensors())
    return Flags.FINAL | Flags.SHARES_STATE if shares_state else Flags.FINAL


class _MethodWriter:
    def __init__(self, builder: Builder, pools: _Pools, method: Method) -> None:
        self.builder, self.pools, self.method = builder, pools, method
        self.views = {node.result: node for node in method.nodes if isinstance(node, View)}
        self.values: list[int] = []
        self.indices: dict[object, int] = {}  # of values, by their graph value or by their table
        self.integers: dict[tuple[int, str], int] = {}  # a short cut to those, for the commonest operands
        self.operators: dict[str, int] = {}
        self.delegates: list[int] = []
        self.destinations: dict[Label, int] = {}

    def write(self) -> int:
        method, table = self.method, self.builder.table
        steps: list[Node] = []
        for node in method.nodes:
            if isinstance(node, Label):
                self.destinations[node] = len(steps)
            elif not isinstance(node, View):
                steps.append(node)
        for tensor in method.tensors():
            if tensor.state or (tensor.external and tensor not in self.views):
                self._index(tensor)  # before its views, which a reader must not take for the tensor itself
        inputs = [self._index(Symbol(x) if isinstance(x, int | float) else x) for x in method.inputs]
        instructions = [table("Instruction", content=self._instruction(step)) for step in steps]
        outputs = [self._index(output) for output in method.outputs]
        traces = [step.trace if isinstance(step, Call | DelegateCall) else () for step in steps]
        frames = {trace: [table("Frame", **frame._asdict()) for frame in trace] for trace in traces if trace}
        trace_tables = [table("Trace", frames=frames.get(trace, [])) for trace in traces] if frames else None
        names = [name.partition(".") for name in self.operators]
        return table(
            "Method",
            name=method.name,
            containers=table("Containers", inputs=method.containers[0], outputs=method.containers[1]),
            values=self.values,
            inputs=inputs,
            outputs=outputs,
            chains=[table("Chain", inputs=inputs, outputs=outputs, instructions=instructions, traces=trace_tables)],
            operators=[table("Operator", name=name, overload=overload) for name, _, overload in names],
            delegates=self.delegates,
            buffer_sizes=[method.memory.get(memory, 0) for memory in range(max(method.memory, default=0) + 1)],
        )

    def _content(self, kind: str, **fields: Any) -> tuple[str, int]:
        return kind, self.builder.table(kind, **fields)

    def _instruction(self, node: Node) -> tuple[str, int]:
        if isinstance(node, Call):
            operator = self.operators.setdefault(node.op, len(self.operators))
            return self._content("KernelCall", operator=operator, args=self._arguments(node))
        if isinstance(node, DelegateCall):
            table = self.builder.table
            blob = table("BlobReference", in_segment=1, index=self.pools.segments.add(node.blob))
            options = [table("DelegateOption", key=key, value=value) for key, value in node.options.items()]
            self.delegates.append(table("Delegate", backend=node.backend, blob=blob, options=options))
            args = [self._index(operand) for operand in node.args]
            return self._content("DelegateCall", delegate=len(self.delegates) - 1, args=args)
        if isinstance(node, Move):
            return self._content("Move", source=self._index(node.source), target=self._index(node.target))
        if isinstance(node, JumpIfFalse):
            condition = self._index(node.condition)
            return self._content("JumpFalse", condition=condition, destination=self.destinations[node.target])
        assert isinstance(node, Free)
        return self._content("Free", value=self._index(node.value))

    def _arguments(self, call: Call) -> list[int]:
        if call.op not in OPERATORS:
            return [self._index(operand) for operand in call.args]
        operator = OPERATORS[call.op]
        if len(call.args) != len(operator.arguments):
            raise Error(f"{call.op} takes {len(operator.arguments)} arguments, but the graph gives {len(call.args)}")
        pairs = [
            (argument, _PLACEHOLDER if operand is None and argument.is_output else operand)
            for argument, operand in zip(operator.arguments, call.args, strict=True)
        ]
        indices = [self._index(operand, argument.type) for argument, operand in pairs]
        if operator.is_primitive:
            return indices
        results = [x for argument, x in pairs if argument.is_output] or [x for argument, x in pairs if argument.written]
        return [*indices, self._index(results[0] if len(results) == 1 else results)]

    def _index(self, operand: Operand, type_name: str = "") -> int:
        """The index of an operand among the values. Constants and lists that are equal share one."""
        is_value = isinstance(operand, Tensor | Symbol)
        if is_value and operand in self.indices:
            return self.indices[operand]
        if type(operand) is int and (operand, type_name) in self.integers:
            return self.integers[operand, type_name]
        content = self._value(operand, type_name)
        key = operand if is_value else content
        if key not in self.indices:
            self.indices[key] = len(self.values)
            self.values.append(self.builder.table("Value", content=content))
        if type(operand) is int:
            self.integers[operand, type_name] = self.indices[key]
        return self.indices[key]

    def _value(self, operand: Operand, type_name: str) -> tuple[str, int]:
        if isinstance(operand, Tensor):
            return self._tensor(operand)
        if isinstance(operand, list | tuple):
            kind = list_kind(operand if isinstance(operand, list) else list(operand), type_name)
            if kind in ("DoubleList", "BoolList"):
                return self._content(kind, items=operand)
            return self._content(kind, items=[-1 if item is None else self._index(item) for item in operand])
        if operand is None:
            return self._content("Null")
        value = operand.initial if isinstance(operand, Symbol) else operand
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(operand, int) and parse_type(type_name)[0] == "float":
            value = float(value)
        if type(value) not in _SCALAR_KINDS or (isinstance(value, int) and not -(2**63) <= value < 2**63):
            raise Error(f"{self.method.name}: a program cannot hold the value {value!r}")
        return self._content(_SCALAR_KINDS[type(value)], value=value)

    def _tensor(self, tensor: Tensor) -> tuple[str, int]:
        root, start = tensor, 0
        while root in self.views:
            root, start = self.views[root].source, start + self.views[root].offset
        allocation = extra = None
        if root.place and not root.constant:
            high, low = divmod(root.place.offset + start, 2**32)
            allocation = self.builder.table("Allocation", memory_id=root.place.memory, offset_low=low, offset_high=high)
        elif tensor is not root and tensor.nbytes and (not root.constant or (root.external and start)):
            raise Error(f"{self.method.name}: a view needs a source with a fixed address")
        elif root.state and (root.data is not None or root.external):
            raise Error(f"{self.method.name}: state needs a place; plan the model first")
        owns_data = tensor is root or root.constant
        index = 0
        if owns_data and root.data is not None and not root.external:
            content = root.to_bytes()[start : start + tensor.nbytes]
            if root.constant and (offset := self.pools.lent(content)):
                extra = self.builder.table("TensorExtra", initial_state=offset, external=BORROWED)
            else:
                index = (self.pools.states if root.state else self.pools.constants).add(content, _SLACK_BYTES) + 1
        if tensor.state or (root.constant and root.name and not extra):  # a name, even an empty one, marks state
            extra = self.builder.table("TensorExtra", name=root.name, external=root.external)
        return self._content(
            "Tensor",
            dtype=CODES[tensor.dtype],
            sizes=tensor.shape,
            dim_order=tensor.order,
            data_index=index,
            allocation=allocation,
            dynamism=tensor.dynamic,
            extra=extra,
        )


def _has_own_operators(model: Model) -> bool:
    nodes = (node for method in model.methods.values() for node in method.nodes)
    return any(isinstance(node, Call) and node.op.startswith("pteron::") for node in nodes)
