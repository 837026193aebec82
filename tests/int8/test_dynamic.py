"""Layers that quantize their input as they run: the passes that make them, and `pteron quantize` with no samples."""

import json

import numpy as np
import pytest

import pteron
from pteron import demo, formats
from pteron.cli import main
from pteron.dtypes import BFLOAT16, CODES
from pteron.formats import dynamic_weights
from pteron.ir.graph import Method
from pteron.native.library import micro_tables
from support.programs import Builder, assert_same, operators
from support.quantized import QuantizedBuilder

INT8, FLOAT32 = CODES[np.dtype(np.int8)], CODES[np.dtype(np.float32)]


def linear(b, *operands):
    return b.call("aten::linear.out", *operands)


def by_token(b, x, low=-128):
    mapping = *b.quantized_choose_qparams_per_token_asymmetric(x, INT8), low, 127, INT8
    return b.quantized_dequantize_per_token(b.quantized_quantize_per_token(x, *mapping), *mapping, FLOAT32)


def by_tensor(b, x, low=-128):
    mapping = *b.quantized_choose_qparams_tensor(x, low, 127, 2.0**-12, INT8), low, 127, INT8
    levels = b.call("quantized_decomposed::quantize_per_tensor.Tensor_out", x, *mapping)
    return b.call("quantized_decomposed::dequantize_per_tensor.Tensor_out", levels, *mapping)


@pytest.mark.parametrize("rounded", [by_token, by_tensor])
@pytest.mark.parametrize("dynamic", [False, True])
def test_a_layer_takes_in_its_quantization_and_its_residual(rounded, dynamic):
    b = QuantizedBuilder()
    x = b.input((2, 5, 40), dynamic=dynamic)
    sizes = [b.size(x, 0), b.size(x, 1)] if dynamic else [2, 5]
    y = b.relu(b.add(b.view(b.dense(b.view(rounded(b, x), [-1, 40]), 40), [*sizes, 40]), x))
    calls = [b.sample_inputs(), [b.samples[x][:1, :3] if dynamic else -b.samples[x]]]
    names, _ = b.check(y, calls=calls)
    assert "dynamic_linear" in names
    assert not [name for name in names if "quantize" in name]
    assert dynamic or len(names) == 1


