"""Train a program on a data set.

    pteron train model.pte digits.npz -o trained.pte --epochs 5 --plot loss.png

The data has one array for each of the program's inputs, in order, with a row for each example. If the last one holds
labels, each epoch ends with the accuracy on the validation rows. Ctrl-C saves the run, and --resume carries on.
"""

import argparse
import contextlib
import functools
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import Progress

from ...dtypes import Array, kind
from ...errors import Error
from ...ir.graph import tensors_in
from ...runner.program import load
from ...training import weights
from ...training.accuracy import Accuracy
from ...training.optimizers import SGD, Adam, AdamW, require_setting
from ...training.plot import require_plotting, write_plot
from ...training.session import Session, columns
from ...training.trainer import Trainer
from .. import options
from ..arrays import read_arrays
from ..report import print_json, printable, say

SECONDS_BETWEEN_SAVES = 30
_SETTINGS = ("optimizer", "lr", "lr_decay", "momentum", "weight_decay", "max_norm", "accumulate", "seed")

Validate = Callable[[], float]  # measures the accuracy with the weights as they are now


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    add = parser.add_argument
    add("examples", type=Path, nargs="+", metavar="DATA.npz", help="or .npy and .safetensors files, or FILE:NAME")
    add("-o", "--output", type=Path, required=True, help="an inference .pte, or weights as .ptd or .safetensors")
    add("--validation", type=Path, nargs="+", metavar="DATA.npz", help="default: a tenth of the data, held out")
    add("--epochs", type=int, default=1)
    add("--train", action="append", default=[], metavar="PATTERN", help="train only these parameters (repeatable)")
    add("--resume", action="store_true", help="carry on from OUTPUT.checkpoint, if there is one")
    add("--plot", type=Path, metavar="LOSS.png", help="draw the loss and the accuracy")
    add("--seed", type=int, default=0, help="of the order of the rows, and of dropout")
    add("--threads", type=int, default=1)
    add = parser.add_argument_group("the optimizer, as in torch.optim").add_argument
    add("--optimizer", choices=("sgd", "adam", "adamw"), default="adam", help="default: adam")
    add("--lr", type=float, default=1e-3, help="default: 0.001")
    add("--lr-decay", type=float, default=1.0, metavar="FACTOR", help="on the learning rate, after each epoch")
    add("--momentum", type=float, help="of sgd")
    add("--weight-decay", type=float)
    add("--max-norm", type=float, default=0.0, help="clip the gradients to this norm")
    add("--accumulate", type=int, default=1, metavar="STEPS", help="update once in this many steps")


def _check(args: argparse.Namespace, checkpoint: Path) -> None:
    """Before the training, and not after it."""
    if args.output.suffix.lower() not in (".pte", *weights.SUFFIXES):
        raise Error(f"{args.output} must end in .pte, {' or '.join(weights.SUFFIXES)}")
    if args.output.resolve() == args.model.resolve():
        raise Error("the output would replace the training program: name another file")
    for path in args.output, args.plot:
        if path and not path.parent.is_dir():
            raise Error(f"cannot write {path}: there is no folder {path.parent}")
    if args.epochs < 1 or args.seed < 0:
        raise Error("--epochs must be at least 1, and --seed at least 0")
    require_setting("--lr-decay", args.lr_decay)
    if args.momentum is not None and args.optimizer != "sgd":
        raise Error("--momentum needs --optimizer sgd")
    if checkpoint.exists() and not args.resume:
        raise Error(f"{checkpoint} holds an earlier run: add --resume to carry on from it, or delete it")
    if args.plot:
        require_plotting(args.plot)


def _accuracy(args: argparse.Namespace, trainer: Trainer, data: list[Array]) -> Accuracy | None:
    """The last input can also be a mask, or the targets of a regression."""
    try:
        return Accuracy.of(trainer, data)
    except Error as error:
        if args.validation:
            raise Error(f"--validation measures accuracy, but {error}") from None
        if len(data) > 1 and kind(data[-1].dtype) in ("bool", "integer"):
            print(printable(f"no rows are held out, since {error}"), file=sys.stderr)
        return None


