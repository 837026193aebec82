"""Go through a model's subgraphs, and make a method of each signature."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...errors import FormatError, UnsupportedError
from ...ir.graph import JumpIfFalse, Label, Method, Model, Tensor
from ...ir.verifier import verify
from ..frames import Held, plain
from ..int8_ends import end_notes
from ..tables import Buffer, Table, check, pick, within
from . import activations, arithmetic, elementwise, indexing, layers, moves, pooling, recurrent, reductions, resizing
from .emitter import INT8, INT16, Emitter, Evaluate, Operation, data_of
from .model import Declared, ModelFile

_RULES = elementwise.RULES | indexing.RULES | layers.RULES | moves.RULES | pooling.RULES
_RULES |= recurrent.RULES | reductions.RULES | resizing.RULES
_INTEGER_RULES = activations.RULES | arithmetic.RULES | reductions.INTEGER_RULES
_DEEPEST = 32  # of subgraphs that call each other


@dataclass(eq=False)
class _Resource:
    """A resource variable. It gets its state when it is first read or assigned."""

    state: Tensor | None = None


_Value = Held | _Resource


def read(content: Buffer, evaluate: Evaluate) -> Model:
    """The model, with no memory plan. `evaluate` computes the calls that depend only on constants."""
    with within("the .tflite model"), np.errstate(all="ignore"):
        file = ModelFile(content)
        file.refuse_others([*_RULES, *_CONTROL])
        importer = _Importer(file, evaluate)
        methods = [each for name, subgraph in file.methods.items() for each in importer.methods(name, subgraph)]
    model = Model({method.name: method for method in methods}, is_frugal=True)
    check(len(model.methods) == len(methods), "the .tflite model has a signature with the name of a note on another")
    return model


def _held(value: _Value) -> Held:
    if isinstance(value, _Resource):
        raise FormatError("a resource stands where a tensor must")
    return value


def _typed(x: Held, declared: Declared) -> Held:
    if x.tensor.dtype in (INT8, INT16) and not (x.tensor.quantization or x.tensor.constant):
        x.tensor.quantization = declared.quantization
    return x._replace(quantization=declared.quantization)


class _Importer:
    def __init__(self, file: ModelFile, evaluate: Evaluate) -> None:
        self.file, self.evaluate, self.emit = file, evaluate, Emitter(evaluate)
        self.resources: dict[tuple[str, str], _Resource] = {}
        self.variables: dict[tuple[int, int], Held] = {}  # by subgraph and tensor
        self.initialized: set[int] = set()  # the subgraphs that CALL_ONCE has run
        self.stack: list[int] = []
        self.computes_shapes = False

    def methods(self, name: str, index: int) -> list[Method]:
        """The method of a subgraph, and then the notes on its inputs and outputs."""
        subgraph, self.emit = pick(self.file.subgraphs, index, "subgraph"), Emitter(self.evaluate)
        tensors = subgraph.tensors
        ends = {
            end: [self.file.declared(pick(tensors, at, "tensor")) for at in indices]
            for end, indices in (("input", subgraph.inputs), ("output", subgraph.outputs))
        }
        is_plain = all(x.dtype != object and x.dtype.itemsize * math.prod(x.shape) < 2**31 for x in ends["input"])
        check(is_plain, "an input is a resource, or is too large")
        inputs = [Tensor(x.dtype, x.shape) for x in ends["input"]]
        results = self.inline(index, list(map(plain, inputs)))
        outputs = [self.emit.stored(_held(result)) for result in results]
        method = Method(name, inputs, [self.emit.copy(x) if x.state else x for x in outputs], self.emit.nodes)
        verify(method)
        notes = (
            end_notes(name, end, at, x.quantization if x.quantization and x.quantization.axis is None else None, x.name)
            for end, declared in ends.items()
            for at, x in enumerate(declared)
        )
        return [method, *(note for each in notes for note in each)]

    def inline(self, index: int, arguments: list[_Value]) -> list[_Value]:
        """Append the calls of a subgraph, and give its outputs."""
        check(index not in self.stack and len(self.stack) < _DEEPEST, "its subgraphs call each other without end")
        subgraph = pick(self.file.subgraphs, index, "subgraph")
        check(len(arguments) == len(subgraph.inputs), f"subgraph {index} takes {len(subgraph.inputs)} inputs")
        scope = _Scope(self, index, subgraph.tensors)
        for at, argument in zip(subgraph.inputs, arguments, strict=True):
            scope.store(at, argument)
        self.stack.append(index)
        for number, operator in enumerate(subgraph.operators):
            name = self.file.name_of(operator)
            with within(f"operator {number} ({name})" + (f" of subgraph {index}" if index else "")):
                self._run(name, operator, scope)
        self.stack.pop()
        return [scope[at] for at in subgraph.outputs]

    def _run(self, name: str, operator: Table, scope: "_Scope") -> None:
        op = Operation(name, self.file.options_of(operator), [], list(map(scope.declared, operator.outputs)))
        self.computes_shapes |= name == "SHAPE"
        results: list[_Value]
        if name in _CONTROL:
            results = _CONTROL[name](self, op, [scope[at] for at in operator.inputs])
        else:
            op.inputs = [None if at == -1 else _held(scope[at]) for at in operator.inputs]
            if name not in recurrent.RULES:  # they change their variables, and nothing that was read may change
                op.inputs = [x and self._snapshot(x) for x in op.inputs]
            integer_rule = _INTEGER_RULES.get(name)
            found = (integer_rule and integer_rule(self.emit, op)) or _RULES[name](self.emit, op)
            results = [found] if isinstance(found, Held) else [*found]
        check(len(results) == len(op.outputs), f"it has {len(op.outputs)} outputs, but gives {len(results)}")
        for at, result in zip(operator.outputs, results, strict=True):
            scope.store(at, result)

    def _snapshot(self, x: Held) -> Held:
        return x._replace(tensor=self.emit.copy(x.tensor)) if x.tensor.state else x

    def assign(self, targets: list[Tensor], values: list[_Value]) -> None:
        """Write them all at once, though a value may be one of the targets."""
        check(len(targets) == len(values), f"a subgraph gives {len(values)} values for {len(targets)}")
        sources = [self.emit.stored(_held(value)) for value in values]
        sources = [self.emit.copy(x) if x in targets else x for x in sources]
        for target, source in zip(targets, sources, strict=True):
            if (source.dtype, source.shape) != (target.dtype, target.shape):
                types = (f"{x.dtype}{list(x.shape)}" for x in (target, source))
                raise UnsupportedError("a value changes from {} to {}, but its type must be fixed".format(*types))
            self.emit.call("aten::clone.out", source, out=target)

    def condition(self, values: list[_Value]) -> Tensor:
        tensor = _held(pick(values, 0, "condition")).tensor
        check(tensor.dtype == bool and tensor.nbytes == 1, "its condition is not one bool")
        return tensor

    def state_of(self, value: _Value, dtype: np.dtype[np.generic], shape: tuple[int, ...]) -> Tensor:
        if not isinstance(value, _Resource):
            raise FormatError("its first input is no resource")
        state = value.state = value.state or Tensor(dtype, shape, state=True)
        if (state.dtype, math.prod(state.shape)) != (dtype, math.prod(shape)):
            raise UnsupportedError(f"a variable is both {state.dtype}{list(state.shape)} and {dtype}{list(shape)}")
        return state


class _Scope:
    """The values of a subgraph's tensors."""

    def __init__(self, importer: _Importer, subgraph: int, tensors: list[Table]) -> None:
        self._importer, self._subgraph, self._tensors = importer, subgraph, tensors
        self._values: dict[int, _Value] = {}
        self._declared: dict[int, Declared] = {}

    def declared(self, index: int) -> Declared:
        if index not in self._declared:
            self._declared[index] = self._importer.file.declared(pick(self._tensors, index, "tensor"))
        return self._declared[index]

    def __getitem__(self, index: int) -> _Value:
        if index in self._values:
            return self._values[index]
        declared = self.declared(index)
        if declared.is_variable and declared.dtype != object:
            return self._importer.variables.setdefault((self._subgraph, index), _variable(declared))
        check(declared.data is not None, f"the tensor {declared.name!r} is read before it is set")
        tensor = Tensor(declared.dtype, declared.shape, data=declared.data, name=declared.name.partition(";")[0])
        return self._values.setdefault(index, _typed(plain(tensor), declared))

    def store(self, index: int, value: _Value) -> None:
        """Set a tensor. Floats are quantized, if that is its type."""
        declared, emit = self.declared(index), self._importer.emit
        what = f"the tensor {declared.name!r}"
        if declared.is_variable:
            raise UnsupportedError(f"{what} is a variable, which only an LSTM or an SVDF may write")
        check(index not in self._values, f"{what} is set twice")
        if isinstance(value, _Resource):
            self._values[index] = value
            return
        if declared.quantization and value.tensor.dtype.kind == "f":
            value = value._replace(tensor=emit.quantize(value.tensor, declared.quantization, declared.dtype))
        check(
            value.tensor.dtype == declared.dtype, f"{what} is {declared.dtype}, but comes out as {value.tensor.dtype}"
        )
        if declared.quantization and declared.quantization.axis is not None:
            raise UnsupportedError(f"{what} is computed, and has a scale for each channel")
        value = _typed(value, declared)
        if math.prod(value.shape) == math.prod(declared.shape):
            value = emit.reshaped(value, value.shape if declared.may_resize and declared.shape else declared.shape)
        elif not (declared.may_resize or self._importer.computes_shapes):
            raise FormatError(f"{what} is declared as {list(declared.shape)}, but comes out as {list(value.shape)}")
        self._values[index] = value


