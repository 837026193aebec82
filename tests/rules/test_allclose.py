"""ExecuTorch's allclose, whose one-element result may have one dimension or none."""

import numpy as np
import pytest

import pteron
from support.programs import Builder


@pytest.mark.parametrize("kernels", ["auto", "reference"])
@pytest.mark.parametrize("shape", [(), (1,)])
def test_the_result_has_its_declared_shape(shape, kernels):
    b = Builder()
    out = b.allclose(b.input((3,)), b.input((3,)))
    out.shape, out.order = shape, tuple(range(len(shape)))
    program = pteron.load(b.pte(out), kernels=kernels)
    x = np.float32([1, 2, np.inf])
    for other, expected in (x + 1e-6, True), (x + 1e-3, False):
        np.testing.assert_array_equal(program.run(x, other)[0], np.full(shape, expected), strict=True)
