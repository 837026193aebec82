"""What each gradient of each float convolution of DS-CNN, and of MobileNetV2-0.35 at 128 x 128, costs.

python benchmarks/backward_convolutions.py [--board mps2-an500]     instructions for each MAC, under QEMU
python benchmarks/backward_convolutions.py --host                   nanoseconds for each MAC, on one thread

Each figure is a whole call of a one-layer program, and a board's results must be this machine's. The images lie in
planes or channels-last. A trained weight lies as PyTorch has it, and a frozen one as its forward layer has packed it.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from timing import print_header, print_row

import pteron
from pteron import formats
from pteron.compiler.plan import plan
from pteron.firmware import BOARDS, Image, Invocation, Library
from pteron.ir.builder import Builder
from pteron.ir.graph import Method, Model, Tensor
from pteron.runner.profile import profile

PLANES, CHANNELS_LAST, PACKED = (0, 1, 2, 3), (0, 2, 3, 1), (2, 3, 1, 0)


class Layer(NamedTuple):
    image: tuple[int, int, int]
    features: int
    kernel: tuple[int, int] = (1, 1)
    stride: int = 1
    padding: tuple[int, int] = (0, 0)
    groups: int = 1

    @property
    def result(self) -> tuple[int, int, int]:
        axes = zip(self.image[1:], self.kernel, self.padding, strict=True)
        height, width = ((size + 2 * pad - taps) // self.stride + 1 for size, taps, pad in axes)
        return self.features, height, width

    @property
    def weight(self) -> tuple[int, ...]:
        return self.features, self.image[0] // self.groups, *self.kernel

    @property
    def macs(self) -> int:
        return math.prod(self.weight) * math.prod(self.result[1:])

    @property
    def most_bytes(self) -> int:
        return 4 * sum(map(math.prod, (self.result, self.image, self.image, self.weight, self.weight)))

    def __str__(self) -> str:
        kind = "depthwise" if self.groups > 1 else "dense"
        kernel, image = ("x".join(map(str, sizes)) for sizes in (self.kernel, self.image))
        return f"{kind} {kernel} /{self.stride}, {image} to {self.features}"


class Gradient(NamedTuple):
    of_input: bool
    images: tuple[int, ...]
    weight: tuple[int, ...] = PLANES


GRADIENTS = {
    "input, planes": Gradient(True, PLANES),
    "input, channels-last": Gradient(True, CHANNELS_LAST),
    "input, planes, frozen": Gradient(True, PLANES, PACKED),
    "input, channels-last, frozen": Gradient(True, CHANNELS_LAST, PACKED),
    "weight, planes": Gradient(False, PLANES),
    "weight, channels-last": Gradient(False, CHANNELS_LAST),
}


def depthwise(image: tuple[int, int, int], stride: int) -> Layer:
    return Layer(image, image[0], (3, 3), stride, (1, 1), image[0])


def ds_cnn() -> Iterator[Layer]:
    yield (stem := Layer((1, 49, 10), 64, (10, 4), 2, (5, 1)))
    yield depthwise(stem.result, 1)
    yield Layer(stem.result, 64)


def mobilenet_v2() -> Iterator[Layer]:
    yield (layer := Layer((3, 128, 128), 16, (3, 3), 2, (1, 1)))
    stages = (8, 1, 1), (8, 2, 2), (16, 3, 2), (24, 4, 2), (32, 3, 1), (56, 3, 2), (112, 1, 1)
    for stage, (features, count, stride) in enumerate(stages):
        for index in range(count):
            if stage:
                yield (layer := Layer(layer.result, 6 * layer.features))
            yield (layer := depthwise(layer.result, 1 if index else stride))
            yield (layer := Layer(layer.result, features))
    yield Layer(layer.result, 1280)


def program_of(layers: list[Layer], gradient: Gradient) -> bytes:
    """A method for each layer."""
    methods = {}
    for index, layer in enumerate(layers):
        b, dtype = Builder(), np.dtype(np.float32)
        grad, x = (Tensor(dtype, (1, *shape), gradient.images) for shape in (layer.result, layer.image))
        weight = Tensor(dtype, layer.weight, gradient.weight)
        windows = [layer.stride] * 2, layer.padding, [1, 1], False, [0, 0], layer.groups
        mask, order = [gradient.of_input, not gradient.of_input, False], gradient.images if gradient.of_input else ()
        results = b.call("aten::convolution_backward.out", grad, x, weight, None, *windows, mask, order=order)
        methods[f"layer{index}"] = Method(f"layer{index}", [grad, x, weight], [results[mask.index(True)]], b.nodes)
    return formats.write(plan(Model(methods)))


def calls_of(layers: list[Layer]) -> list[Invocation]:
    rng, calls = np.random.default_rng(0), []
    for index, layer in enumerate(layers):
        shapes = (1, *layer.result), (1, *layer.image), layer.weight
        calls.append(Invocation([rng.integers(-4, 5, shape).astype(np.float32) for shape in shapes], f"layer{index}"))
    return calls


def parts_of(layers: list[Layer], room: int) -> list[list[Layer]]:
    """Each method has memory of its own, so all of them would not fit in one image."""
    parts: list[list[Layer]] = [[]]
    for layer in layers:
        if parts[-1] and sum(each.most_bytes for each in (*parts[-1], layer)) > room:
            parts.append([])
        parts[-1].append(layer)
    return parts


def on_board(layers: list[Layer], gradient: Gradient, board: str, folder: Path) -> Iterator[float]:
    for part in parts_of(layers, BOARDS[board].ram.size * 7 // 8):
        image = Image(Library(program_of(part, gradient)), BOARDS[board], folder, calls_of(part))
        yield from (call.instructions for call in image.run().calls)


def on_host(layers: list[Layer], gradient: Gradient) -> Iterator[float]:
    program = pteron.load(program_of(layers, gradient), optimize=False, threads=1)
    for call in calls_of(layers):
        (event,) = profile(program._engine(call.method), program._model.methods[call.method], call.inputs, 15)
        yield 1e9 * event.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--board", default="mps2-an500", choices=BOARDS)
    parser.add_argument("--host", action="store_true")
    args = parser.parse_args()
    layers = list(dict.fromkeys([*ds_cnn(), *mobilenet_v2()]))
    with tempfile.TemporaryDirectory() as folder:
        costs = [
            list(on_host(layers, gradient) if args.host else on_board(layers, gradient, args.board, Path(folder)))
            for gradient in GRADIENTS.values()
        ]
    rates = np.array(costs).T / [[layer.macs] for layer in layers]
    print_header("layer", "MACs", *GRADIENTS)
    for layer, row in zip(layers, rates, strict=True):
        print_row(str(layer), layer.macs, *map(float, row))
    print_row("most", "", *map(float, rates.max(axis=0)))


if __name__ == "__main__":
    main()
