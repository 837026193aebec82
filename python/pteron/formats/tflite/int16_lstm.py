"""An LSTM with int16 activations, as the integer operators of each of its steps. No kernel has it whole."""

from collections.abc import Sequence

from ...ir.graph import Tensor
from ...ir.quantization import Quantization
from ..frames import Held, plain
from ..tables import check
from . import activations, arithmetic, layers
from .emitter import INT16, Emitter, Operation, type_of
from .model import Declared, NoOptions
from .rounding import multiplier_of

GATE_BITS, UNIT_BITS = 12, 15  # of fraction, before an activation and after it

_GATE, _UNIT = (Quantization(2.0**-bits, 0, -(2**15), 2**15 - 1) for bits in (GATE_BITS, UNIT_BITS))
_RULES = activations.RULES | arithmetic.RULES


def unrolled(
    emit: Emitter, x: Held, states: Sequence[Held], weights: Sequence[Held], bias: Held, cell_clip: int
) -> tuple[Tensor, Tensor]:
    """The hidden state after each step, and the last cell. `x` has its steps first, and each weight all four gates."""

    def run(name: str, result: Quantization, *inputs: Held) -> Held:
        op = Operation(name, NoOptions(), [*inputs], [Declared("", INT16, (), result, None, False, False)])
        y = _RULES[name](emit, op) if name in _RULES else layers.fully_connected(emit, op)
        check(y and y.tensor.dtype == INT16, "its scales or zero points do not fit its integer arithmetic")
        assert y
        return y._replace(quantization=result)

    def part(whole: Held, dim: int, index: int, size: int) -> Held:
        tensor = emit.apply("slice_copy.Tensor_out", emit.stored(whole), dim, index * size, (index + 1) * size)
        return plain(tensor)._replace(quantization=whole.quantization)

    (hidden, cell), (steps, batch, _) = states, x.shape
    hidden_type, cell_type, units = type_of(hidden), type_of(cell), hidden.shape[1]
    given, outputs = run("FULLY_CONNECTED", _GATE, x, weights[0], bias), []
    for step in range(steps):
        gates = run("ADD", _GATE, part(given, 0, step, batch), run("FULLY_CONNECTED", _GATE, hidden, weights[1]))
        functions = enumerate(("LOGISTIC", "LOGISTIC", "TANH", "LOGISTIC"))
        admit, forget, candidate, output = (run(name, _UNIT, part(gates, 1, at, units)) for at, name in functions)
        cell = run("ADD", cell_type, run("MUL", cell_type, forget, cell), run("MUL", cell_type, admit, candidate))
        if cell_clip < 2**15:
            clamp = 0, *multiplier_of(1), [0, -cell_clip, cell_clip]
            cell = cell._replace(tensor=emit.apply("pteron::int16_requantize.out", cell.tensor, *clamp))
        hidden = run("MUL", hidden_type, run("TANH", _UNIT, cell), output)
        outputs.append(hidden.tensor)
    return emit.reshape(emit.apply("cat.out", outputs), [steps, batch, units]), cell.tensor
