"""Answers worked out by hand, for the kinds of fault that other runtimes have shipped.

Each runs in poisoned memory, in several dim orders, on every micro-kernel table, and in the reference.
"""

import numpy as np
import pytest

from pteron.conformance import host
from pteron.conformance.case import case
from pteron.conformance.kernels import Job
from pteron.conformance.trial import Trial
from pteron.conformance.variants import FLOAT32
from pteron.dtypes import BFLOAT16

nan, inf = np.nan, np.inf


def floats(values):
    return np.array(values, np.float32)


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def convolution(image, weight, stride, transposed):
    dims = image.ndim - 2
    return case(
        "aten::convolution.out", image, weight, None, [stride] * dims, [0] * dims, [1] * dims, transposed, [0] * dims, 1
    )


IMPULSE = np.eye(1, 16, 6, np.float32).reshape(1, 1, 1, 16)
WINNER = np.array([[[5]]])

FAULTS = {
    # The filter has 16 taps. The impulse weighs 11/16 in the first output and 5/16 in the second, of 7 in all.
    "an antialiasing filter wider than a fixed buffer": (
        case("aten::_upsample_bilinear2d_aa.out", IMPULSE, [1, 2], False),
        [[[[11 / 112, 5 / 112]]]],
    ),
    "batch statistics added to stale memory": (
        case("aten::_native_batch_norm_legit.no_stats_out", floats([[1, 10], [3, 30]]), None, None, True, 0.1, 0.0),
        [[-1, -1], [1, 1]],
        [2, 20],
        [1, 0.1],
    ),
    "a bfloat16 sum that stalls at 256": (case("aten::sum.IntList_out", np.ones(1024, BFLOAT16), [0]), 1024),
    "a convolution in three dimensions": (
        convolution(ramp(1, 1, 3, 2, 2), np.ones((1, 1, 2, 2, 2), np.float32), 1, False),
        [[[[[28]], [[60]]]]],
    ),
    "a transposed convolution with one output channel": (
        convolution(floats([[[[1, 2]], [[10, 20]]]]), floats([[[[1, 2]]], [[[3, 4]]]]), 2, True),
        [[[[31, 42, 62, 84]]]],
    ),
    "a variance lost under a large mean": (
        case("aten::native_layer_norm.out", floats([[50_000, 50_002, 50_000, 50_002]]), [4], None, None, 0.0),
        [[-1, 1, -1, 1]],
        [[50_001]],
        [[1]],
    ),
    "a maximum that drops NaN": (case("aten::maximum.out", floats([1, nan, 2]), floats([nan, 1, 3])), [nan, nan, 3]),
    "a minimum that drops NaN": (case("aten::minimum.out", floats([1, nan, 2]), floats([nan, 1, 3])), [nan, nan, 2]),
    "a mean that assumes row-major memory": (case("aten::mean.out", ramp(1, 2, 2, 3), [2, 3]), [[2.5, 8.5]]),
    "a mean of nothing": (case("aten::mean.out", ramp(3, 0), [1]), [nan] * 3),
    "a negative index": (case("aten::index.Tensor_out", ramp(3, 2), [np.array([-1, 0, -3])]), [[4, 5], [0, 1], [0, 1]]),
    "padding that crops": (case("aten::constant_pad_nd.out", ramp(1, 4), [-2, 1], 9), [[2, 3, 9]]),
    "a pooling gradient added to stale memory": (
        case(
            "aten::max_pool2d_with_indices_backward.grad_input",
            floats([[[7]]]),
            ramp(1, 2, 4),
            [2, 3],
            [],
            [0],
            [1],
            False,
            WINNER,
        ),
        [[[0, 0, 0, 0], [0, 7, 0, 0]]],
    ),
    "a remainder with the dividend's sign": (
        case("aten::remainder.Tensor_out", np.array([-9, 9, -8]), np.array([4, -4, 4])),
        [3, -3, 0],
    ),
    "a float out of range for int32": (
        case("aten::_to_copy.out", floats([inf, nan, 3e9, -2.9]), out_dtype=np.int32),
        [-(2**31), -(2**31), -(2**31), -2],
    ),
}


def run_everywhere(trial):
    """The results of each call in each setting, and the reference's."""
    job = Job(trial)
    for setting, outcomes in host.run(job):
        job.judge(setting, outcomes)
        yield [outcome[1:] for outcome in outcomes]


@pytest.mark.parametrize("fault", FAULTS)
def test_the_right_value(fault):
    written, *expected = FAULTS[fault]
    for seed in range(4):
        trial = Trial(written, FLOAT32, seed, as_written=True, shuffled=seed > 0)
        for results in [trial.results, *(call for calls in run_everywhere(trial) for call in calls)]:
            for found, right in zip(results, expected, strict=True):
                np.testing.assert_allclose(found.astype(float), np.array(right, float), rtol=1e-6, strict=True)


def test_the_outputs_of_a_split_shrink_and_grow_with_its_input():
    tall, short = (case("aten::split_with_sizes_copy.out", ramp(rows, 3), [1, 2], 1) for rows in (2, 1))
    both, first = [[[0], [3]], [[1, 2], [4, 5]]], [[[0]], [[1, 2]]]
    for calls in run_everywhere(Trial(tall, FLOAT32, 0, resized=(short,))):
        assert [[part.tolist() for part in call] for call in calls] == [both, first, both]
