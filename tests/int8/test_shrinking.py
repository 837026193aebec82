"""A depthwise layer writes a smaller image over its input."""

import numpy as np
import pytest

import pteron
from pteron import formats
from support.quantized import QuantizedBuilder


@pytest.mark.parametrize("target", ["dsp", "host"])
@pytest.mark.parametrize(
    ("kernel", "stride", "padding", "dilation"), [(3, 2, 1, 1), (3, 2, 2, 1), (5, 3, 0, 2), (1, 2, 0, 1), (3, 1, 0, 1)]
)
def test_a_depthwise_layer_shrinks_its_image_in_place(target, kernel, stride, padding, dilation):
    b = QuantizedBuilder()
    x = b.given((1, 20, 33, 30))
    y = b.rounded(b.conv(x, 20, kernel, stride, padding, dilation, groups=20))
    stock = b.pte(y)
    small = pteron.optimize(stock, target=target, int8_io=True)
    assert sum(formats.read(small).methods["forward"].memory.values()) <= 20 * 33 * 30 + 64
    image = b.rng.integers(-128, 128, x.shape).astype(np.int8)
    got, want = (pteron.load(small, optimize=False, kernels=each).run(image)[0] for each in ("auto", "reference"))
    np.testing.assert_array_equal(got, want)


def test_what_a_shrunk_image_leaves_is_free_again():
    b = QuantizedBuilder()
    x = b.rounded(b.conv(b.given((1, 16, 32, 32)), 16, 3, 2, 1, groups=16))
    x = b.rounded(b.conv(b.rounded(b.conv(x, 16, 3, 1, 1, groups=16)), 48, 3, padding=1))
    small = pteron.optimize(b.pte(x), target="dsp", int8_io=True)
    assert sum(formats.read(small).methods["forward"].memory.values()) == 16 * 32 * 32
