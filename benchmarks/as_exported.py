"""The same unoptimized file in Pteron and in ExecuTorch, and a 512 x 512 x 512 product beside NumPy's BLAS.

python benchmarks/as_exported.py
"""

import numpy as np
import runtimes
from exports import TRAINING
from threadpoolctl import threadpool_limits
from timing import interleaved, print_header, print_mean, print_row

import pteron
from pteron.native import aligned_bytes

SIZE = 512


def networks() -> None:
    print_header("network", "pteron, ms", "executorch, ms", "speed-up")
    speedups = []
    for name in "ds_cnn", "resnet8", "mobilenet_v1", TRAINING:
        runs = {"pteron": runtimes.in_pteron(name, optimize=False), "executorch": runtimes.in_executorch(name)}
        runtimes.check(name, runs)
        times = interleaved(runs, seconds=1.0)
        speedups.append(times["executorch"] / times["pteron"])
        print_row(name, *times.values(), speedups[-1])
    print_mean("pteron", speedups)


def product() -> None:
    """BLAS is at its best with aligned operands and an output that exists already, so both sides get those."""
    a, b, ours, theirs = aligned_bytes(4 * SIZE * SIZE * 4).view(np.float32).reshape(4, SIZE, SIZE)
    a[:], b[:] = np.random.default_rng(0).standard_normal((2, SIZE, SIZE))
    runs = {"pteron": lambda: pteron.ops.mm(a, b, out=ours), "numpy": lambda: np.matmul(a, b, out=theirs)}
    with threadpool_limits(1):
        times = interleaved(runs, seconds=1.0)
    np.testing.assert_allclose(ours, theirs, atol=1e-3)
    rates = ", ".join(f"{label} {2 * SIZE**3 / time / 1e6:.0f} GFLOPS" for label, time in times.items())
    print(f"{SIZE}^3 product: {rates}, which is {times['numpy'] / times['pteron']:.0%}")


if __name__ == "__main__":
    networks()
    product()
