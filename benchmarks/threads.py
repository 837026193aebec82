"""Two threads beside one, in milliseconds.

    python benchmarks/threads.py [NETWORK ...]

The last column is what this machine gives two runs that share nothing, which threads can hardly beat.
"""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import runtimes
from timing import interleaved, print_header, print_row


def measure(name: str, pool: ThreadPoolExecutor) -> None:
    one, two, other = runtimes.in_pteron(name), runtimes.in_pteron(name, threads=2), runtimes.in_pteron(name)
    runtimes.check(name, {"one": one, "two": two})
    np.testing.assert_array_equal(one(), two())

    def apart() -> None:
        started = pool.submit(other)
        one()
        started.result()

    times = interleaved({"one": one, "two": two, "apart": apart}, seconds=3.0)
    print_row(name, times["one"], times["two"], times["one"] / times["two"], 2 * times["one"] / times["apart"])


if __name__ == "__main__":
    print_header("network", "one thread", "two threads", "speed-up", "two separate runs")
    with ThreadPoolExecutor(1) as worker:
        for network in sys.argv[1:] or ["mobilenet_v2", "resnet18", "minilm"]:
            measure(network, worker)
