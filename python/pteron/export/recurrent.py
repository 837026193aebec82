"""Trace each layer and direction of an LSTM or a GRU as one call, and its gradient as another.

PyTorch learns the manifest's operators for that. While it traces, their references compute them.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import Any

import torch

from ..compiler.layers import RECURRENT_PRIMALS
from ..manifest import OPERATORS, Operator
from ..reference import evaluate
from .arrays import to_array

_MOST_FEATURES = 2**16
_LIBRARY = torch.library.Library("pteron", "FRAGMENT")


def _operator(name: str) -> Operator:
    return OPERATORS[f"pteron::{name}.out"]


def _call(name: str, /, **named: Any) -> Any:
    return getattr(torch.ops.pteron, name)(*_operator(name).bind((), named))


def _compute(operator: Operator, *inputs: Any) -> Any:
    results = evaluate(operator.name, [to_array(x) if torch.is_tensor(x) else x for x in inputs])
    tensors = tuple(None if result is None else torch.from_numpy(result.copy()) for result in results)
    return tensors if len(tensors) > 1 else tensors[0]


def _keep(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.set_materialize_grads(False)
    ctx.inputs = [None if torch.is_tensor(x) else x for x in inputs]
    results = output if isinstance(output, tuple) else (output,)
    ctx.save_for_backward(*(x if torch.is_tensor(x) else None for x in inputs), *results)


def _backward(name: str, ctx: Any, *incoming: Any) -> tuple[Any, ...]:
    names = [argument.name for argument in _operator(name).inputs]
    saved = dict(zip([*names, "outputs", "cells"], ctx.saved_tensors, strict=False))
    primals = {each: saved[each] for each in RECURRENT_PRIMALS if each in names}
    mask, reverse = [ctx.needs_input_grad[names.index(each)] for each in primals], ctx.inputs[names.index("reverse")]
    if torch.is_grad_enabled():
        results = _step_by_step(primals, mask, reverse, incoming)
    else:
        named = primals | dict(zip(("grad_out", "grad_cells"), incoming, strict=False))
        named |= {each: saved[each] for each in ("outputs", "cells") if each in saved}
        if incoming[0] is None:
            named["grad_out"] = torch.zeros_like(saved["hidden"])[None]
        results = _call(f"{name}_backward", **named, reverse=reverse, output_mask=mask)
    return tuple(map(dict(zip(primals, results, strict=True)).get, names))


def _step_by_step(primals: dict[str, Any], mask: list[bool], reverse: bool, incoming: Sequence[Any]) -> list[Any]:
    """The same gradients, in calls that have gradients themselves. A penalty on a gradient needs that."""
    aliases: list[Any] = [None if each is None else each.view_as(each) for each in primals.values()]
    x, hidden, *weights = aliases[:6]
    state, states = [hidden, *aliases[6:]], []
    for row in x.flip(0) if reverse else x:
        state = torch.lstm_cell(row, state, *weights) if len(state) > 1 else [torch.gru_cell(row, *state, *weights)]
        states.append(state)
    outputs = [torch.stack(each[::-1] if reverse else each) for each in zip(*states, strict=True)]
    slopes = [torch.zeros_like(y) if slope is None else slope for y, slope in zip(outputs, incoming, strict=True)]
    found = iter(torch.autograd.grad(outputs, list(compress(aliases, mask)), slopes, create_graph=True))
    return [next(found) if is_wanted else None for is_wanted in mask]


def _define(name: str, result: str) -> None:
    operator = _operator(name)
    arguments = ", ".join(f"{argument.type} {argument.name}" for argument in operator.inputs)
    _LIBRARY.define(f"{name}({arguments}) -> ({', '.join([result] * len(operator.outputs))})")
    _LIBRARY.impl(name, partial(_compute, operator), "CPU")


for _name in "lstm", "gru":
    _define(_name, "Tensor")
    _define(f"{_name}_backward", "Tensor?")
    torch.library.register_autograd(f"pteron::{_name}", partial(_backward, _name), setup_context=_keep, lib=_LIBRARY)


def one_layer(function: Callable[..., Any], x: Any, starts: list[Any], weights: Any, has_biases: bool) -> Any:
    """What `function` returns for one layer whose steps come first, or None if Pteron has no operator for it.

    `starts` has the first hidden state of each direction, and then for an LSTM the first cell.
    """
    name, directions = {torch.lstm: "lstm", torch.gru: "gru"}.get(function), len(starts[0])
    is_plain = len(weights) == directions * (4 if has_biases else 2)  # or else it has projections
    is_float = all(each.dtype == torch.float32 and each.numel() for each in (x, *starts, *weights))
    if not (name and is_plain and is_float) or max(x.shape[-1], starts[0].shape[-1]) > _MOST_FEATURES:
        return None
    outputs, ends = [], []
    for direction in range(directions):
        own = weights[direction * len(weights) // directions :][: len(weights) // directions]
        named = dict(zip(RECURRENT_PRIMALS[2:6], [*own, None, None], strict=False))
        named |= dict(zip(("hidden", "cell"), (start[direction] for start in starts), strict=False))
        results = _call(name, input=x, **named, reverse=direction == 1)
        states = results if name == "lstm" else [results]
        outputs.append(states[0])
        ends.append([state[0 if direction else -1] for state in states])
    return torch.cat(outputs, 2) if directions > 1 else outputs[0], *map(torch.stack, zip(*ends, strict=True))
