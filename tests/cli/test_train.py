import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pteron
from pteron import demo
from pteron.cli import main
from support.programs import Builder

IMAGES, LABELS = demo.digits()
TRAIN = "train", demo.TRAINING, "few.npz", "-o"


def spoilt(array, value):
    array = array.copy()
    array[13] = value
    return array


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("few.npz", x=IMAGES[:200], y=LABELS[:200])


def test_from_scratch_it_reads_95_percent_of_unseen_digits(cli):
    images, labels = demo.digits(unseen=True)
    np.savez("data.npz", IMAGES[:, 0].astype(np.float64), LABELS.astype(np.uint8))
    np.savez("unseen.npz", images, labels)
    flags = "--validation", "unseen.npz", "--epochs", 6, "--lr", 3e-3, "--lr-decay", 0.7, "--plot", "loss.png"
    report = cli("train", demo.TRAINING, "data.npz", "-o", "out.pte", *flags, "--json")
    assert report["accuracy_before"] < 0.2
    assert report["accuracies"][-1] >= 0.95
    assert report["losses"] == sorted(report["losses"], reverse=True)
    program = pteron.load("out.pte")
    guesses = np.concatenate([program.run(batch)[0].argmax(1) for batch in images.reshape(-1, 8, 1, 28, 28)])
    assert np.mean(guesses == labels) == report["accuracies"][-1]
    assert Image.open("loss.png").width > 500


SCHEDULED = "--schedule", "cosine", "--warmup", 9, "--lr", "net.7.*=0.01", "--weight-decay", "*.weight=0.1"


@pytest.mark.parametrize(("last_step", "more"), [(7, SCHEDULED), (22, ()), (30, (*SCHEDULED, "--accumulate", 4))])
def test_an_interrupted_run_resumes_to_the_same_weights(cli, monkeypatch, capsys, last_step, more):
    flags, step = ("--epochs", 2, "--lr-decay", 0.5, "--train", "net.[37].*", "--json", *more), pteron.Trainer.step
    unbroken = cli(*TRAIN, "unbroken.ptd", *flags)

    def interrupted(trainer, *inputs):
        if trainer.steps + 1 == last_step:
            signal.raise_signal(signal.SIGINT)
        return step(trainer, *inputs)

    monkeypatch.setattr(pteron.Trainer, "step", interrupted)
    assert main(list(map(str, [*TRAIN, "resumed.ptd", *flags]))) == 130
    assert "--resume" in capsys.readouterr().err
    assert "add --resume" in cli(*TRAIN, "resumed.ptd", *flags, status=1)
    assert "lr 0.5" in cli(*TRAIN, "resumed.ptd", *flags, "--resume", "--lr", 0.5, status=1)
    if more:
        assert "cosine over 2 epochs" in cli(*TRAIN, "resumed.ptd", *flags, "--resume", "--epochs", 3, status=1)
    resumed = cli(*TRAIN, "resumed.ptd", *flags, "--resume")
    for key in "losses", "validation_losses", "accuracies":
        assert resumed[key] == unbroken[key]
    assert Path("resumed.ptd").read_bytes() == Path("unbroken.ptd").read_bytes()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ([IMAGES[:20]], "the data has 1 arrays, but the program takes float32[8, 1, 28, 28], int64[8]"),
        ([LABELS[:20], IMAGES[:20]], "each row must have the shape [1, 28, 28]"),
        ([IMAGES[:20], LABELS[:19]], "array 0 has 20 rows"),
        ([IMAGES[:20].astype(np.int32), LABELS[:20]], "must be float32: convert it"),
        ([np.zeros((20, 28, 28), "f4,f4"), LABELS[:20]], "must be float32"),
        ([IMAGES[:5], LABELS[:5]], "5 examples to train on, but a batch has 8"),
        ([IMAGES[:20], spoilt(LABELS[:20], 10)], "row 13 of few.npz: the label is 10, but the model's 10 classes"),
        ([IMAGES[:20], spoilt(LABELS[:20], -1)], "row 13 of few.npz: the label is -1"),
        ([IMAGES[:20], spoilt(LABELS[:20] * 1.0, 2.5)], "row 13 of few.npz: the label 2.5 does not fit int64"),
        ([IMAGES[:20], spoilt(np.eye(10)[LABELS[:20]], 0.1)], "row 13 of few.npz: the label [0.1, 0.1,"),
        ([spoilt(IMAGES[:20], np.nan), LABELS[:20]], "row 13 of few.npz has a number that is not finite"),
        ([IMAGES[:0], LABELS[:0]], "has no rows"),
    ],
)
def test_data_that_does_not_fit_gets_one_line(cli, arrays, message):
    np.savez("few.npz", *arrays)
    assert message in cli(*TRAIN, "out.pte", status=1)


