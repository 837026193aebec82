"""`pteron.quantize` and its command."""

import json
from pathlib import Path

import numpy as np
import pytest

import pteron
from pteron import demo, formats
from pteron.cli import main
from support.programs import Builder, operators

DIGITS = Path(demo.__file__).with_name("digits.pte")


def _accuracy(source):
    program, (images, labels) = pteron.load(source), demo.digits(unseen=True)
    return 100 * np.mean([program.run(image[None])[0].argmax() for image in images] == labels)


def test_the_digit_classifier_loses_at_most_half_a_point():
    result = pteron.quantize(DIGITS, demo.digits()[0][::40])
    assert _accuracy(result.program) >= _accuracy(DIGITS) - 0.5
    assert {layer.form for layer in result.layers} == {"int8"}
    assert min(layer.snr_db for layer in result.layers) > 30
    kernels = {"int8_convolution", "cortex_m_quantized_max_pool2d", "int8_linear"}
    assert set(operators(formats.read(pteron.optimize(result.program, int8_io=True)))) == kernels


def test_the_table_says_what_stayed_float():
    b = Builder()
    x = b.convolution(b.input((2, 3, 6, 6)), b.constant((4, 3, 3, 3)), None, [1, 1], [1, 1], [1, 1], False, [0, 0], 1)
    statistics = b.constant((4,)), b.constant((4,)), b.constant((4,)), b.constant(np.float32([1, 2, 3, 4]))
    x = b.relu(b.native_batch_norm_legit_no_training(x, *statistics, 0.1, 1e-5)[0])
    x = b.cumsum(b.mean(b.add(x, b.tanh(b.add(x, b.flip(x, [2])))), [2, 3]), 1)
    y = b.add(b.mm(x, b.constant((4, 5))), b.embedding(b.constant((8, 5)), b.input((2,), np.int64)))
    program, inputs = b.pte(y), b.sample_inputs()
    result = pteron.quantize(program, *inputs)
    assert [(layer.operator, layer.form) for layer in result.layers] == [
        ("convolution + relu", "int8"),
        *((name, "int8") for name in ("add", "tanh", "add", "mean")),
        ("cumsum", "float"),
        ("mm", "int8"),
        ("embedding", "int8 weights"),
        ("add", "float"),
    ]
    error = np.abs(pteron.load(result.program, optimize=False).run(*inputs)[0] - b.samples[y]).max()
    assert error == pytest.approx(result.layers[-1].largest_error, rel=1e-3)
    assert error < 0.02 * np.abs(b.samples[y]).max()


def test_each_channel_has_its_own_scale():
    b = Builder()
    weight = b.array((6, 2)) * np.float32([1, 1e-3])
    y = b.mm(b.input((9, 6)), b.constant(weight))
    (call, *_) = (
        x
        for x in formats.read(pteron.quantize(b.pte(y), *b.sample_inputs()).program).methods["forward"].nodes
        if "channel" in x.op
    )
    np.testing.assert_allclose(call["scales"].data, np.abs(weight).max(0) / 127, rtol=1e-6)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (([0], [0]), "got samples of 2 inputs"),
        (([],), "at least one"),
        ((np.zeros((3, 1, 28, 27), np.float32),), "dimension 3 must be 28"),
        ((np.zeros((3, 1, 28, 28)),), "must be float32"),
        ((np.full((3, 1, 28, 28), np.nan, np.float32),), "holds a NaN"),
        (([demo.digits()[0][:1], np.full((1, 1, 28, 28), np.inf, np.float32)],), "sample 1 holds an infinity"),
        ((np.zeros((3, 1, 28, 28), np.float32),), "samples are constant"),
        ((np.full((3, 1, 28, 28), 0.5, np.float32),), "samples are constant"),
    ],
)
def test_bad_samples_are_named(samples, message):
    with pytest.raises(pteron.Error, match=message):
        pteron.quantize(DIGITS, *samples)


def test_programs_with_nothing_to_quantize_are_refused():
    images, b = demo.digits()[0][:2], Builder()
    with pytest.raises(pteron.Error, match="quantized already"):
        pteron.quantize(pteron.quantize(DIGITS, images).program, images)
    with pytest.raises(pteron.Error, match="for training"):
        pteron.quantize(DIGITS.with_name("digits_training.pte"), images)
    with pytest.raises(pteron.Error, match="has no float32 convolution"):
        pteron.quantize(b.pte(b.relu(b.input((3,)))), *b.sample_inputs())


def test_the_command_joins_the_samples_of_several_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    images = demo.digits()[0][:5]
    np.save("a.npy", images[:3])
    np.save("b.npy", images[3:, None])
    assert main(["quantize", str(DIGITS), "-o", "int8.pte", "-i", "a.npy", "b.npy", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["layers"]) == 5
    assert Path("int8.pte").read_bytes() == pteron.quantize(DIGITS, images).program


def _two_inputs(first, second):
    """A program with a layer for each of two inputs. `first` and `second` build what the layers read."""
    b = Builder()
    x, y = b.input((1, 4)), b.input((1, 4))
    return b.pte(b.add(b.mm(first(b, x, y), b.constant((4, 4))), b.mm(second(b, x, y), b.constant((4, 4)))))


@pytest.mark.parametrize("batch", [1, 2])
def test_a_slice_has_its_own_range_though_it_is_a_view(batch):
    b = Builder()
    x, samples = b.input((batch, 8)), b.array((64, 8)) * np.float32([1] * 4 + [1000] * 4)
    small, large = (b.call("aten::slice_copy.Tensor_out", x, 1, start, start + 4) for start in (0, 4))
    large = b.mul(large, b.constant(np.float32(1e-3)))
    program = b.pte(b.add(b.mm(small, b.constant((4, 6))), b.mm(large, b.constant((4, 6)))))
    programs = pteron.load(program), pteron.load(pteron.quantize(program, samples).program)
    exact, rough = (np.array([each.run(rows)[0] for rows in samples.reshape(-1, batch, 8)]) for each in programs)
    assert 10 * np.log10(np.sum(exact**2) / np.sum((rough - exact) ** 2)) > 30


def test_an_infinity_that_reaches_no_layer_is_allowed():
    program = _two_inputs(lambda b, x, y: x, lambda b, x, mask: b.call("aten::_softmax.out", b.add(x, mask), 1, False))
    result = pteron.quantize(program, Builder().array((9, 4)), np.float32([[0, 0, 0, -np.inf]] * 9))
    assert [layer.form for layer in result.layers if layer.operator == "mm"] == ["int8", "int8"]


def test_a_layer_whose_input_is_constant_in_the_samples_stays_float():
    program = _two_inputs(lambda b, x, y: x, lambda b, x, y: y)
    with pytest.warns(UserWarning, match="input 1 is constant"):
        result = pteron.quantize(program, Builder().array((9, 4)), np.zeros((9, 4), np.float32))
    assert [layer.form for layer in result.layers if layer.operator == "mm"] == ["int8", "float"]
