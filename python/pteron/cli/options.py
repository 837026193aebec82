"""The options that the commands which run a program share."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..optimizer.options import TARGETS, Options
from ..runner.program import Program, load
from .arrays import made_up, read_arrays


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL.pte")
    parser.add_argument("--data", type=Path, metavar="WEIGHTS.ptd", help="the program's external weights")
    parser.add_argument("--json", action="store_true", help="report as JSON")


def add_call(parser: argparse.ArgumentParser, optimize: bool = True) -> None:
    add_model(parser)
    parser.add_argument(
        "-i", "--input", type=Path, nargs="+", action="extend", default=[], metavar="X.npy",
        help="the inputs in order: a .npy file for each, or a .npz file for several",
    )  # fmt: skip
    parser.add_argument("--method", default="forward", help="the method to call (default: forward)")
    parser.add_argument("--kernels", default="auto", help="auto, portable, reference, or an instruction set")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--optimize", action=argparse.BooleanOptionalAction, default=optimize,
        help=f"rewrite the program first (default: {'yes' if optimize else 'no'})",
    )  # fmt: skip


def add_optimizer_options(parser: argparse.ArgumentParser) -> None:
    """One option for each field of `Options`, under its name, and None unless it is given."""
    parser.add_argument(
        "--target", choices=TARGETS, help="the instruction set to lay weights out for (default: this CPU, or the board)"
    )
    parser.add_argument(
        "--train", action="append", metavar="PATTERN",
        help="train only the parameters whose names match this shell pattern, and freeze the rest (repeatable)",
    )  # fmt: skip
    parser.add_argument(
        "--predict", action="store_true", default=None,
        help="add the method `predict` to a training program: it needs no labels, and shares the live weights",
    )  # fmt: skip


def optimizer_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, as keywords for `pteron.optimize`."""
    return {field.name: value for field in fields(Options) if (value := getattr(args, field.name)) is not None}


def loaded(args: argparse.Namespace) -> Program:
    return load(args.model, args.data, args.optimize, args.kernels, threads=args.threads)


def given_inputs(args: argparse.Namespace) -> list[Any]:
    return [array for path in args.input for array in read_arrays(path).values()]


def inputs_or_made_up(args: argparse.Namespace, program: Program) -> list[Any]:
    return given_inputs(args) if args.input else made_up(program._engine(args.method).declared)
