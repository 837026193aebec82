"""Make an integer program from a float one, with some typical inputs or with none.

    pteron quantize model.pte -o model_int8.pte --input samples.npy
    pteron quantize model.pte -o model_int8.pte --input photos/*.jpg --mean 0.5 --std 0.5
    pteron quantize model.pte -o model_int8.pte --input samples.npy --keep-float linear_0 --int16 "convolution_[01]"
    pteron quantize language_model.pte -o language_model_int4.pte --weights int4

Give one array for each input, with its samples along the first dimension. If the method has one input, each file
adds samples. A hundred or so are enough. A pattern matches the names in the first column of the report.

With no --input, only linear layers and embeddings are quantized, which suits transformers.
"""

import argparse
import math
import sys
import warnings
from pathlib import Path
from typing import Any

from ... import formats
from ...compiler import importing
from ...files import write_atomically
from ...ir.graph import Method
from ...quantizer import ACTIVATIONS, WEIGHTS, Result, quantize
from ...quantizer.calibration import calls_from
from .. import options
from ..report import print_json, print_table, printable, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.pte")
    options.add_inputs(parser)
    parser.add_argument("--method", default="forward", help="the method to quantize (default: forward)")
    parser.add_argument(
        "--activations", choices=ACTIVATIONS, default="auto",
        help="auto, the default, is int8 but for the few layers that cost the outputs too much",
    )  # fmt: skip
    parser.add_argument(
        "--weights", choices=WEIGHTS, default="int8",
        help="int4 has a scale for each block of 32 weights, and takes no --input (default: int8)",
    )  # fmt: skip
    for flag, effect in ("--keep-float", "stay float"), ("--int16", "get int16 activations"):
        text = f"the layers whose names match this shell pattern {effect} (repeatable)"
        parser.add_argument(flag, action="extend", nargs="+", default=[], metavar="PATTERN", help=text)


def _samples(args: argparse.Namespace, method: Method) -> list[Any]:
    if len(method.inputs) != 1:
        return options.given_inputs(args, method.inputs)
    arrays = options.given_inputs(args, method.inputs * len(args.input))
    return [[inputs[0] for array in arrays for inputs in calls_from(method, [array])]]


def run(args: argparse.Namespace) -> int:
    program = formats.open_program(args.model)
    read = importing.read if formats.is_tflite(program) else formats.read
    method = read(program).methods.get(args.method) if args.input else None
    samples = _samples(args, method) if method else []
    choices = {
        "activations": args.activations,
        "keep_float": args.keep_float,
        "int16": args.int16,
        "weights": args.weights,
    }
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        result = quantize(program, *samples, data=args.data, method=args.method, **choices)
    write_atomically(args.output, result.program)
    if args.json:
        print_json(_report(result))
    else:
        _print_report(result)
        say(f"{args.output}: {len(result.program):,} bytes, from {len(program):,}")
    for warning in caught:
        print(f"pteron: warning: {printable(str(warning.message))}", file=sys.stderr)
    return 0


def _report(result: Result) -> dict[str, Any]:
    def finite(number: float) -> float | None:
        return number if math.isfinite(number) else None

    return {
        "file_bytes": len(result.program),
        "layers": [{"name": x.name, **x._asdict(), "snr_db": finite(x.snr_db)} for x in result.layers],
        "outputs": [{**x._asdict(), "snr_db": finite(x.snr_db), "is_poor": x.is_poor} for x in result.outputs],
        "int8_share": result.int8_share,
    }


def _print_report(result: Result) -> None:
    rows = [
        (
            " + ".join([x.name, *x.operator.split(" + ")[1:]]),
            list(x.shape),
            x.form,
            f"{x.snr_db:.1f}",
            f"{x.largest_error:.3g}",
        )
        for x in result.layers
    ]
    print_table(["layer", "output", "runs as", ">SNR, dB", ">largest error"], rows)
    say()
    if floats := sorted({layer.operator for layer in result.layers if layer.form == "float"}):
        say(f"these stay float: {', '.join(floats)}")
    say(f"{result.int8_share:.1%} of the multiply-accumulates are int8")
    for output in result.outputs:
        say(f"against the float model, {output}")
