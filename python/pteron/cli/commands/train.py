"""Train a model on a data set.

    pteron train model.pte photos/ -o trained.pte --epochs 5 --plot loss.png
    pteron train model.pte houses.csv -o trained.pte --label price --schedule cosine --warmup 100
    pteron train training.pte digits.npz -o trained.pte --lr 1e-4 --lr 'head.*=1e-2'

The model is one for inference, or one that was exported for training. The data is a folder of images or sounds with a
folder for each class, a CSV file, or arrays: one for each input and then the labels, with a row for each example.
Each epoch ends with the loss and the metric of the validation rows. Ctrl-C saves the run, and --resume carries on.
"""

import argparse
import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import Progress

from ...compiler.differentiate.reverse import LOSSES
from ...errors import Error
from ...files import write_atomically
from ...training import weights
from ...training.dataset import Dataset
from ...training.optimizers import require_setting
from ...training.plot import require_plotting, write_plot
from ...training.session import Session
from ...training.validation import Scores, failed_batch
from .. import optimizers, options
from ..data import reading
from ..preparing import Setup, prepare
from ..report import print_json, printable, say, tell

SECONDS_BETWEEN_SAVES = 30
_HELD_OUT = 0.1
_UNMEASURED = Scores()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    add = parser.add_argument
    add("examples", type=Path, nargs="+", metavar="DATA", help="a folder, or .csv, .npy, .npz or .safetensors files")
    add("-o", "--output", type=Path, required=True, help="an inference .pte, or weights as .ptd or .safetensors")
    add("--inference-batch", type=int, metavar="N", help="fix the batch of that .pte, as at 1 for firmware")
    add("--label", action="append", default=[], metavar="COLUMN", help="the column of labels in a table (repeatable)")
    add("--validation", type=Path, nargs="+", metavar="DATA", help="default: a random part of the data, held out")
    add("--hold-out", type=float, default=_HELD_OUT, metavar="SHARE", help="how large that part is (default: 0.1)")
    add("--epochs", type=int, default=1)
    add("--train", action="append", default=[], metavar="PATTERN", help="train only these parameters (repeatable)")
    add("--resume", action="store_true", help="carry on from OUTPUT.checkpoint, if there is one")
    add("--plot", type=Path, metavar="LOSS.png", help="draw the losses and the metric")
    add("--seed", type=int, default=0, help="of the order of the rows, and of dropout")
    add("--threads", type=int, default=1)
    add = parser.add_argument_group("for an inference model, as in `pteron differentiate`").add_argument
    add("--loss", choices=[name for name in LOSSES if LOSSES[name]], help="default: the one that fits the labels")
    add("--classes", type=int, metavar="N", help="give it a new head (default: if the labels name another number)")
    add("--ram", type=int, metavar="BYTES", help="train what a device could in this much RAM")
    reading.add_options(parser)
    optimizers.add_options(parser)


def _check(args: argparse.Namespace, checkpoint: Path) -> None:
    """Before the training, and not after it."""
    if args.output.suffix.lower() not in (".pte", *weights.SUFFIXES):
        raise Error(f"{args.output} must end in .pte, {' or '.join(weights.SUFFIXES)}")
    if args.output.resolve() == args.model.resolve():
        raise Error("the output would replace the program that is trained: name another file")
    for path in args.output, args.plot:
        if path and not path.parent.is_dir():
            raise Error(f"cannot write {path}: there is no folder {path.parent}")
    if args.epochs < 1 or args.seed < 0:
        raise Error("--epochs must be at least 1, and --seed at least 0")
    require_setting("--hold-out", args.hold_out, below=1)
    optimizers.check(args)
    if checkpoint.exists() and not args.resume:
        raise Error(f"{checkpoint} holds an earlier run: add --resume to carry on from it, or delete it")
    if args.plot:
        require_plotting(args.plot)


def _start(args: argparse.Namespace, setup: Setup, checkpoint: Path) -> tuple[Session, Dataset]:
    """With the rows to validate on, of which there may be none."""
    data, batch = setup.data, setup.trainer._engine.declared[0].shape[0]
    settings = optimizers.settings_text(args)
    if (args.mean, args.std) != ([0], [1]):
        settings += f", mean {args.mean}, std {args.std}"

    def hold_out(share: float) -> tuple[Session, Dataset]:
        count = min(math.floor(round(len(data) * share, 6)), max(len(data) - batch, 0))
        held, rest = np.split(np.random.default_rng(args.seed).permutation(len(data)), [count])
        return Session(setup.trainer, data[rest], batch, args.seed, settings), data[held]

    if setup.validation is not None:
        session, validation = Session(setup.trainer, data, batch, args.seed, settings), setup.validation
    else:
        session, validation = hold_out(args.hold_out if setup.validator else 0)
        if checkpoint.exists() and not session.made(checkpoint) and args.hold_out == _HELD_OUT:
            other = hold_out(0 if setup.validator else _HELD_OUT)  # an earlier release may have chosen otherwise
            session, validation = other if other[0].made(checkpoint) else (session, validation)
    if checkpoint.exists():
        session.resume(checkpoint)
    setup.trainer.schedule = optimizers.schedule_for(args, session.steps_per_epoch)
    return session, validation


