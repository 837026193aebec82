"""Training quantized programs: gradients against those of the dequantized model, budgets, and saving."""

import json

import numpy as np
import pytest

import pteron
from pteron import demo, formats
from pteron.cli import main
from pteron.compiler.memory import ram_bytes
from pteron.formats.training_layout import require_layouts
from support.programs import operators
from support.quantized import QuantizedBuilder


class Roomy(QuantizedBuilder):
    """Its ranges clamp nothing but what a ReLU does."""

    def rounded(self, x, like=None, dtype=None):
        exact = self.samples[x]
        self.samples[x] = 1.1 * exact
        real = super().rounded(x, like, dtype)
        self.samples[x] = exact
        self.samples[real] = exact
        return real


class Dequantized(QuantizedBuilder):
    def rounded(self, x, like=None, dtype=None):
        return x

    def weights(self, *args, **options):
        return self.constant(self.samples[super().weights(*args, **options)])


def image(b, channels=6):
    """Its input is positive, so that the terms of a weight's gradient do not cancel."""
    return b.rounded(b.conv(b.rounded(b.abs(b.input((1, 3, 16, 16)))), channels, padding=1))


def rows(b):
    return b.rounded(b.dense(b.given((12, 9)), 16))


def relu(b, x, **options):
    return b.rounded(b.relu(x), **options)


def residual(b):
    x = relu(b, b.conv(b.given((2, 3, 7, 6)), 8, padding=1))
    inner = relu(b, b.conv(relu(b, b.conv(x, 12, kernel=1)), 12, padding=1, groups=12))
    return b.add(x, b.rounded(b.conv(inner, 8, kernel=1)))


def mixed_widths(b):
    wide = b.rounded(b.conv(image(b), 6, kernel=1), dtype=np.int16)
    return b.conv(relu(b, b.conv(wide, 6, groups=6), dtype=np.int16), 5)


def attention(b):
    query, key, value = (b.view_copy(b.rounded(b.dense(rows(b), 8)), [1, 12, 8]) for _ in range(3))
    scores = b.rounded(b.bmm(query, b.permute_copy(key, [0, 2, 1])))
    return b.bmm(b.call("aten::_softmax.out", scores, -1, False), value)


def transposed(b):
    return b.convolution(image(b), b.weights((6, 4, 3, 3), axis=1), None, [1, 2], [1, 1], [1, 1], True, [0, 0], 1)


def max_pool(b):
    x = image(b)
    return b.conv(b.rounded(b.call("aten::max_pool2d_with_indices.out", x, [2, 2], [2, 2])[0], like=x), 4)


CASES = {
    "residual": residual,
    "strides": lambda b: b.conv(relu(b, b.conv(image(b), 6, stride=2, padding=1, groups=6)), 5, stride=2),
    "groups": lambda b: b.conv(image(b), 4, dilation=2, groups=2),
    "signal": lambda b: b.conv(relu(b, b.conv(b.given((1, 3, 40)), 7)), 4),
    "transposed": transposed,
    "flatten": lambda b: b.dense(b.view_copy(image(b), [1, -1]), 7),
    "linear": lambda b: b.dense(relu(b, b.dense(rows(b), 21)), 5),
    "mixed widths": mixed_widths,
    "table": lambda b: b.tanh(rows(b)),
    "difference": lambda b: b.sub(rows(b), rows(b)),
    "product": lambda b: b.mul(rows(b), rows(b)),
    "mean": lambda b: b.call("aten::mean.out", image(b), [2, 3], True),
    "average": lambda b: b.call("aten::avg_pool2d.out", image(b), [3, 3], [2, 2], [1, 1]),
    "max pool": max_pool,
    "resize": lambda b: b.call("aten::upsample_bilinear2d.vec_out", image(b), [21, 32], False, None),
    "softmax": lambda b: b.dense(b.rounded(b.call("aten::_softmax.out", rows(b), -1, False)), 5),
    "norm": lambda b: b.call("aten::native_layer_norm.out", rows(b), [16], None, None, 1e-5)[0],
    "attention": attention,
    "float between": lambda b: b.dense(b.rounded(b.call("aten::cumsum.out", rows(b), 0)), 5),
}
WIDE = "residual", "linear", "table", "product", "average", "max pool", "softmax"


