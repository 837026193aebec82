"""Turn a program that predicts into one that trains.

    pteron differentiate model.pte -o training.pte --classes 10 --train 'head.*' --train '*.bias'

The result takes the model's inputs and then the targets. `pteron inspect model.pte` lists the parameters.
"""

import argparse
import math
from pathlib import Path
from typing import Any

from ... import formats
from ...compiler.differentiate.early_updates import APPLY_GRADIENT
from ...compiler.differentiate.reverse import LOSSES
from ...dtypes import BFLOAT16
from ...errors import Error
from ...files import read_numpy, write_atomically
from ...formats.training_layout import require_layouts
from ...ir.graph import Call, Method
from ...runner.inputs import declared_text
from ...training.differentiation import differentiate
from .. import options
from ..optimizers import OPTIMIZERS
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
    parser.add_argument("--method", default="forward", help="the method that predicts (default: forward)")
    add = parser.add_argument_group("within a budget of RAM").add_argument
    add("--ram", type=int, metavar="BYTES", help="what training may take on a device; with no --train, it chooses")
    add("--samples", type=Path, metavar="DATA.npz", help="an array for each input and target, to try choices on")
    add("--optimizer", choices=OPTIMIZERS, default="sgd", help="the one whose state must fit too (default: sgd)")
    add("--momentum", type=float, help="of sgd")
    add("--lr", type=float, default=1e-3, help="for the trials on the samples (default: 0.001)")


def _budget_options(args: argparse.Namespace) -> dict[str, Any]:
    if args.momentum is not None and args.optimizer != "sgd":
        raise Error("--momentum needs --optimizer sgd")
    optimizer = OPTIMIZERS[args.optimizer](lr=args.lr, **({"momentum": args.momentum} if args.momentum else {}))
    return {"optimizer": optimizer, "samples": [*read_numpy(args.samples).values()] if args.samples else []}


def _savings(method: Method) -> list[str]:
    """The ways in which it saves memory that its user can notice."""
    has_early_updates = any(isinstance(node, Call) and node.op == APPLY_GRADIENT for node in method.nodes)
    facts = {
        "It updates each parameter early, so it can neither clip nor accumulate gradients.": has_early_updates,
        "It keeps gradients in bfloat16.": any(
            x.dtype == BFLOAT16 and x not in method.inputs for x in method.tensors()
        ),
    }
    return [text for text, holds in facts.items() if holds]


def run(args: argparse.Namespace) -> int:
    loss = args.loss or "cross_entropy"
    program = differentiate(
        args.model,
        loss,
        args.train,
        args.classes,
        args.ram,
        data=args.data,
        method=args.method,
        **_budget_options(args),
    )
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
    if args.ram is not None:
        say(" ".join([f"With {args.optimizer}, a microcontroller trains it in {args.ram:,} bytes.", *_savings(method)]))
    say()
    print_table(["parameter", "type"], parameters.items())
    return 0
