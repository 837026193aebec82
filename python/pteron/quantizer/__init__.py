"""From a float program to an integer one: `pteron.quantize`. See docs/how-to/quantizing.md."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .. import formats
from ..compiler import Options, importing
from ..compiler.fuse import fold_scale, norms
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
from .dynamic import quantize_dynamically
from .names import layer_names, matching
from .outputs import Agreement, agreement
from .precision import raise_precision
from .samples import trusted_statistics
from .scheme import Scheme
from .streaming import with_stored_state

ACTIVATIONS = ("auto", "int8", "int16")
WEIGHTS = {"int8": 8, "int4": 4}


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
    weights: str = "int8",
) -> Result:
    """Quantize one method: integer activations, with ranges from `samples`, and int8 weights with a scale per channel.

    Each of `samples` is for one input. It is a list with an item for each call, or one array that has those items
    stacked, or joined along their first dimension. The result holds the weights of `data` itself.

    `activations` is "int8", "int16" or "auto", which is int8 but for the few layers that cost the outputs too much.
    `keep_float` and `int16` have shell patterns for the names of layers. It warns if an output agrees poorly.

    With no samples, only linear layers and embeddings are quantized, and a layer finds its input's range as it runs.
    `weights` may then be "int4", for 4 bits with a scale for each block of 32.
    """
    if activations not in ACTIVATIONS:
        raise Error(f"activations must be 'auto', 'int8' or 'int16', not {activations!r}")
    if not isinstance(weights, str) or weights not in WEIGHTS:
        raise Error(f"weights must be 'int8' or 'int4', not {weights!r}")
    if samples and weights != "int8":
        raise Error("4-bit weights are for layers that quantize their input as they run: give no samples")
    if not samples and (activations != "auto" or int16):
        raise Error("int8 and int16 activations need samples of the inputs, to learn the range of each tensor")
    model = _float_model(source, data, method)
    original = _prepared(model.methods[method])
    if not samples:
        return _without_samples(model, original, WEIGHTS[weights], keep_float)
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
    program = _written(model, with_stored_state(quantized))
    result = Result(program, list(layers.values()))
    result.outputs, result.int8_share = _agreements(program, scheme, calls), int8_share(layers)
    for output in result.outputs:
        if output.is_poor:
            advice = "See where the layers' SNR drops, and raise those layers to int16 or keep them float"
            warnings.warn(f"the quantized model agrees poorly with the float one: {output}. {advice}", stacklevel=3)
    return result


def _without_samples(model: Model, method: Method, bits: int, keep_float: Sequence[str]) -> Result:
    layers = quantize_dynamically(method, bits, keep_float)
    if all(layer.form == "float" for layer in layers.values()):
        raise Error(
            f"{method.name} has no linear layer or embedding with constant weights to quantize. "
            "Other layers need samples of the inputs, to learn the range of each tensor"
        )
    result = Result(_written(model, method), list(layers.values()))
    result.int8_share = int8_share(layers, ("int8 weights", "int4 weights"))
    if any(call.has("window") for call in layers):
        warnings.warn("the convolutions stay float, since they need samples of the inputs", stacklevel=4)
    return result


def _written(model: Model, method: Method) -> bytes:
    return formats.write(plan(replace(model, methods=model.methods | {method.name: method}, optimized=False)))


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
    run_passes(prepared, [*CANONICALIZE.passes, *FORMULAS, fold_scale.run, norms.run], Options())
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
