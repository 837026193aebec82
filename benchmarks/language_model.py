"""A language model in Pteron beside ExecuTorch with XNNPACK: speed, memory, start-up, and agreement.

    python benchmarks/language_model.py MODEL.pte --tokenizer FOLDER [--plain OTHER.pte]

MODEL.pte is a standard export with a context of more than 1,024 tokens. OTHER.pte is the same model exported with no
custom operators, which only Pteron runs here.
"""

import argparse
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from timing import interleaved, print_header, print_row

import pteron
from pteron.generation.language_model import LanguageModel
from pteron.generation.tokenizer import Tokenizer
from pteron.ir.graph import Call, tensors_in

PROMPT, POSITIONS = 128, (64, 1024)
COMPARED = 512  # positions
TEXT = Path(__file__).parents[1] / "docs/design/overview.md"
QUESTION = "What is the capital of France?"
SECONDS = 2.0  # for each runtime in each row
MB = 1e6

Forward = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Runner:
    """Both runtimes get the same calls, at any position."""

    def __init__(self, forward: Forward, piece: int, takes_each_position: bool) -> None:
        self.forward, self.piece, self.takes_each_position = forward, piece, takes_each_position

    def feed(self, tokens: Sequence[int], start: int = 0) -> int:
        """The likeliest token after these."""
        for first in range(0, len(tokens), self.piece):
            piece = tokens[first : first + self.piece]
            positions = start + first + np.arange(len(piece) if self.takes_each_position else 1)
            scores = self.forward(np.array([piece]), positions)
        return int(scores.reshape(-1, scores.shape[-1])[-1].argmax())


def convention(program: pteron.Program) -> tuple[int, bool]:
    return LanguageModel(program).piece, program._engine("forward").declared[1].shape != (1,)


def in_pteron(program: pteron.Program) -> Runner:
    return Runner(lambda *inputs: program.run(*inputs)[0], *convention(program))


def import_executorch() -> None:
    """Its runtime must come before the libraries that register kernels with it."""
    for module in "extension.pybindings.portable_lib", "extension.llm.custom_ops.custom_ops", "kernels.quantized":
        __import__(f"executorch.{module}")


def in_executorch(path: Path, threads: int, piece: int, takes_each_position: bool) -> Runner:
    import_executorch()
    import torch
    from executorch.extension.pybindings import portable_lib

    portable_lib._unsafe_reset_threadpool(threads)
    torch.set_num_threads(threads)
    module = portable_lib._load_for_executorch(str(path))

    def forward(*inputs: np.ndarray) -> np.ndarray:
        return module.forward(list(map(torch.from_numpy, inputs)))[0].float().numpy()

    return Runner(forward, piece, takes_each_position)


def bandwidth(threads: int) -> float:
    """The bytes a second that so many threads read from an array far larger than the caches, at best."""
    parts, seconds = np.split(np.ones(1 << 28, np.int32), threads), []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(8):
            start = time.perf_counter()
            list(pool.map(np.max, parts))
            seconds.append(time.perf_counter() - start)
    return sum(part.nbytes for part in parts) / min(seconds)


def bytes_per_token(program: pteron.Program, position: int) -> float:
    """The constants but for tables that are looked up, and the filled part of the cache."""
    method = program._model.methods["forward"]
    calls = [node for node in method.nodes if isinstance(node, Call) and "embedding" not in node.op]
    weights = sum(x.nbytes for x in set(tensors_in([call.args for call in calls])) if x.constant)
    cache = sum(x.nbytes for x in method.tensors() if x.state)
    return weights + cache * position / LanguageModel(program).context


