"""Roll the steps of each LSTM and GRU into one call that has the model's own parameters.

    gates = linear(x[0], w, b) + linear(h, u, c)        ->      y = lstm(x, h, cell, w, u, b, c)
    ... and so on for each step

The optimizer's pass works on constants, and makes new ones. So it runs twice: once to learn which parameters it takes
in, and once with all others out of its reach. If that would lose or split a parameter, the steps stay as they are.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ....dtypes import Array
from ....ir.graph import Call, Method, Tensor
from ...fuse import linears, recurrent
from ...layers import GRU, LSTM
from ...options import Options
from ...pipeline import run_passes
from ...stages import CANONICALIZE
from .copies import unplanned_copy
from .parameters import Parameter, find_parameters


def rolled(method: Method) -> Method:
    ops = {node.op for node in method.nodes if isinstance(node, Call)}
    if not ops >= {"aten::sigmoid.out", "aten::tanh.out"}:
        return method
    parameters = find_parameters(method)
    _, taken = _roll(method, parameters, frozenset())
    if not taken:
        return method
    result, _ = _roll(method, parameters, frozenset(each.tensor for each in parameters) - taken)
    before, after = ({each.tensor for each in found if each.layer} for found in (parameters, find_parameters(result)))
    return result if before == after else method


def _roll(method: Method, parameters: Sequence[Parameter], kept: frozenset[Tensor]) -> tuple[Method, frozenset[Tensor]]:
    """A rolled copy, and the parameters that its recurrent calls have. The passes leave those of `kept` alone."""
    result = unplanned_copy(method, frozenset(each.tensor for each in parameters))
    for tensor in kept:
        tensor.state = True
    run_passes(result, [*CANONICALIZE.passes, linears.run, recurrent.run], Options())
    for tensor in kept:
        tensor.state = False
    calls = [node for node in result.nodes if isinstance(node, Call) and node.op in (LSTM, GRU)]
    return result, frozenset(tensor for call in calls for tensor in _restore(call, parameters))


def _restore(call: Call, parameters: Sequence[Parameter]) -> list[Tensor]:
    """Give the call the parameters that its constants came from, if it computes the same with them."""
    own: dict[str, Tensor | None] = {}
    for side in "input", "hidden":
        data = call[f"{side}_weight"].data
        equals = [each for each in parameters if each.layer and np.array_equal(np.asarray(each.tensor.data), data)]
        if len(equals) != 1:
            return []
        (weight,) = equals
        biases = (each.tensor for each in parameters if each.layer is weight.layer and each is not weight)
        own |= {f"{side}_weight": weight.tensor, f"{side}_bias": next(biases, None)}
    if any(bias and bias.shape != data.shape[:1] for bias in (own["input_bias"], own["hidden_bias"])):
        return []
    if not np.allclose(_offsets(call, own), _offsets(call, call.named), rtol=1e-6, atol=1e-7):
        return []
    for name, tensor in own.items():
        call[name] = tensor
    return [tensor for tensor in own.values() if tensor]


def _offsets(call: Call, tensors: Mapping[str, Tensor | None]) -> Array:
    """What the biases add to each gate, and then what they add inside a GRU's product with its reset gate."""
    rows, units = call["hidden_weight"].shape
    biases = (tensors[name] for name in ("input_bias", "hidden_bias"))
    of_input, of_hidden = (np.zeros(rows) if bias is None else np.asarray(bias.data, np.float64) for bias in biases)
    return np.concatenate([of_input + of_hidden, of_hidden[-units:] if call.op == GRU else []])
