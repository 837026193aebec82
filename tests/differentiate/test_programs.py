"""What `differentiate` makes is an ordinary training program."""

import json
from dataclasses import replace

import numpy as np
import pytest

import pteron
from pteron import demo, formats
from pteron.cli import main
from pteron.compiler.differentiate.reverse import find_parameters, forward_of
from pteron.formats import dynamic_weights
from pteron.ir.graph import Call, Tensor
from support.differences import Prediction, check_gradients, loss_and_gradients, squared_error
from support.programs import Builder, assert_same

POINTWISE = [1, 1], [0, 0], [1, 1], False, [0, 0], 1


def test_a_deployed_classifier_learns_a_new_head_and_is_saved_again(tmp_path):
    images, labels = demo.digits()
    training = pteron.differentiate(demo.CLASSIFIER, classes=11, train=["head.*"])
    trainer = pteron.Trainer(pteron.load(training), pteron.Adam(lr=3e-3))
    assert list(trainer.parameters()) == ["head.weight", "head.bias"]
    for at in range(800):
        trainer.step(images[at : at + 1], labels[at : at + 1] + 1)
    [scores] = trainer.predict(images[800:900])
    assert np.mean(scores.argmax(1) == labels[800:900] + 1) > 0.8
    trainer.save_inference(tmp_path / "trained.pte")
    np.testing.assert_allclose(pteron.load(tmp_path / "trained.pte").run(images[800:801])[0], scores[:1], atol=1e-4)


