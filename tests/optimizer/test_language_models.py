"""Rotary embedding and caches: each form is fused, and a run that is refused leaves the caches alone."""

import math

import numpy as np
import pytest

import pteron
from pteron import formats
from support.programs import Builder, assert_same, check_optimized, operators

HEADS, SHARED, DEPTH, CONTEXT, MOST = 4, 2, 8, 12, 5
SWAP = [0, 2, 1, 3]


def halves(b, x, split=False):
    half = x.shape[-1] // 2
    if split:
        return b.split_with_sizes_copy(x, [half, half], -1)
    return b.slice_copy_tensor(x, -1, 0, half), b.slice_copy_tensor(x, 3, half, 2**63 - 1)


def turned(b, first, second, cos, sin):
    return [b.sub(b.mul(first, cos), b.mul(second, sin)), b.add(b.mul(second, cos), b.mul(sin, first))]


def swapped(b, x, cos, sin, order=1):
    first, second = halves(b, x)[::order]
    return b.add(b.mul(x, cos), b.mul(b.cat([b.neg(second), first], -1), sin))


def joined(b, x, cos, sin, dim=-1):
    return b.cat(turned(b, *halves(b, x, split=True), cos, sin), dim)


def sliced_pairs(b, x, cos, sin):
    pair = [b.squeeze_copy_dims(b.slice_copy_tensor(x, 4, at, at + 1), [4]) for at in (0, 1)]
    return b.cat([b.unsqueeze_copy(part, 4) for part in turned(b, *pair, cos, sin)], 4)


def selected_pairs(b, x, cos, sin, order=1):
    return b.stack(turned(b, *[b.select_copy_int(x, -1, at) for at in (0, -1)][::order], cos, sin), -1)


def rotated(form, row, width, dynamic=False, **options):
    b = Builder()
    tokens = b.input((3,), dynamic=dynamic)
    x = b.mul(b.view(tokens, [1, -1, *[1] * (1 + len(row))]), b.constant((2, 1, 5, *row)))
    angles = b.mul(b.view(tokens, [1, -1, 1, 1]), b.constant((width,)))
    y = b.neg(form(b, x, b.cos(angles), b.sin(angles), **options))
    return operators(check_optimized(b, y, calls=[[b.array((count,))] for count in (3, 1 if dynamic else 3)]))


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(
    ("form", "row", "width"),
    [(swapped, (8,), 8), (joined, (8,), 4), (sliced_pairs, (4, 2), 4), (selected_pairs, (4, 2), 4)],
)
def test_rotary_embedding_is_one_call(form, row, width, dynamic):
    assert rotated(form, row, width, dynamic)[-2:] == ["rotary", "neg"]


@pytest.mark.parametrize(
    ("form", "row", "width", "options"),
    [
        (swapped, (8,), 8, {"order": -1}),
        (swapped, (8,), 1, {}),
        (joined, (8,), 4, {"dim": 2}),
        (selected_pairs, (4, 2), 4, {"order": -1}),
        (selected_pairs, (4, 4), 4, {}),
    ],
)
def test_what_only_resembles_rotary_embedding_is_left(form, row, width, options):
    assert "rotary" not in rotated(form, row, width, **options)


