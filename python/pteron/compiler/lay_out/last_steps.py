"""Keep only the last step of a recurrent layer's output, if nothing reads the others.

out = gru(x, h, w, u)                       ->      out = gru(x, h, w, u, all_outputs=False)
y = linear(view of out, from its last row)          y = linear(view of out)
"""

from dataclasses import replace

from ...ir.graph import Call, Tensor, View, tensors_in
from ...ir.rewriter import Rewriter, with_arguments
from ..options import Options

_FLAGS = {"out": "all_outputs", "cells": "all_cells"}


def run(graph: Rewriter, options: Options) -> None:
    for call in list(graph.calls()):
        if call.operator.family == "recurrent":
            for argument in call.operator.outputs:
                call = _narrow(graph, call, argument.name)


def _narrow(graph: Rewriter, call: Call, name: str) -> Call:
    result: Tensor = call[name]
    steps = result.shape[0]
    if steps < 2 or result.dynamic or not result.is_row_major or not graph.is_temporary(result):
        return call
    last = replace(result, shape=(1, *result.shape[1:]))
    start = 0 if call["reverse"] else result.nbytes - last.nbytes
    views = []
    for alias in tensors_in(graph.storage(result).members):
        if alias in graph.outputs or not all(isinstance(user, View) for user in graph.users[alias]):
            root, offset = graph.root(alias)
            if root is not result or not 0 <= offset - start <= last.nbytes - alias.nbytes:
                return call
            views.append(View(last, alias, offset - start))
    narrowed = with_arguments(call, **{name: last, _FLAGS[name]: False})
    for alias in tensors_in(graph.storage(result).members):
        for view in [node for node in graph.writers[alias] if isinstance(node, View)]:
            graph.replace(view)
    graph.replace(call, narrowed, *views)
    return narrowed
