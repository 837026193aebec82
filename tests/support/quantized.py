"""Build graphs as the stock quantizers do: float operators between quantize and dequantize calls."""

import numpy as np

import pteron
from pteron import formats
from pteron.dtypes import CODES
from support.programs import Builder, check_optimized, operators

CONVERSIONS = ["cortex_m_quantize_per_tensor", "cortex_m_dequantize_per_tensor"]


class QuantizedBuilder(Builder):
    def __init__(self, seed=0, dtype=np.int8, symmetric=False):
        super().__init__(seed)
        self.dtype, self.symmetric, self.mappings = np.dtype(dtype), symmetric, {}

    def rounded(self, x, like=None, dtype=None):
        """Quantize and dequantize: to cover the sample, or as `like` was."""
        dtype = np.dtype(dtype or self.dtype)
        sample, limits = self.samples[x], np.iinfo(dtype)
        low, high = float(sample.min(initial=0)), float(sample.max(initial=1e-3))
        scale = float(
            np.float32(max(high, -low) / limits.max if self.symmetric else (high - low) / (limits.max - limits.min))
        )
        zero_point = 0 if self.symmetric else round(limits.min - low / scale)
        scale, zero_point = self.mappings[like] if like else (scale, zero_point)
        mapping = scale, zero_point, int(limits.min), int(limits.max), CODES[dtype]
        stored = self.quantized_quantize_per_tensor(x, *mapping, order=x.order)
        real = self.quantized_dequantize_per_tensor(stored, *mapping, order=x.order)
        self.mappings[real] = scale, zero_point
        return real

    def given(self, shape, **options):
        return self.rounded(self.input(shape, **options))

    def weights(self, shape, axis=0, largest=127):
        """Per channel, or per tensor if `axis` is None."""
        middle, dtype = (128, self.dtype) if self.dtype == np.uint8 else (0, np.dtype(np.int8))
        stored = self.constant((self.rng.integers(-largest, largest + 1, shape) + middle).astype(dtype))
        limits = middle - 127, middle + 127, CODES[dtype]
        if axis is None:
            return self.quantized_dequantize_per_tensor(stored, 2**-9, middle, *limits)
        scales = self.constant(self.rng.uniform(0.001, 0.004, shape[axis]).astype(np.float32))
        return self.quantized_dequantize_per_channel(
            stored, scales, self.constant(np.full(shape[axis], middle)), axis, *limits
        )

    def conv(self, x, outputs, kernel=3, stride=1, padding=0, dilation=1, groups=1, axis=0, bias=True):
        axes = len(x.shape) - 2
        weight = self.weights((outputs, x.shape[1] // groups, *[kernel] * axes), axis)
        bias = self.constant((outputs,)) if bias is True else bias
        geometry = [stride] * axes, [padding] * axes, [dilation] * axes
        return self.convolution(x, weight, bias, *geometry, False, [0] * axes, groups)

    def dense(self, x, outputs, **options):
        weight = self.permute_copy(self.weights((outputs, x.shape[-1]), **options), [1, 0])
        return self.addmm(self.constant((outputs,)), x, weight)

    def check(self, y, steps=1, **options):
        """The operators between the conversions, once the result is known to be within so many steps."""
        step = self.mappings[y][0] if y in self.mappings else 0
        tolerance = 1e-5 + steps * step / np.abs(self.samples[y]).max()
        model = check_optimized(self, y, tolerance=tolerance, **options)
        return [name for name in operators(model) if name not in CONVERSIONS], model


def same_bytes_when_optimized(builder, y, targets=("scalar", "helium", "avx2")):
    """Returns the operators of the last target."""
    program, inputs = builder.pte(y), builder.sample_inputs()
    np.testing.assert_array_equal(pteron.load(program, optimize=False).run(*inputs)[0], builder.samples[y])
    for target in targets:
        optimized = pteron.optimize(program, target=target)
        np.testing.assert_array_equal(pteron.load(optimized, optimize=False).run(*inputs)[0], builder.samples[y])
    return operators(formats.read(optimized))
