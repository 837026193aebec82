"""Recurrent layers as one call, and windows over a stream that move where they lie."""

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.ir.graph import Call
from support.programs import Builder, check_optimized, operators
from support.sequences import convolved, unrolled

KINDS = pytest.mark.parametrize("kind", ["lstm", "gru"])


def _calls(model, symbol):
    return [
        node for node in model.methods["forward"].nodes if isinstance(node, Call) and node.operator.symbol == symbol
    ]


@KINDS
@pytest.mark.parametrize("first", ["zeros", "learned", "given"])
@pytest.mark.parametrize(("batch", "reverse", "bias"), [(1, False, True), (3, True, True), (2, False, False)])
def test_the_steps_become_one_call(kind, first, batch, reverse, bias):
    b = Builder()
    x, make = b.input((4, batch, 5)), {"zeros": lambda shape: None, "learned": b.constant, "given": b.input}[first]
    results = unrolled(b, kind, x, 6, make((batch, 6)), make((batch, 6)), reverse, bias)
    assert operators(check_optimized(b, *filter(None, results))) == [kind]


@KINDS
def test_stacked_layers_in_both_directions_read_a_batch_first_input(kind):
    b = Builder()
    x = b.permute_copy(b.input((2, 3, 4)), [1, 0, 2])
    for _ in range(2):
        x = b.cat([unrolled(b, kind, x, 4, reverse=reverse)[0] for reverse in (False, True)], 2)
    found = operators(check_optimized(b, x))
    assert found.count(kind) == 4
    assert set(found) == {kind, "cat", "permute_copy"}


@KINDS
def test_a_model_does_not_grow_with_its_steps(kind):
    def optimized(steps):
        b = Builder()
        y = unrolled(b, kind, b.input((steps, 2, 5)), 6)[0]
        return pteron.optimize(b.pte(b.select_copy_int(b.permute_copy(y, [1, 0, 2]), 1, -1)))

    short, long = optimized(3), optimized(30)
    assert len(long) <= len(short) + 64
    assert [call["out"].shape for call in _calls(formats.read(long), kind)] == [(1, 2, 6)]


def test_a_decoder_with_other_weights_is_a_call_of_its_own():
    b = Builder()
    _, hidden, cell = unrolled(b, "lstm", b.input((3, 2, 5)), 6)
    y = unrolled(b, "lstm", b.input((3, 2, 5)), 6, hidden, cell)[0]
    assert operators(check_optimized(b, y)) == ["lstm", "lstm"]


def test_steps_whose_gates_are_read_stay_as_they_are():
    b = Builder()
    y = unrolled(b, "lstm", b.input((3, 1, 5)), 6)[0]
    gates = [node.result for node in b.nodes if isinstance(node, Call) and node.op == "aten::sigmoid.out"]
    assert "lstm" not in operators(check_optimized(b, y, *gates))


def test_an_input_that_changes_after_its_product_is_not_read_again():
    b = Builder()
    x = b.input((3, 1, 5))
    y = unrolled(b, "gru", x, 6)[0]
    b.copy_inplace(x, b.neg(x))
    b.nodes[3:] = [*b.nodes[-2:], *b.nodes[3:-2]]  # before the first step
    assert "gru" not in operators(check_optimized(b, y))


def _history(b, x, state):
    window = b.cat([state, x], 2)
    return window, b.slice_copy_tensor(window, 2, x.shape[2], None)


def _whole(b, x, state):
    window = b.cat([b.slice_copy_tensor(state, 2, x.shape[2], None), x], 2)
    return window, window


def _newest_first(b, x, state):
    window = b.cat([x, state], 2)
    return window, b.slice_copy_tensor(window, 2, 0, -x.shape[2])


def _rolled(b, x, state):
    window = b.slice_scatter(b.roll(state, [-x.shape[2]], [2]), x, 2, -x.shape[2], None)
    return window, window


def _frames(b, count):
    return [[b.array(x.shape) for x in b.inputs] for _ in range(count)]


def _stream(form, frames=1, name=""):
    """Two layers, each with a state. The first has a first value, and the second starts as zeros."""
    b = Builder()
    x, updates = b.input((1, 4, frames)), []
    for channels, content in (4, (1, 4, 5)), (8, np.zeros((1, 8, 5), np.float32)):
        state = b.state(content, name=name and f"{name}{channels}")
        window, new = form(b, x, state)
        x = b.slice_copy_tensor(convolved(b, window, 8, 1 if channels == 4 else 8), 2, 0, frames)
        updates.append((state, new))
    for state, new in updates:
        b.copy_inplace(state, new)
    return b, x


def _run(program, frames):
    return np.stack([program.run(*inputs)[0] for inputs in frames])


FORMS = pytest.mark.parametrize("form", [_history, _whole, _newest_first, _rolled])


@FORMS
@pytest.mark.parametrize("frames", [1, 2])
def test_a_window_moves_where_it_lies(form, frames):
    b, y = _stream(form, frames)
    stock, inputs = b.pte(y), _frames(b, 9)
    found = operators(formats.read(pteron.optimize(stock)))
    assert found.count("shift_in_inplace") == 2
    assert "copy_inplace" not in found
    program, expected = pteron.load(stock), _run(pteron.load(stock, optimize=False), inputs)
    for _ in range(2):
        np.testing.assert_allclose(_run(program, inputs), expected, atol=1e-5)
        program.reset()


