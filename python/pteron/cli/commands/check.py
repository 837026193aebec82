"""Run a program in C and in NumPy, compare every instruction, and name the first that differs.

    pteron check model.pte --input image.npy
    pteron check model.bpte
    pteron check update.pte --firmware fw/

With no input, it runs the test cases of a bundled program (.bpte), and also compares the outputs with those that
they expect. For any other program it makes its own inputs. With --optimize, it checks the optimized program, and
then compares its outputs with the NumPy run of the original.

With --firmware, it runs nothing. It says whether the file can replace the model of an image that was built from that
folder, and names all that the image lacks. With --optimize too, it first optimizes the file as the folder's model was.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import Error
from ...files import contents
from ...formats.bundle import Case, bundled_cases
from ...runner.lockstep import Difference, compare_case, compare_outputs, compare_steps
from ...runner.program import Program, load
from .. import options
from ..check_update import check_update
from ..report import print_json, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_call(parser, optimize=False)
    parser.set_defaults(method=None)  # forward, or all that have test cases
    parser.add_argument("--atol", type=float, default=0.0, help="how far a float may be from what a test case expects")
    parser.add_argument(
        "--firmware", type=Path, metavar="DIR", help="a folder from `pteron firmware`, or its image.json"
    )
    parser.add_argument("--name", help="the model of that folder to replace, if it has several")


def _check_call(
    args: argparse.Namespace, program: Program, method: str, inputs: Sequence[Any]
) -> tuple[int, Difference | None]:
    compared, difference = compare_steps(program, method, inputs)
    if args.optimize and not difference:
        original = load(args.model, args.data, optimize=False, kernels="reference")
        difference = compare_outputs(program, original, method, inputs)
    return compared, difference


def _check_inputs(args: argparse.Namespace, program: Program) -> bool:
    args.method = "forward" if args.method is None else args.method
    compared, difference = _check_call(args, program, args.method, options.inputs_or_made_up(args, program))
    if args.json:
        print_json({"ok": not difference, "compared": compared, "difference": difference and difference._asdict()})
    else:
        say(f"{args.method}: {difference or f'C and NumPy agree on all {compared:,} kernel calls'}")
    return not difference


def _check_suite(args: argparse.Namespace, program: Program, method: str, cases: list[Case]) -> list[dict[str, Any]]:
    """State carries over from each case to the next, as it did in the module that gave the expected outputs."""
    program.reset()
    unexpected = [compare_case(program, method, case, args.atol) for case in cases]
    reports = []
    for index, case in enumerate(cases):
        compared, difference = _check_call(args, program, method, case.inputs)
        difference = difference or unexpected[index]
        details = difference and difference._asdict()
        reports.append({"method": method, "case": index, "compared": compared, "difference": details})
        if not args.json:
            outputs = "the outputs are as expected" if case.outputs else "it has no expected outputs"
            agreement = f"C and NumPy agree on all {compared:,} kernel calls, and {outputs}"
            say(f"{method}, case {index}: {difference or agreement}")
    return reports


def _check_bundle(args: argparse.Namespace, program: Program, suites: dict[str, list[Case]]) -> bool:
    reports = [report for method, cases in suites.items() for report in _check_suite(args, program, method, cases)]
    first = next((report["difference"] for report in reports if report["difference"]), None)
    if args.json:
        compared = sum(report["compared"] for report in reports)
        print_json({"ok": not first, "compared": compared, "difference": first, "cases": reports})
    return not first


def run(args: argparse.Namespace) -> int:
    if args.firmware:
        return 0 if check_update(args) else 1
    if args.name:
        raise Error("--name picks a model of a folder, so it needs --firmware")
    program = options.loaded(args)
    suites = {} if args.input else bundled_cases(contents(args.model))
    chosen = {method: cases for method, cases in suites.items() if args.method in (None, method)}
    agrees = _check_bundle(args, program, chosen) if chosen else _check_inputs(args, program)
    return 0 if agrees else 1
