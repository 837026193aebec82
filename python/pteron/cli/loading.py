"""The options that name a program and say how to load it. They need no part of the compiler."""

import argparse
from pathlib import Path

from ..runner.program import Program, load


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a .pte, .bpte or .tflite file")
    parser.add_argument(
        "--data", type=Path, action="append", metavar="WEIGHTS.ptd", help="the program's external weights (repeatable)"
    )
    parser.add_argument("--json", action="store_true", help="report as JSON")


def add_loading(parser: argparse.ArgumentParser, optimize: bool = True) -> None:
    """The options of `loaded`."""
    parser.add_argument("--kernels", default="auto", help="auto, portable, reference, or an instruction set")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--optimize", action=argparse.BooleanOptionalAction, default=optimize,
        help=f"rewrite the program first (default: {'yes' if optimize else 'no'})",
    )  # fmt: skip
    add_exact(parser)


def add_exact(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--exact", action="store_true", default=None,
        help="never reorder float arithmetic: slower, but each result keeps every bit",
    )  # fmt: skip


def loaded(args: argparse.Namespace) -> Program:
    return load(args.model, args.data, args.optimize, args.kernels, threads=args.threads, exact=bool(args.exact))
