"""The batch of the program that `save_inference` writes."""

import numpy as np
import pytest

import pteron
from pteron import formats
from support.backward import Network


def images(net):
    x = net.max_pool(net.relu(net.group_norm(net.convolution(net.input((4, 1, 4, 4)), 4))))
    return net.dropout(net.flatten(x))


def tokens(net):
    """Every size is the batch's. It moves to other dimensions, is merged into them, and meets constants."""
    b, x = net.b, net.input((4, 4, 4))
    x = b.cat([b.expand_copy(b.constant((1, 1, 4)), [4, 1, 4]), b.add(x, b.full([4, 4, 4], 0.5))], 1)
    rows = b.mm(b.view(b.permute_copy(x, [1, 0, 2]), (20, 4)), b.constant((4, 4)))
    x = b.bmm(b.permute_copy(b.view(rows, (5, 4, 4)), [1, 0, 2]), b.constant((4, 4, 2)))
    return b.view(x, (4, 10))


def centered(net):
    x = net.input((4, 6))
    return net.b.sub(x, net.b.call("aten::_softmax.out", x, 0, False))


def trainer_of(body, optimized=False):
    net = Network()
    scores = net.linear(body(net), 3)
    program = net.finish(net.cross_entropy(scores), scores)
    source = pteron.optimize(program, predict=True, train="*.bias") if optimized else program
    trainer, inputs = pteron.Trainer(pteron.load(source), pteron.SGD(0.1)), net.b.sample_inputs()
    trainer.step(*inputs)
    return trainer, inputs[0]


@pytest.mark.parametrize(("body", "optimized"), [(images, False), (images, True), (tokens, False)])
def test_it_takes_any_batch_up_to_that_of_training_or_a_fixed_one(body, optimized, tmp_path):
    (trainer, x), path = trainer_of(body, optimized), tmp_path / "saved.pte"
    (expected,) = trainer.predict(x)
    trainer.save_inference(path)
    for program in pteron.load(path), pteron.load(path, optimize=False):
        for rows in 4, 1, 3:
            np.testing.assert_allclose(program.run(x[:rows])[0], expected[:rows], atol=1e-5)
    trainer.save_inference(path, batch=1)
    assert not any(tensor.dynamic for tensor in formats.read(path.read_bytes()).methods["forward"].tensors())
    np.testing.assert_allclose(pteron.load(path).run(x[:1])[0], expected[:1], atol=1e-5)


def test_rows_that_depend_on_each_other_keep_their_batch(tmp_path):
    (trainer, x), path = trainer_of(centered), tmp_path / "saved.pte"
    trainer.save_inference(path)
    np.testing.assert_allclose(pteron.load(path).run(x), trainer.predict(x), atol=1e-5)
    with pytest.raises(pteron.Error, match="must be 4"):
        pteron.load(path).run(x[:1])
    for batch, problem in (1, "not independent"), (5, "exported with 4"), (0, "positive whole number"):
        with pytest.raises(pteron.Error, match=problem):
            trainer.save_inference(path, batch=batch)
