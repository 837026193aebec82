"""Time a program and each of its operators, and say which calls are slow and why. With no input, it makes its own.

pteron bench model.pte --seconds 2 --trace trace.json
"""

import argparse
import json
import statistics
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...compiler.slow_paths import slow_paths
from ...compiler.targets import find_target, target_for_kernels
from ...errors import Error
from ...files import write_atomically
from ...runner.engines import NativeEngine
from ...runner.peak import Peak, measure_peak
from ...runner.profile import Event, profile
from ...runner.program import Program
from .. import options
from ..report import print_json, print_table, say

Row = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_call(parser)
    parser.add_argument("--seconds", type=float, default=1.0, help="how long to measure (default: 1)")
    parser.add_argument("--trace", type=Path, metavar="TRACE.json", help="write one run as a trace that Perfetto opens")


def _milliseconds(events: Sequence[Event]) -> float:
    return 1e3 * sum(event.seconds for event in events)


def _by_operator(events: Sequence[Event], peak: Peak) -> list[Row]:
    groups = defaultdict(list)
    for event in events:
        groups[event.name].append(event)
    return [
        {"name": name, "calls": len(group), "ms": _milliseconds(group), "share_of_peak": peak.share_of(group)}
        for name, group in sorted(groups.items(), key=lambda item: -_milliseconds(item[1]))
    ]


def _by_reason(events: Sequence[Event], reasons: dict[int, str]) -> list[Row]:
    groups = defaultdict(list)
    for event in events:
        if event.instruction in reasons:
            groups[event.name, reasons[event.instruction]].append(event)
    return [
        {
            "name": name,
            "instructions": sorted({event.instruction for event in group}),
            "ms": _milliseconds(group),
            "reason": reason,
        }
        for (name, reason), group in sorted(groups.items(), key=lambda item: -_milliseconds(item[1]))
    ]


def _trace(events: Sequence[Event]) -> bytes:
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


def _time_calls(program: Program, inputs: Sequence[Any], args: argparse.Namespace) -> Row:
    program.run(*inputs, method=args.method)
    times: list[float] = []
    end = time.perf_counter() + args.seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        program.run(*inputs, method=args.method)
        times.append((time.perf_counter() - start) * 1e3)
    return {"runs": len(times), "median_ms": statistics.median(times), "min_ms": min(times), "operators": []}


def _details(program: Program, engine: NativeEngine, events: Sequence[Event], args: argparse.Namespace) -> Row:
    peak = Peak(*(rate * args.threads for rate in measure_peak(args.kernels)))
    target = find_target(target_for_kernels(args.kernels))
    reasons = slow_paths(program._model.methods[args.method], target)
    need = engine.method.need
    return {
        "operators": _by_operator(events, peak),
        "slow_paths": _by_reason(events, reasons),
        "share_of_peak": peak.share_of(events),
        "peak_macs_per_second": {"float32": peak.floats, "int8": peak.integers},
        "memory_bytes": {"planned": need.planned, "scratch": need.scratch},
    }


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def _print_details(report: Row) -> None:
    planned, scratch = report["memory_bytes"].values()
    say(f"memory: {planned + scratch:,} bytes, of which {planned:,} are planned and {scratch:,} the least scratch")
    if report["share_of_peak"]:
        floats, integers = (rate / 1e9 for rate in report["peak_macs_per_second"].values())
        say(f"peak: {floats:.0f} G float32 or {integers:.0f} G int8 multiply-accumulates a second")
        say(f"the whole run reaches {_percent(report['share_of_peak'])} of that")
    say()
    total = sum(row["ms"] for row in report["operators"])
    rows = [
        (row["name"], row["calls"], f"{row['ms']:.4f}", f"{row['ms'] / total:.1%}", _percent(row["share_of_peak"]))
        for row in report["operators"]
    ]
    print_table(["operator", ">calls", ">ms", ">share", ">of peak"], rows)
    say()
    say("These calls took a slow path:" if report["slow_paths"] else "No call took a known slow path.")
    for row in report["slow_paths"]:
        first, *others = row["instructions"]
        where = f"instruction {first}" + (f" and {len(others)} more" if others else "")
        say(f"  {row['ms'] / total:5.1%} in {row['name']}, {where}: {row['reason']}")


def run(args: argparse.Namespace) -> int:
    if args.trace and args.kernels == "reference":
        raise Error("--trace times the C kernels, so they cannot be the reference")
    program = options.loaded(args)
    inputs = options.inputs_or_made_up(args, program)
    report = _time_calls(program, inputs, args)
    engine = program._engine(args.method)
    if isinstance(engine, NativeEngine):
        events = profile(engine, program._model.methods[args.method], inputs, repeats=min(report["runs"], 30))
        report |= _details(program, engine, events, args)
        if args.trace:
            write_atomically(args.trace, _trace(events))
    if args.json:
        print_json(report)
        return 0
    say("{}: median {median_ms:.4g} ms, best {min_ms:.4g} ms, over {runs:,} runs".format(args.method, **report))
    if report["operators"]:
        _print_details(report)
    return 0
