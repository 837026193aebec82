"""Pteron on a network's XNNPACK export beside its plain one: time on the host, and instructions and RAM on an M4.

python benchmarks/delegated.py [host] [board]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import runtimes
from exports import exported
from timing import interleaved, print_header, print_row

import pteron
from pteron.firmware import BOARDS, Image, Invocation, Library

KINDS = {"plain": "pte", "delegated": "xnnpack.pte"}
BOARD = BOARDS["mps2-an386"]


def host() -> None:
    print_header("network", "plain, ms", "delegated, ms", "ratio")
    for name in "mobilenet_v2", "resnet18", "minilm":
        runs = {label: runtimes.in_pteron(name, kind) for label, kind in KINDS.items()}
        runtimes.check(name, runs)
        times = interleaved(runs, seconds=0.7)
        print_row(name, *times.values(), times["delegated"] / times["plain"])


def board() -> None:
    print_header("int8 DS-CNN", "instructions", "RAM bytes", "code bytes", "largest error")
    *inputs, answer = np.load(exported("ds_cnn", "int8.npz")).values()
    for label, kind in KINDS.items():
        library = Library(pteron.optimize(exported("ds_cnn", f"int8.{kind}"), target=BOARD.target))
        with tempfile.TemporaryDirectory() as folder:
            image = Image(library, BOARD, Path(folder), [Invocation(inputs, "forward")])
            (call,) = image.run().calls
            error = float(abs(call.outputs[0] - answer).max() / abs(answer).max())
            print_row(label, call.instructions, image.ram_bytes, image.code_bytes, error)


if __name__ == "__main__":
    for part in host, board:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