def _validate(setup: Setup, validation: Dataset) -> Scores:
    return setup.validator.measure(validation) if setup.validator and len(validation) else _UNMEASURED


def _scores_text(scores: Scores) -> list[str]:
    if scores is _UNMEASURED:
        return []
    metrics = {"validation accuracy {:.1%}": scores.accuracy, "mean absolute error {:.4g}": scores.mean_absolute_error}
    return [f"validation loss {scores.loss:.4f}", *(form.format(x) for form, x in metrics.items() if not math.isnan(x))]


@contextlib.contextmanager
def _interrupt() -> Iterator[threading.Event]:
    """Ctrl-C only sets the event, so that no step is left half counted."""
    event = threading.Event()
    previous = signal.signal(signal.SIGINT, lambda *_: event.set())
    try:
        yield event
    finally:
        signal.signal(signal.SIGINT, previous)


def _train(args: argparse.Namespace, setup: Setup, session: Session, validation: Dataset, checkpoint: Path) -> bool:
    """Returns whether it got to the end."""
    trainer, length, console = session.trainer, session.steps_per_epoch, Console(stderr=True)
    blame = setup.validator.blame if setup.validator else failed_batch
    with _interrupt() as interrupted, Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=args.epochs * length)
        for epoch in range(trainer.steps // length, args.epochs):
            saved = time.monotonic()
            for loss in session.rest_of_epoch(blame):
                bar.update(task, completed=trainer.steps, description=f"epoch {epoch + 1}, loss {loss:7.4f}")
                is_due = interrupted.is_set() or time.monotonic() > saved + SECONDS_BETWEEN_SAVES
                if is_due and trainer.steps % length:
                    session.save(checkpoint)
                    saved = time.monotonic()
                    if interrupted.is_set():
                        return False
            session.scores.append(_validate(setup, validation))
            session.save(checkpoint)
            if not args.json:
                figures = [f"loss {session.epoch_losses()[-1]:.4f}", *_scores_text(session.scores[-1])]
                say(f"epoch {epoch + 1}: {', '.join(figures)}")
    return True


def _print_start(notes: list[str], before: Scores) -> None:
    for note in notes:
        say(note)
    if figures := _scores_text(before):
        say(f"at the start: {', '.join(figures)}")


def _report(session: Session, before: Scores, classes: list[str] | None) -> dict[str, Any]:
    def finite(number: float) -> float | None:
        return number if math.isfinite(number) else None

    return {
        "steps": session.trainer.steps,
        "classes": classes,
        "losses": session.epoch_losses(),
        "validation_loss_before": finite(before.loss),
        "accuracy_before": finite(before.accuracy),
        "mean_absolute_error_before": finite(before.mean_absolute_error),
        **{key: list(map(finite, values)) for key, values in session.history().items()},
    }


def _write_results(args: argparse.Namespace, setup: Setup, session: Session) -> list[Path]:
    trainer, written = setup.trainer, [args.output]
    if args.output.suffix.lower() == ".pte":
        trainer.save_inference(args.output, batch=args.inference_batch)
    else:
        trainer.save_weights(args.output)
    if setup.classes:
        written.append(Path(f"{args.output}.classes.txt"))
        write_atomically(written[-1], "".join(f"{printable(name)}\n" for name in setup.classes).encode())
    if args.plot:
        write_plot(args.plot, session)
    return written


def run(args: argparse.Namespace) -> int:
    checkpoint, how = Path(f"{args.output}.checkpoint"), reading.Reading.of(args)
    _check(args, checkpoint)
    setup = prepare(args, how)
    session, validation = _start(args, setup, checkpoint)
    if args.output.suffix.lower() == ".pte":
        setup.trainer._predictor.saved(args.inference_batch)  # it says now, not after the training, if that must fail
    elif args.inference_batch is not None:
        raise Error(f"--inference-batch is for a .pte, but {args.output} gets only the weights")
    before = _validate(setup, validation)
    notes = [
        *dict.fromkeys(how.notes),
        f"{len(session.data):,} rows to train on, and {len(validation):,} to validate on",
    ]
    if not args.json:
        _print_start(notes, before)
    if not _train(args, setup, session, validation, checkpoint):
        tell(f"stopped after step {session.trainer.steps:,}: add --resume to carry on")
        return 130
    written = _write_results(args, setup, session)
    if args.json:
        print_json(_report(session, before, setup.classes) | {"notes": notes})
    else:
        further = "; to train further, raise --epochs and add --resume" if args.schedule == "constant" else ""
        say(f"wrote {' and '.join(map(str, written))}{further}")
    return 0
