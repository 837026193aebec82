"""Instructions for one int8 layer on emulated boards, as a ratio to CMSIS-NN's, or for one int16 layer.

python benchmarks/int8_layers.py [--boards m4 m55 m55-gcc rv32] [--int16]

Each count is a whole call of a one-layer program, and each output must have the reference's bytes.
"""

import argparse
import math
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from timing import print_header, print_row

import pteron
from pteron import formats
from pteron.compiler import Options
from pteron.compiler.layers import QUANTIZED_CONVOLUTION, QUANTIZED_LINEAR, window_arguments
from pteron.compiler.pack.quantized_weights import packed_call
from pteron.compiler.plan import plan
from pteron.firmware import BOARDS, Image, Invocation, Library
from pteron.ir.builder import Builder
from pteron.ir.fixed_point import scaling_rows
from pteron.ir.graph import Method, Model, Tensor
from pteron.ir.windows import Window


class Column(NamedTuple):
    title: str
    board: str
    compiler: str


COLUMNS = {
    "m4": Column("M4", "mps2-an386", "gcc"),
    "m55": Column("M55, Clang", "mps3-an547", "clang"),
    "m55-gcc": Column("M55, GCC", "mps3-an547", "gcc"),
    "rv32": Column("RV32", "virt", "gcc"),
}


class Shape(NamedTuple):
    name: str
    input: tuple[int, ...]
    weight: tuple[int, ...]
    stride: int = 1
    padding: tuple[int, int] = (0, 0)
    # CMSIS-NN at commit 99f736a6 and -Ofast: on the M4 with GCC 12, the M55 with Clang 19, and RV32 with GCC 12
    cmsis: tuple[int, int, int] | None = None


SHAPES = [
    Shape("conv 3x3, 32x32x16 to 16", (1, 16, 32, 32), (16, 16, 3, 3), 1, (1, 1), (5_487_499, 863_508, 12_652_656)),
    Shape("conv 1x1, 25x5x64 to 64", (1, 64, 25, 5), (64, 64, 1, 1), 1, (0, 0), (1_068_928, 190_725, 2_465_580)),
    Shape("depthwise 3x3, 25x5x64", (1, 64, 25, 5), (64, 1, 3, 3), 1, (1, 1), (599_616, 161_617, 1_118_360)),
    Shape("linear 640 to 128", (1, 640), (128, 640), 1, (0, 0), (161_125, 14_578, 445_812)),
    Shape("conv 10x4 /2, 49x10x1 to 64", (1, 1, 49, 10), (64, 1, 10, 4), 2, (5, 1), (1_111_179, 273_219, 1_814_740)),
    Shape("conv 3x3 /2, 31x29x3 to 13", (1, 3, 31, 29), (13, 3, 3, 3), 2, (1, 1)),
    Shape("conv 5x5 /3, 23x23x11 to 27", (1, 11, 23, 23), (27, 11, 5, 5), 3, (2, 2)),
    Shape("conv 1x1, 13x11x37 to 51", (1, 37, 13, 11), (51, 37, 1, 1)),
    Shape("depthwise 5x5 /2, 19x17x45", (1, 45, 19, 17), (45, 1, 5, 5), 2, (2, 2)),
    Shape("linear 3x333 to 77", (3, 333), (77, 333)),
]


def windows(shape: Shape) -> list[Window]:
    return [Window(taps, shape.stride, 1, pad, pad) for taps, pad in zip(shape.weight[2:], shape.padding, strict=False)]


def output_shape(shape: Shape) -> tuple[int, ...]:
    return shape.input[0], shape.weight[0], *map(Window.outputs, windows(shape), shape.input[2:])


def method(index: int, shape: Shape, isa: str, limits: np.iinfo) -> Method:
    """Scales differ by channel, no zero point is 0, and results spread over all levels."""
    rng, channels = np.random.default_rng(index), shape.weight[0]
    weight, bias = rng.integers(-127, 128, shape.weight, np.int8), rng.integers(-5000, 5000, channels, np.int32)
    multipliers = rng.integers(1 << 30, 1 << 31, channels)
    shifts = -6 - math.prod(shape.weight[1:]).bit_length() // 2 - rng.integers(2, size=channels)
    b, order = Builder(), (0, 2, 3, 1) if len(shape.input) == 4 else ()
    input = Tensor(limits.dtype, shape.input, order)
    scaling = b.constant(scaling_rows(channels, bias, multipliers, shifts))
    arguments = input, b.constant(weight), scaling, -11, [3, limits.min, limits.max]
    if order:
        groups = shape.input[1] // shape.weight[1]
        out = b.call(QUANTIZED_CONVOLUTION, *arguments, **window_arguments(windows(shape)), groups=groups, order=order)
    else:
        out = b.call(QUANTIZED_LINEAR, *arguments)
    return Method(f"layer{index}", [input], [out], [packed_call(b.nodes[0], Options(target=isa))])


def count(column: Column, folder: Path, limits: np.iinfo) -> list[int]:
    board = BOARDS[column.board]
    methods = [method(index, shape, board.target, limits) for index, shape in enumerate(SHAPES)]
    program = formats.write(plan(Model({each.name: each for each in methods}), in_place=True))
    rng = np.random.default_rng(0)
    calls = [
        Invocation([rng.integers(limits.min, limits.max + 1, s.input, limits.dtype)], m.name)
        for s, m in zip(SHAPES, methods, strict=True)
    ]
    results = Image(Library(program), board, folder, calls, compiler=column.compiler).run().calls
    reference = pteron.load(program, optimize=False, kernels="reference")
    for call, result in zip(calls, results, strict=True):
        np.testing.assert_array_equal(result.outputs, reference.run(*call.inputs, method=call.method))
    return [result.instructions for result in results]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", nargs="+", default=list(COLUMNS), choices=COLUMNS)
    parser.add_argument("--folder", type=Path, help="build the images in this folder, and leave them there")
    parser.add_argument("--int16", action="store_true", help="the layers read and write int16")
    args = parser.parse_args()
    limits = np.iinfo(np.int16 if args.int16 else np.int8)
    with tempfile.TemporaryDirectory() as temporary:
        counts = {
            label: count(COLUMNS[label], (args.folder or Path(temporary)) / label, limits) for label in args.boards
        }
    ratios: dict[str, list[float]] = {label: [] for label in counts}
    print_header("Layer", "MACs", *(COLUMNS[label].title for label in counts))
    for index, shape in enumerate(SHAPES):
        macs, cells = math.prod(output_shape(shape)) * math.prod(shape.weight[1:]), []
        for label, each in counts.items():
            is_compared = shape.cmsis and not args.int16
            if is_compared:
                ratios[label].append(each[index] / shape.cmsis[("m4", "m55", "rv32").index(label.removesuffix("-gcc"))])
            note = f"{ratios[label][-1]:.2f}x" if is_compared else f"{each[index] / macs:.2f} per MAC"
            cells.append(f"{each[index]:,} ({note})")
        print_row(shape.name, macs, *cells)
    if not args.int16:
        print_row(
            "Geometric mean of the ratios", "", *(f"{statistics.geometric_mean(r):.2f}x" for r in ratios.values())
        )


if __name__ == "__main__":
    main()
