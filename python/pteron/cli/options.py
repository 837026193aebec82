"""The options that the commands which run a program share."""

import argparse
from pathlib import Path
from typing import Any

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


def loaded(args: argparse.Namespace) -> Program:
    return load(args.model, args.data, args.optimize, args.kernels, threads=args.threads)


def given_inputs(args: argparse.Namespace) -> list[Any]:
    return [array for path in args.input for array in read_arrays(path).values()]


def inputs_or_made_up(args: argparse.Namespace, program: Program) -> list[Any]:
    return given_inputs(args) if args.input else made_up(program._engine(args.method).declared)
