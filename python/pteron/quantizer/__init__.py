"""From a float program and some typical inputs to an integer program: `pteron.quantize`. See docs/quantizing.md."""

import warnings
from collections.abc import Sequence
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
from ..ir.graph import Method, Model, Tensor
from ..ir.verifier import verify
from ..runner.program import load, refuse_unsupported
from .accuracy import LayerError, int8_share, layer_errors
from .calibration import Calls, calls_from
from .conversions import with_conversions
from .names import layer_names, matching
from .outputs import Agreement, agreement
from .precision import raise_precision
from .samples import trusted_statistics
from .scheme import Scheme
from .streaming import with_stored_state

ACTIVATIONS = ("auto", "int8", "int16")


class _ResultFields(NamedTuple):
    program: bytes  # a .pte with quantize and dequantize operators, which the optimizer turns into integer kernels
    layers: list[LayerError]


class Result(_ResultFields):
    """It unpacks as `program, layers`. The other attributes are no items of the tuple."""

    outputs: Sequence[Agreement] = ()  # one for each output that is a tensor
    int8_share = 0.0  # of the multiply-accumulates


@reporting_lack_of_memory
def quantize(
    source: Source,
    *samples: Any,
    data: formats.DataSources = None,
    method: str = "forward",
    activations: str = "auto",
    keep_float: Sequence[str] = (),
    int16: Sequence[str] = (),
) -> Result:
    """Quantize one method: integer activations, with ranges from `samples`, and int8 weights with a scale per channel.

    Each of `samples` is for one input. It is a list with an item for each call, or one array that has those items
    stacked, or joined along their first dimension. The result holds the weights of `data` itself.

    `activations` is "int8", "int16" or "auto", which is int8 but for the few layers that cost the outputs too much.
    `keep_float` and `int16` have shell patterns for the names of layers. It warns if an output agrees poorly.
    """
    if activations not in ACTIVATIONS:
        raise Error(f"activations must be 'auto', 'int8' or 'int16', not {activations!r}")
    model = _float_model(source, data, method)
    original = _prepared(model.methods[method])
    calls, names = calls_from(original, samples), layer_names(original)
    floats, wide = matching(names, keep_float), matching(names, int16)

    scheme = Scheme(original, trusted_statistics(original, calls, floats), floats)
    if not (scheme.choice.weights or scheme.choice.recurrent):
        raise Error(
            f"{method} has no float32 convolution, linear layer or embedding to quantize: one needs constant weights, "
            f"and values that stay finite and below 1e30 on the samples{', and must not be kept float' * bool(floats)}"
        )
    for layer in wide - floats:
        scheme.widen(scheme.points_of(layer))
    if activations == "int16":
        scheme.widen(scheme.choice.points)
    elif activations == "auto":
        raise_precision(scheme, calls)

    quantized = with_conversions(scheme)
    layers = layer_errors(scheme, quantized, names, calls)
    program = formats.write(
        plan(replace(model, methods=model.methods | {method: with_stored_state(quantized)}, optimized=False))
    )
    result = Result(program, list(layers.values()))
    result.outputs, result.int8_share = _agreements(program, scheme, calls), int8_share(layers)
    for output in result.outputs:
        if output.is_poor:
            advice = "See where the layers' SNR drops, and raise those layers to int16 or keep them float"
            warnings.warn(f"the quantized model agrees poorly with the float one: {output}. {advice}", stacklevel=3)
    return result


def _float_model(source: Source, data: formats.DataSources, method: str) -> Model:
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
    return model


def _prepared(method: Method) -> Method:
    """What is written out in several calls becomes one first, so that no conversion lands inside it."""
    prepared = private_copy(method)
    verify(prepared)
    run_passes(prepared, [*CANONICALIZE.passes, *FORMULAS, norms.run], Options())
    return prepared


def _agreements(program: bytes, scheme: Scheme, calls: Calls) -> list[Agreement]:
    """By the integer kernels, so they hold for the device too."""
    loaded, method, exact = load(program), scheme.method, scheme.seen.outputs
    rough = [loaded.run(*inputs, method=method.name) for inputs in calls[: len(exact)]]
    return [
        agreement(at, [outputs[at] for outputs in exact], [outputs[at] for outputs in rough])
        for at, declared in enumerate(method.outputs)
        if isinstance(declared, Tensor)
    ]
