"""Rewrite a program into a faster and smaller one.

pteron optimize model.pte -o fast.pte --target helium
"""

import argparse
from pathlib import Path

from ... import formats
from ...compiler import Options, Report, saving
from ...compiler.costs import costs
from ...compiler.stages import STAGES
from ...errors import Error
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
    parser.add_argument("--dump", type=Path, metavar="DIR", help="write the graph as text after each stage")
    options.add_optimizer_options(parser)


def run(args: argparse.Namespace) -> int:
    program, data = formats.open_program(args.model), formats.open_data(args.data)
    report = Report(graphs={} if args.dump else None)
    optimized = saving.optimized(program, data, Options(**options.optimizer_options(args)), report)
    if args.dump:
        _dump(args.dump, report)
    before, after = costs(program, data), costs(optimized)
    write_atomically(args.output, optimized)
    if args.json:
        methods = {name: cost._asdict() for name, cost in after.items()}
        originals = {name: cost._asdict() for name, cost in before.items()}
        original = {"file_bytes": len(program), "methods": originals}
        result = {"version": formats.VERSION, "file_bytes": len(optimized), "methods": methods}
        print_json(result | {"original": original, "given_up": [each._asdict() for each in report.given_up]})
        return 0
    say(f"{args.output}: {len(optimized):,} bytes, from {len(program):,}")
    for name, cost in after.items():
        rows = [(label, getattr(before.get(name), key, None), getattr(cost, key)) for key, label in _LABELS.items()]
        say()
        print_table([name or "method", ">before", ">after"], [["" if x is None else x for x in row] for row in rows])
    for method, passes, reason in report.given_up:
        say(f"{method}: gave up the passes ({', '.join(passes)}): {reason}")
    return 0


def _dump(folder: Path, report: Report) -> None:
    """A file for each stage that ran, with all the methods."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"cannot make the folder {folder}: {error.strerror}") from None
    graphs = report.graphs or {}
    for number, stage in enumerate(["import", *(each.name for each in STAGES)]):
        if stage in graphs:
            write_atomically(folder / f"{number}-{stage}.txt", "\n".join(graphs[stage].values()).encode())
