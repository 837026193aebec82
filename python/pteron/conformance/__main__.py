"""Run the conformance suite."""

import argparse
import fnmatch
import re
import sys

from ..manifest import OPERATORS
from .isolate import failures
from .variants import trials

parser = argparse.ArgumentParser()
parser.add_argument("patterns", nargs="*", default=["*"])
parser.add_argument("--family", action="append")
parser.add_argument("--against", choices=["torch"])
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--draws", type=int, default=1)
parser.add_argument("--show", type=int, default=3)
args = parser.parse_args()
from .pytorch import check  # noqa: E402

bad = 0
for name, op in OPERATORS.items():
    if op.family in (args.family or [op.family]) and any(
        fnmatch.fnmatch(n, p) for p in args.patterns for n in (name, *re.findall(r"::((\w+).*)", name)[0])
    ):
        chosen = trials(name, args.seed, args.draws)
        found = failures(check, chosen)
        bad += bool(found)
        if found or not chosen:
            print(f"{name}: {len(found)} of {len(chosen)} trials failed")
        for failure in list({re.sub(r"[-\d.]+", "", f.problem)[:60]: f for f in found[::-1]}.values())[: args.show]:
            print(f"  {failure.trial}\n    {failure.problem}")
print(f"{bad} operators failed")
sys.exit(bool(bad))
