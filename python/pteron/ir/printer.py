"""A method as text, for people. Nothing reads it back.

    method 'forward'(%0: float32[1, 3, 8, 8])
      %1: float32[1, 4, 8, 8] order [0, 2, 3, 1] = ir::convolution.out(%0, %2: float32[4, 3, 3, 3] constant, ...)
      return %1

A value's type follows its first mention. Arguments that have their defaults are left out.
"""

from .graph import (
    Call,
    DelegateCall,
    JumpIfFalse,
    Label,
    Method,
    Move,
    Node,
    Operand,
    Symbol,
    Tensor,
    Value,
    View,
    is_opaque,
)


def method_text(method: Method) -> str:
    printer = _Printer()
    lines = [f"method {method.name!r}({printer.operands(method.inputs)})"]
    lines += [f"  {printer.node(node)}" for node in method.nodes]
    lines.append(f"  return {printer.operands(method.outputs)}")
    return "\n".join(lines) + "\n"


def _type_text(tensor: Tensor) -> str:
    mapping = tensor.quantization
    remarks = [
        tensor.dynamic and "at most",
        not tensor.is_row_major and f"order {list(tensor.order)}",
        mapping and f"scale {mapping.scale} zero {mapping.zero_point} levels [{mapping.low}, {mapping.high}]",
        tensor.constant and "constant",
        tensor.state and "state",
        tensor.name and repr(tensor.name),
        tensor.place and f"at {tensor.place.memory}:{tensor.place.offset}",
    ]
    return " ".join([f"{tensor.dtype.name}{list(tensor.shape)}", *(remark for remark in remarks if remark)])


class _Printer:
    def __init__(self) -> None:
        self._numbers: dict[Value | Label, int] = {}

    def operands(self, operands: list[Operand]) -> str:
        return ", ".join(map(self.operand, operands))

    def operand(self, operand: Operand) -> str:
        if isinstance(operand, list):
            return f"[{self.operands(operand)}]"
        if not isinstance(operand, Tensor | Symbol | Label):
            return repr(operand)
        is_new = operand not in self._numbers
        name = f"%{self._numbers.setdefault(operand, len(self._numbers))}"
        return f"{name}: {_type_text(operand)}" if is_new and isinstance(operand, Tensor) else name

    def node(self, node: Node) -> str:
        match node:
            case Call() if not is_opaque(node):
                return self._call(node)
            case Call():
                return f"{node.op!r}({self.operands(node.args)})"
            case DelegateCall():
                return f"delegate {node.backend!r}({self.operands(node.args)})"
            case View():
                return f"{self.operand(node.result)} = view of {self.operand(node.source)} from byte {node.offset}"
            case Move():
                return f"{self.operand(node.target)} = {self.operand(node.source)}"
            case JumpIfFalse():
                return f"unless {self.operand(node.condition)} go to {self.operand(node.target)}"
            case Label():
                return f"{self.operand(node)}:"
        return f"free {self.operand(node.value)}"

    def _call(self, call: Call) -> str:
        results = self.operands(call.args[len(call.inputs) :])
        given = [
            f"{argument.name}={self.operand(operand)}" if position else self.operand(operand)
            for position, (argument, operand) in enumerate(zip(call.operator.inputs, call.inputs, strict=True))
            if operand != argument.default
        ]
        return f"{results}{' = ' if results else ''}{call.op}({', '.join(given)})"
