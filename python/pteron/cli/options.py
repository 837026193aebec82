"""The options that the commands which run a program share."""

import argparse
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..compiler import targets
from ..compiler.options import Options
from ..errors import Error
from ..formats.int8_ends import Ends
from ..ir.graph import Operand
from ..runner.program import Program
from .arrays import made_up
from .data import reading
from .data.inputs import arrays_in, holds_arrays, read_input, scaled_if_pixels
from .loading import add_exact, add_loading
from .loading import add_model as add_model
from .loading import loaded as loaded
from .report import tell


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-i", "--input", type=Path, nargs="+", action="extend", default=[], metavar="X.npy",
        help="the inputs in order: .npy, .csv, .bin, .wav or image files, or folders of images or sounds; "
        "a .npz or .safetensors file for several, or FILE:NAME for one",
    )  # fmt: skip
    reading.add_options(parser)


def add_call(parser: argparse.ArgumentParser, optimize: bool = True) -> None:
    add_model(parser)
    add_inputs(parser)
    parser.add_argument("--method", default="forward", help="the method to call (default: forward)")
    add_loading(parser, optimize)


def add_optimizer_options(parser: argparse.ArgumentParser) -> None:
    """One option for each field of `Options`, under its name, and None unless it is given."""
    parser.add_argument(
        "--target",
        choices=targets.NAMES,
        help="the instruction set to lay weights out for (default: this CPU, or the board)",
    )
    parser.add_argument(
        "--train", action="append", metavar="PATTERN",
        help="train only the parameters whose names match this shell pattern, and freeze the rest (repeatable)",
    )  # fmt: skip
    parser.add_argument(
        "--int8-io", action="store_true", default=None,
        help="make a quantized model take and give int8 or int16, and record the scales and zero points",
    )  # fmt: skip
    parser.add_argument(
        "--predict", action="store_true", default=None,
        help="add the method `predict` to a training program: it needs no labels, and shares the live weights",
    )  # fmt: skip
    parser.add_argument(
        "--early-updates", action="store_true", default=None,
        help="update each weight as soon as its gradient exists: less RAM, but no clipping or accumulation",
    )  # fmt: skip
    parser.add_argument(
        "--ram", type=int, metavar="BYTES",
        help="the most RAM that the firmware may take, all but the stack: layers then run in bands of rows",
    )  # fmt: skip
    add_exact(parser)


def optimizer_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, as keywords for `pteron.optimize`."""
    return {field.name: value for field in fields(Options) if (value := getattr(args, field.name)) is not None}


def given_inputs(args: argparse.Namespace, declared: Sequence[Operand], mappings: Ends = ()) -> list[Any]:
    """An int8 input with a mapping also takes floats and images, which are then quantized."""
    known = {at: mapping for at, mapping in enumerate(mappings) if mapping}
    real = [replace(x, dtype=np.dtype(np.float32)) if at in known else x for at, x in enumerate(declared)]
    inputs: list[Any] = []
    how = reading.Reading.of(args)
    for path in args.input:
        if holds_arrays(path):
            for array in arrays_in(path):
                inputs.append(scaled_if_pixels(path, array, real[len(inputs)], how) if real[len(inputs) :] else array)
        elif len(inputs) < len(declared):
            inputs.append(read_input(path, declared[len(inputs)], real[len(inputs)], how))
        else:
            raise Error(f"{path} would be input {len(inputs)}, but the method takes {len(declared)}")
    for note in how.notes:
        tell(note)
    return [known[at].quantize(x) if at in known and x.dtype.kind == "f" else x for at, x in enumerate(inputs)]


def inputs_for(args: argparse.Namespace, program: Program) -> list[Any]:
    return given_inputs(args, program._engine(args.method).declared, program.quantization(args.method)[0])


def inputs_or_made_up(args: argparse.Namespace, program: Program) -> list[Any]:
    return inputs_for(args, program) if args.input else made_up(program._engine(args.method).declared)