def compare_speed(args: argparse.Namespace, tokens: list[int], threads: int, peak: float) -> None:
    program = pteron.load(args.model, threads=threads)
    runners = {"ours": in_pteron(program), "theirs": in_executorch(args.model, threads, *convention(program))}
    if args.plain:
        runners["plain"] = in_pteron(pteron.load(args.plain, threads=threads))
    for runner in runners.values():
        runner.feed(tokens[: max(POSITIONS)])
    rows = [(f"decoding at {start:,}", start, 1) for start in POSITIONS] + [(f"prompt of {PROMPT}", 0, PROMPT)]
    for label, start, count in rows:
        runs = {name: partial(each.feed, tokens[start : start + count], start) for name, each in runners.items()}
        speeds = {name: 1e3 * count / ms for name, ms in interleaved(runs, SECONDS).items()}
        ours, theirs = speeds["ours"], speeds["theirs"]
        share = f"{bytes_per_token(program, start) * ours / peak:.0%}" if count == 1 else None
        plain = [speeds["plain"], speeds["plain"] / ours] if args.plain else []
        print_row(label, threads, ours, theirs, ours / theirs, share, *plain)


def agreement(saved: Path, original: Path, tokens: list[int]) -> float:
    program = pteron.load(saved)
    ours, theirs = in_pteron(program), in_executorch(original, 1, *convention(program))
    return statistics.mean(ours.feed([token], at) == theirs.feed([token], at) for at, token in enumerate(tokens))


def resident(field: str) -> float:
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / MB


def footprint(path: Path, tokens: list[int], theirs: tuple[int, bool] | None) -> tuple[float, float, float]:
    """In a new process: the seconds to load, the peak of resident megabytes, and how far that is above the imports."""
    if theirs:
        import_executorch()
    before, start = resident("VmRSS"), time.perf_counter()
    runner = in_executorch(path, 1, *theirs) if theirs else in_pteron(pteron.load(path))
    runner.feed(tokens[:1])
    seconds = time.perf_counter() - start
    runner.feed(tokens[1:], 1)
    return seconds, resident("VmHWM"), resident("VmHWM") - before


def compare_memory(saved: Path, original: Path, tokens: list[int]) -> None:
    print_header("", "seconds to load and run once", "peak MB", "of which after the imports")
    theirs = convention(pteron.load(saved))
    cases = ("Pteron", original, None), ("Pteron, saved file", saved, None), ("ExecuTorch", original, theirs)
    for label, path, calling in cases:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            print_row(label, *process.submit(footprint, path, tokens, calling).result())


def first_token_seconds(saved: Path, tokenizer: Path) -> float:
    """From the start of the command to its first byte. A first run fills the caches of files and of bytecode."""
    command = [sys.executable, "-m", "pteron", "generate", saved, "--tokenizer", tokenizer, "--prompt", QUESTION]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(saved.parent)}
    pipes, seconds = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}, []
    for _ in range(6):
        start = time.perf_counter()
        with subprocess.Popen([*command, "--max-tokens", "1"], env=environment, **pipes) as process:
            process.stdout.read(1)
            seconds.append(time.perf_counter() - start)
            problem = process.communicate()[1]
        if process.returncode:
            sys.exit(problem.decode())
    return statistics.median(seconds[1:])


def main(args: argparse.Namespace, saved: Path) -> None:
    saved.write_bytes(pteron.optimize(args.model))
    vocabulary = LanguageModel(pteron.load(saved)).vocabulary_size  # a model that was cut down may have a smaller one
    tokens = [token % vocabulary for token in Tokenizer(args.tokenizer, chat=False).encode(TEXT.read_text())]
    peaks = {threads: bandwidth(threads) for threads in (1, 2)}
    print(f"Memory is read at {peaks[1] / 1e9:.1f} GB/s on one thread, and {peaks[2] / 1e9:.1f} on two.\n")
    plain = ["no custom operators", "over Pteron's"] if args.plain else []
    print_header("tokens a second", "threads", "Pteron", "ExecuTorch", "ratio", "share of bandwidth", *plain)
    for threads, peak in peaks.items():
        compare_speed(args, tokens, threads, peak)
    print()
    compare_memory(saved, args.model, tokens[: max(POSITIONS)])
    share = agreement(saved, args.model, tokens[:COMPARED])
    print(f"\nThe top choice is ExecuTorch's at {share:.1%} of {COMPARED} positions.")
    print(f"The saved file gives its first token after {first_token_seconds(saved, args.tokenizer):.2f} s.")
    print(QUESTION, "".join(pteron.generate(saved, QUESTION, args.tokenizer, max_tokens=40)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("--tokenizer", type=Path, required=True)
    parser.add_argument("--plain", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder, "optimized.pte"))