def _start(args: argparse.Namespace, trainer: Trainer, checkpoint: Path) -> tuple[Session, Validate | None]:
    declared = trainer._engine.declared
    settings = ", ".join(f"{key} {getattr(args, key)}" for key in _SETTINGS)

    def read(paths: list[Path]) -> list[Array]:
        return columns([array for path in paths for array in read_arrays(path).values()], declared)

    def session_on(rows: list[Array]) -> Session:
        return Session(trainer, rows, tensors_in(declared)[0].shape[0], args.seed, settings)

    def hold_out(count: int) -> tuple[Session, list[Array]]:
        held, rest = np.split(np.random.default_rng(args.seed).permutation(len(data[0])), [count])
        return session_on([column[rest] for column in data]), [column[held] for column in data]

    data = read(args.examples)
    accuracy, tenth = _accuracy(args, trainer, data), len(data[0]) // 10
    if args.validation:
        session, validation = session_on(data), read(args.validation)
    else:
        session, validation = hold_out(tenth if accuracy else 0)
        if checkpoint.exists() and not session.made(checkpoint):  # an earlier release may have chosen otherwise
            other = hold_out(0 if accuracy else tenth)
            session, validation = other if other[0].made(checkpoint) else (session, validation)
    if checkpoint.exists():
        session.resume(checkpoint)
    return session, functools.partial(accuracy.measure, trainer, validation) if accuracy and len(
        validation[0]
    ) else None


@contextlib.contextmanager
def _interrupt() -> Iterator[threading.Event]:
    """Ctrl-C only sets the event, so that no step is left half counted."""
    event = threading.Event()
    previous = signal.signal(signal.SIGINT, lambda *_: event.set())
    try:
        yield event
    finally:
        signal.signal(signal.SIGINT, previous)


def _train(args: argparse.Namespace, session: Session, validate: Validate | None, checkpoint: Path) -> bool:
    """Returns whether it got to the end."""
    trainer, length, console = session.trainer, session.steps_per_epoch, Console(stderr=True)
    with _interrupt() as interrupted, Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=args.epochs * length)
        for epoch in range(trainer.steps // length, args.epochs):
            trainer.optimizer.lr, saved = args.lr * args.lr_decay**epoch, time.monotonic()
            for loss in session.rest_of_epoch():
                bar.update(task, completed=trainer.steps, description=f"epoch {epoch + 1}, loss {loss:7.4f}")
                if trainer.steps % length and (
                    interrupted.is_set() or time.monotonic() > saved + SECONDS_BETWEEN_SAVES
                ):
                    session.save(checkpoint)
                    saved = time.monotonic()
                    if interrupted.is_set():
                        return False
            session.accuracies += [validate()] if validate else []
            session.save(checkpoint)
            if not args.json:
                measured = f", validation accuracy {session.accuracies[-1]:.1%}" if validate else ""
                say(f"epoch {epoch + 1}: loss {session.epoch_losses()[-1]:.4f}{measured}")
    return True


def run(args: argparse.Namespace) -> int:
    checkpoint = Path(f"{args.output}.checkpoint")
    _check(args, checkpoint)
    program = load(args.model, args.data, threads=args.threads, seed=args.seed, train=args.train)
    given = {key: value for key in ("lr", "momentum", "weight_decay") if (value := getattr(args, key)) is not None}
    optimizer = {"sgd": SGD, "adam": Adam, "adamw": AdamW}[args.optimizer](**given)
    trainer = Trainer(program, optimizer, accumulate=args.accumulate, max_norm=args.max_norm)
    session, validate = _start(args, trainer, checkpoint)
    is_program = args.output.suffix.lower() == ".pte"
    if is_program:
        trainer._predictor  # noqa: B018  (it says now, not after the training, if no prediction can be derived)
    before = validate() if validate else None
    if not _train(args, session, validate, checkpoint):
        Console(stderr=True, markup=False).print(f"stopped after step {trainer.steps:,}: add --resume to carry on")
        return 130
    (trainer.save_inference if is_program else trainer.save_weights)(args.output)
    if args.plot:
        write_plot(args.plot, session)
    if args.json:
        history = {"losses": session.epoch_losses(), "accuracy_before": before, "accuracies": session.accuracies}
        print_json({"steps": trainer.steps, **history})
    else:
        say(f"wrote {args.output}; to train further, raise --epochs and add --resume")
    return 0
