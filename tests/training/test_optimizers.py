"""The C update rules, against the formulas in the documentation of torch.optim."""

import numpy as np
import pytest

import pteron
from pteron import SGD, Adam, AdamW, demo
from pteron.native import ffi, lib
from support.programs import Builder

FIRST = np.random.default_rng(0).standard_normal((3, 5)).astype(np.float32)
GRADIENTS = np.random.default_rng(1).standard_normal((12, 3, 5)).astype(np.float32)


def trainer_for(optimizer, order=(), **options):
    """Of a program whose gradient is its input."""
    b = Builder()
    weight, given = b.state(FIRST, name="weight"), b.input(FIRST)
    gradient = b.call("aten::clone.out", given, order=order)
    program = pteron.load(b.pte(b.neg(weight), gradients={weight: gradient}), optimize=False)
    return pteron.Trainer(program, optimizer, **options)


def by_formula(o, gradients, schedule=None):
    weight, first, second = FIRST.astype(np.float64), 0, 0
    for count, gradient in enumerate(gradients, 1):
        o = schedule[count - 1] if schedule else o
        rate = o.lr
        if isinstance(o, AdamW):
            weight = weight * (1 - rate * o.weight_decay)
        else:
            gradient = gradient + o.weight_decay * weight
        if isinstance(o, Adam):
            one, two = o.betas
            first, second = one * first + (1 - one) * gradient, two * second + (1 - two) * gradient**2
            gradient = first / (1 - one**count) / (np.sqrt(second / (1 - two**count)) + o.eps)
        elif o.momentum:
            first = gradient if count == 1 else o.momentum * first + (1 - o.dampening) * gradient
            gradient = gradient + o.momentum * first if o.nesterov else first
        weight = weight - rate * gradient
    return weight


def after(trainer, gradients):
    for gradient in gradients:
        trainer.step(gradient)
    return trainer.parameters()["weight"]


@pytest.mark.parametrize("order", [(), (1, 0)])
@pytest.mark.parametrize(
    "optimizer",
    [
        SGD(0.1),
        SGD(0.1, weight_decay=0.2),
        SGD(0.1, momentum=0.9, dampening=0.3),
        SGD(0.1, momentum=0.8, weight_decay=0.1, nesterov=True),
        Adam(0.1),
        Adam(0.1, (0.5, 0.7), 0.01, weight_decay=0.3),
        AdamW(0.1),
    ],
    ids=repr,
)
def test_each_rule(optimizer, order):
    np.testing.assert_allclose(
        after(trainer_for(optimizer, order), GRADIENTS), by_formula(optimizer, GRADIENTS), atol=1e-5
    )


def test_accumulated_gradients_are_averaged_and_then_clipped():
    trainer, means = trainer_for(SGD(0.1, 0.5), accumulate=3, max_norm=2.2), GRADIENTS.reshape(4, 3, 3, 5).mean(1)
    np.testing.assert_array_equal(after(trainer, GRADIENTS[:2]), FIRST)
    scales = [min(1, 2.2 / np.linalg.norm(mean)) for mean in means]
    assert min(scales) < 1 == max(scales)
    clipped = means * np.reshape(scales, (4, 1, 1))
    np.testing.assert_allclose(after(trainer, GRADIENTS[2:]), by_formula(SGD(0.1, 0.5), clipped), atol=1e-5)
    assert trainer.steps == 12


def test_a_huge_finite_gradient_is_clipped_like_any_other():
    gradient = GRADIENTS[0] * np.float32(1e30)
    expected = FIRST - GRADIENTS[0] / np.linalg.norm(GRADIENTS[0])
    np.testing.assert_allclose(after(trainer_for(SGD(1), max_norm=1), [gradient]), expected, atol=1e-5)


@pytest.mark.parametrize("is_replaced", [False, True])
@pytest.mark.parametrize(
    "schedule",
    [
        [Adam(0.3), Adam(0.0), Adam(0.1, (0.5, 0.6)), Adam(0.1, eps=0.5, weight_decay=0.2)],
        [SGD(0.1, 0.9), SGD(0.1, 0.5), SGD(0.1, 0.5, dampening=0.5), SGD(0.1, 0.5, nesterov=True)],
        [SGD(0.1), SGD(0.1, 0.9), SGD(0.1, 0.9), SGD(0.1), SGD(0.1, 0.9)],
    ],
)
def test_any_setting_can_change_at_each_step(schedule, is_replaced):
    trainer = trainer_for(type(schedule[0])())
    for optimizer, gradient in zip(schedule, GRADIENTS, strict=False):
        if is_replaced:
            trainer.optimizer = optimizer
        else:
            for name, value in vars(optimizer).items():
                setattr(trainer.optimizer, name, value)
        trainer.step(gradient)
    expected = by_formula(None, GRADIENTS[: len(schedule)], schedule)
    np.testing.assert_allclose(trainer.parameters()["weight"], expected, atol=1e-5)


