"""Each operator on a million contiguous float32 elements, on one thread, beside ExecuTorch on the same file.

    python benchmarks/operators.py [OPERATOR ...] [--seconds S] [--show N] [--variants]

It lists those where Pteron's lead is smallest. An operator that ExecuTorch lacks or gets wrong is left out.
With --variants, it times other shapes and arguments instead.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from operator_calls import CALLS
from operator_variants import variants
from runtimes import executorch_file
from timing import interleaved, print_header, print_mean, print_row

import pteron
from pteron.conformance.program import build, flatten
from pteron.conformance.selection import select_operators
from pteron.conformance.trial import Trial
from pteron.formats import write
from pteron.ir.graph import Model


def measure(op: str, variant: int | None, seconds: float) -> tuple[str, dict[str, float]] | None:
    """Both sides copy their inputs in and their outputs out."""
    trial = Trial(
        CALLS[op] if variant is None else list(variants(op))[variant], np.dtype(np.float32), seed=0, as_written=True
    )
    built = build(trial)
    inputs = [array.copy() for array in built.inputs(trial)]

    def is_right(output: object) -> bool:
        wanted = flatten(trial.results)[0]
        return not trial.has_fixed_values or np.allclose(np.asarray(output), wanted, 1e-3, 1e-3, equal_nan=True)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "operator.pte")
        path.write_bytes(write(Model({"forward": built.method})))
        program = pteron.load(path, optimize=False)
        assert is_right(program.run(*inputs)[0]), op
        try:
            theirs = executorch_file(path, inputs)
            if not is_right(theirs()):
                return None
        except RuntimeError:
            return None
        times = interleaved({"pteron": lambda: program.run(*inputs), "executorch": theirs}, seconds)
        return op if variant is None else str(trial), times


def main() -> None:
    from executorch.extension.pybindings import portable_lib

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*")
    parser.add_argument("--seconds", type=float, default=0.4)
    parser.add_argument("--show", type=int, default=10)
    parser.add_argument("--variants", action="store_true")
    args = parser.parse_args()
    known, rows, left_out = set(portable_lib._get_operator_names()), [], []
    ops = [op for op in select_operators(args.patterns, [], CALLS) if op in known]
    calls = [(op, k) for op in ops for k in (range(len(list(variants(op)))) if args.variants else [None])]
    for op, variant in calls:
        try:  # in a process of its own, since ExecuTorch aborts on some calls
            with ProcessPoolExecutor(1, get_context("fork")) as child:
                result = child.submit(measure, op, variant, args.seconds).result()
        except BrokenProcessPool:
            result = None
        if result:
            label, times = result
            rows.append((label, *times.values(), times["executorch"] / times["pteron"]))
        else:
            left_out.append(op)
    print_header("operator", "pteron, ms", "executorch, ms", "speed-up")
    for row in sorted(rows, key=lambda row: row[-1])[: args.show]:
        print_row(*row)
    print_mean(f"{len(rows)} calls", [row[-1] for row in rows])
    print("ExecuTorch refuses or gets wrong:", ", ".join(left_out) or "none")


if __name__ == "__main__":
    main()