def test_inspect_lists_the_names_that_the_command_takes(tmp_path, capsys):
    assert main(["inspect", str(demo.CLASSIFIER), "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)["methods"]["forward"]["trainable"]
    layers = "convolution_0", "convolution_1", "linear_0"
    assert list(listed) == [f"{layer}.{role}" for layer in layers for role in ("weight", "bias")]
    assert (
        main(["differentiate", str(demo.CLASSIFIER), "-o", str(tmp_path / "t.pte"), "--train", "*.bias", "--json"]) == 0
    )
    assert json.loads(capsys.readouterr().out)["parameters"] == {x: listed[x] for x in listed if x.endswith("bias")}


def cross_entropy(labels, dim=-1):
    def loss(scores):
        logs = scores - np.log(np.exp(scores).sum(dim, keepdims=True))
        index = labels.reshape(np.delete(scores.shape, dim))
        return -np.take_along_axis(logs, np.expand_dims(np.maximum(index, 0), dim), dim).squeeze(dim)[index >= 0].mean()

    return loss


def binary_entropy(target):
    return lambda p: -np.mean(target * np.log(p) + (1 - target) * np.log(1 - p))


def linear(b, x, features=3):
    weight = b.constant((features, x.shape[-1]))
    return b.addmm(b.constant((features,)), x, b.permute_copy(weight, [1, 0]))


def convolution(b, x, channels=3):
    return b.convolution(x, b.constant((channels, x.shape[1], 1, 1)), b.constant((channels,)), *POINTWISE)


def check(b, output, target=None, loss_of=None, inputs=None, tolerance=1e-4, **options):
    """Differentiate, and compare with finite differences. It returns the names of what is trained."""
    inputs = b.sample_inputs() if inputs is None else inputs
    target = b.array(output.shape) if target is None else target
    program = pteron.differentiate(b.pte(output), **{"loss": "squared_error"} | options)
    loss, gradients = loss_and_gradients(program, *inputs, target)
    check_gradients(Prediction(program, inputs), loss_of or squared_error(target), loss, gradients, tolerance)
    return list(gradients)


def refusal(b, *outputs, **options):
    with pytest.raises(pteron.Error) as raised:
        pteron.differentiate(b.pte(*outputs), **{"loss": "squared_error"} | options)
    return str(raised.value)


@pytest.mark.parametrize("softmax", ["softmax", "log_softmax"])
def test_cross_entropy_drops_a_final_softmax_and_the_prediction_keeps_it(softmax):
    b, labels = Builder(), np.array([2, -100, 0, 1])
    output = getattr(b, softmax)(linear(b, b.input((4, 5))), 1, False)
    of_logits = cross_entropy(labels)
    loss_of = of_logits if softmax == "log_softmax" else lambda probabilities: of_logits(np.log(probabilities))
    check(b, output, labels, loss_of, loss="cross_entropy")


def test_probabilities_that_were_moved_or_reshaped_are_not_taken_for_logits():
    b = Builder()
    logits, labels = linear(b, b.input((4, 5))), np.array([[2, 1], [0, 1]])
    softmax, target = b.softmax(logits, 1, False), b.rng.random((3, 4), np.float32)
    for output in b.view(softmax, (2, 2, 3)), b.permute_copy(b.view(softmax, (2, 2, 3)), [1, 0, 2]):
        check(b, output, labels, lambda p: cross_entropy(labels)(np.log(p)), loss="cross_entropy")
    check(b, b.permute_copy(b.sigmoid(logits), [1, 0]), target, binary_entropy(target), loss="binary_cross_entropy")


def test_classes_lie_along_the_channels_of_the_last_layer():
    b = Builder()
    image, labels = convolution(b, b.input((2, 4, 3, 3))), b.rng.integers(0, 3, (2, 3, 3))
    check(b, b.relu(image), labels, cross_entropy(labels, 1), loss="cross_entropy")
    check(b, b.permute_copy(image, [0, 2, 3, 1]), labels, cross_entropy(labels), loss="cross_entropy")
    check(b, b.mean(image, [2, 3], True), labels[:, 0, 0], cross_entropy(labels[:, 0, 0], 1), loss="cross_entropy")


def test_the_other_losses():
    b = Builder()
    logits, target = linear(b, b.input((4, 3))), b.rng.random((4, 3), np.float32)
    entropy = binary_entropy(target)
    check(b, logits, target, lambda x: entropy(1 / (1 + np.exp(-x))), loss="binary_cross_entropy")
    check(b, b.sigmoid(logits), target, entropy, loss="binary_cross_entropy")
    check(b, logits, target, lambda x: np.abs(x - target).mean(), loss="absolute_error")
    program, inputs = pteron.differentiate(b.pte(logits), "reconstruction"), b.sample_inputs()
    check_gradients(Prediction(program, inputs), squared_error(inputs[0]), *loss_and_gradients(program, *inputs))


def test_each_output_has_its_own_loss_and_what_none_needs_stays_frozen():
    b = Builder()
    x = b.input((4, 5))
    outputs = [linear(b, x) for _ in range(3)]
    source, labels, target = b.pte(*outputs), np.array([0, 1, 2, 0]), b.array((4, 3))
    program = pteron.differentiate(source, ["cross_entropy", "none", "squared_error"])
    loss, gradients = loss_and_gradients(program, b.samples[x], labels, target)
    assert list(gradients) == ["linear_0.weight", "linear_0.bias", "linear_2.weight", "linear_2.bias"]
    expected = cross_entropy(labels)(b.samples[outputs[0]]) + squared_error(target)(b.samples[outputs[2]])
    assert loss == pytest.approx(expected, rel=1e-5)
    assert len(pteron.load(program).run(b.samples[x], method="predict")) == 3


@pytest.mark.parametrize("tail", ["linear", "pooled convolution"])
def test_a_new_head_keeps_what_follows_the_last_layer(tail):
    b = Builder()
    features = b.relu(convolution(b, b.input((2, 4, 3, 3)), 5))
    if tail == "linear":
        scores = b.add(b.mm(b.view(features, (2, 45)), b.constant((45, 2))), b.constant((2,)))
    else:
        scores = b.view(b.mean(convolution(b, features, 2), [2, 3], True), (2, 2))
    labels = np.array([6, 1])
    output, loss_of = b.softmax(scores, 1, False), lambda p: cross_entropy(labels)(np.log(p))
    trained = check(b, output, labels, loss_of, loss="cross_entropy", classes=7)
    assert trained == ["convolution_0.weight", "convolution_0.bias", "head.weight", "head.bias"]


def test_a_weight_that_is_used_twice_is_one_parameter_and_an_equal_one_is_another():
    b = Builder()
    table = b.constant((8, 8))
    hidden = b.mm(b.embedding(table, b.input((5,), np.int64)), b.constant(table.data))
    assert check(b, b.mm(b.tanh(hidden), b.permute_copy(table, [1, 0]))) == ["embedding_0.weight", "linear_0.weight"]


def test_a_view_of_a_weight_and_a_delegates_copies_of_one_are_tied():
    b = Builder()
    weight, bias = b.array((4, 6)), np.zeros(4, np.float32)
    hidden = b.tanh(b.mm(b.input((2, 4)), b.constant(weight)))
    assert check(b, b.mm(hidden, b.constant(weight.reshape(6, 4)))) == ["linear_0.weight"]

    for each in weight[:, :4], weight[:, :4], weight[:, 2:]:
        hidden = b.call("aten::linear.out", b.slice_copy_tensor(hidden, 1, 0, 4), b.constant(each), b.constant(bias))
    model = replace(b.model(hidden), was_delegated=True)
    names = [parameter.name for parameter in find_parameters(forward_of(model, "forward"))]
    assert names == ["linear_0.weight", "linear_1.weight", "linear_1.bias", "linear_2.weight", "linear_2.bias"]


def test_other_constants_are_trained_only_by_name():
    b = Builder()
    filters = b.constant(np.float32(np.tril(np.ones((4, 4)))))
    x = b.add(b.mm(b.input((2, 4)), filters), b.constant((2, 4)))
    output = linear(b, b.add(x, b.constant(np.float32([0, 0, 0, -1e4]))))
    assert check(b, output) == ["linear_0.weight", "linear_0.bias"]
    assert check(b, output, train="constant_*") == ["constant_0", "constant_1"]


def test_the_batch_may_vary():
    b = Builder()
    x, labels = b.input((6, 4, 3, 3), dynamic=True), np.array([1, 0])
    image = b.add(b.relu(convolution(b, x, 4)), x)
    scores = linear(b, b.view(b.cat([image, x], 1), [b.size(x, 0), 72]))
    check(b, scores, labels, cross_entropy(labels), [b.samples[x][:2]], loss="cross_entropy")


def test_a_float16_model_trains_in_float32_and_keeps_its_ends():
    b = Builder()
    x = b.input((2, 4), np.float16)
    output = b.tanh(b.mm(x, b.constant((4, 3), np.float16)))
    check(b, output)
    trainer = pteron.Trainer(pteron.load(pteron.differentiate(b.pte(output))), pteron.SGD(lr=0.1))
    assert_same(trainer.predict(b.samples[x]), [b.samples[output]], 2e-3)


def test_state_advances_after_the_backward_pass_has_read_it():
    b = Builder()
    state, x, weight = b.state((2, 3), name="memory"), b.input((2, 3)), b.constant((3, 3))
    before, flat = b.samples[state], b.view(state, (6,))
    b.copy_inplace(state, b.tanh(b.add(b.mm(state, weight), x)))
    output, target = b.sin(flat), b.array((6,))
    check(b, output, target)
    program = pteron.load(pteron.differentiate(b.pte(output), "squared_error"))
    for _ in range(2):
        before = np.tanh(before @ weight.data + b.samples[x])
        loss, *_ = program.run(b.samples[x], target)
        assert loss == pytest.approx(squared_error(target)(np.sin(before.ravel())), rel=1e-5)


@pytest.mark.parametrize(
    ("obstacle", "named"),
    [
        (lambda b, x: b.cond(b.input(True), lambda: b.sin(x), lambda: b.cos(x)), "a condition or a loop"),
        (lambda b, x: b.loop(3, x, b.sin), "a condition or a loop"),
        (lambda b, x: b.lgamma(x), "aten::lgamma.out"),
    ],
)
def test_an_obstacle_is_named_only_if_a_wanted_gradient_meets_it(obstacle, named):
    b = Builder()
    output = linear(b, obstacle(b, linear(b, b.input((2, 4)))))
    assert f"linear_0.weight, linear_0.bias would pass through {named}" in refusal(b, output)
    assert check(b, output, train=["linear_1.*"]) == ["linear_1.weight", "linear_1.bias"]


def test_the_gradient_passes_straight_through_dynamic_quantization():
    b = Builder()
    hidden, target = linear(b, b.input((2, 4))), b.array((2, 3))
    mapping = *b.call("quantized_decomposed::choose_qparams_per_token_asymmetric.out", hidden, np.int8), -128, 127
    integers = b.call("quantized_decomposed::quantize_per_token.out", hidden, *mapping, np.int8)
    output = b.call("quantized_decomposed::dequantize_per_token.out", integers, *mapping, np.int8, np.float32)
    _, gradients = loss_and_gradients(pteron.differentiate(b.pte(output), "squared_error"), *b.sample_inputs(), target)
    assert_same([gradients["linear_0.bias"]], [(b.samples[output] - target).sum(0) * 2 / target.size])


@pytest.mark.parametrize(("bits", "depth", "blocks"), [(8, 20, 1), (4, 64, 2)])
def test_the_gradient_passes_through_a_dynamic_layer_as_through_its_float_weights(bits, depth, blocks):
    b = Builder()
    levels, scales = b.rng.integers(-8, 8, (3, depth)).astype(np.int8), b.rng.random((3, blocks), np.float32)
    stored = levels if bits == 8 else (levels[:, ::2] + 8).view(np.uint8) | (levels[:, 1::2] + 8).view(np.uint8) << 4
    weight = dynamic_weights.arguments(dynamic_weights.QuantizedRows(stored, bits, scales), depth)
    weight = {name: b.constant(x.data) if isinstance(x, Tensor) else x for name, x in weight.items()}
    output = b.dynamic_linear(linear(b, b.input((2, 4)), depth), **weight, bias=None, per_token=True, eps=1e-7)
    target = b.array((2, 3))
    _, gradients = loss_and_gradients(pteron.differentiate(b.pte(output), "squared_error"), *b.sample_inputs(), target)
    of_output = (b.samples[output] - target).sum(0) * 2 / target.size
    assert_same([gradients["linear_0.bias"]], [of_output @ (levels * scales.repeat(depth // blocks, 1))])


def test_an_unwanted_gradient_costs_nothing():
    program = pteron.optimize(pteron.differentiate(demo.CLASSIFIER, train=["convolution_1.weight"]))
    calls = [node for node in formats.read(program).methods["forward"].nodes if isinstance(node, Call)]
    assert [call["output_mask"] for call in calls if "output_mask" in call.named] == [[False, True, False]]


def test_bad_requests_are_refused_with_their_cause():
    b = Builder()
    x = b.input((2, 4))
    output = linear(b, x, 1)
    assert "no loss 'hinge'" in refusal(b, output, loss="hinge")
    assert "two or more classes" in refusal(b, output, loss="cross_entropy")
    assert "[2, 1] and [2, 4]" in refusal(b, output, loss="reconstruction")
    assert "2 losses" in refusal(b, output, loss=["none", "squared_error"])
    assert "'linear_0.bias'" in refusal(b, output, train=["conv*"])
    assert "positive whole number" in refusal(b, output, classes=0)
    assert "no head can be replaced" in refusal(b, b.mul(output, x), classes=3)
    assert "output 0 is int64" in refusal(b, b.argmax(output))
    assert "depends on none" in refusal(b, b.sign(output))
    assert "no layer" in refusal(b, b.sin(x))
    for source, cause in (demo.TRAINING, "for training already"), (pteron.optimize(demo.CLASSIFIER), "is optimized"):
        with pytest.raises(pteron.Error, match=cause):
            pteron.differentiate(source)
