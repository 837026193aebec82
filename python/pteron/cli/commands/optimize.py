"""Rewrite a program into a faster and smaller one.

pteron optimize model.pte -o fast.pte --target helium
"""

import argparse
from pathlib import Path

from ... import formats
from ...compiler.costs import costs
from ...compiler.saving import optimize
from ...files import write_atomically
from .. import options
from ..report import print_json, print_table, say

_LABELS = {
    "instructions": "instructions",
    "planned_bytes": "planned bytes",
    "lower_bound_bytes": "their lower bound",
    "scratch_bytes": "scratch bytes",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.pte")
    options.add_optimizer_options(parser)


def run(args: argparse.Namespace) -> int:
    program, data = formats.open_program(args.model), formats.open_data(args.data)
    optimized = optimize(program, data, **options.optimizer_options(args))
    before, after = costs(program, data), costs(optimized)
    write_atomically(args.output, optimized)
    if args.json:
        methods = {name: cost._asdict() for name, cost in after.items()}
        originals = {name: cost._asdict() for name, cost in before.items()}
        original = {"file_bytes": len(program), "methods": originals}
        print_json({"version": formats.VERSION, "file_bytes": len(optimized), "methods": methods, "original": original})
        return 0
    say(f"{args.output}: {len(optimized):,} bytes, from {len(program):,}")
    for name, cost in after.items():
        rows = [(label, getattr(before.get(name), key, None), getattr(cost, key)) for key, label in _LABELS.items()]
        say()
        print_table([name or "method", ">before", ">after"], [["" if x is None else x for x in row] for row in rows])
    return 0