def _variable(declared: Declared) -> Held:
    """A variable tensor starts with what stands for zero."""
    zero = declared.quantization.zero_point if declared.quantization and declared.quantization.axis is None else 0
    data = np.full(declared.shape, zero, declared.dtype) if zero else None
    return _typed(plain(Tensor(declared.dtype, declared.shape, data=data, state=True)), declared)


def _if(importer: _Importer, op: Operation, inputs: list[_Value]) -> list[_Value]:
    emit, condition = importer.emit, importer.condition(inputs)
    if condition.constant and condition.data is not None:
        taken = op.options.then_subgraph if condition.data.all() else op.options.else_subgraph
        return importer.inline(taken, inputs[1:])
    otherwise, end = Label(), Label()
    emit.nodes.append(JumpIfFalse(condition, otherwise))
    with emit.block():
        values = importer.inline(op.options.then_subgraph, inputs[1:])
        results = [Tensor(x.tensor.dtype, x.shape) for x in map(_held, values)]
        importer.assign(results, values)
    emit.nodes += [JumpIfFalse(False, end), otherwise]
    with emit.block():
        importer.assign(results, importer.inline(op.options.else_subgraph, inputs[1:]))
    emit.nodes.append(end)
    return list(map(plain, results))


def _while(importer: _Importer, op: Operation, inputs: list[_Value]) -> list[_Value]:
    """What the body only hands on, such as a weight, is not copied, and so stays a constant."""
    emit, body = importer.emit, pick(importer.file.subgraphs, op.options.body, "subgraph")
    check(len(inputs) == len(body.inputs) == len(body.outputs), "its body does not take and give its inputs")
    changing = [at for at, (given, result) in enumerate(zip(body.inputs, body.outputs, strict=True)) if given != result]
    carried = {at: emit.copy(emit.stored(_held(inputs[at]))) for at in changing}
    values = [plain(carried[at]) if at in carried else value for at, value in enumerate(inputs)]
    start, end = Label(), Label()
    emit.nodes.append(start)
    with emit.block():
        emit.nodes.append(JumpIfFalse(importer.condition(importer.inline(op.options.condition, values)), end))
        results = importer.inline(op.options.body, values)
        importer.assign(list(carried.values()), [results[at] for at in changing])
    emit.nodes += [JumpIfFalse(False, start), end]
    return values


