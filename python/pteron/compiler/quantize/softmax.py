"""Take the exponentials of int8 logits from a table. The result may stay float32.

y = quantize(softmax(dequantize(x)))        ->      y = int8_softmax(x, table)
"""

import numpy as np

from ...ir.rewriter import Rewriter, new_call, new_constant
from ..options import Options
from .affine import dequantized, quantized_results

_SOFTMAX = "aten::_softmax.out"


def run(graph: Rewriter, options: Options) -> None:
    results = {call: (last, affine) for call, last, affine in quantized_results(graph, _SOFTMAX)}
    for call in graph.calls(_SOFTMAX):
        last, result = results.get(call, (call, None))
        if not (source := dequantized(graph, call["self"], last)) or call["half_to_float"]:
            continue
        powers = np.exp(-source.affine.scale * np.arange(256)).astype(np.float32)
        output = (1 / result.scale, result.range) if result else (1.0, None)
        softmax = new_call(
            "pteron::int8_softmax.out", source.tensor, call["dim"], new_constant(powers), *output, out=last["out"]
        )
        graph.replace([call, last] if result else call, softmax)
