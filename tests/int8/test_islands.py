"""Resizing, norms, attention and shared tables run in integers, close to the float operators that they replace."""

import pytest

from support.quantized import QuantizedBuilder


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize(
    ("size", "factors"), [(None, [2.0, 2.0]), (None, [1.7, 0.6]), (None, [1.1, 3.0]), ([3, 20], None), ([1, 1], None)]
)
def test_bilinear_resizing(align_corners, size, factors):
    b = QuantizedBuilder()
    y = b.rounded(b.relu(b.upsample_bilinear2d_vec(b.given((2, 3, 7, 9)), size, align_corners, factors)))
    assert b.check(y)[0] == ["int8_resize_bilinear"]
