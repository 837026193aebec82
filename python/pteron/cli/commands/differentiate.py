"""Turn a program that predicts into one that trains.

    pteron differentiate model.pte -o training.pte --classes 10 --train 'head.*' --train '*.bias'

The result takes the model's inputs and then the targets. `pteron inspect model.pte` lists the parameters.
"""

import argparse
import math
from pathlib import Path

from ... import formats
from ...compiler.differentiate.reverse import LOSSES
from ...files import write_atomically
from ...formats.training_layout import require_layouts
from ...runner.inputs import declared_text
from ...training.differentiation import differentiate
from .. import options
from ..report import print_json, print_table, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="TRAINING.pte")
    parser.add_argument(
        "--loss", action="append", choices=LOSSES, metavar="NAME",
        help=f"{', '.join(LOSSES)} (default: cross_entropy); repeat it for further outputs",
    )  # fmt: skip
    parser.add_argument(
        "--train", action="append", metavar="PATTERN",
        help="train the parameters whose names match this shell pattern (repeatable; default: those of every layer)",
    )  # fmt: skip
    parser.add_argument("--classes", type=int, metavar="N", help="replace the last layer by a new one, named head")
    parser.add_argument("--ram", type=int, metavar="BYTES", help="the most RAM that training may take on a device")
    parser.add_argument("--method", default="forward", help="the method that predicts (default: forward)")


def run(args: argparse.Namespace) -> int:
    loss = args.loss or "cross_entropy"
    program = differentiate(args.model, loss, args.train, args.classes, args.ram, data=args.data, method=args.method)
    write_atomically(args.output, program)
    model = formats.read(program)
    method = model.methods["forward"]
    trained = require_layouts(model)["forward"].split(method)
    inputs = list(map(declared_text, method.inputs))
    parameters = {each.name: declared_text(each.weight) for each in trained}
    count = sum(math.prod(each.weight.shape) for each in trained)
    if args.json:
        print_json({"file_bytes": len(program), "inputs": inputs, "parameters": parameters, "trained_values": count})
        return 0
    say(f"{args.output}: {len(program):,} bytes. It takes {', '.join(inputs)}, and trains {count:,} values.")
    say()
    print_table(["parameter", "type"], parameters.items())
    return 0
