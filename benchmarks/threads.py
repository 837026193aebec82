"""Two threads beside one, in milliseconds.

python benchmarks/threads.py [NETWORK ...]
"""

import sys

import numpy as np
import runtimes
from timing import interleaved, print_header, print_row


def main(names: list[str]) -> None:
    print_header("network", "one thread", "two threads", "speed-up")
    for name in names:
        runs = {"one": runtimes.in_pteron(name), "two": runtimes.in_pteron(name, threads=2)}
        runtimes.check(name, runs)
        np.testing.assert_array_equal(runs["one"](), runs["two"]())
        times = interleaved(runs, seconds=1.0)
        print_row(name, times["one"], times["two"], times["one"] / times["two"])


if __name__ == "__main__":
    main(sys.argv[1:] or ["mobilenet_v2", "resnet18", "minilm"])