def test_a_momentum_that_starts_late_keeps_the_accumulated_gradients():
    trainer, means = trainer_for(SGD(0.1), accumulate=3), GRADIENTS.reshape(4, 3, 3, 5).mean(1)
    after(trainer, GRADIENTS[:4])
    trainer.optimizer.momentum = 0.9
    expected = by_formula(None, means, [SGD(0.1), *[SGD(0.1, 0.9)] * 3])
    np.testing.assert_allclose(after(trainer, GRADIENTS[4:]), expected, atol=1e-5)


def test_clipping_can_start_late():
    trainer = trainer_for(SGD(1))
    trainer.max_norm = 1
    expected = FIRST - GRADIENTS[0] / np.linalg.norm(GRADIENTS[0])
    np.testing.assert_allclose(after(trainer, GRADIENTS[:1]), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (SGD(0.1), Adam(), "make a new Trainer"),
        (Adam(0.1), SGD(momentum=0.9), "make a new Trainer"),
        (SGD(0.1), SGD(momentum=0.9, dampening=0.5), "dampening cannot start"),
        (SGD(0.1), SGD(momentum=-1), "momentum is -1"),
        (SGD(0.1), SGD("fast"), "must be a number"),
        (SGD(0.1), "adam", "must be a pteron.SGD"),
    ],
)
def test_a_change_that_cannot_take_effect_is_refused_and_can_be_taken_back(first, second, message):
    trainer = trainer_for(first)
    trainer.step(GRADIENTS[0])
    trainer.optimizer = second
    with pytest.raises(pteron.Error, match=message):
        trainer.step(GRADIENTS[1])
    trainer.optimizer = first
    np.testing.assert_allclose(after(trainer, GRADIENTS[1:]), by_formula(first, GRADIENTS), atol=1e-5)


def test_a_setting_that_the_rule_lacks_is_refused():
    with pytest.raises(pteron.Error, match="Adam has no setting 'momentum', but has lr, betas"):
        Adam().momentum = 0.9


@pytest.mark.parametrize(("field", "value"), [("momentum", 0.9), ("rule", lib.PT_ADAM), ("accumulate", 2)])
def test_c_refuses_a_setting_that_it_has_no_state_for(field, value):
    trainer = trainer_for(SGD())
    setattr(trainer._trainer.optimizer, field, value)
    with pytest.raises(pteron.Error, match="need a new trainer"):
        trainer.step(GRADIENTS[0])


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_gradient_that_is_not_finite_is_reported_and_leaves_no_trace(bad):
    trainer, spoilt = trainer_for(Adam(0.1), accumulate=2), GRADIENTS[0].copy()
    spoilt[2, 4] = bad
    after(trainer, GRADIENTS[:3])
    with pytest.raises(pteron.Error, match="not finite, for weight"):
        trainer.step(spoilt)
    np.testing.assert_array_equal(after(trainer, GRADIENTS[3:]), after(trainer_for(Adam(0.1), accumulate=2), GRADIENTS))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: trainer_for(SGD(-1)), "lr is -1"),
        (lambda: trainer_for(SGD(nesterov=True)), "nesterov"),
        (lambda: trainer_for(Adam(betas=(0.9, 1))), "beta"),
        (lambda: trainer_for(SGD(), accumulate=0), "accumulate"),
        (lambda: pteron.Trainer(pteron.load(demo.CLASSIFIER), SGD()), "not exported for training"),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises(pteron.Error, match=message):
        make()


def test_a_trainer_that_got_too_little_memory_neither_steps_nor_saves():
    handle, trainer = (method := trainer_for(Adam())._method).handle, ffi.new("pt_trainer *")
    adam = ffi.new("pt_optimizer *", {"rule": lib.PT_ADAM})
    assert lib.pt_trainer_init(trainer, handle, adam, ffi.NULL, 0) == lib.PT_NO_MEMORY
    assert lib.pt_checkpoint_measure(trainer, ffi.new("size_t *")) == lib.PT_BAD_INPUT
    with pytest.raises(pteron.Error, match="has no trainer set up"):
        method.check(lib.pt_train_step(trainer))
