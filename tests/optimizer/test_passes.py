"""The passes that apply to any graph: what each does, and where it must hold back."""

import numpy as np
import pytest

from pteron import compiler
from support.programs import Builder, check_optimized, operators


@pytest.fixture
def b():
    return Builder()


def test_constants_are_folded(b):
    x = b.input((3, 2))
    y = b.add(x, b.view_copy(b.exp(b.permute_copy(b.constant((2, 3)), [1, 0])), [b.sym_size_int(x, 0), 2]))
    assert operators(check_optimized(b, y)) == ["add"]


def test_only_a_host_folds_a_large_expansion(b):
    y = b.add(b.input((100, 50)), b.repeat(b.constant((1, 50)), [100, 1]))
    assert operators(check_optimized(b, y, target="scalar")) == ["repeat", "add"]
    assert "repeat" not in operators(check_optimized(b, y))


def test_the_tables_of_a_host_keep_within_a_budget(b):
    x = b.input((1,))
    tables = [b.add(x, b.repeat(b.constant((1, 1024)), [rows, 1])) for rows in (3000, 1500, 1500, 1500)]
    optimized = compiler.optimize(b.model(*tables), within_plan=False)
    assert operators(optimized).count("repeat") == 2


def test_state_is_no_constant(b):
    state = b.state((3,))
    y = b.exp(state)
    b.copy_inplace(state, b.input((3,)))
    assert operators(check_optimized(b, y)) == ["exp", "copy_inplace"]


def test_dead_work_goes_but_random_draws_stay(b):
    x = b.input((3,))
    b.exp(b.sin(x))
    b.rand([2])
    assert operators(check_optimized(b, b.cos(x))) == ["rand", "cos"]


def test_an_unused_gradient_is_masked_off(b):
    gradient, _ = b.mul_backward(*(b.input((3,)) for _ in range(3)))
    (call,) = check_optimized(b, gradient).methods["forward"].nodes
    assert call["output_mask"] == [True, False]


def test_repeated_work_is_done_once(b):
    x = b.input((3,))
    assert operators(check_optimized(b, b.add(b.exp(x), b.exp(x)))) == ["exp", "add"]


def test_work_is_repeated_after_an_update_through_a_view(b):
    x = b.sin(b.input((2, 3)))
    before = b.exp(x)
    b.copy_inplace(b.view(x, (6,)), b.input((6,)))
    assert operators(check_optimized(b, b.add(before, b.exp(x)))).count("exp") == 2


def test_numbers_that_compare_equal_are_still_told_apart(b):
    x = b.input((3,), np.int32)
    assert operators(check_optimized(b, b.mul_scalar(x, 1), b.mul_scalar(x, 1.0))) == ["mul_scalar"] * 2


@pytest.mark.parametrize(
    "copy",
    [
        lambda b, x: b.clone(x),
        lambda b, x: b.view_copy(x, [-1]),
        lambda b, x: b.constant_pad_nd(x, [0, 0]),
        lambda b, x: b.expand_copy(x, [1, 4, 1, 3]),
        lambda b, x: b.select_copy_int(x, 0, -1),
        lambda b, x: b.slice_copy_tensor(x, 0, 1, 3),
        lambda b, x: b.permute_copy(x, [1, 0, 2]),
        lambda b, x: b.permute_copy(b.permute_copy(x, [2, 0, 1]), [1, 2, 0]),
        lambda b, x: b.split_with_sizes_copy(x, [1, 3], 0)[1],
        lambda b, x: b.split_copy_tensor(x, 3, 0)[1],
        lambda b, x: b.unbind_copy_int(x, 0)[2],
    ],
)
def test_a_copy_that_moves_nothing_goes(b, copy):
    assert operators(check_optimized(b, b.exp(copy(b, b.input((4, 1, 3)))))) == ["exp"]


@pytest.mark.parametrize(
    "copy",
    [
        lambda b, x: b.clone(x, order=(1, 0)),
        lambda b, x: b.constant_pad_nd(x, [1, -1]),
        lambda b, x: b.select_copy_int(x, 1, 0),
        lambda b, x: b.slice_copy_tensor(x, 0, 0, 4, 2),
        lambda b, x: b.split_with_sizes_copy(x, [1, 2], 1)[1],
    ],
)
def test_a_copy_that_moves_elements_stays(b, copy):
    assert len(operators(check_optimized(b, copy(b, b.input((4, 3)))))) == 1


def test_a_copy_of_what_then_changes_stays(b):
    state = b.state((3,))
    old = b.clone(state)
    b.copy_inplace(state, b.add(state, b.input((3,))))
    assert "clone" in operators(check_optimized(b, b.exp(old)))


def test_dynamic_shapes_with_equal_bounds_are_not_equal(b):
    x, like = b.input((4, 2), dynamic=True), b.input((4,), dynamic=True)
    y = b.exp(b.expand_copy(x, [b.sym_size_int(like, 0), -1]))
    model = check_optimized(b, y, calls=[[b.array((rows, 2)), b.array((3,))] for rows in (1, 3)])
    assert "expand_copy" in operators(model)


def test_a_cache_is_updated_where_it_lies(b):
    cache = b.state((50, 4))
    new = b.index_put(cache, [b.input(np.array([7]))], b.input((1, 4)))
    y = b.exp(new)
    b.copy_inplace(cache, new)
    assert operators(check_optimized(b, y)) == ["index_put_inplace", "exp"]


def test_a_cache_whose_old_value_is_needed_is_copied(b):
    cache = b.state((5, 4))
    new = b.index_put(cache, [b.input(np.array([2]))], b.input((1, 4)))
    y = b.sub(new, cache)
    b.copy_inplace(cache, new)
    assert operators(check_optimized(b, y)) == ["index_put", "sub", "copy_inplace"]


def test_arithmetic_on_large_constants_is_folded_in_pieces_with_the_same_result():
    b = Builder()
    weight = b.div(b.constant((70, 50, 40)), b.constant((70, 1, 1)))
    weight = b.mul(b.sub(weight, b.constant((50, 40))), b.constant((1, 50, 1)))
    model = check_optimized(b, b.cat([b.input((1, 50, 40)), weight], 0), tolerance=0)
    assert operators(model) == ["cat"]


def test_so_is_the_standardization_of_a_large_weight():
    b = Builder()
    operands = b.constant((2, 70, 900)), b.constant((70,)), b.constant((70,))
    weight, mean, inverse = b.native_batch_norm_legit_no_stats(*operands, True, 0.0, 1e-5)
    results = b.cat([b.input((1, 70, 900)), weight], 0), b.cat([b.input((1,)), mean, inverse], 0)
    assert operators(check_optimized(b, *results, tolerance=0)) == ["cat", "cat"]
