"""From a float program and some typical inputs to an int8 program: `pteron.quantize`. See docs/quantizing.md."""

from dataclasses import replace
from typing import Any, NamedTuple

from .. import formats
from ..compiler import Options, importing
from ..compiler.fuse import norms
from ..compiler.pipeline import private_copy, run_passes
from ..compiler.plan import plan
from ..compiler.quantize import is_quantized
from ..compiler.stages import CANONICALIZE, FORMULAS
from ..errors import Error, reporting_lack_of_memory
from ..files import Source
from ..formats.training_layout import layouts
from ..ir.verifier import verify
from ..runner.program import refuse_unsupported
from .accuracy import LayerError, layer_errors
from .calibration import calls_from
from .conversions import with_conversions
from .samples import trusted_statistics
from .scheme import Scheme

_COMPARED_CALLS = 32


class Result(NamedTuple):
    program: bytes  # a .pte with quantize and dequantize operators, which the optimizer turns into integer kernels
    layers: list[LayerError]


@reporting_lack_of_memory
def quantize(source: Source, *samples: Any, data: formats.DataSources = None, method: str = "forward") -> Result:
    """Quantize one method: int8 activations, with ranges from `samples`, and int8 weights with a scale per channel.

    Each of `samples` is for one input. It is a list with an item for each call, or one array that has those items
    stacked, or joined along their first dimension. The result holds the weights of `data` itself.
    """
    program = formats.open_program(source)
    refuse_unsupported(formats.summary(program))
    model = importing.read(program, formats.open_data(data))
    if method not in model.methods:
        raise Error(f"the program has no method {method!r}, but has {', '.join(map(repr, model.methods))}")
    if layouts(model) or is_quantized(model.methods[method]):
        raise Error(
            f"{method} is {'for training' if layouts(model) else 'quantized already'}: give a float model that predicts"
        )
    model.embed_external_data()

    # What is written out in several calls becomes one first, so that no conversion lands inside it.
    original = private_copy(model.methods[method])
    verify(original)
    run_passes(original, [*CANONICALIZE.passes, *FORMULAS, norms.run], Options())
    calls = calls_from(original, samples)
    scheme = Scheme(original, trusted_statistics(original, calls, ()), ())
    choice = scheme.choice
    if not choice.weights:
        raise Error(
            f"{method} has no float32 convolution, linear layer or embedding to quantize: "
            "one needs constant weights, and values that stay finite and below 1e30 on the samples"
        )
    quantized = with_conversions(scheme)
    layers = layer_errors(original, quantized, choice, calls[:: -(-len(calls) // _COMPARED_CALLS)])
    methods = model.methods | {method: quantized}
    return Result(formats.write(plan(replace(model, methods=methods, optimized=False))), layers)
