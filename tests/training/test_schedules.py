"""Learning rates and weight decay by pattern, and over time."""

import numpy as np
import pytest

import pteron
from pteron import SGD, Adam, AdamW, Schedule, Trainer
from support.programs import Builder

NAMES = "body.weight", "head.weight", "head.bias"
GRADIENTS = np.random.default_rng(0).standard_normal((6, 4)).astype(np.float32)


def program(**options):
    """Each parameter starts as ones, and its gradient is the input."""
    b = Builder()
    weights, given = [b.state(np.ones(4, np.float32), name=name) for name in NAMES], b.input((4,))
    source = b.pte(b.neg(given), gradients={weight: b.add(given, b.sub(weight, weight)) for weight in weights})
    return pteron.load(pteron.optimize(source, **options), optimize=False)


def trained(trainer, gradients=GRADIENTS):
    for gradient in gradients:
        trainer.step(gradient)
    return trainer.parameters()


@pytest.mark.parametrize("early_updates", [False, True])
@pytest.mark.parametrize("rule", [SGD, Adam, AdamW])
def test_a_parameter_trains_as_if_the_optimizer_had_its_settings(rule, early_updates):
    shared = {"schedule": Schedule("cosine", 6, warmup=2), "max_norm": 0 if early_updates else 1.5}
    own = {"lr": {"head.*": 0.3, "*.bias": 0.02}, "weight_decay": {"*.bias": 0, "body.*": 0.5}}
    found = trained(Trainer(program(early_updates=early_updates), rule(0.1, weight_decay=0.2), **own, **shared))
    for name, lr, decay in zip(NAMES, (0.1, 0.3, 0.02), (0.5, 0.2, 0), strict=True):
        expected = trained(Trainer(program(), rule(lr, weight_decay=decay), **shared))
        np.testing.assert_array_equal(found[name], expected[name])


def test_the_other_parameters_follow_the_optimizer_as_it_changes():
    trainer = Trainer(program(), SGD(0), lr={"head.bias": 1})
    trainer.step(GRADIENTS[0])
    trainer.optimizer.lr, trainer.optimizer.momentum = 2, 0.5
    found = trained(trainer, GRADIENTS[1:2])
    np.testing.assert_allclose(found["body.weight"], 1 - 2 * GRADIENTS[1], atol=1e-6)
    np.testing.assert_allclose(found["head.bias"], 1 - GRADIENTS[0] - GRADIENTS[1], atol=1e-6)


@pytest.mark.parametrize(
    ("schedule", "factors"),
    [
        (Schedule("constant", warmup=4), [0.25, 0.5, 0.75, 1, 1, 1]),
        (Schedule("linear", 4), [1, 0.75, 0.5, 0.25, 0, 0]),
        (Schedule("cosine", 5, warmup=2), [0.5, 1, 1, 0.75, 0.25, 0]),
        (lambda step: 0.5**step, [1, 1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 32]),
    ],
)
def test_a_schedule_scales_each_step_and_carries_on_after_a_checkpoint(schedule, factors):
    unbroken, first, second = (Trainer(program(), SGD(0.5), schedule=schedule) for _ in range(3))
    np.testing.assert_allclose(trained(unbroken)["head.bias"], 1 - 0.5 * np.dot(factors, GRADIENTS), atol=1e-6)
    trained(first, GRADIENTS[:3])
    second.load_checkpoint(first._checkpoint())
    np.testing.assert_equal(trained(second, GRADIENTS[3:]), unbroken.parameters())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Trainer(program(), SGD(), lr={"tail.*": 1}), "'tail.*' matches no parameter"),
        (lambda: Trainer(program(), SGD(), weight_decay={"*": -1}), "weight_decay of '.' is -1"),
        (lambda: Trainer(program(), SGD(), lr=0.1), "must map patterns to numbers"),
        (lambda: Trainer(program(), SGD(), schedule=lambda step: -1).step(GRADIENTS[0]), "factor is -1"),
        (lambda: Schedule("steps", 10), "must be one of 'constant'"),
        (lambda: Schedule("cosine", 10, warmup=10), "longer than its warm-up"),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises(pteron.Error, match=message):
        make()


def test_c_refuses_a_factor_that_is_no_number():
    trainer = Trainer(program(), SGD(), lr={"*": 1})
    trainer._factors[2].weight_decay = np.nan
    with pytest.raises(pteron.Error, match="out of range"):
        trainer.step(GRADIENTS[0])
