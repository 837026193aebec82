"""Build small programs without PyTorch, and check that optimizing keeps their meaning.

    b = Builder()
    x = b.input((2, 3))
    y = b.relu(b.addmm(b.constant((4,)), x, b.constant((3, 4))))
    model = check_optimized(b, y)
    assert "relu" not in operators(model)

An operator goes by its C symbol, or by its full name through `call`. Each value has a sample, which the reference
computes. `check_optimized` runs on the samples unless it is given other inputs.
"""

import numpy as np

import pteron
from pteron import compiler, formats
from pteron.compiler.plan import check_plan, plan
from pteron.formats.training_layout import PREFIX
from pteron.ir.builder import Builder as GraphBuilder
from pteron.ir.graph import Call, JumpIfFalse, Label, Method, Model, Move, Symbol, Tensor, map_operand, tensors_in
from pteron.ir.sizes import bound
from pteron.manifest import OPERATORS
from pteron.reference import evaluate

_NAMES = {operator.symbol: name for name, operator in OPERATORS.items()}


class Builder(GraphBuilder):
    def __init__(self, seed=0):
        super().__init__()
        self.rng = np.random.default_rng(seed)
        self.inputs, self.samples = [], {}

    def __getattr__(self, symbol):
        if symbol not in _NAMES:
            raise AttributeError(f"no operator has the symbol {symbol!r}")
        return lambda *args, **named: self.call(_NAMES[symbol], *args, **named)

    def array(self, content, dtype=np.float32):
        """An array as it is, or for a shape, random numbers."""
        if not isinstance(content, tuple):
            return np.asarray(content)
        if np.dtype(dtype).kind in "iub":
            return self.rng.integers(0, 2 if np.dtype(dtype) == bool else 8, content).astype(dtype)
        return self.rng.standard_normal(content).astype(dtype)

    def input(self, content, dtype=np.float32, order=(), dynamic=False):
        """A tensor from a shape or an array, which is the upper bound if `dynamic`; or a number."""
        is_number = isinstance(content, int | float)
        self.inputs.append(self._value(content if is_number else self.array(content, dtype), order, dynamic))
        return self.inputs[-1]

    def constant(self, content, dtype=np.float32, order=()):
        tensor = self._value(self.array(content, dtype), order)
        tensor.data = self.samples[tensor]
        return tensor

    def state(self, content, dtype=np.float32, order=(), name=""):
        """A tensor that lasts between calls. Update it with `copy_inplace`."""
        tensor = self.constant(content, dtype, order)
        tensor.state, tensor.name = True, name
        return tensor

    def call(self, op, /, *args, out_dtype=None, **named):
        """The sample of a dynamic result is its upper bound."""
        operator = OPERATORS[op]
        written = super().call(op, *args, **named, **({"dtype": out_dtype} if out_dtype else {}))
        call, count = self.nodes[-1], len(operator.inputs)
        dtype = call["out"].dtype if operator.has("out_dtype") else None
        results = evaluate(op, map_operand(call.args[:count], self.samples.get), dtype)
        values = [*(call.args[position] for position in operator.updated), *call.args[count:]]
        self._keep(values, results)
        for tensor in tensors_in(call.args[count:]):
            if tensor.dynamic:
                tensor.shape = self.samples[tensor].shape
        return written

    def bounds(self, result):
        """Samples bound what the rules cannot, such as a size that is an input."""
        return tuple(map(bound, result.shape))

    def view(self, source, shape):
        """A reshape as the exporter writes it: no instruction if the source is static, and else `et_view`."""
        if source.dynamic or any(isinstance(size, Symbol) for size in shape):
            return self.call("executorch_prim::et_view.default", source, shape)
        sample = self.samples[source].reshape(shape)
        result = super().view(source, sample.shape)
        self.samples[result] = sample
        return result

    def cond(self, predicate, if_true, if_false):
        """The tensor that one of two functions builds."""
        otherwise, end = Label(), Label()
        self.nodes.append(JumpIfFalse(predicate, otherwise))
        first = if_true()
        result = self._value(self.samples[first], first.order, first.dynamic)
        self.nodes += [Move(first, result), JumpIfFalse(False, end), otherwise]
        second = if_false()
        self.nodes += [Move(second, result), end]
        return result

    def loop(self, count, first, step):
        """`step(carry)` applied `count` times, at least once, starting from `first`."""
        carry, index, start = self.call("aten::clone.out", first, order=first.order), self._value(0), Label()
        self.nodes += [Move(0, index), start]
        self.call("aten::copy_", carry, step(carry))
        self.nodes.append(Call("executorch_prim::add.Scalar", [index, 1, index]))
        self.nodes.append(JumpIfFalse(self.call("executorch_prim::ge.Scalar", index, count), start))
        return carry

    def model(self, *outputs, gradients=None):
        """The planned model. `gradients`, from each named state to its gradient, makes it a training program."""
        pairs = gradients or {}
        methods = [Method("forward", list(self.inputs), [*outputs, *pairs.values(), *pairs], list(self.nodes))]
        notes = {
            "gradients_index": [len(outputs)],
            "parameters_index": [len(outputs) + len(pairs)],
            "fqn": [parameter.name for parameter in pairs],
        }
        methods += [Method(f"{PREFIX}{part}_forward", [], values, []) for part, values in notes.items() if pairs]
        return plan(Model({method.name: method for method in methods}))

    def pte(self, *outputs, gradients=None):
        return formats.write(self.model(*outputs, gradients=gradients))

    def sample_inputs(self):
        return [self.samples[value] for value in self.inputs]

    def _keep(self, operand, sample):
        if isinstance(operand, list):
            for pair in zip(operand, sample, strict=True):
                self._keep(*pair)
        elif operand is not None:
            self.samples[operand] = sample

    def _value(self, sample, order=(), dynamic=False):
        if isinstance(sample, np.ndarray):
            value = Tensor(sample.dtype, sample.shape, order if len(order) == sample.ndim else (), dynamic)
        else:
            value = Symbol(type(sample)())
        self.samples[value] = sample
        return value


