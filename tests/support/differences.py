"""Check the gradients of `pteron.differentiate` against finite differences.

The differences are taken in float64, on the program's `predict` with its parameters as inputs, and with losses that are
written here in NumPy. So they share nothing with the backward pass.
"""

import numpy as np

import pteron
from pteron import formats
from pteron.compiler.differentiate.reverse.copies import unplanned_copy
from pteron.compiler.differentiate.reverse.precision import convert_floats
from pteron.compiler.plan import plan
from pteron.dtypes import kind
from pteron.formats.training_layout import PREFIX, layouts
from pteron.ir.graph import Model

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
STEPS = 1e-7, 1e-8, 1e-9  # a shorter one is for where a step crosses the kink of a ReLU


def loss_and_gradients(program, *inputs, **options):
    """Of one run of a training program. The gradients go by name."""
    loaded = pteron.load(program, **options)
    names = loaded.run(method=f"{PREFIX}fqn_forward")
    loss, *rest = loaded.run(*inputs)
    return float(loss), dict(zip(names, rest, strict=False))


def _widen(method):
    floats = {x.dtype for x in method.tensors() if kind(x.dtype) == "floating"}
    convert_floats(method, floats - {FLOAT64}, FLOAT64)
    for tensor in method.tensors():
        tensor.dtype = np.dtype(np.complex128) if kind(tensor.dtype) == "complex" else tensor.dtype


def in_float64(program, *inputs):
    """Like `loss_and_gradients`, with every call in float64 on the reference."""
    model = formats.read(program)
    names, method = layouts(model)["forward"].names, unplanned_copy(model.methods["forward"])
    _widen(method)
    method.outputs = [_widest(method, output) for output in method.outputs[: 1 + len(names)]]
    widened = formats.write(plan(Model({"forward": method})))
    loss, *gradients = pteron.load(widened, optimize=False, kernels="reference").run(*inputs)
    return float(loss), dict(zip(names, gradients, strict=True))


class Prediction:
    """The first output of a training program's `predict`, in float64, as a function of its parameters."""

    def __init__(self, program, inputs):
        model = formats.read(program)
        parameters = layouts(model)["forward"].split(model.methods["forward"])
        self.values = {each.name: each.weight.data.astype(FLOAT64) for each in parameters}
        method = unplanned_copy(model.methods["predict"], frozenset(each.weight for each in parameters))
        _widen(method)
        has_own_operators = any(getattr(node, "op", "").startswith("pteron::") for node in method.nodes)
        kernels = "reference" if has_own_operators else "auto"  # their kernels take no float64
        for weight in (each.weight for each in parameters):
            weight.state, weight.shared, weight.data, weight.place, weight.name = False, False, None, None, ""
            method.inputs.append(weight)
        method.outputs = [_widest(method, method.outputs[0])]
        self._has_state = any(tensor.state for tensor in method.tensors())
        self._program, self._inputs, self._kernels = formats.write(plan(Model({"predict": method}))), inputs, kernels
        self._loaded = None

    def __call__(self, **changes):
        if self._loaded is None or self._has_state:
            self._loaded = pteron.load(self._program, optimize=False, kernels=self._kernels)
        return self._loaded.run(*self._inputs, *(self.values | changes).values(), method="predict")[0]


def _widest(method, output):
    """The output before the casts that give it its own dtype again."""
    for node in reversed(method.nodes):
        if getattr(node, "result", None) is output and getattr(node, "op", "") == "aten::_to_copy.out":
            output = node["self"] if kind(node["self"].dtype) == "floating" else output
    return output


def squared_error(target):
    return lambda output: np.mean((output - target) ** 2)


def check_gradients(prediction, loss_of, loss, gradients, tolerance=1e-4):
    """Along a random direction for each parameter. It returns the largest error, as a share of the typical slope."""
    rng, worst = np.random.default_rng(0), 0.0
    np.testing.assert_allclose(loss, loss_of(prediction()), rtol=tolerance)
    for name, typical in typical_slopes(gradients).items():
        value, direction = prediction.values[name], rng.standard_normal(gradients[name].shape)
        found = np.sum(gradients[name] * direction)
        for step in STEPS:
            above, below = (loss_of(prediction(**{name: value + each * direction})) for each in (step, -step))
            expected, rounding = (above - below) / (2 * step), 1e-15 * abs(loss) / STEPS[0]
            if (error := max(abs(found - expected) - rounding, 0) / typical) <= tolerance:
                break
        assert error <= tolerance, f"{name}: the slope is {found}, but finite differences give {expected}"
        worst = max(worst, abs(found - expected) / typical)
    return worst


def typical_slopes(gradients):
    """The length of each gradient. One that is zero but for rounding, as that of a key's bias, gets a floor."""
    wide = {name: gradient.astype(FLOAT64) for name, gradient in gradients.items()}
    floor = 1e-2 * max(np.sqrt(np.mean(gradient**2)) for gradient in wide.values())
    return {name: max(np.linalg.norm(gradient), floor, 1e-30) for name, gradient in wide.items()}
