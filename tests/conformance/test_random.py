"""Random operators, by their statistics. The seeds are fixed, and each bound is five standard deviations or more."""

import math

import numpy as np
import pytest

from pteron import ops
from pteron.dtypes import BFLOAT16

COUNT = 40_000
pytestmark = pytest.mark.parametrize("kernels", ["auto", "reference"])


def assert_distributed_as(cdf, values, step=0.0):
    """The Kolmogorov-Smirnov distance, which passes 2.7 / sqrt(n) once in a million draws."""
    ordered = np.sort(values.astype(float).ravel())
    distance = np.abs(cdf(ordered) - np.arange(ordered.size) / ordered.size).max()
    assert distance < 2.7 / math.sqrt(ordered.size) + step


def assert_uncorrelated(a, b):
    assert abs(np.corrcoef(a.astype(float), b.astype(float))[0, 1]) < 5 / math.sqrt(a.size)


def normal_cdf(x):
    return np.vectorize(math.erfc)(-x / math.sqrt(2)) / 2


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, BFLOAT16])
def test_rand_is_uniform_and_never_one(kernels, dtype):
    values = ops.rand([COUNT], dtype=dtype, seed=1, kernels=kernels)
    assert values.min() >= 0 and values.max() < 1
    assert_distributed_as(lambda x: x, values, step=2**-8 if dtype == BFLOAT16 else 0)
    assert_uncorrelated(values[1:], values[:-1])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, BFLOAT16])
def test_randn_is_normal_with_its_tails(kernels, dtype):
    values = ops.randn([COUNT], dtype=dtype, seed=2, kernels=kernels)
    assert_distributed_as(normal_cdf, values)
    assert_uncorrelated(values[1:], values[:-1])
    assert 56 < (np.abs(values.astype(float)) > 3).sum() < 160  # 108 expected


def test_complex_parts_are_independent_and_share_a_variance_of_one(kernels):
    values = ops.randn([COUNT], dtype=np.complex64, seed=3, kernels=kernels)
    for part in (values.real, values.imag):
        assert_distributed_as(normal_cdf, part * math.sqrt(2))
    assert_uncorrelated(values.real, values.imag)


@pytest.mark.parametrize("dtype", [np.int64, np.uint8, np.float32])
def test_randperm_gives_every_order_equally_often(kernels, dtype):
    draws = np.array([ops.randperm(3, dtype=dtype, seed=seed, kernels=kernels) for seed in range(900)])
    orders, counts = np.unique(draws, axis=0, return_counts=True)
    assert (np.sort(orders) == [0, 1, 2]).all() and len(orders) == 6
    assert (np.abs(counts - 150) < 56).all()
    assert sorted(ops.randperm(256, dtype=dtype, seed=0, kernels=kernels)) == list(range(256))


@pytest.mark.parametrize("p", [0.0, 0.1, 0.75, 1.0])
def test_dropout_drops_its_share_and_scales_the_rest(kernels, p):
    x = np.linspace(1, 2, COUNT, dtype=np.float32)
    y, kept = ops.native_dropout(x, p, True, seed=4, kernels=kernels)
    assert abs(1 - kept.mean() - p) <= 5 * math.sqrt(p * (1 - p) / COUNT)
    assert not y[~kept].any()
    np.testing.assert_allclose(y[kept] * (1 - p), x[kept], rtol=1e-6)


def test_dropout_outside_training_keeps_everything(kernels):
    x = np.arange(50, dtype=np.float32)
    y, kept = ops.native_dropout(x, 0.5, False, kernels=kernels)
    assert kept.all() and (y == x).all()


def test_a_seed_fixes_the_values_in_any_dim_order(kernels):
    first = ops.rand([30, 40], seed=5, kernels=kernels)
    assert (ops.rand([30, 40], seed=5, kernels=kernels, out=np.empty((40, 30), np.float32).T) == first).all()
    assert_uncorrelated(ops.rand([30, 40], seed=6, kernels=kernels).ravel(), first.ravel())
