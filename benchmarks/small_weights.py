"""Layers with small weights: milliseconds on this CPU, and instructions on the boards.

    python benchmarks/small_weights.py [minilm] [half] [half_models] [boards]

`minilm` runs MiniLM with dynamic int8 beside ExecuTorch + XNNPACK, on one file. `half` times a linear layer in
float16 and bfloat16 beside float32, and `half_models` does so for whole networks of the zoo.
`boards` counts the instructions of a dynamically quantized layer.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import runtimes
from exports import example, exported
from timing import print_header, print_row

import pteron
from pteron import formats
from pteron.compiler.plan import plan
from pteron.dtypes import BFLOAT16
from pteron.firmware import BOARDS, Image, Invocation, Library
from pteron.ir.builder import Builder
from pteron.ir.graph import Method, Model, Tensor

RNG = np.random.default_rng(0)
HALF_MODELS = {
    "bert": "float16",
    "vit": "bfloat16",
    "llama": "bfloat16",
    "resnet50": "float16",
    "efficientnet": "bfloat16",
}


def least_times(runs: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """In milliseconds of this thread, so that a busy machine adds little."""
    times: dict[str, list[float]] = {label: [] for label in runs}
    for _ in range(12):
        for label, run in runs.items():
            start = time.thread_time()
            run()
            times[label].append(1e3 * (time.thread_time() - start))
    return {label: min(each) for label, each in times.items()}


def linear(rows: int, depth: int, features: int, dtype: type | np.dtype = np.float32) -> bytes:
    """It takes up to so many rows."""
    b, x = Builder(), Tensor(np.dtype(dtype), (rows, depth), dynamic=True)
    y = b.call("aten::linear.out", x, b.constant(RNG.standard_normal((features, depth)), dtype))
    return formats.write(plan(Model({"forward": Method("forward", [x], [y], b.nodes)})))


def minilm() -> None:
    print_header("kernels", "ms", "SNR, dB")
    kind, answer = "dynamic.xnnpack.pte", example("minilm")[1]
    runs = {**runtimes.on_each_table("minilm", kind), "xnnpack": runtimes.in_executorch("minilm", kind)}
    for label, milliseconds in least_times(runs).items():
        error = np.linalg.norm(np.asarray(runs[label]()) - answer)
        print_row(label, milliseconds, float(20 * np.log10(np.linalg.norm(answer) / error)))


def half() -> None:
    print_header("rows of 576, to 1,536", "float32, ms", "float16 / float32", "bfloat16 / float32")
    programs = {dtype: pteron.load(linear(128, 576, 1536, dtype)) for dtype in (np.float32, np.float16, BFLOAT16)}
    for rows in 1, 8, 128:
        x = RNG.standard_normal((rows, 576))
        runs = {str(dtype): partial(program.run, x.astype(dtype)) for dtype, program in programs.items()}
        single, *halves = least_times(runs).values()
        print_row(rows, single, *(each / single for each in halves))


def half_models() -> None:
    print_header("network", "dtype", "float32, ms", "time / float32", "weights / float32")
    for name, dtype in HALF_MODELS.items():
        inputs = example(name)[0]
        wide, narrow = pteron.load(exported(name, "pte")), pteron.load(exported(name, f"{dtype}.pte"))
        halves = [x.astype(dtype) if x.dtype == np.float32 else x for x in inputs]
        times = least_times({"wide": partial(wide.run, *inputs), "narrow": partial(narrow.run, *halves)})
        print_row(
            name, dtype, times["wide"], times["narrow"] / times["wide"], weight_bytes(narrow) / weight_bytes(wide)
        )


def weight_bytes(program: pteron.Program) -> int:
    return sum(x.nbytes for x in program._model.methods["forward"].tensors() if x.constant)


def boards() -> None:
    depth, features, counts = 256, 256, (1, 8)
    print_header("Board", "Weights", "Per MAC, 1 row", "Per MAC, 8 rows", "Stack", "Code")
    calls = [Invocation([RNG.standard_normal((rows, depth), np.float32)]) for rows in counts]
    for board in BOARDS["mps2-an386"], BOARDS["mps3-an547"]:
        with tempfile.TemporaryDirectory() as folder:
            for weights in "int8", "int4":
                program = pteron.quantize(linear(max(counts), depth, features), weights=weights).program
                library = Library(pteron.optimize(program, target=board.target), scratch=1024)  # for a whole tile
                image = Image(library, board, Path(folder), calls)
                ran = image.run()
                for call, result in zip(calls, ran.calls, strict=True):
                    np.testing.assert_allclose(result.outputs[0], pteron.load(program).run(*call.inputs)[0], atol=1e-3)
                shares = (x.instructions / (rows * depth * features) for rows, x in zip(counts, ran.calls, strict=True))
                print_row(board.name, weights, *shares, ran.stack_bytes, image.code_bytes)


if __name__ == "__main__":
    for part in minilm, half, half_models, boards:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