def _call_once(importer: _Importer, op: Operation, inputs: list[_Value]) -> list[_Value]:
    """The subgraph runs now, and what it assigns is the first value of each variable."""
    if op.options.subgraph not in importer.initialized:
        importer.initialized.add(op.options.subgraph)
        outer, importer.emit = importer.emit, Emitter(importer.evaluate)
        importer.emit.folds_all = True
        importer.inline(op.options.subgraph, [])
        if importer.emit.nodes:
            raise UnsupportedError("what it runs does not depend on constants alone")
        importer.emit = outer
    return []


def _handle(importer: _Importer, op: Operation, inputs: list[_Value]) -> list[_Value]:
    return [importer.resources.setdefault((op.options.container or "", op.options.name or ""), _Resource())]


def _read_variable(importer: _Importer, op: Operation, inputs: list[_Value]) -> list[_Value]:
    resource = pick(inputs, 0, "input")
    check(op.result.dtype != object, "its result is a resource")
    known = resource.state if isinstance(resource, _Resource) else None
    state = importer.state_of(resource, op.result.dtype, known.shape if known else op.result.shape)
    return [plain(importer.emit.copy(state))]


def _assign_variable(importer: _Importer, op: Operation, inputs: list[_Value]) -> list[_Value]:
    emit, value = importer.emit, _held(pick(inputs, 1, "input"))
    state = importer.state_of(inputs[0], value.tensor.dtype, value.shape)
    if emit.folds_all and (data := data_of(value)) is not None:
        state.data = data.reshape(state.shape) if data.any() else None
    else:
        emit.call("aten::copy_", state, emit.stored(emit.reshaped(value, state.shape)))
    return []


_CONTROL: dict[str, Callable[[_Importer, Operation, list[_Value]], list[_Value]]] = {
    "ASSIGN_VARIABLE": _assign_variable,
    "CALL_ONCE": _call_once,
    "IF": _if,
    "READ_VARIABLE": _read_variable,
    "VAR_HANDLE": _handle,
    "WHILE": _while,
}