class Decoder:
    """Layers of attention with caches, as they are exported. The rows of the mask are a size of their own."""

    def __init__(self, batch=1, cache_dim=2, layers=2, dtype=np.float32):
        self.b = b = Builder()
        self.batch, self.cache_dim, self.dtype, self.updates = batch, cache_dim, dtype, []
        self.x = b.input((1, MOST, HEADS * DEPTH), dynamic=True)
        self.positions = b.input(np.arange(MOST), dynamic=True)
        self.count = b.size(self.x, 1)
        rows = b.view(self.x, [1, self.count, HEADS * DEPTH])
        self.y = b.mul(rows, b.constant((batch, 1, HEADS * DEPTH)))
        angles = b.mul(b.view(b.mean(rows, [2]), [1, 1, self.count, 1]), b.constant((DEPTH,)))
        self.tables = b.cos(angles), b.sin(angles)
        for _ in range(layers):
            self.y = self.layer(self.y)

    def heads(self, x, count):
        b = self.b
        projected = b.call("aten::linear.out", x, b.constant(b.array((count * DEPTH, HEADS * DEPTH)) / 6))
        return b.permute_copy(b.view(projected, [self.batch, self.count, count, DEPTH]), SWAP)

    def cached(self, entries):
        b, dims = self.b, SWAP if self.cache_dim == 1 else range(4)
        cache = b.state(np.zeros((self.batch, SHARED, CONTEXT, DEPTH), self.dtype).transpose(dims))
        entries = b.to_copy(entries, out_dtype=self.dtype)
        entries = b.permute_copy(entries, SWAP) if self.cache_dim == 1 else entries
        new = b.index_put(cache, [*[None] * self.cache_dim, self.positions], entries)
        self.updates.append((cache, new))
        new = b.permute_copy(new, SWAP) if self.cache_dim == 1 else new
        repeated = b.expand_copy(b.unsqueeze_copy(new, 2), [-1, -1, HEADS // SHARED, -1, -1])
        return b.view(b.to_copy(repeated, out_dtype=np.float32), [self.batch * HEADS, CONTEXT, DEPTH])

    def layer(self, x):
        b, shape = self.b, [self.batch, HEADS, self.count]
        query, key = (swapped(b, self.heads(x, count), *self.tables) for count in (HEADS, SHARED))
        keys, values = self.cached(key), self.cached(self.heads(x, SHARED))
        visible = b.le_tensor(b.constant(np.arange(CONTEXT)), b.unsqueeze_copy(self.positions, 1))
        mask = b.where_self(visible, b.constant(np.float32(0)), b.constant(np.float32(-math.inf)))
        flat = [self.batch * HEADS, self.count]
        scores = b.view(b.bmm(b.view(query, [*flat, DEPTH]), b.permute_copy(keys, [0, 2, 1])), [*shape, CONTEXT])
        weights = b.expand_copy(b.softmax(b.add(scores, mask), -1, False), [*shape, CONTEXT])
        mixed = b.view(b.bmm(b.view(weights, [*flat, CONTEXT]), values), [*shape, DEPTH])
        return b.view(b.permute_copy(mixed, SWAP), [self.batch, self.count, HEADS * DEPTH])

    def finish(self, y):
        for cache, new in self.updates:
            self.b.copy_inplace(cache, new)
        return y

    def step(self, positions, count=None):
        return [self.b.array((1, len(positions) if count is None else count, HEADS * DEPTH)), np.int64(positions)]


def run_all(program, calls, **options):
    """The outputs of each call, or None where it is refused."""
    loaded, found = pteron.load(program, **options), []
    for inputs in calls:
        try:
            found.append(loaded.run(*inputs))
        except pteron.Error:
            found.append(None)
    return found


def assert_refuses_alike(program, calls, refused):
    expected = run_all(program, calls, optimize=False)
    assert [at for at, outputs in enumerate(expected) if outputs is None] == refused
    for kernels in "auto", "reference":
        found = run_all(program, calls, kernels=kernels)
        assert [at for at, outputs in enumerate(found) if outputs is None] == refused
        assert_same(*([x for outputs in run for x in outputs or []] for run in (found, expected)))


@pytest.mark.parametrize(("batch", "cache_dim"), [(1, 2), (3, 2), (2, 1)])
def test_a_layer_is_its_products_two_rotations_and_one_attention(batch, cache_dim):
    model = Decoder(batch, cache_dim)
    y = model.finish(model.b.select_copy_int(model.y, 1, -1))
    calls = [model.step(positions) for positions in ([0, 1, 2], [3], [4, 5, 6, 7, 8], [2], [11, 9])]
    names = [name for name in operators(check_optimized(model.b, y, calls=calls)) if name != "prim_et_view"]
    assert "where_self" not in names
    second_layer = names[names.index("cached_attention") + 1 : -1]
    assert sorted(second_layer) == ["cached_attention", *["fused_linear"] * 3, "rotary", "rotary"]


def test_a_cache_of_16_bit_floats_is_not_widened_as_a_whole():
    model = Decoder(layers=1, dtype=np.float16)
    calls = [model.step([0, 1, 2]), model.step([3])]
    names = operators(check_optimized(model.b, model.finish(model.y), calls=calls, tolerance=1e-3))
    assert (names.count("to_copy"), names.count("cached_attention"), names.count("copy_inplace")) == (2, 1, 0)


def test_sizes_or_positions_that_do_not_fit_leave_the_caches_alone():
    model = Decoder()
    program = model.b.pte(model.finish(model.y))
    calls = [
        model.step([0, 1, 2]),
        model.step([0, 1], 3),
        model.step([1, 2], 1),
        model.step([1, CONTEXT]),
        model.step([3]),
    ]
    assert_refuses_alike(program, calls, refused=[1, 2, 3])


def test_a_cache_is_not_copied_even_if_a_later_call_may_fail():
    model = Decoder()
    y = model.finish(model.b.index_select(model.y, 2, model.b.input(np.int64([3]))))
    steps = [([0, 1, 2], 0), ([1, 2, 1], 99), ([3], 5), ([0], 99), ([4, 5], 7)]
    program = model.b.pte(y)
    assert_refuses_alike(program, [[*model.step(positions), np.int64([index])] for positions, index in steps], [1, 3])
    names = operators(formats.read(pteron.optimize(program)))
    assert names[-4:] == ["index_put_inplace"] * 4
    assert not {"index_put", "copy_inplace"} & set(names)


def test_a_cache_that_something_else_reads_keeps_both_its_contents():
    model = Decoder()
    (old, _), (_, new) = model.updates[0], model.updates[-1]
    outputs = model.finish([model.y, model.b.neg(old), model.b.neg(new)])
    check_optimized(model.b, *outputs, calls=[model.step([0, 1]), model.step([1, 2])])


def test_only_the_filled_part_of_a_cache_is_read():
    model = Decoder()
    clean = model.b.pte(model.finish(model.y))
    for cache, _ in model.updates:
        cache.data = np.full_like(cache.data, np.nan)
    calls = [model.step([0, 1, 2, 3, 4]), model.step([5])]
    found, expected = run_all(model.b.pte(model.y), calls), run_all(clean, calls, optimize=False)
    assert_same(*([outputs[0] for outputs in run] for run in (found, expected)))


def test_a_size_is_asked_for_once():
    b = Builder()
    x = b.input((1, 6), dynamic=True)
    for _ in range(3):
        x = b.view(b.sin(x), [b.sym_size_int(x, 0), b.sym_size_int(x, 1)])
    x = b.expand_copy(x, [2, b.sym_size_int(x, 1)])
    assert operators(check_optimized(b, x, calls=[[b.array((1, 4))]])).count("sym_size_int") == 1


def test_counters_that_are_set_alike_share_their_work():
    b = Builder()
    start, counters = b.input(np.int64([3])), [b.state(np.int64([0])) for _ in range(2)]
    positions = [b.add(b.constant(np.arange(4)), b.copy(counter, start)) for counter in counters]
    assert operators(check_optimized(b, b.mul(*positions))) == ["add", "mul"]


def llama_layer():
    b = Builder()
    x, start = b.input((1, 3, 2, 4), dynamic=True), b.input(0)
    caches = [b.state(np.zeros((1, 6, 2, 4), np.float32)) for _ in range(2)]
    for cache in caches:
        b.update_cache(b.sin(x), cache, start)
    return b, b.custom_sdpa(x, *caches, start, is_causal=True)


@pytest.mark.parametrize("options", [{}, {"optimize": False}, {"kernels": "reference"}])
def test_the_caches_of_llama_operators_last_until_a_reset(options):
    b, y = llama_layer()
    program, x = pteron.load(b.pte(y), **options), b.array((1, 3, 2, 4))
    [alone] = program.run(x[:, 2:], 2)
    [whole] = program.run(x, 0)
    assert_same(program.run(x[:, 2:], 2), [whole[:, 2:]])
    with pytest.raises(pteron.Error, match="start_pos is 4, but the cache has room for these tokens only from 0 to 3"):
        program.run(x, 4)
    program.reset()
    assert_same(program.run(x[:, 2:], 2), [alone])


def test_another_llama_operator_is_refused_by_name():
    b, y = llama_layer()
    model = b.model(y)
    model.methods["forward"].nodes[-1].op = "llama::gated_delta_rule.out"
    with pytest.raises(pteron.Error, match="llama::gated_delta_rule"):
        pteron.load(formats.write(model)).run(*b.sample_inputs())


@pytest.mark.parametrize("count", [1, 40])
def test_attention_gives_the_same_bits_on_any_number_of_threads(count):
    b = Builder()
    cache = b.input((1, 700, 2, 32))
    program = b.pte(b.custom_sdpa(b.input((1, count, 6, 32)), cache, b.sin(cache), 650, is_causal=True))
    alone, shared = (pteron.load(program, threads=threads).run(*b.sample_inputs()) for threads in (1, 3))
    np.testing.assert_array_equal(alone, shared)
