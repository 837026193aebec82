"""What `pteron train` takes for a right answer. The scores of these models are their inputs."""

import numpy as np
import pytest

import pteron
from pteron.training.accuracy import Accuracy
from pteron.training.dataset import Column, Dataset
from pteron.training.validation import Validator
from support.programs import Builder

ROWS = 6
YES = np.array([1, 1, 1, 0, 0, 0, 1, 0])
LOGITS = np.float32([3, 0.2, 0.4, -0.1, -2, -0.3, -1, 0.1])  # the last two are wrong
PROBABILITIES = 1 / (1 + np.exp(-LOGITS))


def floats(b, x):
    return b.call("aten::_to_copy.out", x, out_dtype=np.float32)


def with_logits(b, scores, labels):
    return b.sub(b.log1p(b.exp(scores)), b.mul(scores, b.view(floats(b, labels), scores.shape)))


def with_probabilities(b, scores, labels):
    return b.mul(b.log(scores), b.view(floats(b, labels), scores.shape))


def squared(b, scores, labels):
    miss = b.sub(scores, b.view(floats(b, labels), scores.shape))
    return b.mul(miss, miss)


def hinge(b, scores, labels):
    return b.relu(b.neg(b.mul(scores, floats(b, labels))))


def masked(b, scores, labels):
    return b.mul(with_logits(b, scores, labels), b.call("aten::ge.Scalar_out", labels, 0))


def cross_entropy(b, scores, labels, ignored=-100):
    logs, counts = b.call("aten::_log_softmax.out", scores, 1, False), b.call("aten::ne.Scalar_out", labels, ignored)
    return b.mul(b.gather(logs, 1, b.unsqueeze_copy(b.mul(labels, counts), 1)), b.unsqueeze_copy(counts, 1))


def accuracy(loss, scores, labels, shown=lambda b, scores: scores, dtype=None):
    b = Builder()
    x, weight = b.input(scores[:ROWS]), b.state(np.ones(1, np.float32), name="weight")
    given, guess = b.input(labels[:ROWS].astype(dtype or labels.dtype)), b.mul(x, weight)
    total = b.call("aten::sum.IntList_out", loss(b, guess, given), None)
    program = pteron.load(b.pte(total, shown(b, guess), gradients={weight: b.neg(weight)}))
    validator, labels = Validator(pteron.Trainer(program, pteron.SGD())), labels.astype(given.dtype)
    validator.accuracy = Accuracy.of(validator.graph, labels)
    return validator.measure(Dataset([Column(scores), Column(labels)], np.arange(len(labels)), str)).accuracy


@pytest.mark.parametrize("dtype", [np.int64, np.float32, bool])
@pytest.mark.parametrize(("score_shape", "label_shape"), [(-1, -1), ((-1, 1), -1), ((-1, 1), (-1, 1)), (-1, (-1, 1))])
def test_one_logit(score_shape, label_shape, dtype):
    assert accuracy(with_logits, LOGITS.reshape(score_shape), YES.reshape(label_shape), dtype=dtype) == 0.75


@pytest.mark.parametrize(
    ("loss", "scores", "labels", "shown"),
    [
        (with_probabilities, PROBABILITIES, YES, lambda b, x: x),
        (squared, PROBABILITIES, YES, lambda b, x: x),
        (with_logits, LOGITS, YES, lambda b, x: b.sigmoid(x)),
        (with_logits, LOGITS, YES, lambda b, x: b.call("aten::gt.Scalar_out", x, 0)),
        (with_logits, np.stack([LOGITS] * 3, 1), np.stack([YES] * 3, 1), lambda b, x: x),
        (hinge, LOGITS, 2 * YES - 1, lambda b, x: x),
        (masked, np.tile(LOGITS, 2), np.concatenate([YES, np.full(8, -1)]), lambda b, x: x),
    ],
    ids=["probability", "squared error", "sigmoid", "bool", "several labels", "signs", "masked"],
)
def test_other_forms_of_yes_or_no(loss, scores, labels, shown):
    assert accuracy(loss, scores, labels, shown) == 0.75


def test_logits_that_all_lie_between_0_and_1_are_still_logits():
    assert accuracy(with_logits, PROBABILITIES, YES) == 0.5


SEQUENCES = np.random.default_rng(0).standard_normal((8, 4, 4)).astype(np.float32)


@pytest.mark.parametrize(
    ("loss", "axis"),
    [
        (cross_entropy, 1),
        (lambda b, x, y: cross_entropy(b, b.permute_copy(x, [0, 2, 1]), y), 2),
        (lambda b, x, y: cross_entropy(b, b.view(x, (-1, 4)), b.view(y, (-1,))), 2),
    ],
)
def test_the_classes_of_a_sequence_are_where_the_softmax_is(loss, axis):
    labels = SEQUENCES.argmax(axis)
    labels[:, 0] = -100
    labels[:2, 1:] = (labels[:2, 1:] + 1) % 4
    assert accuracy(loss, SEQUENCES, labels) == 0.75


def test_an_ignored_class_does_not_count():
    labels = np.array([0, 0, 0, 0, 1, 2, 3, 3])
    scores = np.eye(4, dtype=np.float32)[[1, 1, 1, 0, 1, 2, 3, 1]]
    assert accuracy(lambda b, x, y: cross_entropy(b, x, y, ignored=0), scores, labels) == 0.75


@pytest.mark.parametrize("loss", [squared, lambda b, x, y: b.mul(b.call("aten::_log_softmax.out", x, 1, False), y)])
def test_one_hot_labels(loss):
    labels, guesses = (np.eye(4, dtype=np.float32)[rows] for rows in ([0, 1, 2, 3] * 2, [0, 1, 2, 3, 0, 1, 0, 0]))
    assert accuracy(loss, guesses, labels) == 0.75


@pytest.mark.parametrize(
    ("loss", "scores", "labels", "message"),
    [
        (squared, LOGITS[:, None], np.arange(8), "not 0 and 1"),
        (hinge, LOGITS, YES, "logit or a probability"),
        (lambda b, x, y: cross_entropy(b, x, b.roll(y, [-1], [1])), SEQUENCES, SEQUENCES.argmax(1), "shifts"),
    ],
)
def test_what_is_in_doubt_has_no_accuracy(loss, scores, labels, message):
    with pytest.raises(pteron.Error, match=message):
        accuracy(loss, scores, labels)
