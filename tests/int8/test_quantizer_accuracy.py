"""What keeps a quantized model right: ranges, rounding, the choice of precision, and the report of agreement."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import pteron
from pteron import demo, formats
from pteron.cli import main
from pteron.ir.graph import Call
from pteron.quantizer.moments import Moments
from support.programs import Builder

DIGITS = demo.digits()[0][::100]


def _outputs(program, samples):
    loaded = pteron.load(program)
    return np.array([loaded.run(sample[None])[0][0] for sample in samples])


def _snr(exact, rough):
    return 10 * np.log10(np.sum(exact**2) / np.sum((rough - exact) ** 2))


def _calls(program, name):
    return [x for x in formats.read(program).methods["forward"].nodes if isinstance(x, Call) and name in x.op]


def _stored_dtypes(program):
    return [call["out"].dtype.name for call in _calls(program, "::quantize_per_tensor")]


def _forms(result):
    return {layer.name: layer.form for layer in result.layers}


def _chain(b, x, depth):
    for _ in range(depth):
        x = b.relu(b.addmm(b.constant((16,)), x, b.constant(b.array((x.shape[1], 16)) / 4)))
    return x


def test_a_rare_extreme_gives_way_to_finer_steps():
    b = Builder()
    program, samples = b.pte(b.mm(b.input((1000, 16)), b.constant((16, 4)))), b.array((100_000, 16))
    samples[0, 0] = 12
    first = _calls(pteron.quantize(program, samples, activations="int8").program, "::quantize_per_tensor")[0]
    assert 4 < (127 - first["zero_point"]) * first["scale"] < 11


def test_rounding_errors_of_weights_cancel_and_their_mean_goes_into_the_bias():
    b = Builder()
    weight, bias = b.array((64, 8)), b.array((8,))
    weight[0], weight[5] = 30, 0
    samples = 3 + b.array((512, 4)) @ b.array((4, 64))
    program = b.pte(b.addmm(b.constant(bias), b.input((1, 64)), b.constant(weight)))
    quantized = pteron.quantize(program, samples, activations="int16").program
    (stored,), (layer,) = _calls(quantized, "per_channel"), _calls(quantized, "addmm")
    levels, scales = stored["input"].data, stored["scales"].data

    errors = samples @ (levels * scales - weight) + layer["self"].data - bias
    nearest_errors = samples @ (np.rint(weight / scales) * scales - weight)
    assert errors.std(axis=0).mean() < nearest_errors.std(axis=0).mean() / 3
    assert np.abs(errors.mean(axis=0)).max() < 1e-4 < np.abs(nearest_errors.mean(axis=0)).max()
    assert not levels[5].any()


@pytest.mark.parametrize(
    ("size", "weight", "geometry"),
    [
        ((2, 4, 7, 6), (6, 2, 3, 2), ([2, 1], [1, 2], [1, 2], False, [0, 0], 2)),
        ((1, 3, 9), (3, 1, 4), ([1], [2], [2], False, [0], 3)),
        ((1, 3, 4, 5), (3, 2, 3, 3), ([2, 2], [1, 0], [1, 1], True, [0, 0], 1)),
        ((1, 30, 4, 4), (2, 30, 3, 3), ([1, 1], [1, 1], [1, 1], False, [0, 0], 1)),
    ],
)
def test_the_moments_are_of_what_a_convolution_reads(size, weight, geometry):
    b = Builder()
    x, w = b.input(size), b.constant(weight)
    y, groups = b.convolution(x, w, None, *geometry), geometry[-1]
    rows = w.data.swapaxes(0, 1) if geometry[3] else w.data
    moments = Moments(groups, rows[0].size)
    moments.add(b.nodes[-1], b.samples[x], 10_000)
    sums = np.einsum("gbi,gbir->gr", moments.sums, moments.in_blocks(rows.reshape(groups, -1, rows[0].size)))
    np.testing.assert_allclose(sums.ravel(), b.samples[y].swapaxes(0, 1).reshape(len(rows), -1).sum(1), atol=1e-3)


def test_layers_with_equal_weights_keep_equal_ones():
    b = Builder()
    weight = b.array((16, 16))
    y = b.mm(b.tanh(b.mm(b.input((1, 16)), b.constant(weight))), b.constant(weight.copy()))
    first, second = _calls(pteron.quantize(b.pte(y), b.array((64, 16)), activations="int8").program, "per_channel")
    np.testing.assert_array_equal(first["input"].data, second["input"].data)


def test_auto_raises_only_the_tensor_that_int8_cannot_hold():
    b = Builder()
    gains = np.float32([300] + [1] * 15)
    x = b.mm(_chain(b, b.input((1, 16)), 2), b.constant(b.array((16, 16)) * gains))
    x = b.tanh(x)
    program, samples = b.pte(_chain(b, x, 2)), b.array((200, 16))
    with pytest.warns(UserWarning, match="agrees poorly with the float one: output 0"):
        plain = pteron.quantize(program, samples[:100], activations="int8")
    result = pteron.quantize(program, samples[:100])
    assert plain.outputs[0].is_poor
    assert _stored_dtypes(result.program)[:4] == ["int8", "int8", "int8", "int16"]
    assert _snr(_outputs(program, samples[100:]), _outputs(result.program, samples[100:])) > 25


def test_auto_leaves_float_what_int16_cannot_hold():
    b = Builder()
    x = b.log(b.mm(b.input((1, 16)), b.constant(np.abs(b.array((16, 16))))))
    program = b.pte(_chain(b, x, 3))
    samples = np.abs(b.array((200, 16))) * np.float32(10 ** b.rng.uniform(-7, 0, (200, 1)))
    result = pteron.quantize(program, samples[:100])
    assert [_forms(result)[name] for name in ("linear_0", "linear_3")] == ["float", "int8"]
    assert _snr(_outputs(program, samples[100:]), _outputs(result.program, samples[100:])) > 30


@pytest.mark.parametrize("is_one_layer", [False, True])
def test_boxes_and_scores_in_one_output_are_both_kept(is_one_layer):
    b = Builder()
    x, boxes, scores = _chain(b, b.input((1, 16)), 1), b.array((16, 4)) * 100, b.array((16, 6)) / 4
    if is_one_layer:
        y, options = b.mm(x, b.constant(np.hstack([boxes, scores]))), {}
    else:
        joined = b.cat([b.mm(x, b.constant(boxes)), b.sigmoid(b.mm(x, b.constant(scores)))], 1)
        y, options = b.view(joined, (1, 10)), {"activations": "int8"}
    program, samples = b.pte(y), b.array((100, 16))
    result = pteron.quantize(program, samples, **options)
    exact, rough = _outputs(program, samples), _outputs(result.program, samples)
    worst = min(_snr(exact[:, part], rough[:, part]) for part in (slice(4), slice(4, None)))
    assert worst > 27  # within 3 dB of the aim
    assert result.outputs[0].snr_db >= worst - 0.01


def test_the_report_does_not_let_a_large_part_hide_a_lost_one():
    b = Builder()
    y = b.mm(b.input((1, 16)), b.constant(b.array((16, 8)) * np.float32([500] * 4 + [1] * 4)))
    with pytest.warns(UserWarning, match="agrees poorly"):
        pteron.quantize(b.pte(y), b.array((50, 16)), activations="int8")


def test_each_output_has_its_agreement():
    b = Builder()
    scores = b.mm(b.input((1, 16)), b.constant((16, 5)))
    program, samples = b.pte(scores, b.argmax(scores, 1)), b.array((300, 16))
    result = pteron.quantize(program, samples, activations="int8")
    exact, rough = _outputs(program, samples), _outputs(result.program, samples)
    same = np.mean(exact.argmax(1) == rough.argmax(1))
    assert [(x.output, x.same_choice, x.is_poor) for x in result.outputs] == [(0, same, False), (1, same, False)]
    assert result.outputs[0].snr_db == pytest.approx(_snr(exact, rough), abs=0.01)


def test_patterns_force_a_precision():
    result = pteron.quantize(demo.CLASSIFIER, DIGITS, activations="int8", keep_float=["convolution_0"], int16=["lin*"])
    assert list(_forms(result)) == [
        "convolution_0",
        "relu_0",
        "max_pool2d_0",
        "convolution_1",
        "max_pool2d_1",
        "linear_0",
    ]
    assert [_forms(result)[name] for name in ("convolution_0", "max_pool2d_0")] == ["float", "int8"]
    assert _stored_dtypes(result.program) == ["int8", "int16", "int16"]
    assert set(_stored_dtypes(pteron.quantize(demo.CLASSIFIER, DIGITS, activations="int16").program)) == {"int16"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep_float": ["linear_0", "conv9*"]}, r"'conv9\*' matches no layer.*convolution_0 to convolution_1"),
        ({"int16": "fc"}, "'fc' matches no layer"),
        ({"keep_float": [0]}, "must be a string"),
        ({"keep_float": ["*"]}, "must not be kept float"),
        ({"activations": "int4"}, "must be 'auto', 'int8' or 'int16'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(pteron.Error, match=message):
        pteron.quantize(demo.CLASSIFIER, DIGITS, **options)


def test_results_unpack_as_tuples_and_keep_their_attributes_in_copies():
    result = pteron.quantize(demo.CLASSIFIER, DIGITS)
    for each in result, copy.deepcopy(result), pickle.loads(pickle.dumps(result)):
        program, (layer, *_) = each
        operator, _, form, _, _ = layer
        assert (program, operator, form, layer.name) == (result.program, "convolution + relu", "int8", "convolution_0")
        assert (each.int8_share, each.outputs[0].same_choice) == (1, 1)


def test_the_command_takes_the_options_and_warns(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    b = Builder()
    x = b.log(b.mm(b.input((1, 4)), b.constant(np.ones((4, 16), np.float32))))
    Path("model.pte").write_bytes(b.pte(_chain(b, x, 1)))
    np.save("x.npy", np.float32(10 ** b.rng.uniform(-6, 0, (50, 1)) * b.rng.uniform(1, 2, (50, 4))))
    command = ["quantize", "model.pte", "-o", "out.pte", "-i", "x.npy", "--activations", "int8"]

    assert main(command) == 0
    printed = capsys.readouterr()
    assert "linear_1 + relu" in printed.out
    assert printed.err.startswith("pteron: warning: the quantized model agrees poorly")

    assert main([*command, "--keep-float", "linear_0", "--int16", "linear_1", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["layers"][0]["name"], report["layers"][0]["form"]) == ("linear_0", "float")
    assert not report["outputs"][0]["is_poor"]
    assert _stored_dtypes(Path("out.pte").read_bytes()) == ["int16", "int16"]


def test_auto_looks_past_the_silence_that_starts_a_stream():
    b = Builder()
    x, last = b.input((1, 16)), b.state(np.zeros((1, 16), np.float32))
    bands = b.addmm(b.constant(np.full(16, 1e-3, np.float32)), b.add(x, last), b.constant(np.abs(b.array((16, 16)))))
    y = _chain(b, b.log(bands), 2)
    b.copy_inplace(last, x)
    samples = np.abs(b.array((400, 16))) * np.float32(10 ** b.rng.uniform(-4, 0, (400, 1)))
    samples[:200] = 0
    assert pteron.quantize(b.pte(y), samples).outputs[0].snr_db > 27
