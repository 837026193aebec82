"""`int8_io` drops the conversions at the ends, and says what the int8 values stand for."""

import json

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.cli import main
from support.programs import Builder, operators
from support.quantized import QuantizedBuilder


@pytest.fixture
def network():
    b = QuantizedBuilder()
    x, shift = b.given((1, 3, 6, 6)), b.input((2,))
    y = b.rounded(b.conv(x, 4))
    return b.pte(y, b.neg(shift)), b.sample_inputs(), b.mappings[x], b.mappings[y]


def test_the_results_are_those_of_the_float_ends(network):
    program, (image, shift), first, last = network
    saved = pteron.optimize(program, int8_io=True)
    assert operators(formats.read(saved)) == ["int8_convolution", "neg"]
    for loaded in (
        pteron.load(saved),
        pteron.load(program, int8_io=True),
        pteron.load(pteron.optimize(saved, int8_io=True)),
    ):
        inputs, outputs = loaded.quantization()
        assert (inputs, outputs) == ([first, None], [last, None])
        stored, _ = loaded.run(inputs[0].quantize(image), shift)
        np.testing.assert_array_equal(outputs[0].dequantize(stored), pteron.load(program).run(image, shift)[0])


def test_a_float_model_is_refused():
    b = Builder()
    with pytest.raises(pteron.Error, match="no int8 ends"):
        pteron.optimize(b.pte(b.relu(b.input((3,)))), int8_io=True)


def test_an_input_that_is_clamped_stays_float():
    b = QuantizedBuilder()
    x = b.given((2, 5))
    y = b.rounded(b.dense(b.rounded(b.relu(x), like=x), 3))
    assert pteron.load(b.pte(y), int8_io=True).quantization() == ([None], [b.mappings[y]])


def test_the_commands_show_the_mapping_and_take_floats(network, tmp_path, monkeypatch, capsys):
    program, inputs, (scale, zero_point), _ = network
    monkeypatch.chdir(tmp_path)
    (tmp_path / "float.pte").write_bytes(program)
    np.savez("inputs.npz", *inputs)
    assert main(["optimize", "float.pte", "-o", "int8.pte", "--int8-io"]) == 0
    assert main(["run", "int8.pte", "-i", "inputs.npz", "-o", "outputs.npz"]) == 0
    assert np.load("outputs.npz")["output_0"].dtype == np.int8
    capsys.readouterr()
    assert main(["inspect", "int8.pte", "--json"]) == 0
    (facts,) = json.loads(capsys.readouterr().out)["methods"].values()
    assert facts["quantization"]["input 0"] == {"scale": scale, "zero_point": zero_point}
    assert main(["firmware", "float.pte", "--int8-io", "-o", "sources"]) == 0
    header = (tmp_path / "sources/model.h").read_text()
    assert f"#define MODEL_FORWARD_INPUT_0_SCALE {scale:.8e}f\n" in header
    assert f"#define MODEL_FORWARD_INPUT_0_ZERO_POINT ({zero_point})\n" in header
