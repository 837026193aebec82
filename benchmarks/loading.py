"""How the time and the memory of `pteron.load` grow, on graphs that are ten times as long.

python benchmarks/loading.py [GRAPH ...]
"""

import gc
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from timing import print_header, print_row

import pteron
from pteron import demo, formats

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.programs import Builder

SHORT = 15  # blocks


def linear(b: Any, x: Any) -> Any:
    rows = b.view(x, (8, 8))
    return b.view(b.addmm(b.constant((8,)), rows, b.permute_copy(b.constant((8, 8)), [1, 0])), x.shape)


def transformer(b: Any, blocks: int) -> Any:
    x = b.input((1, 8, 8))
    for _ in range(blocks):
        scores = b.mul_scalar(b.bmm(linear(b, x), b.permute_copy(linear(b, x), [0, 2, 1])), 0.01)
        mixed = b.gelu(linear(b, b.bmm(b.softmax(scores, -1, False), x)))
        x = b.native_layer_norm(b.add(x, b.mul_scalar(mixed, 0.01)), [8], None, None, 1e-5)[0]
    return x


def convolutional(b: Any, blocks: int) -> Any:
    x = b.input((1, 4, 6, 6))
    for _ in range(4 * blocks):
        y = b.convolution(x, b.constant((4, 4, 3, 3)), b.constant((4,)), [1, 1], [1, 1], [1, 1], False, [0, 0], 1)
        x = b.tanh(b.add(b.relu(b.mul(y, b.constant(np.float32(0.01)))), x))
    return x


def recurrent(b: Any, blocks: int) -> Any:
    """Every step's result lives until the end."""
    steps, weight = b.input((3 * blocks, 1, 8)), b.constant(np.eye(8, 16, dtype=np.float32) / 2)
    hidden = [b.constant((1, 8))]
    for step in range(3 * blocks):
        gate, new = b.split_copy_tensor(b.mm(hidden[-1], weight), 8, 1)
        hidden.append(b.tanh(b.add(b.mul(b.sigmoid(gate), new), b.select_copy_int(steps, 0, step))))
    return b.cat(hidden, 0)


def elementwise(b: Any, blocks: int) -> Any:
    """One buffer serves the whole chain, under ever new shapes."""
    x = first = b.input((1, 2, 4, 4))
    for _ in range(5 * blocks):
        x = b.add(b.view_copy(b.sin(b.view_copy(b.clone(x), [-1])), first.shape), first)
    return x


GRAPHS: dict[str, Callable[[Any, int], Any]] = {
    each.__name__: each for each in (transformer, convolutional, recurrent, elementwise)
}


def measure(name: str, blocks: int) -> tuple[int, float, float]:
    """The instructions, the processor's seconds, and the most megabytes that Python held."""
    b = Builder()
    result = GRAPHS[name](b, blocks)
    program = b.pte(result)
    gc.freeze()  # or the collector would go through the builder's graph again and again
    start = time.process_time()
    loaded = pteron.load(program)
    seconds = time.process_time() - start
    np.testing.assert_allclose(loaded.run(*b.sample_inputs())[0], b.samples[result], atol=1e-2)
    tracemalloc.start()
    pteron.optimize(program)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return len(formats.instructions(formats.read(program).methods["forward"])), seconds, peak / 1e6


def main(names: list[str]) -> None:
    pteron.load(demo.CLASSIFIER)  # which imports the compiler
    print_header("graph", "instructions", "seconds", "MB", "10x: seconds", "MB", "time ratio", "memory ratio")
    for name in names:
        short, long = measure(name, SHORT), measure(name, 10 * SHORT)
        print_row(name, *short, *long[1:], long[1] / short[1], long[2] / short[2])


if __name__ == "__main__":
    main(sys.argv[1:] or list(GRAPHS))
