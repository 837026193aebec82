"""Make an int8 program from a float one and some typical inputs.

    pteron quantize model.pte -o model_int8.pte --input samples.npy
    pteron quantize model.pte -o model_int8.pte --input photos/*.jpg --mean 0.5 --std 0.5

Give one array for each input, with its samples along the first dimension. If the method has one input, each file
adds samples. A hundred or so are enough.
"""

import argparse
import math
from pathlib import Path
from typing import Any

from ... import formats
from ...errors import Error
from ...files import write_atomically
from ...ir.graph import Method
from ...quantizer import quantize
from ...quantizer.calibration import calls_from
from .. import options
from ..report import print_json, print_table, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.pte")
    options.add_inputs(parser)
    parser.add_argument("--method", default="forward", help="the method to quantize (default: forward)")


def _samples(args: argparse.Namespace, method: Method) -> list[Any]:
    if len(method.inputs) != 1:
        return options.given_inputs(args, method.inputs)
    arrays = options.given_inputs(args, method.inputs * len(args.input))
    return [[inputs[0] for array in arrays for inputs in calls_from(method, [array])]]


def run(args: argparse.Namespace) -> int:
    if not args.input:
        raise Error("quantizing needs typical inputs, to learn the range of each tensor: give them with --input")
    program = formats.open_program(args.model)
    method = formats.read(program).methods.get(args.method)
    result = quantize(program, *(_samples(args, method) if method else ()), data=args.data, method=args.method)
    write_atomically(args.output, result.program)
    if args.json:
        layers = [x._asdict() | {"snr_db": x.snr_db if math.isfinite(x.snr_db) else None} for x in result.layers]
        print_json({"file_bytes": len(result.program), "layers": layers})
        return 0
    rows = [(x.operator, list(x.shape), x.form, f"{x.snr_db:.1f}", f"{x.largest_error:.3g}") for x in result.layers]
    print_table(["layer", "output", "runs as", ">SNR, dB", ">largest error"], rows)
    say()
    say(f"{args.output}: {len(result.program):,} bytes, from {len(program):,}")
    if floats := sorted({layer.operator for layer in result.layers if layer.form == "float"}):
        say(f"these stay float, having no int8 form or a float operand: {', '.join(floats)}")
    return 0
