"""The time and the memory that `pteron.load` takes for large files, as exported and as the optimizer saves them.

python benchmarks/loading_files.py [MODEL.pte ...]

With no file, it makes one whose 60 methods share a matrix of 16 MB. It asks Linux for the memory in use.
"""

import importlib
import multiprocessing
import re
import signal
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from timing import print_header, print_row

import pteron
from pteron import formats
from pteron.compiler.plan import plan
from pteron.ir.builder import Builder
from pteron.ir.graph import Method, Model, Tensor

SAMPLE_SECONDS = 0.002


def unmapped_bytes() -> int:
    return 1024 * int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(path: Path) -> tuple[float, int]:
    """The processor's seconds, and the most bytes that it took beside the file's own pages. Imports do not count."""
    importlib.import_module("pteron.runner.optimizing")
    samples = [unmapped_bytes()]
    signal.signal(signal.SIGPROF, lambda *_: samples.append(unmapped_bytes()))
    signal.setitimer(signal.ITIMER_PROF, SAMPLE_SECONDS, SAMPLE_SECONDS)
    start = time.thread_time()
    program = pteron.load(path)
    seconds = time.thread_time() - start
    signal.setitimer(signal.ITIMER_PROF, 0)
    samples.append(unmapped_bytes())
    del program
    return seconds, max(samples) - samples[0]


def in_new_process(path: Path) -> tuple[float, int]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, path).result()


def many_methods(path: Path) -> Path:
    weight, methods = np.random.default_rng(0).random((2048, 2048), np.float32), {}
    for name in map(str, range(60)):
        b, x = Builder(), Tensor(weight.dtype, (1, len(weight)))
        methods[name] = Method(name, [x], [b.call("aten::mm.out", x, b.constant(weight))], b.nodes)
    path.write_bytes(formats.write(plan(Model(methods))))
    return path


def main(paths: list[Path], saved: Path) -> None:
    print_header("file", "MB", "seconds", "peak over the file's size", "saved: seconds", "peak MB")
    for path in paths:
        saved.write_bytes(pteron.optimize(path))
        (seconds, peak), (saved_seconds, saved_peak) = in_new_process(path), in_new_process(saved)
        size = path.stat().st_size
        print_row(path.stem, size / 1e6, seconds, peak / size, saved_seconds, saved_peak / 1e6)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(list(map(Path, sys.argv[1:])) or [many_methods(Path(folder, "60 methods.pte"))], Path(folder, "saved.pte"))
