"""Working memory before and after the optimizer, in bytes: the plan, and the least scratch.

python benchmarks/memory.py MODEL.pte [MODEL.pte ...] [--target ISA]
"""

import argparse
import statistics
from pathlib import Path

import numpy as np
from timing import print_header, print_row

import pteron
from pteron import formats
from pteron.cli.arrays import made_up
from pteron.compiler.costs import costs


def check(original: bytes, optimized: bytes) -> None:
    inputs = made_up(formats.read(original).methods["forward"].inputs)
    results = (pteron.load(program, optimize=False).run(*inputs) for program in (original, optimized))
    for expected, found in zip(*results, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--target", default="host")
    args = parser.parse_args()
    print_header("Model", "As exported", "Optimized", "Ratio", "Of that, the plan", "Its lower bound")
    shares = []
    for path in args.models:
        original, optimized = path.read_bytes(), pteron.optimize(path, target=args.target)
        check(original, optimized)
        cost_before, cost = costs(original)["forward"], costs(optimized)["forward"]
        before, after = (each.planned_bytes + each.scratch_bytes for each in (cost_before, cost))
        shares.append(after / before)
        print_row(path.stem, before, after, shares[-1], cost.planned_bytes, cost.lower_bound_bytes)
    print(f"ratio: geometric mean {statistics.geometric_mean(shares):.2f}, most {max(shares):.2f}")


if __name__ == "__main__":
    main()
