"""The options of `pteron train` that say how weights are updated."""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple

from ..errors import Error
from ..runner.program import Program
from ..training.optimizers import SGD, Adam, AdamW, require_setting
from ..training.schedules import SHAPES, Schedule
from ..training.trainer import Trainer

OPTIMIZERS: dict[str, type[SGD | Adam]] = {"sgd": SGD, "adam": Adam, "adamw": AdamW}
_DEFAULT_RATE = 1e-3


class _Setting(NamedTuple):
    pattern: str  # empty for all parameters
    value: float


def _setting(text: str) -> _Setting:
    pattern, _, number = text.rpartition("=")
    try:
        return _Setting(pattern, float(number))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a number nor PATTERN=NUMBER") from None


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the optimizer, as in torch.optim").add_argument
    by_pattern: dict[str, Any] = {"type": _setting, "action": "append", "default": [], "metavar": "[PATTERN=]NUMBER"}
    add("--optimizer", choices=OPTIMIZERS, help="default: adam, but sgd within a budget of RAM")
    add("--lr", **by_pattern, help="of all parameters (default: 0.001), or of those that match (repeatable)")
    add("--weight-decay", **by_pattern, help="likewise")
    add("--schedule", choices=SHAPES, default="constant", help="how the learning rates fall to 0 over the whole run")
    add("--warmup", type=int, default=0, metavar="STEPS", help="raise the learning rates evenly over the first steps")
    add("--lr-decay", type=float, default=1.0, metavar="FACTOR", help="on the learning rates, after each epoch")
    add("--momentum", type=float, help="of sgd")
    add("--max-norm", type=float, default=0.0, help="clip the gradients to this norm")
    add("--accumulate", type=int, default=1, metavar="STEPS", help="update once in this many steps")


def check(args: argparse.Namespace) -> None:
    require_setting("--lr-decay", args.lr_decay)


def choose(args: argparse.Namespace, has_budget: bool) -> None:
    """Set `args.optimizer`. A budget is for plain SGD unless it says otherwise, as in `pteron differentiate`."""
    args.optimizer = args.optimizer or ("sgd" if has_budget else "adam")
    if args.momentum is not None and args.optimizer != "sgd":
        raise Error("--momentum needs --optimizer sgd")


def _for_all(settings: list[_Setting], default: float | None = None) -> float | None:
    return dict(settings).get("", default)


def _by_pattern(settings: list[_Setting]) -> dict[str, float]:
    return {pattern: value for pattern, value in settings if pattern}


def _plain_settings(args: argparse.Namespace) -> dict[str, float | None]:
    rate, decay = _for_all(args.lr, _DEFAULT_RATE), _for_all(args.weight_decay)
    return {"lr": rate, "momentum": args.momentum, "weight_decay": decay}


def optimizer_for(args: argparse.Namespace) -> SGD | Adam:
    given: dict[str, Any] = {name: value for name, value in _plain_settings(args).items() if value is not None}
    return OPTIMIZERS[args.optimizer](**given)


def trainer_for(args: argparse.Namespace, program: Program) -> Trainer:
    return Trainer(
        program,
        optimizer_for(args),
        accumulate=args.accumulate,
        max_norm=args.max_norm,
        lr=_by_pattern(args.lr),
        weight_decay=_by_pattern(args.weight_decay),
    )


def schedule_for(args: argparse.Namespace, steps_per_epoch: int) -> Callable[[int], float]:
    over_run = Schedule(args.schedule, args.epochs * steps_per_epoch, args.warmup)
    return lambda step: float(args.lr_decay ** (step // steps_per_epoch) * over_run(step))


def settings_text(args: argparse.Namespace) -> str:
    """What a resumed run must have alike. Checkpoints hold this text, so an option that is not used adds nothing."""
    values = vars(args) | _plain_settings(args)
    always = ("optimizer", "lr", "lr_decay", "momentum", "weight_decay", "max_norm", "accumulate", "seed")
    if_used = {
        "lr by pattern": _by_pattern(args.lr),
        "weight_decay by pattern": _by_pattern(args.weight_decay),
        "warmup": args.warmup,
        "schedule": args.schedule != "constant" and f"{args.schedule} over {args.epochs} epochs",
    }
    pairs = [(name, values[name]) for name in always] + [pair for pair in if_used.items() if pair[1]]
    return ", ".join(f"{name} {value}" for name, value in pairs)