def test_mistakes_are_found_before_the_training(cli):
    assert "must end in .pte" in cli(*TRAIN, "out.bin", status=1)
    assert "must end in one of .png" in cli(*TRAIN, "out.pte", "--plot", "loss.txt", status=1)
    assert "--optimizer sgd" in cli(*TRAIN, "out.pte", "--momentum", 0.9, status=1)
    assert "must end in .pte" in cli(*TRAIN, ".", status=1)
    assert "no folder absent" in cli(*TRAIN, "absent/out.pte", status=1)
    assert "no folder absent" in cli(*TRAIN, "out.pte", "--plot", "absent/loss.png", status=1)
    assert "--lr-decay is -1" in cli(*TRAIN, "out.pte", "--lr-decay", -1, status=1)
    Path("out.pte.checkpoint").write_bytes(b"PK\3\4")
    assert "out.pte.checkpoint is not a whole" in cli(*TRAIN, "out.pte", "--resume", status=1)
    Path("out.pte.checkpoint").write_bytes(Path("few.npz").read_bytes())
    assert "not a checkpoint" in cli(*TRAIN, "out.pte", "--resume", status=1)


def test_integers_that_are_no_labels_get_an_error_and_no_accuracy(cli):
    b = Builder()
    weight, x, counts = b.state((2, 3), name="weight"), b.input((2, 3)), b.input((2, 3), np.int64)
    guess = b.mul(x, weight)
    miss = b.sub(guess, counts)
    loss = b.call("aten::sum.IntList_out", b.mul(miss, miss), None)
    Path("counts.pte").write_bytes(b.pte(loss, guess, gradients={weight: b.mul(miss, x)}))
    np.savez("counts.npz", np.ones((40, 3), np.float32), np.full((40, 3), 5))
    report = cli("train", "counts.pte", "counts.npz", "-o", "out.ptd", "--json")
    assert (report["steps"], report["accuracies"]) == (18, [])
    assert report["mean_absolute_error_before"] == pytest.approx(np.abs(weight.data - 5).mean())


def test_a_model_that_masks_nan_trains_on_it(cli):
    b = Builder()
    weight, x, targets = b.state((3,), name="weight"), b.input((2, 3)), b.input((2, 3))
    guess = b.mul(x, weight)
    miss = b.call("aten::where.self_out", b.isnan(targets), b.constant(np.float32(0)), b.sub(guess, targets))
    loss, gradient = (b.call("aten::sum.IntList_out", b.mul(miss, y), dims) for y, dims in ((miss, None), (x, [0])))
    Path("gaps.pte").write_bytes(b.pte(loss, guess, gradients={weight: gradient}))
    np.savez("gaps.npz", np.ones((20, 3), np.float32), np.tile(np.float32([2, np.nan, 2]), (20, 1)))
    report = cli("train", "gaps.pte", "gaps.npz", "-o", "out.ptd", "--json")
    assert report["validation_losses"][0] < report["validation_loss_before"]
    assert "row 0 of gaps.npz has a number that is not finite, but the loss is finite all the same" in report["notes"]


def test_a_run_that_held_no_rows_out_resumes_without_any(cli):
    cli(*TRAIN, "out.ptd", "--train", "net.7.*", "--hold-out", 0)
    assert cli(*TRAIN, "out.ptd", "--train", "net.7.*", "--epochs", 2, "--resume", "--json")["steps"] == 50


def test_a_run_of_the_first_release_resumes(cli):
    """That release stored the file after one epoch, and gave these figures for the second."""
    Path("out.ptd.checkpoint").write_bytes(Path(__file__).with_name("version1.checkpoint").read_bytes())
    flags = "--train", "net.7.bias", "--lr-decay", 0.5, "--lr", 0.01, "--weight-decay", 0.1, "--epochs", 2
    report = cli(*TRAIN, "out.ptd", *flags, "--resume", "--json")
    assert report["losses"] == pytest.approx([2.3016099, 2.2871383], rel=1e-6)
    assert report["accuracies"] == [0.1, 0.15]
    assert [loss is None for loss in report["validation_losses"]] == [True, False]
