"""Attention, norms, GELU and linear layers: each form is fused, and what only resembles it is left alone."""

import math
import random

import numpy as np
import pytest

import pteron
from support.programs import Builder, check_optimized, operators


def scalar(b, value):
    return b.constant(np.float32(value))


def safe_softmax(b, scores, dim=-1):
    weights = b.softmax(scores, dim, False)
    hidden = b.logical_not(b.any(b.logical_not(b.eq_scalar(scores, -math.inf)), dim, True))
    return b.where_self(hidden, b.full_like(weights, 0), weights)


def product(b, left, right, batch, sizes=None):
    """A matmul of four dimensions, as it is exported."""
    sizes = sizes or [x.shape[2:] for x in (left, right)]
    flat = [b.view(x, [math.prod(batch), *each]) for x, each in zip((left, right), sizes, strict=True)]
    return b.view(b.bmm(*flat), [*batch, sizes[0][0], sizes[1][1]])


MASKS = {
    "none": lambda b, s, shape: s,
    "added": lambda b, s, shape: b.add(s, b.input(shape)),
    "added first": lambda b, s, shape: b.add(b.input(shape), s),
    "zeros": lambda b, s, shape: b.add(s, b.constant(np.zeros(shape, np.float32))),
    "-inf": lambda b, s, shape: b.add(s, b.where_self(b.input(shape, bool), scalar(b, 0), scalar(b, -math.inf))),
    "lowest": lambda b, s, shape: b.add(s, b.where_self(b.input(shape, bool), scalar(b, 0), scalar(b, -3.4e38))),
    "filled": lambda b, s, shape: b.where_self(b.input(shape, bool), scalar(b, -math.inf), s),
    "kept": lambda b, s, shape: b.where_self(b.input(shape, bool), s, scalar(b, -1e4)),
}


