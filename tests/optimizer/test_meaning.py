"""Where a faster program would be a different one: errors, large constants, and `exact`."""

import numpy as np
import pytest

import pteron
from pteron import demo, formats
from support.layers import batch_norm, conv, linear, number
from support.programs import Builder, check_optimized, operators
from support.random_graphs import RandomGraph


def outcomes(program, calls, **options):
    """The first output of each call, or None where it is refused."""
    loaded, found = pteron.load(program, **options), []
    for inputs in calls:
        try:
            found.append(loaded.run(*inputs)[0].tolist())
        except pteron.Error:
            found.append(None)
    return found


def assert_errors_leave_the_same_state(b, y, good, bad):
    program, calls = b.pte(y), [good, bad, good, bad, good]
    expected = outcomes(program, calls, optimize=False)
    assert [each is None for each in expected] == [False, True, False, True, False]
    assert outcomes(program, calls) == expected
    assert outcomes(program, calls, kernels="reference") == outcomes(
        program, calls, optimize=False, kernels="reference"
    )
    return operators(formats.read(pteron.optimize(program)))


def test_a_bad_token_does_not_advance_a_position():
    b = Builder()
    position = b.state(np.zeros(1, np.float32))
    advanced = b.add_scalar(position, 1)
    y = b.mul(b.embedding(b.constant((5, 2)), b.input(np.array([1]))), advanced)
    b.copy_inplace(position, advanced)
    assert_errors_leave_the_same_state(b, y, [np.array([1])], [np.array([9])])


def test_sizes_that_do_not_fit_do_not_advance_a_count():
    b = Builder()
    count = b.state(np.zeros(1, np.float32))
    advanced = b.add_scalar(count, 1)
    y = b.mul(b.add(b.input((4,), dynamic=True), b.input((4,), dynamic=True)), advanced)
    b.copy_inplace(count, advanced)
    assert_errors_leave_the_same_state(b, y, [b.array((3,)), b.array((3,))], [b.array((3,)), b.array((2,))])


def test_an_update_that_fails_halfway_is_not_made_in_place():
    b = Builder()
    levels = b.state(np.array([4096, 4096]))
    divided = b.floor_divide(levels, b.input(np.array([2, 2])))
    y = b.neg(divided)
    b.copy_inplace(levels, divided)
    assert_errors_leave_the_same_state(b, y, [np.array([2, 2])], [np.array([2, 0])])


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(("second_size", "in_place"), [(8, 2), (4, 1)])
def test_a_cache_stays_in_place_if_its_own_index_vouches_for_the_later_ones(second_size, in_place, dynamic):
    b = Builder()
    caches = b.state(np.zeros((8, 2), np.float32)), b.state(np.zeros((second_size, 2), np.float32))
    positions = b.input(np.array([0, 1]), dynamic=dynamic)
    values = b.embedding(b.constant((16, 2)), positions)
    new = [b.index_put(cache, [positions], values, True) for cache in caches]
    y = b.mul(b.tanh(values), b.mean(b.cat(new), [0]))
    for cache, content in zip(caches, new, strict=True):
        b.copy_inplace(cache, content)
    names = assert_errors_leave_the_same_state(b, y, [np.array([1, 2])], [np.array([1, second_size])])
    assert names.count("index_put_inplace") == in_place


@pytest.mark.parametrize("layer", [lambda b, x: linear(b, b.view(x, (4, 16)), 8), lambda b, x: conv(b, x, 8, 1)])
def test_rounding_by_a_large_constant_is_kept(layer):
    b = Builder()
    y = b.sub(b.add(layer(b, b.input((1, 4, 4, 4))), number(b, 12582912)), number(b, 12582912))
    [found] = pteron.load(b.pte(y)).run(*b.sample_inputs())
    np.testing.assert_array_equal(found, b.samples[y])
    np.testing.assert_array_equal(found, np.rint(found))


@pytest.mark.parametrize(("first", "second"), [(1e-44, 1e30), (1e38, 1e-38)])
def test_a_factor_that_loses_the_values_is_kept(first, second):
    b = Builder()
    y = b.mul(b.mul(linear(b, b.input(b.array((2, 16)) * 100), 8), number(b, first)), number(b, second))
    assert "mul" in operators(check_optimized(b, y, tolerance=1e-3))


def test_batch_norm_is_folded_into_a_convolution_that_is_not_packed():
    b = Builder()
    y = b.convolution(b.input((1, 4, 3, 3)), b.constant((4, 6, 2, 2)), None, [2], [0], [2], True, [0], 1)
    assert operators(check_optimized(b, batch_norm(b, y))) == ["convolution"]


def assert_same_bits(program, calls):
    plain, exact = pteron.load(program, optimize=False), pteron.load(program, exact=True)
    for inputs in calls:
        for one, other in zip(plain.run(*inputs), exact.run(*inputs), strict=True):
            assert np.asarray(one).tobytes() == np.asarray(other).tobytes()


@pytest.mark.parametrize("seed", range(20))
def test_exact_keeps_every_bit_of_a_random_graph(seed):
    graph = RandomGraph(seed + 2000, steps=15)
    assert_same_bits(graph.builder.pte(*graph.outputs), graph.calls)


def test_exact_keeps_every_bit_of_inference_training_and_int8_and_still_saves_memory():
    images, labels = demo.digits()
    assert_same_bits(demo.CLASSIFIER, [[images[:1]]])
    assert_same_bits(demo.TRAINING, [[images[:8], labels[:8]]])
    assert_same_bits(pteron.quantize(demo.CLASSIFIER, images[:8]).program, [[images[:1]]])
    before, after = (
        sum(formats.summary(each)["forward"].memory.values())
        for each in (demo.CLASSIFIER.read_bytes(), pteron.optimize(demo.CLASSIFIER, exact=True))
    )
    assert after < before
