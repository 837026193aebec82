"""The passes that spare a host its copies."""

import numpy as np
import pytest

from support.programs import Builder, check_optimized, operators

LINEAR = "fused_linear"


@pytest.fixture
def b():
    return Builder()


def linear(b, x, features):
    return b.call("aten::linear.out", x, b.constant(b.array((features, x.shape[-1])) / 4), b.constant((features,)))


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_split_layer_becomes_two(b, dynamic):
    gate, up = b.split_with_sizes_copy(linear(b, b.input((2, 3, 8), dynamic=dynamic), 64), [32, 32], -1)
    calls = [[b.array((1, 2, 8) if dynamic else (2, 3, 8))]]
    assert operators(check_optimized(b, b.mul(b.gelu(gate), up), calls=calls)) == [LINEAR, LINEAR, "mul"]


@pytest.mark.parametrize(
    "cut",
    [
        lambda b, y: b.split_with_sizes_copy(b.view(y, (5, 4, 48)), [8, 16, 24], 2),
        lambda b, y: b.unbind_copy_int(b.view(y, (1, 5, 3, 64)), -2),
        lambda b, y: [b.select_copy_int(b.view(y, (5, 64, 3)), 2, index) for index in (2, -3, 1)],
        lambda b, y: [b.slice_copy_tensor(y, 1, start, None, 3) for start in range(3)],
    ],
)
def test_a_layer_is_split_under_any_shape(b, cut):
    assert operators(check_optimized(b, *cut(b, linear(b, b.input((5, 8)), 192)))) == [LINEAR] * 3


@pytest.mark.parametrize(
    "cut",
    [
        lambda b, y: [y, b.slice_copy_tensor(y, 1, 0, 64)],
        lambda b, y: [b.slice_copy_tensor(y, 1, 0, 100), b.slice_copy_tensor(y, 1, 28)],
        lambda b, y: b.split_with_sizes_copy(y, [124, 4], 1),
        lambda b, y: [b.slice_copy_tensor(y, 0, 0, None, 2)],
        lambda b, y: b.split_with_sizes_copy(b.view(y, (2, 256)), [128, 128], 1),
    ],
)
def test_a_layer_stays_whole(b, cut):
    assert operators(check_optimized(b, *cut(b, linear(b, b.input((4, 8)), 128)))).count(LINEAR) == 1


def test_a_16_bit_convolution_is_cut_with_its_scale(b):
    x, weight, scale = b.input((1, 8, 4, 4), np.float16), (32, 8, 1, 1), (32, 1, 1)
    y = b.call("aten::convolution.out", x, b.constant(weight, np.float16), None, [1], [0], [1], False, [0], 1)
    value, gate = b.split_copy_tensor(b.mul(y, b.constant(scale, np.float16)), 16, 1)
    assert operators(check_optimized(b, b.mul(value, gate), tolerance=4e-3)).count("half_convolution") == 2


def test_a_layer_is_not_split_past_an_update_of_its_input(b):
    state = b.state((4, 8))
    y = linear(b, state, 64)
    b.copy_inplace(state, b.input((4, 8)))
    assert operators(check_optimized(b, *b.split_copy_tensor(y, 32, 1))).count(LINEAR) == 1


@pytest.mark.parametrize("activation", ["gelu", "relu", "silu"])
def test_an_activation_reaches_its_layer_across_moves(b, activation):
    y = b.view(linear(b, b.input((6, 8)), 16), (2, 3, 16))
    y = b.slice_copy_tensor(b.permute_copy(y, [2, 0, 1]), 2, 0, 2)
    y = b.mul(y, b.sigmoid(y)) if activation == "silu" else getattr(b, activation)(y)
    assert operators(check_optimized(b, y)) == [LINEAR, "permute_copy", "slice_copy_tensor"]


def test_an_activation_reaches_across_a_dynamic_view(b):
    y = b.gelu(b.view(linear(b, b.input((6, 8), dynamic=True), 16), [-1, 2, 8]))
    assert "gelu" not in operators(check_optimized(b, y, calls=[[b.array((3, 8))]]))


def test_an_activation_stays_if_the_layer_is_read_elsewhere(b):
    y = linear(b, b.input((6, 8)), 16)
    assert "gelu" in operators(check_optimized(b, b.gelu(b.permute_copy(y, [1, 0])), b.view(y, (96,))))


def test_a_residual_crosses_a_reshape_but_no_permutation(b):
    y, skip = linear(b, b.input((4, 4, 8)), 16), b.input((16, 16))
    assert operators(check_optimized(b, b.relu(b.add(skip, b.view(y, (16, 16)))))) == [LINEAR]
    assert "add" in operators(check_optimized(b, b.add(skip, b.permute_copy(b.view(y, (16, 16)), [1, 0]))))
    assert "add" in operators(check_optimized(b, b.add(b.view(y, (16, 16)), b.view(y, (16, 16)))))