def gradients(program, inputs, **options):
    names = require_layouts(formats.read(program))["forward"].names
    return dict(zip(names, pteron.load(program, **options).run(*inputs)[1:], strict=False))


def built(builder, case):
    y = builder.rounded(case(builder))
    target = np.random.default_rng(1).normal(3, 3, y.shape) * builder.samples[y].std()
    return builder.pte(y), [*builder.sample_inputs(), target.astype(np.float32)]


def assert_close(found, expected, share):
    error = np.linalg.norm(found.ravel() - expected.ravel()) / np.linalg.norm(expected)
    assert error <= share


@pytest.mark.parametrize(("name", "dtype"), [*((x, np.int8) for x in CASES), *((x, np.int16) for x in WIDE)])
def test_gradients_are_those_of_the_dequantized_model(name, dtype):
    """An int8 that rounds to the other side of a ReLU, or to another maximum, changes a whole term."""
    program, inputs = built(Roomy(dtype=dtype), CASES[name])
    exact, _ = built(Dequantized(), CASES[name])
    found, expected = (gradients(pteron.differentiate(x, "squared_error"), inputs) for x in (program, exact))
    largest = max(map(np.linalg.norm, expected.values()))
    for key in (key for key in expected if np.linalg.norm(expected[key]) > 1e-4 * largest):
        if name != "transposed" or key.startswith("convolution_0"):  # the other is trained as an ordinary one
            assert_close(found[key], expected[key], 0.15 if dtype == np.int8 else 0.02)


def test_every_target_gives_the_gradients_and_a_part_is_the_start_of_the_whole():
    program, inputs = built(Roomy(), residual)
    whole = gradients(pteron.differentiate(program, "squared_error"), inputs, optimize=False)
    training = pteron.differentiate(program, "squared_error", ["convolution_1.weight:5", "convolution_0.bias"])
    for target in "dsp", "helium", "avx2":
        part = gradients(pteron.optimize(training, target=target), inputs, optimize=False)
        assert part["convolution_1.weight"].shape == (5, 8, 1, 1)
        assert_close(part["convolution_1.weight"], whole["convolution_1.weight"][:5], 1e-5)
        assert_close(part["convolution_0.bias"], whole["convolution_0.bias"], 1e-5)
    with pytest.raises(pteron.Error, match="trained whole"):
        pteron.differentiate(program, "squared_error", ["convolution_2.weight:5"])


def test_weights_that_outgrow_their_scale_are_not_clipped():
    b = Roomy()
    x, wide = b.given((4, 9)), b.rounded(b.constant(np.float32([-50, 50])))
    program = b.pte(b.rounded(b.dense(x, 5), like=wide))
    trainer = pteron.Trainer(pteron.load(pteron.differentiate(program, "squared_error")), pteron.SGD(0.05))
    first, (x,) = trainer.parameters()["linear_0.weight"], b.sample_inputs()
    for _ in range(20):
        trainer.step(x, np.full((4, 5), 30, np.float32))
    weight, bias = trainer.parameters().values()
    assert np.abs(weight).max() > 3 * np.abs(first).max()
    np.testing.assert_allclose(trainer.predict(x)[0], x @ weight.T + bias, atol=1)


def test_a_score_at_the_end_of_its_range_still_learns():
    b = Roomy()
    x, narrow = b.given((1, 9)), b.rounded(b.constant(np.float32([-1e-3, 1e-3])))
    training = pteron.differentiate(b.pte(b.rounded(b.dense(x, 4), like=narrow)))
    assert gradients(training, [*b.sample_inputs(), np.array([1])])["linear_0.bias"].all()


@pytest.fixture(scope="module")
def digits():
    return pteron.quantize(demo.CLASSIFIER, demo.digits()[0][::50], activations="int8").program