def test_state_with_a_name_keeps_its_shape():
    b, y = _stream(_history, name="history")
    assert "shift_in_inplace" not in operators(check_optimized(b, y))


def test_a_refused_call_does_not_move_the_window():
    b = Builder()
    state = b.state((1, 4, 2))
    window, new = _history(b, b.input((1, 4, 1)), state)
    y = b.index_select(convolved(b, window, 8), 1, b.input(np.int64([3])))
    b.copy_inplace(state, new)
    frame, refused, untouched = b.array((1, 4, 1)), pteron.load(b.pte(y)), pteron.load(b.pte(y))
    with pytest.raises(pteron.Error):
        refused.run(frame + 1, np.int64([8]))
    for index in range(8):
        np.testing.assert_array_equal(*(each.run(frame, np.int64([index]))[0] for each in (refused, untouched)))


def _snr(found, expected):
    return 10 * np.log10((expected**2).sum() / max(((found - expected) ** 2).sum(), 1e-30))


def _quantized(b, *outputs, count=8):
    """The quantized program, its operators with int8 ends, some inputs, and the float model's first output for each."""
    stock, frames = b.pte(*outputs), _frames(b, count)
    program = pteron.quantize(stock, *map(list, zip(*frames, strict=True))).program
    found = operators(formats.read(pteron.optimize(program, int8_io=True)))
    return program, found, frames, _run(pteron.load(stock), frames)


@FORMS
def test_a_window_stays_int8(form):
    program, found, frames, expected = _quantized(*_stream(form), count=60)
    assert found.count("shift_in_inplace") == 2
    assert not [name for name in found if "quantize" in name or "table" in name or name == "copy_inplace"]
    loaded = pteron.load(program)
    first = _run(loaded, frames)
    assert _snr(first, expected) > 30
    assert _snr(first, _run(pteron.load(program, optimize=False), frames)) > 40
    loaded.reset()
    np.testing.assert_array_equal(_run(loaded, frames), first)


def test_a_buffer_that_is_appended_to_stays_int8():
    b = Builder()
    state, position = b.state(np.zeros((6, 4), np.float32)), b.input(np.int64([0]))
    new = b.index_put(state, [position], b.input((1, 4)))
    y = b.mm(b.view_copy(new, [1, 24]), b.constant((24, 3)))
    b.copy_inplace(state, new)
    frames = [[np.int64([at % 6]), b.array((1, 4))] for at in range(30)]
    program = pteron.quantize(b.pte(y), *map(list, zip(*frames, strict=True))).program
    model = formats.read(pteron.optimize(program, int8_io=True))
    assert operators(model) == ["index_put_inplace", "int8_linear"]
    assert _snr(_run(pteron.load(program), frames), _run(pteron.load(b.pte(y)), frames)) > 30


def test_state_that_is_computed_with_stays_float():
    b = Builder()
    state = b.state((1, 4, 2))
    window, new = _history(b, b.input((1, 4, 1)), state)
    y = [convolved(b, window, 8), b.cumsum(state, 2)]
    b.copy_inplace(state, new)
    tensors = formats.read(_quantized(b, *y)[0]).methods["forward"].tensors()
    assert [tensor.dtype for tensor in tensors if tensor.state] == [np.float32]


@KINDS
@pytest.mark.parametrize("reverse", [False, True])
def test_a_quantized_layer_runs_in_integers_with_the_same_bytes_on_every_target(kind, reverse):
    b = Builder()
    y = unrolled(b, kind, b.input((12, 2, 5)), 7, reverse=reverse)[0]
    program, found, frames, expected = _quantized(b, y)
    assert found == [f"int8_{kind}"]
    results = [_run(pteron.load(pteron.optimize(program, target=name)), frames) for name in ("dsp", "helium", "avx2")]
    assert _snr(results[0], expected) > 33
    assert all(np.array_equal(result, results[0]) for result in results)


@KINDS
def test_a_quantized_layer_carries_its_state_from_call_to_call(kind):
    b = Builder()
    states = b.state((1, 7)), b.state((1, 7))
    y, *last = unrolled(b, kind, b.input((1, 1, 5)), 7, *states)
    for state, new in zip(states, filter(None, last), strict=False):
        b.copy_inplace(state, new)
    program, found, frames, expected = _quantized(b, y, count=80)
    assert f"int8_{kind}" in found
    assert _snr(_run(pteron.load(program), frames), expected) > 28


def test_a_cell_that_counts_keeps_its_range():
    b = Builder()
    y, _, cell = unrolled(b, "lstm", b.input((6, 1, 5)), 7, cell=b.constant(np.full((1, 7), 300, np.float32)))
    program, found, frames, expected = _quantized(b, cell, y)
    assert "int8_lstm" in found
    assert expected.max() > 4
    assert _snr(_run(pteron.load(program), frames), expected) > 30
