"""The stage `import`: from a user's files to a planned graph of operators that Pteron has."""

from .. import formats
from ..formats import tflite, xnnpack
from ..formats.reader import NamedData
from ..formats.tables import Buffer
from ..formats.upgrades import is_unplanned_state
from ..ir.graph import Method, Model, is_tiled
from ..reference.interpreter import results_of
from .canonicalize import dead_code
from .lay_out import quantized_windows
from .options import Options
from .pack import quantized_weights, recurrent_weights
from .pipeline import run_passes
from .plan import place_shared_state, plan, plan_method

# They give the integer layers of a .tflite their kernels.
_LOWERING = dead_code.run, quantized_windows.spreads, quantized_weights.run, recurrent_weights.integers


def read(program: Buffer, data: Buffer | None = None, planned: bool = True) -> Model:
    """Like `formats.read`, with ordinary operators for each XNNPACK delegate, and a place for all state.

    A method that lacked either gets a new plan. Unless `planned`, it may be left with none, for the optimizer to make.
    The methods of a .tflite have no plan, and their integer layers are internal operators with plain weights.
    """
    if formats.is_tflite(program):
        return tflite.read(program, results_of)
    changed: list[str] = []
    delegated: list[str] = []

    def expand(method: Method, named: NamedData) -> None:
        if xnnpack.expand_delegates(method, named):
            delegated.append(method.name)
        if method.name in delegated or any(map(is_unplanned_state, method.tensors())):
            changed.append(method.name)

    model = formats.read(program, data, expand)
    model.was_delegated = bool(delegated)
    if changed:
        place_shared_state(list(model.methods.values()))
    for method in map(model.methods.__getitem__, changed):
        if planned or len(method.memory) > 1 or is_tiled(method):
            plan_method(method)
        else:
            method.memory = {}
            for tensor in method.tensors():
                tensor.place = None
    return model


def converted(program: Buffer, data: Buffer | None = None) -> Buffer:
    """The bytes of what `read` gives. A program that the C runtime takes stays as it is."""
    if formats.is_tflite(program):
        model = read(program)
        for method in model.methods.values():
            run_passes(method, _LOWERING, Options("scalar"))
        return formats.write(plan(model))
    is_delegated = any(xnnpack.BACKEND in method.backends for method in formats.summary(program).values())
    return formats.write(read(program, data)) if is_delegated or formats.needs_upgrade(program) else program
