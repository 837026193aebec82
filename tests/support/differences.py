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
from pteron.ir.graph import Model, tensors_in

FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
STEP = 1e-7


def loss_and_gradients(program, *inputs, **options):
    """Of one run of a training program. The gradients go by name."""
    loaded = pteron.load(program, **options)
    names = loaded.run(method=f"{PREFIX}fqn_forward")
    loss, *rest = loaded.run(*inputs)
    return float(loss), dict(zip(names, rest, strict=False))


class Prediction:
    """The first output of a training program's `predict`, in float64, as a function of its parameters."""

    def __init__(self, program, inputs):
        model = formats.read(program)
        parameters = layouts(model)["forward"].split(model.methods["forward"])
        self.values = {each.name: each.weight.data.astype(FLOAT64) for each in parameters}
        method = unplanned_copy(model.methods["predict"], frozenset(each.weight for each in parameters))
        ends = tensors_in([method.inputs, method.outputs])
        convert_floats(method, {FLOAT32, *(x.dtype for x in ends if kind(x.dtype) == "floating")} - {FLOAT64}, FLOAT64)
        for tensor in method.tensors():
            tensor.dtype = np.dtype(np.complex128) if kind(tensor.dtype) == "complex" else tensor.dtype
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
    floor = 1e-2 * max(np.sqrt(np.mean(np.square(gradient, dtype=FLOAT64))) for gradient in gradients.values())
    for name, gradient in gradients.items():
        value, direction = prediction.values[name], rng.standard_normal(gradient.shape)
        above, below = (loss_of(prediction(**{name: value + step * direction})) for step in (STEP, -STEP))
        expected, found = (above - below) / (2 * STEP), np.sum(gradient * direction)
        typical = max(np.linalg.norm(gradient.astype(FLOAT64)), floor, 1e-30)
        error = max(abs(found - expected) - 1e-15 * abs(loss) / STEP, 0) / typical
        assert error <= tolerance, f"{name}: the slope is {found}, but finite differences give {expected}"
        worst = max(worst, error)
    return worst
