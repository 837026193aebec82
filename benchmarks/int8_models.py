"""Whole int8 models: instructions, RAM and flash on the boards, and milliseconds beside ExecuTorch + XNNPACK.

    python benchmarks/int8_models.py boards [MODEL.pte ...] [--board mps2-an386 ...] [--float-io]
    python benchmarks/int8_models.py host

With no files it exports its own. An image's outputs must have the same bytes as this machine's, and those the
same as NumPy's. "Steps" are the distance from PyTorch's float arithmetic, which a deep random network amplifies.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import runtimes
from exports import exported
from timing import interleaved, print_header, print_mean, print_row

import pteron
from pteron.cli.arrays import made_up
from pteron.firmware import BOARDS, Image, Invocation, Library

CONVOLUTIONAL = "ds_cnn", "resnet8", "mobilenet_v1"


def on_boards(paths: list[Path], boards: list[str], int8_io: bool) -> None:
    print_header("model", "board", "instructions", "RAM", "stack", "code", "model", "model / stock file")
    for name in boards:
        board = BOARDS[name]
        with tempfile.TemporaryDirectory() as folder:
            for path in paths:
                library = Library(pteron.optimize(path, target=board.target, int8_io=int8_io))
                inputs = made_up(pteron.load(path, optimize=False)._engine("forward").declared)
                host = pteron.load(path, int8_io=int8_io)
                inputs = [q.quantize(x) if q else x for q, x in zip(host.quantization()[0], inputs, strict=True)]
                image = Image(library, board, Path(folder), [Invocation(inputs)])
                ran = image.run()
                for found, expected in zip(ran.calls[0].outputs, host.run(*inputs), strict=True):
                    assert found.tobytes() == expected.tobytes(), f"{path.name} differs on {name}"
                sizes = image.ram_bytes, ran.stack_bytes, image.code_bytes, library.model_bytes
                print_row(path.stem, name, ran.calls[0].instructions, *sizes, library.model_bytes / path.stat().st_size)


def on_host(seconds: float) -> None:
    ours = {name: runtimes.on_each_table(name, "int8.pte") for name in CONVOLUTIONAL}
    best, *others = ours[CONVOLUTIONAL[0]]
    print_header("network", best, *others, "xnnpack", f"xnnpack / {best}", "pteron's steps", "xnnpack's steps")
    speedups = []
    for name, tables in ours.items():
        expected = runtimes.in_pteron(name, "int8.pte", kernels="reference")()
        for label, run in tables.items():
            np.testing.assert_array_equal(run(), expected, err_msg=f"{name}: {label}")
        runs = {**tables, "xnnpack": runtimes.in_executorch(name, "int8.xnnpack.pte")}
        *_, answer = np.load(exported(name, "int8.npz")).values()
        step = pteron.load(exported(name, "int8.pte"), int8_io=True).quantization()[1][0].scale
        errors = [round(np.abs(np.asarray(runs[label]()) - answer).max() / step) for label in (best, "xnnpack")]
        times = interleaved(runs, seconds)
        speedups.append(times["xnnpack"] / times[best])
        print_row(name, *times.values(), speedups[-1], *errors)
    print_mean("pteron", speedups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("where", choices=("boards", "host"))
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--board", nargs="+", choices=BOARDS, default=["mps2-an386", "mps3-an547", "virt"])
    parser.add_argument("--float-io", action="store_true", help="keep the conversions at both ends")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each runtime on each network")
    args = parser.parse_args()
    if args.where == "host":
        on_host(args.seconds)
    else:
        paths = args.models or [exported(name, "int8.pte") for name in (*CONVOLUTIONAL, "autoencoder")]
        on_boards(paths, args.board, not args.float_io)


if __name__ == "__main__":
    main()
