"""Give a quantized method its integer kernels before it is differentiated, so that the rules see what will run.

    y = quantize(relu(convolution(dequantize(x), dequantize(w))))      ->      y = int8_convolution(x, packed w)

The weights are packed for a microcontroller, and the optimizer packs them again for any other target.
"""

from .....formats.int8_ends import Ends
from .....ir.graph import Method, Tensor
from .....ir.quantization import Quantization
from ....canonicalize import views
from ....lay_out import channels_last, quantized_windows
from ....options import Options
from ....pack import quantized_weights, recurrent_weights
from ....pipeline import run_passes
from ....quantize import dynamic, weight_only
from ....quantize.conversions import limits_of
from ....stages import CANONICALIZE, QUANTIZE
from .scales import assign_scales

# A float layer keeps the call that dequantizes its weight, so that the weight can be trained.
_PASSES = [
    *CANONICALIZE.passes,
    *(run for run in QUANTIZE.passes if run not in (weight_only.run, dynamic.run)),
    quantized_windows.heights,
    quantized_windows.phases,
    quantized_windows.all_spreads,
    views.run,
    channels_last.keeping_all_weights,
    views.run,
    quantized_weights.run,
    recurrent_weights.integers,
]


def lower(method: Method, inputs: Ends, outputs: Ends) -> None:
    """The ends are those that its program records."""
    for tensor, end in zip([*method.inputs, *method.outputs], [*inputs, *outputs], strict=True):
        if end and isinstance(tensor, Tensor):
            tensor.quantization = tensor.quantization or Quantization(*end, *limits_of(tensor.dtype))
    run_passes(method, _PASSES, Options("scalar"))
    assign_scales(method)
