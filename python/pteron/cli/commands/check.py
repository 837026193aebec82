"""Run a program in C and in NumPy, compare every instruction, and name the first that differs.

    pteron check model.pte --input image.npy

With no input, it makes its own. With --optimize, it checks the optimized program, and then compares its
outputs with the NumPy run of the original.
"""

import argparse

from ...runner.lockstep import compare_outputs, compare_steps
from ...runner.program import load
from .. import options
from ..report import print_json, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_call(parser, optimize=False)


def run(args: argparse.Namespace) -> int:
    program = options.loaded(args)
    inputs = options.inputs_or_made_up(args, program)
    compared, difference = compare_steps(program, args.method, inputs)
    if args.optimize and not difference:
        original = load(args.model, args.data, optimize=False, kernels="reference")
        difference = compare_outputs(program, original, args.method, inputs)
    if args.json:
        print_json({"ok": not difference, "compared": compared, "difference": difference and difference._asdict()})
    else:
        say(f"{args.method}: {difference or f'C and NumPy agree on all {compared:,} kernel calls'}")
    return 1 if difference else 0
