"""The forward-only twin of a training method."""

import numpy as np
import pytest

import pteron
from pteron import formats
from support.backward import Network


def trained(net, *outputs, **options):
    trainer = pteron.Trainer(pteron.load(net.finish(*outputs), **options), pteron.SGD(0.01))
    for _ in range(3):
        trainer.step(*net.b.sample_inputs())
    return trainer, net.b.sample_inputs()[0], trainer.parameters()


def affine(x, weights, layer):
    return x @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"]


@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
def test_a_program_that_returns_only_its_loss_predicts_what_the_loss_was_given(loss):
    net = Network()
    trainer, x, weights = trained(net, getattr(net, loss)(net.tanh(net.linear(net.input((4, 6)), 3))))
    np.testing.assert_allclose(trainer.predict(x), [np.tanh(affine(x, weights, 0))], atol=1e-6)


def test_an_autoencoder_has_no_label_to_leave_out():
    net = Network()
    given = net.input((4, 6))
    trainer, x, weights = trained(net, net.squared_error(net.tanh(net.linear(given, 6)), given))
    np.testing.assert_allclose(trainer.predict(x), [np.tanh(affine(x, weights, 0))], atol=1e-6)


def test_the_models_own_outputs_are_kept_unless_they_need_labels():
    net = Network()
    scores = net.linear(net.input((4, 6)), 3)
    loss = net.cross_entropy(scores)
    classes = net.b.argmax(scores, 1)
    trainer, x, weights = trained(net, loss, net.b.call("aten::eq.Tensor_out", classes, net.b.inputs[1]), classes)
    np.testing.assert_equal(trainer.predict(x), [affine(x, weights, 0).argmax(1)])


def test_dropout_is_off_and_batch_norm_uses_its_running_statistics():
    net = Network()
    given = net.input((4, 6))
    trainer, x, weights = trained(net, net.cross_entropy(net.linear(net.dropout(net.batch_norm(given)), 3)))
    kept = 0.9**3
    mean, variance = (1 - kept) * x.mean(0), kept + (1 - kept) * x.var(0, ddof=1)
    normalized = (x - mean) / np.sqrt(variance + 1e-5) * weights["0.weight"] + weights["0.bias"]
    for _ in range(2):
        np.testing.assert_allclose(trainer.predict(x), [affine(normalized, weights, 1)], atol=1e-5)


@pytest.mark.parametrize("rows", [1, 3, 9])
def test_it_takes_any_number_of_rows(rows):
    net = Network()
    trainer, _, weights = trained(net, net.cross_entropy(net.linear(net.input((4, 6)), 3)))
    x = net.b.array((rows, 6))
    np.testing.assert_allclose(trainer.predict(x), [affine(x, weights, 0)], atol=1e-6)


def test_rows_that_affect_each_other_come_only_in_whole_batches():
    net = Network()
    mixed = net.b.call("aten::_softmax.out", net.input((4, 6)), 0, False)
    trainer, x, _ = trained(net, net.cross_entropy(net.linear(mixed, 3)))
    assert trainer.predict(x)[0].shape == (4, 3)
    with pytest.raises(pteron.Error, match="exactly 4"):
        trainer.predict(x[:3])


@pytest.mark.parametrize("rows", [1, 3, 8, 41])
@pytest.mark.parametrize("shown", ["scores", "classes"])
@pytest.mark.parametrize("mixing", ["earlier rows", "its place"])
def test_time_is_never_cut_into_batches(mixing, shown, rows):
    net = Network()
    given = net.input((4, 6))
    mixed = net.b.cumsum(given, 0) if mixing == "earlier rows" else net.b.add(given, net.b.constant((4, 6)))
    scores = net.linear(mixed, 30)
    trainer, _, _ = trained(net, net.cross_entropy(scores), scores if shown == "scores" else net.b.argmax(scores, 1))
    x = net.b.array((rows, 6))
    try:
        (found,) = trainer.predict(x)
    except pteron.Error as error:
        assert "exactly 4" in str(error)
    else:
        assert rows < 4  # the start of a sequence does not depend on what follows it
        np.testing.assert_array_equal(found, trainer.predict(np.resize(x, (4, 6)))[0][:rows])


def test_rows_that_come_to_affect_each_other_are_noticed():
    net = Network()
    given, gate = net.input((4, 6)), net.b.state(np.zeros(1, np.float32), name="gate")
    net.gradients[gate] = net.b.full_like(gate, 1)
    loss = net.cross_entropy(net.linear(net.b.add(given, net.b.mul(net.b.cumsum(given, 0), gate)), 3))
    trainer, x = pteron.Trainer(pteron.load(net.finish(loss)), pteron.SGD(0.1)), net.b.array((9, 6))
    assert trainer.predict(x.tolist())[0].shape == (9, 3)
    trainer.step(*net.b.sample_inputs())
    with pytest.raises(pteron.Error, match="exactly 4"):
        trainer.predict(x)


def test_noise_that_is_not_dropout_is_named():
    net = Network()
    noisy = net.b.add(net.input((4, 6)), net.b.randn([4, 6]))
    trainer, x, _ = trained(net, net.cross_entropy(net.linear(noisy, 3)))
    with pytest.raises(pteron.Error, match=r"draws from aten::randn"):
        trainer.predict(x)


def test_statistics_that_are_not_a_batch_norms_are_named():
    net = Network()
    given, average = net.input((4, 6)), net.b.state((6,), name="average")
    mean = net.product(net.sum(given, [0]), 0.25)
    net.b.copy_inplace(average, net.b.add(net.product(average, 0.9), net.product(mean, 0.1)))
    trainer, x, _ = trained(net, net.cross_entropy(net.linear(net.b.sub(given, mean), 3)))
    with pytest.raises(pteron.Error, match="updates 'average'"):
        trainer.predict(x)


@pytest.mark.parametrize("train", [(), "2.*"])
def test_the_saved_program_is_plain_and_has_the_trained_weights(train, tmp_path):
    net = Network()
    x = net.max_pool(net.relu(net.batch_norm(net.convolution(net.input((2, 1, 6, 6)), 4))))
    trainer, x, _ = trained(net, net.cross_entropy(net.linear(net.dropout(net.flatten(x)), 3)), train=train)
    trainer.save_inference(tmp_path / "saved.pte")
    saved = (tmp_path / "saved.pte").read_bytes()
    model = formats.read(saved)
    assert list(model.methods) == ["forward"]
    assert not model.optimized
    assert not any(tensor.state for tensor in model.methods["forward"].tensors())
    assert all(op.startswith("aten::") for op in formats.summary(saved)["forward"].operators)
    np.testing.assert_allclose(pteron.load(saved, optimize=False).run(x), trainer.predict(x), atol=1e-5)


def test_a_file_can_carry_the_method():
    net = Network()
    program = net.finish(net.cross_entropy(net.linear(net.input((4, 6)), 3)))
    inputs = net.b.sample_inputs()
    with pytest.raises(pteron.Error, match="optimize=True"):
        pteron.Trainer(pteron.load(program, optimize=False), pteron.SGD()).predict(inputs[0])
    loaded = pteron.load(pteron.optimize(program, predict=True), optimize=False)
    trainer = pteron.Trainer(loaded, pteron.SGD(0.5))
    trainer.step(*inputs)
    expected = affine(inputs[0], trainer.parameters(), 0)
    np.testing.assert_allclose(loaded.run(inputs[0], method="predict"), [expected], atol=1e-6)
