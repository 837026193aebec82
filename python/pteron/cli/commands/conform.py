"""Test each kernel against its NumPy reference, in a one-operator program.

    pteron conform
    pteron conform add 'max_pool*' --dtype float16 --draws 5 --seed 1
    pteron conform --library libmine.so --junit report.xml
    pteron conform --family pooling --export cases/
    pteron conform --against torch
    pteron conform --board microbit aarch64 --draws 0

Each case runs as written, with special values, in other dim orders and shapes, and with random changes. Both
sides must then refuse the call, or agree.
"""

import argparse
import contextlib
import functools
import importlib.util
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from ...dtypes import select
from ...errors import Error
from ...files import write_atomically
from ...firmware.trials import PROCESSORS
from ...manifest import RUNNABLE
from ..report import print_json, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("patterns", nargs="*", metavar="OPERATOR", help="such as add, add.out or 'aten::add*'")
    parser.add_argument("--family", nargs="+", action="extend", default=[], help="only these families")
    parser.add_argument("--dtype", nargs="+", action="extend", default=[], help="only these dtypes or kinds of dtype")
    parser.add_argument("--draws", type=int, default=1, help="rounds of random trials; 0 runs only the written cases")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", type=int, default=3, metavar="N", help="failures to print for each operator")
    parser.add_argument("--json", action="store_true", help="report as JSON")
    parser.add_argument("--junit", type=Path, metavar="FILE.xml", help="also write a JUnit report")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--library", type=Path, metavar="LIB.so", help="test your own kernels instead")
    mode.add_argument("--board", nargs="+", choices=PROCESSORS, help="run the kernels in QEMU instead")
    mode.add_argument("--against", choices=["torch"], help="test the references against PyTorch instead")
    mode.add_argument("--export", type=Path, metavar="DIR", help="write the trials as .pte, .npz and .json instead")


def _mode(args: argparse.Namespace, machines: Any) -> tuple[Callable[[Any], None], Callable[[Any], bool], list[str]]:
    """What to do with a trial, whether that applies to it, and the operators on offer."""
    from ...conformance import export, host, kernels, library

    if machines:
        return functools.partial(kernels.check, machines), bool, list(RUNNABLE)
    if args.against:
        if not importlib.util.find_spec("torch"):
            raise Error("--against torch needs PyTorch: pip install 'pteron[torch]'")
        os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")  # odd arguments make it warn by the thousand
        from ...conformance import pytorch

        return pytorch.check, pytorch.applies, list(RUNNABLE)
    if args.export:
        args.export.mkdir(parents=True, exist_ok=True)
        return functools.partial(export.export, args.export), export.applies, list(RUNNABLE)
    table, names = library.load_operators(args.library) if args.library else (None, list(RUNNABLE))
    return functools.partial(kernels.check, functools.partial(host.run, operators=table)), bool, names


def _with_progress(operators: list[str]) -> Iterator[str]:
    """The bar has no thread of its own, since trials run in forked processes."""
    console = Console(stderr=True)
    with Progress(
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not console.is_terminal,
    ) as progress:
        yield from progress.track(operators, description="Operators")


def run(args: argparse.Namespace) -> int:
    from ...conformance import board, selection

    if not args.board:
        return _run(args)
    if sys.platform == "win32":
        raise Error("--board talks to QEMU through POSIX pipes, which Windows lacks: run it in WSL")
    selection.select_operators(args.patterns, args.family, list(RUNNABLE))  # a bad name fails before the long build
    with tempfile.TemporaryDirectory() as folder:
        machines = board.Machines([PROCESSORS[name] for name in args.board], Path(folder))
        with contextlib.closing(machines):
            return _run(args, machines)


def _run(args: argparse.Namespace, machines: Any = None) -> int:
    from ...conformance import isolate, report, selection, variants

    if unknown := [name for name in args.dtype if not select(name)]:
        raise Error(f"there is no dtype {unknown[0]}")
    if args.draws < 0:
        raise Error(f"--draws is {args.draws}, but must not be negative")
    dtypes = select(",".join(args.dtype) or "all")
    check, applies, offered = _mode(args, machines)
    operators = selection.select_operators(args.patterns, args.family, offered)
    results = []
    for op in _with_progress(operators):
        start = time.perf_counter()
        trials = list(filter(applies, variants.trials(op, args.seed, args.draws, dtypes)))
        results.append(report.Result(op, len(trials), isolate.failures(check, trials), time.perf_counter() - start))
        if machines and results[-1].failures:
            machines.revive()
        for line in report.lines(results[-1], args.show) if results[-1].failures and not args.json else ():
            say(line)
    if not any(result.trials for result in results):
        raise Error("these filters leave no trial to run")
    if args.junit:
        write_atomically(args.junit, report.as_junit(results))
    if args.json:
        print_json(report.as_json(results))
    else:
        say(report.summary(results))
    return int(any(result.failures for result in results))
