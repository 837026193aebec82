"""Time a program, and each of its operators. With no input, it makes its own.

pteron bench model.pte --seconds 2 --trace trace.json
"""

import argparse
import json
import statistics
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from ...errors import Error
from ...files import write_atomically
from ...runner.engines import NativeEngine
from ...runner.profile import Event, profile
from .. import options
from ..report import print_json, print_table, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_call(parser)
    parser.add_argument("--seconds", type=float, default=1.0, help="how long to measure (default: 1)")
    parser.add_argument("--trace", type=Path, metavar="TRACE.json", help="write one run as a trace that Perfetto opens")


def _by_operator(events: list[Event]) -> list[dict[str, Any]]:
    groups = defaultdict(list)
    for event in events:
        groups[event.name].append(event.seconds * 1e3)
    rows = [{"name": name, "calls": len(times), "ms": sum(times)} for name, times in groups.items()]
    return sorted(rows, key=lambda row: -sum(groups[str(row["name"])]))


def _trace(events: list[Event]) -> bytes:
    spans, start = [], 0.0
    for event in events:
        details = {"instruction": event.instruction, "tensors": event.tensors}
        spans.append(
            {
                "name": event.name,
                "ph": "X",
                "pid": 1,
                "tid": 1,
                "ts": start,
                "dur": event.seconds * 1e6,
                "args": details,
            }
        )
        start += event.seconds * 1e6
    return json.dumps({"traceEvents": spans}).encode()


def run(args: argparse.Namespace) -> int:
    if args.trace and args.kernels == "reference":
        raise Error("--trace times the C kernels, so they cannot be the reference")
    program = options.loaded(args)
    inputs = options.inputs_or_made_up(args, program)
    program.run(*inputs, method=args.method)
    times: list[float] = []
    end = time.perf_counter() + args.seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        program.run(*inputs, method=args.method)
        times.append((time.perf_counter() - start) * 1e3)
    report: dict[str, Any] = {
        "runs": len(times),
        "median_ms": statistics.median(times),
        "min_ms": min(times),
        "operators": [],
    }
    engine = program._engine(args.method)
    if isinstance(engine, NativeEngine):
        events = profile(engine, program._model.methods[args.method], inputs, repeats=min(len(times), 30))
        report["operators"] = _by_operator(events)
        report["memory_bytes"] = {part: getattr(engine.method.need, part) for part in ("planned", "scratch")}
        if args.trace:
            write_atomically(args.trace, _trace(events))
    if args.json:
        print_json(report)
        return 0
    say(f"{args.method}: median {report['median_ms']:.4g} ms, best {report['min_ms']:.4g} ms, over {len(times):,} runs")
    if total := sum(row["ms"] for row in report["operators"]):
        say("memory: {planned:,} bytes planned, and at least {scratch:,} of scratch".format(**report["memory_bytes"]))
        say()
        rows = [
            (row["name"], row["calls"], f"{row['ms']:.4f}", f"{row['ms'] / total:.1%}") for row in report["operators"]
        ]
        print_table(["operator", ">calls", ">ms", ">share"], rows)
    return 0