def operators(model, method="forward"):
    """The symbols of the operators that a method calls, in order."""
    return [OPERATORS[node.op].symbol for node in model.methods[method].nodes if isinstance(node, Call)]


def assert_same(found, expected, tolerance=1e-5):
    """Floats may differ by `tolerance` times the largest finite one in their tensor. All else must be equal."""
    for got, want in zip(found, expected, strict=True):
        if not isinstance(want, np.ndarray):
            assert got == want
        elif want.dtype.kind in "iub":
            np.testing.assert_array_equal(got, want, strict=True)
        else:
            assert (got.dtype, got.shape) == (want.dtype, want.shape)
            got, want = (x.astype(np.complex128 if x.dtype.kind == "c" else np.float64) for x in (got, want))
            scale = np.abs(want[np.isfinite(want)]).max(initial=1e-30)
            np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * scale)


def check_optimized(
    builder, *outputs, calls=None, gradients=None, kernels=("reference", "auto"), tolerance=1e-5, **options
):
    """Optimize, and check the plan and the results against the original's on the reference. Returns the new model.

    `calls` lists the inputs of each call. By default there are two on the samples, so that state shows. No rewrite
    is dropped here for its memory.
    """
    original = builder.pte(*outputs, gradients=gradients)
    optimized = compiler.optimize(formats.read(original), compiler.Options(**options), within_plan=False)
    saved = formats.write(optimized)
    for method in (*optimized.methods.values(), *formats.read(saved).methods.values()):
        check_plan(method)
    calls = calls or [builder.sample_inputs()] * 2
    reference = pteron.load(original, optimize=False, kernels="reference")
    expected = [reference.run(*inputs) for inputs in calls]
    for choice in kernels:
        program = pteron.load(saved, optimize=False, kernels=choice)
        for inputs, results in zip(calls, expected, strict=True):
            assert_same(program.run(*inputs), results, tolerance)
    return optimized