@pytest.mark.parametrize("target", ["avx2", "helium"])
@pytest.mark.parametrize(("levels", "blocks"), [(16, 1), (16, 3), (256, 1), (256, 3)])
def test_weights_with_zero_points_stay_packed(levels, blocks, target):
    b = QuantizedBuilder()
    stored = b.constant((b.rng.integers(0, levels, (21 * blocks, 96 // blocks)) - 128).astype(np.int8))
    scales = b.constant(b.rng.uniform(0.01, 0.02, 21 * blocks).astype(np.float32))
    zero_points = b.constant(b.rng.integers(0, levels, 21 * blocks) - 128)
    weight = b.view(b.quantized_dequantize_per_channel(stored, scales, zero_points, 0, -128, 127, INT8), (21, 96))
    _, model = b.check(linear(b, by_token(b, b.input((3, 96))), weight), target=target)
    (layer,) = model.methods["forward"].nodes
    assert (2 ** layer["bits"], layer["block"], layer["panel"]) == (levels, 96 // blocks, 16 if target == "avx2" else 1)
    assert layer["zero_points"]


@pytest.mark.parametrize("rounded", [by_token, by_tensor])
def test_fewer_levels_than_a_byte_has_are_left_to_the_float_kernel(rounded):
    b = QuantizedBuilder()
    assert b.check(b.dense(rounded(b, b.input((3, 40)), low=-64), 9))[0][-1] == "packed_linear"


def test_tokens_that_are_not_the_rows_of_the_layer_keep_their_own_scales():
    b = QuantizedBuilder()
    assert b.check(b.dense(b.view(by_token(b, b.input((3, 2, 20))), (3, 40)), 9))[0][-1] == "packed_linear"


def test_a_row_that_is_too_short_is_not_padded():
    b = Builder()
    program = pteron.quantize(b.pte(linear(b, b.input((2, 40), dynamic=True), b.constant((3, 40))))).program
    with pytest.raises(pteron.Error, match=r"input.*40"):
        pteron.load(program).run(np.ones((2, 39), np.float32))


def test_panels_change_both_ways():
    rows = np.arange(21 * 16, dtype=np.uint8)
    panels = dynamic_weights.in_panels(rows, 21, 1, 16, word=4)
    assert (panels.size, panels[:8].tolist()) == (32 * 16, [0, 1, 2, 3, 16, 17, 18, 19])
    np.testing.assert_array_equal(dynamic_weights.in_panels(panels, 21, 16, 1, word=4), rows)


@pytest.mark.parametrize("weights", ["int8", "int4"])
def test_batches_threads_and_tables_agree(weights):
    """The rows are too many for one batch. A row's result does not depend on the others."""
    b = Builder()
    x = b.input((400, 1024), dynamic=True)
    program = pteron.quantize(b.pte(linear(b, x, b.constant((100, 1024)))), weights=weights).program
    (whole,) = pteron.load(program).run(b.samples[x])
    np.testing.assert_array_equal(pteron.load(program, threads=3).run(b.samples[x])[0], whole)
    np.testing.assert_array_equal(pteron.load(program).run(b.samples[x][-1:])[0], whole[-1:])
    for kernels in (*micro_tables(), "reference"):
        assert_same(pteron.load(program, kernels=kernels).run(b.samples[x][-13:]), [whole[-13:]])


def language_model(dtype=np.float32):
    """An embedding that is the last layer's weight too, dynamic tokens, state, and a method that gives a number."""
    b = Builder()
    tokens, table = b.input(np.array([[5, 0, 49, 7]]), dynamic=True), b.constant((50, 64), dtype)
    history = b.state(np.zeros(96, dtype))
    hidden = linear(b, b.embedding(table, tokens), b.constant((96, 64), dtype), b.constant((96,), dtype))
    b.copy_inplace(history, b.add(history, b.mean(hidden, [0, 1])))
    narrow = linear(b, b.add(hidden, history), b.constant((40, 96), dtype))
    model = b.model(linear(b, linear(b, narrow, b.constant((64, 40), dtype)), table))
    model.methods["get_eos_id"] = Method("get_eos_id", [], [2], [])
    return formats.write(model)


@pytest.mark.parametrize(
    ("weights", "dtype", "least_snr", "most_size"),
    [("int8", np.float32, 32, 0.4), ("int4", np.float32, 14, 0.3), ("int8", BFLOAT16, 32, 0.8)],
)
def test_quantizing_with_no_samples(weights, dtype, least_snr, most_size):
    original = language_model(dtype)
    result = pteron.quantize(original, weights=weights)
    forms = {layer.name: layer.form.split()[0] for layer in result.layers}
    assert forms == dict.fromkeys(forms, weights) | {"linear_2": "int8"}  # its rows are not whole blocks
    assert (len(forms), result.int8_share) == (5, 1)
    assert len(result.program) < most_size * len(original)
    exact, rough = pteron.load(original), pteron.load(result.program)
    assert rough.run(method="get_eos_id") == [2]
    for tokens in [[1, 2, 3]], [[48]]:
        (want,), (got,) = (program.run(np.array(tokens)) for program in (exact, rough))
        assert got.dtype == dtype
        want, got = want.astype(float), got.astype(float)
        assert 20 * np.log10(np.linalg.norm(want) / np.linalg.norm(got - want)) > least_snr


def test_weights_that_4_bits_hold_are_kept_exactly():
    b = Builder()
    levels = b.rng.integers(-7, 8, (6, 64)) * np.array([[1], [-0.5], [0], [2**-20], [-3], [96]])
    levels[:, ::32] = -8 * np.array([[1], [-0.5], [0], [2**-20], [-3], [96]])
    y = b.embedding(b.constant(levels.astype(np.float32)), b.input(np.arange(6)))
    result = pteron.quantize(b.pte(y), weights="int4")
    np.testing.assert_array_equal(pteron.load(result.program).run(np.arange(6))[0], levels)
    assert result.layers[0].largest_error == 0


def test_a_matrix_that_is_added_and_a_weight_that_is_not_finite():
    b = Builder()
    y = b.addmm(b.input((3, 5)), b.input((3, 8)), b.constant((8, 5)))
    y = b.mm(y, b.constant(np.float32([[1, np.inf]] * 5)))
    result = pteron.quantize(b.pte(y))
    assert [layer.form for layer in result.layers] == ["int8 weights", "float"]
    assert_same(pteron.load(result.program).run(*b.sample_inputs()), [b.samples[y]], tolerance=0.03)


def test_the_command_with_no_input(tmp_path, capsys):
    (tmp_path / "model.pte").write_bytes(language_model())
    words = "-o", str(tmp_path / "out.pte"), "--weights", "int4", "--keep-float", "linear_0", "--json"
    assert main(["quantize", str(tmp_path / "model.pte"), *words]) == 0
    assert [layer["form"] for layer in json.loads(capsys.readouterr().out)["layers"]][:2] == ["int4 weights", "float"]
    assert operators(formats.read((tmp_path / "out.pte").read_bytes())).count("dynamic_linear") == 3


def test_what_needs_samples_says_so():
    with pytest.warns(UserWarning, match="convolutions stay float"):
        pteron.quantize(demo.CLASSIFIER)
    b = Builder()
    for source, samples, options, message in (
        (b.pte(b.relu(b.input((2,)))), (), {}, "no linear layer or embedding"),
        (demo.CLASSIFIER, (), {"activations": "int16"}, "need samples"),
        (demo.CLASSIFIER, ([0],), {"weights": "int4"}, "give no samples"),
        (demo.CLASSIFIER, (), {"weights": "int2"}, "must be 'int8' or 'int4'"),
        (pteron.quantize(language_model()).program, (), {}, "quantized already"),
    ):
        with pytest.raises(pteron.Error, match=message):
            pteron.quantize(source, *samples, **options)
