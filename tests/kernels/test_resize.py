"""The coordinates of bilinear resizing, which must round as PyTorch's do."""

import numpy as np
import pytest

import pteron


@pytest.mark.parametrize("kernels", ["auto", "reference"])
def test_a_source_coordinate_is_rounded_once(kernels):
    # float32(1 / 3) * 1.5 - 0.5 is 2^-26, but 0 if the product is rounded first.
    image = np.array([[[[0, 2**26]]]], np.float32)
    assert pteron.ops.upsample_bilinear2d(image, [1, 6], False, None, kernels=kernels)[0, 0, 0, 1] == 1