def attention(b, batch=2, heads=4, group=1, queries=3, keys=5, mask="added", softmax=safe_softmax, early=True, **more):
    """Returns the result and the weights."""

    def heads_of(count, rows, repeats):
        x = b.permute_copy(b.sin(b.input((batch, rows, count // repeats, 6))), [0, 2, 1, 3])
        if repeats == 1:
            return x
        x = b.expand_copy(b.unsqueeze_copy(x, more.get("repeat_dim", 2)), more.get("repeat", [-1, -1, repeats, -1, -1]))
        return b.view(b.clone(x), [batch, count, rows, 6])

    q, k, v = heads_of(heads, queries, 1), heads_of(heads, keys, group), heads_of(heads, keys, group)
    k = b.permute_copy(k, [0, 1, 3, 2])
    if early:
        scores = product(b, b.mul_scalar(q, 0.7), b.mul_scalar(k, 0.6), (batch, heads))
    else:
        scores = b.div(product(b, q, k, (batch, heads)), scalar(b, 2.5))
    weights = softmax(b, MASKS[mask](b, scores, more.get("mask_shape", (batch, 1, queries, keys))))
    return b.relu(b.permute_copy(product(b, weights, v, (batch, heads)), [0, 2, 1, 3])), weights


@pytest.mark.parametrize("seed", range(32))
def test_attention_is_one_call_on_heads_where_they_lie(seed):
    b, pick = Builder(seed), random.Random(seed).choice
    sizes = {name: pick([1, 2, 5]) for name in ("batch", "queries", "keys")}
    shape = pick([(sizes["batch"], 1, 1, sizes["keys"]), (4, sizes["queries"], sizes["keys"]), (sizes["queries"], 1)])
    softmax = pick([safe_softmax, lambda b, scores: b.softmax(scores, 3, False)])
    form = {"mask": [*MASKS][seed % len(MASKS)], "mask_shape": shape, "softmax": softmax, "early": pick([True, False])}
    y, _ = attention(b, group=pick([1, 2, 4]) if sizes["keys"] > 1 else 1, **sizes, **form)
    left = set(operators(check_optimized(b, y))) - {"sin", "relu", "where_self", "logical_not"}
    assert left == {"attention"}


def test_heads_repeated_as_a_whole_are_not_groups():
    b = Builder()
    y, _ = attention(b, group=2, repeat_dim=1, repeat=[-1, 2, -1, -1, -1])
    assert {"attention", "expand_copy"} <= set(operators(check_optimized(b, y)))


def test_weights_that_are_an_output_stay():
    b = Builder()
    assert "attention" not in operators(check_optimized(b, *attention(b)))


@pytest.mark.parametrize(
    "softmax",
    [
        lambda b, s: safe_softmax(b, s, -2),
        lambda b, s: b.softmax(b.mul_scalar(s, 3), -1, False),
        lambda b, s: b.where_self(b.gt_scalar(s, 0), b.full_like(s, 0), b.softmax(s, -1, False)),
        lambda b, s: b.view(b.softmax(b.view(s, (8, 25)), -1, False), s.shape),
        lambda b, s: b.permute_copy(b.softmax(s, -1, False), [0, 1, 3, 2]),
    ],
)
def test_what_only_resembles_attention_stays(softmax):
    b = Builder()
    assert "attention" not in operators(check_optimized(b, attention(b, queries=5, softmax=softmax)[0]))


def test_attention_reads_each_operand_as_it_was():
    b = Builder()
    q, k, v = b.input((2, 3, 4)), b.state((2, 5, 4)), b.input((2, 5, 4))
    scores = b.bmm(q, b.permute_copy(k, [0, 2, 1]))
    b.copy_inplace(k, b.sin(k))
    check_optimized(b, b.bmm(b.softmax(scores, -1, False), v))


def test_attention_reads_a_cache_in_place():
    b = Builder()
    q, new, position = b.input((1, 4, 1, 6)), b.input((1, 2, 1, 6)), b.input(np.array([0]))
    caches = [b.state(np.zeros((1, 2, 8, 6), np.float32)) for _ in range(2)]
    updated = [
        b.index_put(cache, [None, None, position], each) for cache, each in zip(caches, (new, b.cos(new)), strict=True)
    ]
    k, v = (b.view(b.expand_copy(b.unsqueeze_copy(x, 2), [1, 2, 2, 8, 6]), (1, 4, 8, 6)) for x in updated)
    scores = product(b, q, b.permute_copy(k, [0, 1, 3, 2]), (1, 4))
    scores = b.where_self(b.gt_tensor(b.constant(np.arange(8)), position), scalar(b, -math.inf), scores)
    y = product(b, b.softmax(scores, -1, False), v, (1, 4))
    for cache, each in zip(caches, updated, strict=True):
        b.copy_inplace(cache, each)
    model = check_optimized(b, y, calls=[[b.array(q.shape), b.array(new.shape), np.array([at])] for at in range(4)])
    assert operators(model) == ["cos", "gt_tensor", "cached_attention"]


def test_a_layer_of_any_length_is_fused():
    b = Builder()
    x = b.input((2, 9, 8), dynamic=True)
    length = b.sym_size_int(x, 1)
    x = b.view(b.sin(x), [2, length, 8])

    def linear(x, *shape):
        rows = b.view(x, [b.prim_mul_scalar(2, length), 8])
        return b.view(b.addmm(b.constant((8,)), rows, b.constant((8, 8))), [2, length, *shape])

    q, k, v = (b.permute_copy(linear(x, -1, 2), [0, 2, 1, 3]) for _ in range(3))
    q = b.expand_copy(b.mul_scalar(q, 0.1), [2, 4, length, 2])
    scores = product(b, q, b.permute_copy(k, [0, 1, 3, 2]), (2, 4), [(length, 2), (2, length)])
    y = b.permute_copy(product(b, safe_softmax(b, scores), v, (2, 4), [(length, length), (length, 2)]), [0, 2, 1, 3])
    y = b.native_layer_norm(b.add(b.gelu(linear(y, 8)), x), [8], b.constant((8,)), b.constant((8,)), 1e-5)[0]
    model = check_optimized(b, y, calls=[[b.array((2, size, 8))] for size in (9, 1, 4)], tolerance=1e-4)
    assert {"attention", "layer_norm"} <= set(operators(model))
    assert not {"bmm", "expand_copy", "gelu", "add"} & set(operators(model))


def test_attention_does_not_depend_on_the_threads():
    b = Builder()
    program = b.pte(attention(b, queries=150, keys=300)[0])
    one, three = (pteron.load(program, threads=count).run(*b.sample_inputs())[0] for count in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize("rows", [40, 350])
def test_skipped_keys_and_sliced_sums_do_not_depend_on_the_threads(rows):
    b = Builder()
    x = b.view(b.mm(b.mul_scalar(b.input((rows, 1100)), 0.01), b.constant((1100, 64))), (1, rows, 64))
    window = np.abs(np.arange(rows)[:, None] - np.arange(rows)) < 30
    scores = b.add(b.bmm(x, b.permute_copy(x, [0, 2, 1])), b.constant(np.where(window, 0, -3e38).astype(np.float32)))
    program = b.pte(b.bmm(b.softmax(scores, -1, False), x))
    one, three = (pteron.load(program, threads=count).run(*b.sample_inputs())[0] for count in (1, 3))
    np.testing.assert_array_equal(one, three)


def gelu_erf(b, x, half=0.5, root=2**0.5):
    return b.mul(b.mul(x, scalar(b, half)), b.add(b.erf(b.div(x, scalar(b, root))), scalar(b, 1)))


def gelu_gpt2(b, x, power=3.0, other=None):
    inner = b.add(x, b.mul(b.pow_tensor_scalar(x, power), scalar(b, 0.044715)))
    curve = b.tanh(b.mul(inner, scalar(b, math.sqrt(2 / math.pi))))
    return b.mul(b.mul(other or x, scalar(b, 0.5)), b.add(curve, scalar(b, 1)))


def gelu_factored(b, x):
    inner = b.mul(b.mul_scalar(x, 0.79788456), b.add_scalar(b.mul(b.mul_scalar(x, 0.044715), x), 1))
    return b.mul_scalar(b.mul(b.add_scalar(b.tanh(inner), 1), x), 0.5)


@pytest.mark.parametrize("form", [gelu_erf, gelu_gpt2, gelu_factored])
def test_gelu_joins_the_linear_layer_before_it(form):
    b = Builder()
    sums = b.addmm(b.constant((7,)), b.view(b.input((2, 3, 4)), (6, 4)), b.permute_copy(b.constant((7, 4)), [1, 0]))
    assert operators(check_optimized(b, form(b, b.view(sums, (2, 3, 7))))) == ["fused_linear"]


@pytest.mark.parametrize(
    "form",
    [
        lambda b, x: gelu_erf(b, x, half=0.6),
        lambda b, x: gelu_erf(b, x, root=1.41),
        lambda b, x: gelu_gpt2(b, x, power=2.0),
        lambda b, x: gelu_gpt2(b, x, other=b.sin(x)),
    ],
)
def test_what_only_resembles_gelu_stays(form):
    b = Builder()
    assert "gelu" not in operators(check_optimized(b, form(b, b.input((3, 5)))))


def rms(b, x, dim=-1, divides=False, other=None):
    mean = b.mean(b.mul(x, x) if divides else b.pow_tensor_scalar(x, 2), [dim], True, dtype=None)
    spread = b.add_scalar(mean, 0.01)
    return b.div(x, b.sqrt(spread)) if divides else b.mul(other or x, b.rsqrt(spread))


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (rms, ["rms_norm"]),
        (lambda b, x: b.mul(b.constant((4,)), rms(b, x)), ["rms_norm"]),
        (lambda b, x: b.mul(rms(b, x, 1, divides=True), b.input((4,))), ["rms_norm"]),
        (lambda b, x: b.mul(b.constant((4, 1)), rms(b, x)), ["rms_norm", "mul"]),
        (lambda b, x: rms(b, x, 0), ["pow_tensor_scalar", "mean", "add_scalar", "rsqrt", "mul"]),
        (lambda b, x: rms(b, x, other=b.input((4, 4))), ["pow_tensor_scalar", "mean", "add_scalar", "rsqrt", "mul"]),
    ],
)
def test_rms_norm(form, expected):
    b = Builder()
    assert operators(check_optimized(b, form(b, b.input((4, 4))))) == expected


@pytest.mark.parametrize(
    ("other", "alpha", "normalized", "outputs", "expected"),
    [
        ((3, 4), 1, (4,), 1, ["layer_norm"]),
        ((3, 4), 2, (4,), 1, ["add", "layer_norm"]),
        ((3, 1), 1, (4,), 1, ["add", "layer_norm"]),
        ((3, 4), 1, (3, 4), 1, ["add", "native_layer_norm"]),
        ((3, 4), 1, (4,), 2, ["add", "native_layer_norm"]),
    ],
)
def test_layer_norm(other, alpha, normalized, outputs, expected):
    b = Builder()
    total = b.add(b.input((3, 4)), b.input(other), alpha=alpha)
    results = b.native_layer_norm(total, normalized, b.constant(normalized), b.constant(normalized), 1e-5)
    assert operators(check_optimized(b, *results[:outputs])) == expected


@pytest.mark.parametrize(("make", "expected"), [("constant", "fused_linear"), ("state", "linear")])
def test_a_batch_shares_its_weight(make, expected):
    b = Builder()
    weight = b.permute_copy(getattr(b, make)((30, 20)), [1, 0])
    y = b.bmm(b.input((4, 3, 20)), b.view(b.expand_copy(weight, [4, 20, 30]), (4, 20, 30)))
    assert operators(check_optimized(b, y)) == [expected]


def test_a_batch_of_one_is_known_though_the_length_is_not():
    b = Builder()
    x = b.input((1, 5, 4), dynamic=True)
    y = b.relu(b.expand_copy(b.neg(x), [1, b.sym_size_int(x, 1), -1]))
    assert "expand_copy" not in operators(check_optimized(b, y, calls=[[b.array((1, 3, 4))]]))


def test_a_number_that_is_added_to_the_scores_is_no_mask():
    b = Builder()
    scores = b.add_scalar(b.bmm(b.input((2, 3, 4)), b.input((2, 4, 5))), 0)
    assert "attention" not in operators(check_optimized(b, b.bmm(b.softmax(scores, -1, False), b.input((2, 5, 4)))))


@pytest.mark.parametrize("flat", [False, True])
def test_several_terms_of_the_scores_are_one_mask(flat):
    """The first is added before the heads are told apart, or after."""
    b = Builder()
    scores = b.mul_scalar(b.bmm(b.input((6, 4, 5)), b.permute_copy(b.input((6, 7, 5)), [0, 2, 1])), 0.3)
    scores = b.add(b.input((6, 1, 7)), scores) if flat else scores
    scores = b.add(b.add(b.view(scores, (2, 3, 4, 7)), b.input((3, 4, 7))), b.input((2, 1, 1, 7)))
    y = b.bmm(b.view(b.softmax(scores, -1, False), (6, 4, 7)), b.input((6, 7, 2)))
    assert operators(check_optimized(b, b.relu(y))) == [*["add"] * (1 + flat), "attention", "relu"]


@pytest.mark.parametrize("spoiled", [0, 1, 2])
def test_a_nan_among_hidden_keys_is_not_skipped(spoiled):
    b = Builder()
    q, k, v = b.input((1, 60, 4)), b.input((1, 60, 4)), b.input((1, 60, 4))
    future = b.constant(np.where(np.tri(60), 0, -math.inf).astype(np.float32))
    y = b.bmm(b.softmax(b.add(b.bmm(q, b.permute_copy(k, [0, 2, 1])), future), -1, False), v)
    inputs = b.sample_inputs()
    inputs[spoiled][0, -1, 1] = math.nan
    assert "attention" in operators(check_optimized(b, y, calls=[inputs]))


def layer_norm_by_hand(b, x, dim=-1, correction=None):
    center = b.mean(x, [dim], True, dtype=None)
    if correction is None:
        spread = b.mean(b.pow_tensor_scalar(b.sub(x, center), 2), [-1], True, dtype=None)
        return b.div(b.sub(x, center), b.sqrt(b.add_scalar(spread, 0.01)))
    spread = b.call("aten::var.correction_out", x, [-1], correction=correction, keepdim=True)
    return b.mul(b.sub(x, center), b.rsqrt(b.add_scalar(spread, 0.01)))


@pytest.mark.parametrize(
    ("form", "is_one"), [({}, True), ({"correction": 0}, True), ({"correction": 1}, False), ({"dim": 0}, False)]
)
def test_layer_norm_by_hand(form, is_one):
    b = Builder()
    y = b.add(b.mul(b.constant((4,)), layer_norm_by_hand(b, b.input((4, 4)), **form)), b.constant((4,)))
    found = operators(check_optimized(b, y))
    assert found == ["layer_norm"] if is_one else "layer_norm" not in found


def test_a_reshape_shows_that_two_inputs_are_equally_long():
    b = Builder()
    x, other = b.input((9, 8), dynamic=True), b.input((9, 1), dynamic=True)
    x = b.mm(x, b.constant((8, 8)))
    y = b.add(b.mm(b.view(x, [b.sym_size_int(other, 0), 8]), b.constant((8, 8))), x)
    calls = [[b.array((rows, 8)), b.array((rows, 1))] for rows in (9, 1, 0)]
    assert "add" not in operators(check_optimized(b, y, calls=calls))


def encoder_layer(b, batch):
    def linear(x, inputs=8, outputs=8):
        rows = b.addmm(b.constant((outputs,)), b.view(x, (batch * 6, inputs)), b.constant((inputs, outputs)))
        return b.view(rows, (batch, 6, outputs))

    x = b.input((batch, 6, 8))
    q, k, v = (b.permute_copy(b.view(linear(x), (batch, 6, 2, 4)), [0, 2, 1, 3]) for _ in range(3))
    scores = b.add(product(b, b.mul_scalar(q, 0.05), b.permute_copy(k, [0, 1, 3, 2]), (batch, 2)), b.input((6, 6)))
    x = b.add(x, linear(b.permute_copy(product(b, b.softmax(scores, -1, False), v, (batch, 2)), [0, 2, 1, 3])))
    normed = b.native_layer_norm(x, [8], None, None, 1e-5)[0]
    return b.add(x, linear(b.mul(b.tanh(linear(normed, 8, 16)), b.input((6, 1))), 16, 8))


def rows_of_layers(model):
    layers = (node for node in model.methods["forward"].nodes if getattr(node, "op", "") == "pteron::fused_linear.out")
    return [math.prod(layer.result.shape[:-1]) for layer in layers]


@pytest.mark.parametrize(("batch", "expected"), [(1, [1, 6, 6, 1, 1, 1]), (3, [18, 18, 18, 3, 3, 3])])
@pytest.mark.parametrize("token", [0, -1])
def test_only_the_token_that_is_read_is_computed(batch, expected, token):
    b = Builder()
    y = b.relu(b.select_copy_int(encoder_layer(b, batch), 1, token))
    assert rows_of_layers(check_optimized(b, y, tolerance=1e-4)) == expected


def test_rows_stay_where_another_reader_needs_others():
    b = Builder()
    x = encoder_layer(b, 1)
    y = b.add(b.select_copy_int(x, 1, 0), b.select_copy_int(x, 1, 2))
    assert rows_of_layers(check_optimized(b, y, tolerance=1e-4)) == [6] * 6


@pytest.mark.parametrize(("dim", "columns"), [(-1, 3), (1, 8)])
def test_only_the_columns_that_are_gathered_are_computed(dim, columns):
    b = Builder()
    index = b.constant(b.rng.integers(2, 5, (2, 8, 8)))
    y = b.gather(b.bmm(b.input((2, 8, 3)), b.constant((2, 3, 8))), dim, index)
    assert check_optimized(b, y).methods["forward"].nodes[0].result.shape == (2, 8, columns)
