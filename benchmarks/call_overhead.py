"""One call of a one-operator program from Python, beside ExecuTorch, in microseconds.

python benchmarks/call_overhead.py
"""

import tempfile
from pathlib import Path

import numpy as np
import runtimes
from timing import interleaved

import pteron
from pteron import formats
from pteron.compiler.plan import plan
from pteron.ir.graph import Call, Method, Model, Tensor

CALLS = 100


def main() -> None:
    x, y, total = (Tensor(np.dtype(np.float32), (8,)) for _ in range(3))
    method = Method("forward", [x, y], [total], [Call("aten::add.out", [x, y, 1, total])])
    a, b = np.random.default_rng(0).random((2, 8), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "add.pte")
        path.write_bytes(formats.write(plan(Model({"forward": method}))))
        program, peer = pteron.load(path), runtimes.executorch_file(path, [a, b])
        np.testing.assert_array_equal([program.run(a, b)[0], peer()], [a + b] * 2)
        runs = {
            "pteron": lambda: [program.run(a, b) for _ in range(CALLS)],
            "executorch": lambda: [peer() for _ in range(CALLS)],
        }
        for label, time in interleaved(runs, seconds=1.0).items():
            print(f"{label}: {time * 1e3 / CALLS:.2f} us")


if __name__ == "__main__":
    main()