def test_patches_are_cut_in_one_copy(b):
    image = b.clone(b.input((1, 6, 4, 8), order=(0, 2, 3, 1)))
    patches = b.permute_copy(b.view(image, (12, 2, 4, 2)), [0, 2, 1, 3])
    tokens = b.permute_copy(b.view(patches, (1, 6, 8, 4)), [0, 3, 2, 1])
    assert operators(check_optimized(b, b.exp(tokens))) == ["permute_copy", "exp"]


def test_permutations_that_cancel_leave_no_copy(b):
    x = b.input((2, 3, 4))
    y = b.permute_copy(b.view(b.permute_copy(x, [2, 0, 1]), (4, 6)), [1, 0])
    assert operators(check_optimized(b, b.exp(y))) == ["exp"]


def test_a_copy_stays_if_its_source_changes(b):
    state = b.state((2, 3, 4))
    y = b.permute_copy(b.view(b.permute_copy(state, [2, 0, 1]), (4, 6)), [1, 0])
    b.copy_inplace(state, b.input((2, 3, 4)))
    assert operators(check_optimized(b, b.exp(y))).count("permute_copy") == 1


def test_an_image_is_indexed_within_its_dim_order(b):
    image, rows = b.input((1, 16, 24, 24), order=(0, 2, 3, 1)), b.constant(b.rng.permutation(24))
    model = check_optimized(b, b.index_select(image, 2, rows), tolerance=0)
    assert operators(model) == ["index_select", "clone"]
    assert model.methods["forward"].nodes[0].result.order == image.order


@pytest.mark.parametrize("seed", range(20))
def test_any_chain_of_permutations_keeps_its_meaning(seed):
    b = Builder(seed)
    y = b.input((2, 3, 4, 6))
    for _ in range(4):
        factors = b.rng.permutation([2, 2, 2, 2, 3, 3, 1])
        shape = [int(np.prod(part)) for part in np.split(factors, np.sort(b.rng.integers(0, 8, 3)))]
        y = b.view_copy(y, shape)
        y = b.permute_copy(y, b.rng.permutation(4).tolist(), order=tuple(b.rng.permutation(4).tolist()))
    check_optimized(b, y, tolerance=0)


EXPANDED_USES = {
    "mul": lambda b, x, wide: b.mul(x, wide),
    "div": lambda b, x, wide: b.div(wide, x),
    "where": lambda b, x, wide: b.where_self(b.gt_scalar(x, 0), wide, wide),
    "masked_fill": lambda b, x, wide: b.masked_fill_scalar(wide, b.gt_scalar(x, 0), 2.0),
    "clamp": lambda b, x, wide: b.clamp_tensor(wide, x, None),
}


@pytest.mark.parametrize("use", EXPANDED_USES.values(), ids=EXPANDED_USES)
def test_a_call_that_broadcasts_needs_no_expansion(b, use):
    y = use(b, b.input((2, 3, 4)), b.expand_copy(b.input((3, 1)), [2, 3, 4]))
    assert "expand_copy" not in operators(check_optimized(b, y))


def test_an_expansion_stays_if_it_decides_the_dtype(b):
    y = b.mul(b.input((3,)), b.expand_copy(b.input((), np.float64), [3]))
    assert operators(check_optimized(b, y)) == ["expand_copy", "mul"]


def window_indices(b, kernel, stride, count):
    """As the exporter writes F.unfold."""
    starts = np.arange(kernel)[:, None] + stride * np.arange(count)
    return [b.constant(starts[:, :, None, None]), b.constant(starts)]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 3, 1)])
@pytest.mark.parametrize("window", [(2, 2, 4), (3, 1, 6), (1, 3, 3)], ids=str)
def test_unfolding_copies_by_strides(b, order, window):
    y = b.index_tensor(b.input((2, 5, 8, 9), order=order), [None, None, *window_indices(b, *window)])
    assert operators(check_optimized(b, y)) == ["as_strided_copy"]


def test_indices_in_the_middle_copy_by_strides(b):
    y = b.index_tensor(b.input((2, 5, 8, 3)), [None, b.constant(np.array([1, 2, 3])), b.constant(np.array([2, 4, 6]))])
    assert operators(check_optimized(b, y)) == ["as_strided_copy"]


@pytest.mark.parametrize("rows", [[0, 1, 3], [2, 1, 0], [-3, -2, -1]], ids=str)
def test_other_indices_stay(b, rows):
    y = b.index_tensor(b.input((5, 4)), [b.constant(np.array(rows)), b.constant(np.array([1, 1, 1]))])
    assert operators(check_optimized(b, y)) == ["index_tensor"]
