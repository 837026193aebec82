"""Count the instructions of one float MFCC frame on the emulated Cortex-M4.

    python benchmarks/mfcc_frame.py

It is 512 samples, a Hann window, the magnitudes of their spectrum, 40 mel bands up to 4 kHz, their logarithms, and 10
cosine coefficients, as MLPerf Tiny's keyword spotter takes them.
"""

import tempfile
from pathlib import Path

import numpy as np
from timing import print_header, print_row

import pteron
from pteron import formats
from pteron.compiler.plan import plan
from pteron.firmware import BOARDS, Image, Invocation, Library
from pteron.ir.builder import Builder
from pteron.ir.graph import Method, Model, Tensor

RATE, FRAME, BANDS, COEFFICIENTS = 16_000, 512, 40, 10


def frame_program() -> bytes:
    edges = 700 * np.expm1(np.linspace(np.log1p(20 / 700), np.log1p(4000 / 700), BANDS + 2))
    edges = edges.round(6)  # the last lies on a frequency, whose weight must be zero whatever the host's last bits
    frequencies = np.fft.rfftfreq(FRAME, 1 / RATE)
    mel = np.stack([np.interp(frequencies, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)], axis=1)
    cosines = np.cos(np.outer(np.arange(BANDS) + 0.5, np.arange(COEFFICIENTS)) * np.pi / BANDS)

    b, samples = Builder(), Tensor(np.dtype(np.float32), (1, FRAME))
    x = b.call("aten::mul.out", samples, b.constant(np.hanning(FRAME), np.float32))
    x = b.call("aten::abs.out", b.call("aten::_fft_r2c.out", x, [1], 0, True))
    x = b.call("aten::mm.out", x, b.constant(mel, np.float32))
    x = b.call("aten::log.out", b.call("aten::add.out", x, b.constant(1e-6, np.float32)))
    x = b.call("aten::mm.out", x, b.constant(cosines, np.float32))
    return formats.write(plan(Model({"forward": Method("forward", [samples], [x], b.nodes)})))


def main() -> None:
    board = BOARDS["mps2-an386"]
    library = Library(pteron.optimize(frame_program(), target=board.target))
    sound = np.random.default_rng(0).standard_normal((1, FRAME), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        (call,) = Image(library, board, Path(folder), [Invocation([sound])], profile=True).run().calls
    print_header("Operator", "Instructions")
    for at, node in enumerate(formats.instructions(library.model.methods["forward"])):
        print_row(f"`{node.op}`", call.steps[at])
    print_row("All", call.instructions)


if __name__ == "__main__":
    main()
