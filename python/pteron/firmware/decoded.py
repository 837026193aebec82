"""Calls as the const C data of pteron/decoded.h, so that the device need not decode their arguments on each run."""

from collections.abc import Collection, Sequence

import numpy as np

from .. import formats
from ..compiler.memory import MOST_RANK
from ..generated import abi
from ..ir.graph import Call, Method, Operand, Symbol, Tensor, is_rebinding, values_in, writes
from ..manifest import OPERATORS
from . import c_text
from .kernels import Kernel

# The letters of a signature that can be decoded, each with the bytes of its field and about those of its padding.
_FIELD_BYTES = {code: max(abi.FIELD_BYTES[code], abi.POINTER_BYTES) for code in "TtOBMZzIFNnSsifb"}
_KINDS = {bool: "PT_BOOLEAN", int: "PT_INT", float: "PT_FLOAT"}


def default_budget(model_bytes: int, operators: Collection[str]) -> int:
    """A program that takes a frame of a stream at a time has short calls, so decoding them is much of its work."""
    streams = any(op in OPERATORS and OPERATORS[op].family == "streaming" for op in operators)
    return max(2048, model_bytes // 32) * (2 if streams else 1)


class Decoder:
    """Decodes the first calls that fit in `budget` bytes of flash. `arrays` has the model's files, by their C names."""

    def __init__(self, arrays: dict[str, bytes], kernels: Sequence[Kernel], max_rank: int, budget: int) -> None:
        self.arrays, self.max_rank, self.budget = arrays, max_rank, budget
        self.operators = {kernel.name for kernel in kernels if kernel.source}
        self.names: dict[tuple[str, str], str] = {}  # of the C definitions, by type and value, so that calls share them
        self.used = 0

    def table(self, method: Method, config: str) -> str | None:
        """Decode what fits of a method, and give the C name of its pt_decoded if anything does."""
        rebound = {value for node in method.nodes if is_rebinding(node) for value in writes(node)}
        entries: list[str] = []
        for index, node in enumerate(formats.instructions(method)):
            if not (isinstance(node, Call) and self._is_fixed(node) and rebound.isdisjoint(values_in(node.args))):
                continue
            definitions, used = len(self.names), self.used
            name = self._call(node)
            self.used += abi.POINTER_BYTES * (index + 1 - len(entries))
            if self.used <= self.budget:
                entries += ["NULL"] * (index - len(entries)) + [f"&{name}"]
                continue
            self.used = used
            while len(self.names) > definitions:
                self.names.popitem()
        if not entries:
            return None
        calls = self._define("pt_decoded_call *const {}[]", entries, 0)
        return self._define("pt_decoded {}", [f"&{config}", calls, len(entries)], 0)

    def source(self) -> str:
        """A record has sizes and strides of 1 past its rank, as from pt_tensor_init, whatever PT_MAX_RANK is."""
        text = ""
        for rank in range(self.max_rank, MOST_RANK + 1) if self.names else ():
            dims = "".join(f" {dim}," for dim in range(self.max_rank, rank))
            ones = " 1," * (rank - self.max_rank)
            text += f"#if PT_MAX_RANK == {rank}\n#define MORE_DIMS{dims}\n#define MORE_ONES{ones}\n#endif\n"
        definitions = (f"static const {kind.format(name)} = {value};\n" for (kind, value), name in self.names.items())
        return text + "".join(definitions)

    def _is_fixed(self, call: Call) -> bool:
        """Whether every run gives the call the same records and numbers."""
        if call.op not in self.operators or any(x.code not in _FIELD_BYTES for x in OPERATORS[call.op].arguments):
            return False
        for x in values_in(call.args):
            if isinstance(x, Symbol) or x.dynamic or not x.nbytes:
                return False
            if not (x.place.memory < 2**16 if x.place else x.data is not None):
                return False
        return True

    def _define(self, kind: str, fields: Sequence[object], size: int) -> str:
        key = kind, c_text.braces(fields)
        if key not in self.names:
            self.names[key] = f"decoded_{len(self.names)}"
            self.used += size
        return self.names[key]

    def _call(self, call: Call) -> str:
        operator = OPERATORS[call.op]
        struct, pairs = f"pt_{operator.symbol}_args", list(zip(operator.arguments, call.args, strict=True))
        fields = [self._field(argument.code, x) for argument, x in pairs]
        args = self._define(f"{struct} {{}}", fields, sum(_FIELD_BYTES[x.code] for x in operator.arguments))
        planned = [
            c_text.braces([self._record(x), x.place.offset, x.place.memory, f"offsetof({struct}, {argument.name})"])
            for argument, x in pairs
            if isinstance(x, Tensor) and x.place
        ]
        places = self._define("pt_planned_argument {}[]", planned, abi.PLANNED_ARGUMENT_BYTES * len(planned))
        parts = f"&pt_operator_{operator.symbol}", f"&{args}", places, f"sizeof {args}", len(planned)
        return self._define("pt_decoded_call {}", parts, abi.DECODED_CALL_BYTES)

    def _field(self, code: str, x: Operand) -> str:
        if code in "TtO":
            return self._record(x) if x and not x.place else "NULL"
        if code in "Zz":
            return "NULL" if x is None else c_text.string(x)
        if code == "M":
            return c_text.braces([c_text.braces(map(int, x))])
        if code in "Nn":
            if x is None:
                return "{NULL, 0}"
            items = list(map(c_text.number, x or [0]))
            return c_text.braces([self._define("int64_t {}[]", items, 8 * len(items)), len(x)])
        if code in "IFB":
            return c_text.number({"I": int, "F": float, "B": bool}[code](x))
        if x is None:
            return "{.kind = PT_NONE}"
        x = float(x) if code == "f" else x
        return f"{{.{'f' if isinstance(x, float) else 'i'} = {c_text.number(x)}, .kind = {_KINDS[type(x)]}}}"

    def _record(self, x: Tensor) -> str:
        rest, strides, step = range(len(x.shape), self.max_rank), [1] * self.max_rank, 1
        for dim in reversed(x.order):
            strides[dim], step = step, step * x.shape[dim]
        data, flags = ("NULL", 0) if x.place else (self._address(x), "PT_READ_ONLY")
        lists = [*x.order, *rest, "MORE_DIMS"], [*x.shape, *[1] * len(rest), "MORE_ONES"], [*strides, "MORE_ONES"]
        fields = data, step, c_text.dtype_constant(x.dtype), len(x.shape), flags, *map(c_text.braces, lists)
        return "&" + self._define("pt_tensor {}", fields, abi.TENSOR_BYTES[self.max_rank])

    def _address(self, constant: Tensor) -> str:
        """A constant is a view of one of the model's files."""
        start = np.asarray(constant.data).ctypes.data
        offsets = {name: start - np.frombuffer(file, np.uint8).ctypes.data for name, file in self.arrays.items()}
        [name] = (name for name, file in self.arrays.items() if 0 <= offsets[name] < len(file))
        return f"(uint8_t *){name} + {offsets[name]}"
