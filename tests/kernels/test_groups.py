"""Reductions and normalizations at sizes that span many tiles, blocks and tasks, which conformance cases do not."""

import numpy as np
import pytest

import pteron
from support.programs import Builder

EPS, ALL = 1e-5, [True] * 3
SHAPES = [(70, 12, 49), (3, 40, 2100), (1100, 600, 1), (2, 8, 5000), (9000, 4, 3)]


def results_of(b, n, c, plane):
    x, grad = b.input((n, c, plane)), b.input((n, c, plane))
    weight, bias, scale = b.constant((c,)), b.constant((c,)), b.constant((plane,))
    batch = b.native_batch_norm(x, weight, bias, None, None, True, 0.1, EPS)
    group = b.native_group_norm(x, weight, bias, n, c, plane, 4, EPS)
    layer = b.native_layer_norm(x, [plane], scale, scale, 0.5)
    return [
        *(op(x, dims) for op in (b.sum_intlist, b.amax, b.var) for dims in ([0], [0, 2], [1, 2])),
        *(b.argmin(x, dim) for dim in (0, 2, None)),
        *(op(x, dim, False) for op in (b.softmax, b.log_softmax) for dim in (0, 2)),
        *batch,
        *group,
        *layer,
        *b.native_batch_norm_backward(grad, x, weight, None, None, *batch[1:], True, EPS, ALL),
        *b.native_group_norm_backward(grad, x, *group[1:], weight, n, c, plane, 4, ALL),
        *b.native_layer_norm_backward(grad, x, [plane], *layer[1:], scale, scale, ALL),
    ]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_large_groups_are_right_and_do_not_depend_on_threads(shape):
    b = Builder()
    data = b.pte(*results_of(b, *shape))

    def run(**options):
        return pteron.load(data, optimize=False, **options).run(*b.sample_inputs())

    expected = run(kernels="reference")
    for kernels in ("auto", "portable"):
        alone = run(kernels=kernels)
        for found, threaded, wanted in zip(alone, run(kernels=kernels, threads=3), expected, strict=True):
            np.testing.assert_array_equal(threaded, found)
            np.testing.assert_allclose(found, wanted, rtol=0, atol=2e-6 * max(abs(wanted).max(), 1))


@pytest.mark.parametrize("kernels", ["auto", "portable"])
@pytest.mark.parametrize("shape", [(3_000_000,), (300_000, 10)], ids=str)
def test_long_sums_do_not_drift(shape, kernels):
    mean = pteron.ops.mean(np.full(shape, 0.1, np.float32), [0], kernels=kernels)
    np.testing.assert_allclose(mean, 0.1, rtol=1.5e-6)