def test_it_starts_as_the_model_learns_and_is_saved_in_integers(digits, tmp_path):
    images, labels = demo.digits()
    training = pteron.differentiate(digits, train=["*.bias", "convolution_1.weight:8", "linear_0.weight"])
    trainer = pteron.Trainer(pteron.load(training), pteron.SGD(0.005))
    np.testing.assert_array_equal(trainer.predict(images[:1])[0], pteron.load(digits).run(images[:1])[0])
    for at in range(400):
        trainer.step(1 - images[at : at + 1], labels[at : at + 1])
    [scores] = trainer.predict(1 - images[900:])
    assert np.mean(scores.argmax(axis=1) == labels[900:]) > 0.6
    trainer.save_inference(tmp_path / "saved.pte")
    np.testing.assert_array_equal(pteron.load(tmp_path / "saved.pte").run(1 - images[900:901])[0], scores[:1])
    assert (tmp_path / "saved.pte").stat().st_size < 1.1 * len(digits)
    assert not any("add_bias" in name for name in operators(formats.read((tmp_path / "saved.pte").read_bytes())))


def test_training_biases_stores_no_weight_twice():
    b = Roomy()
    program = b.pte(b.rounded(b.dense(relu(b, b.dense(b.given((1, 8)), 256)), 256)))
    sizes = [
        len(pteron.optimize(x, target="helium")) for x in (program, pteron.differentiate(program, train=["*.bias"]))
    ]
    assert sizes[1] < sizes[0] + 256 * 128


def device_ram(program):
    model = formats.read(pteron.optimize(program, target="dsp"))
    return ram_bytes(model, model.methods["forward"])


@pytest.fixture(scope="module")
def small():
    b = Roomy()
    return b.pte(b.rounded(b.dense(relu(b, b.dense(relu(b, b.dense(b.given((1, 24)), 64)), 32)), 4)))


def test_a_budget_holds_with_no_flag_and_the_least_is_exact(small):
    with pytest.raises(pteron.Error, match="the least that fits") as refusal:
        pteron.differentiate(small, classes=3, ram=1000)
    counts = []
    for ram in refusal.value.least, 12_000:
        training = pteron.differentiate(small, classes=3, ram=ram)
        assert device_ram(training) <= ram
        trainer = pteron.Trainer(pteron.load(training), pteron.SGD())
        trainer.step(np.ones((1, 24), np.float32), np.array([2]))
        counts.append(sum(x.size for x in trainer.parameters().values()))
    assert counts[0] < counts[1]


def test_narrow_gradients_and_integer_inputs_save_memory_and_give_the_same_step():
    b = Roomy()
    x = relu(b, b.conv(b.given((1, 3, 32, 32)), 12, padding=1))
    x = relu(b, b.conv(relu(b, b.conv(x, 12, padding=1, groups=12)), 12, kernel=1))
    program, (image,) = b.pte(b.rounded(b.call("aten::mean.out", x, [2, 3]))), b.sample_inputs()
    steps = []
    for ram in None, 45_000:
        training = pteron.differentiate(program, train=["*.bias"], ram=ram)
        trainer = pteron.Trainer(pteron.load(training), pteron.SGD(1))
        first = trainer.parameters()["convolution_0.bias"]
        trainer.step(image, np.array([2]))
        steps.append(trainer.parameters()["convolution_0.bias"] - first)
    assert device_ram(training) <= 45_000 < 4 * 12 * 32 * 32
    assert trainer.program.inputs()[0].dtype == np.int8
    assert_close(steps[1], steps[0], 0.02)


def test_the_command_tries_choices_on_samples_and_counts_the_optimizer(small, tmp_path, capsys):
    images, labels = np.random.default_rng(0).random((16, 24), np.float32), np.arange(16) % 4
    np.savez(tmp_path / "samples.npz", images, labels)
    (tmp_path / "int8.pte").write_bytes(small)
    command = ["differentiate", str(tmp_path / "int8.pte"), "-o", str(tmp_path / "out.pte"), "--ram", "12000"]
    assert main([*command, "--samples", str(tmp_path / "samples.npz"), "--optimizer", "adam", "--json"]) == 0
    values = json.loads(capsys.readouterr().out)["trained_values"]
    assert device_ram((tmp_path / "out.pte").read_bytes()) + 8 * values <= 12_000
    with pytest.raises(pteron.Error, match="1 arrays of samples"):
        pteron.differentiate(small, ram=12_000, samples=[images])
