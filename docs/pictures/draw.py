"""Draw the manual's pictures. The bar charts show tables of the manual, so each figure is written in one place only.

python docs/pictures/draw.py [--check]
"""

import argparse
import math
import re
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, indent, tostring

import numpy as np

import pteron
from pteron import formats
from pteron.compiler.plan import plan
from pteron.compiler.plan.lifetimes import find_buffers
from pteron.ir.builder import Builder
from pteron.ir.flow import Flow
from pteron.ir.graph import Method, Model, Tensor
from pteron.page.markup import tag

FOLDER = Path(__file__).parent
WIDTH, ROW = 720, 20

# A page may be light or dark whatever the system's setting, so there is no background, and these colours suit both.
GREY, BLUE, ORANGE = "#777f89", "#3987e5", "#d9822b"

SIDE, PLENTY, BUDGET = 96, 2**30, 48_000  # of the network whose plans are drawn


def picture(height: int, *parts: Element) -> Element:
    style = {"font_family": "Helvetica, Arial, sans-serif", "font_size": "13", "fill": GREY}
    size = {"width": str(WIDTH), "height": str(height), "viewBox": f"0 0 {WIDTH} {height}"}
    return tag("svg", *parts, xmlns="http://www.w3.org/2000/svg", **size, **style)


def text(words: str, x: float, y: float, anchor: str = "start", **style: str) -> Element:
    return tag("text", words, x=x, y=y, text_anchor=anchor, **style)


def rule(x1: float, y1: float, x2: float, y2: float, **style: str) -> Element:
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=GREY, **style)


def table(page: str, heading: str, column: str) -> list[dict[str, str]]:
    """The first table below the heading that has a column of this pattern, without its mean."""
    section = (FOLDER.parent / page).read_text(encoding="utf-8").rpartition(f"\n## {heading}\n")[2]
    header, _, *lines = re.findall(rf"^\|.*{column}.*\n(?:\|.*\n)+", section, re.MULTILINE)[0].splitlines()

    def cells(line: str) -> list[str]:
        return [cell.strip(" *`") for cell in line.split("|")[1:-1]]

    names = ["ratio" if re.fullmatch(column, name) else name for name in cells(header)]
    rows = [dict(zip(names, cells(line), strict=True)) for line in lines]
    return [row for row in rows if row["ratio"] and "mean" not in row["Network"].lower()]


def number(cell: str) -> float:
    return float(re.sub(r"[^\d.]", "", cell))


class Bar(NamedTuple):
    label: str
    ratio: float
    marked: float | None = None  # a second ratio, which is drawn as a tick


def bar_chart(title: str, note: str, peer: str, bars: list[Bar]) -> Element:
    """Ratios, with a line at 1 for the peer."""
    left, top = 230, 66
    unit = (WIDTH - left - 60) / max(1, *(bar.ratio for bar in bars))
    bottom = top + ROW * len(bars)
    parts = [text(title, 0, 16, font_size="15", font_weight="bold"), text(note, 0, 35)]
    for at, bar in enumerate(bars):
        y = top + ROW * at
        parts.append(text(bar.label, left - 8, y + 14, "end"))
        parts.append(tag("rect", x=left, y=y + 3, width=bar.ratio * unit, height=ROW - 6, fill=BLUE))
        parts.append(text(f"{bar.ratio:.2f}\N{MULTIPLICATION SIGN}", WIDTH - 4, y + 14, "end"))
        if bar.marked is not None:
            parts.append(tag("rect", x=left + bar.marked * unit - 2, y=y + 1, width=4, height=ROW - 2, fill=ORANGE))
    parts.append(rule(left + unit, top - 4, left + unit, bottom + 4, stroke_width="1.5"))
    parts.append(text(peer, left + unit, top - 9, "middle"))
    return picture(bottom + 8, *parts)


def speed() -> Element:
    rows = table("reference/speed.md", "The zoo", "Fast(?:er|est) peer / Pteron")
    bars = sorted((Bar(row["Network"], number(row["ratio"])) for row in rows), key=lambda bar: -bar.ratio)
    note = "On one x86 core. Longer is better: a bar that passes the line beats every peer."
    return bar_chart("Pteron's speed, relative to the fastest peer on each network", note, "fastest peer", bars)


def ram() -> Element:
    rows = table("reference/microcontrollers.md", "`.tflite` files", "RAM / arena")
    bars = [Bar(x["Network"], number(x["ratio"]), number(x["Its head"]) / number(x["TFLM's arena"])) for x in rows]
    note = "Shorter is better. The arena is that of a 64-bit build. An orange tick marks its tensors alone."
    title = "Pteron's RAM on a Cortex-M4, relative to the arena of TensorFlow Lite Micro"
    return bar_chart(title, note, "TFLM's arena", sorted(bars, key=lambda bar: bar.ratio))


def int8_network() -> bytes:
    """A strided convolution and three inverted bottlenecks, with random weights."""
    b, random = Builder(), np.random.default_rng(0)

    def convolve(x: Tensor, channels: int, taps: int, stride: int = 1, groups: int = 1) -> Tensor:
        shape = channels, x.shape[1] // groups, taps, taps
        weight = b.constant(random.standard_normal(shape) / math.sqrt(math.prod(shape[1:])), np.float32)
        window = [stride] * 2, [taps // 2] * 2, [1, 1], False, [0, 0], groups
        return b.call("aten::convolution.out", x, weight, None, *window)

    image = Tensor(np.dtype(np.float32), (1, 3, SIDE, SIDE))
    x = b.call("aten::relu.out", convolve(image, 8, 3, stride=2))
    for channels in 8, 16, 24:
        wide = 6 * x.shape[1]
        x = b.call("aten::relu.out", convolve(x, wide, 1))
        x = b.call("aten::relu.out", convolve(x, wide, 3, stride=2, groups=wide))
        x = convolve(x, channels, 1)
    program = formats.write(plan(Model({"forward": Method("forward", [image], [x], b.nodes)})))
    samples = random.standard_normal((2, *image.shape[1:]), np.float32)
    return pteron.quantize(program, samples, activations="int8").program


def rectangles(method: Method, left: float, width: float, floor: float, pixels_per_byte: float) -> Iterator[Element]:
    """One for each part of a tensor that has a lifetime of its own."""
    flow = Flow(method)
    positions = [flow.position[node] for node in formats.instructions(method)]
    across = width / len(positions)
    for buffer in find_buffers(flow, in_place=False):
        place = buffer.tensors[0].place
        for part in buffer.live_parts() if place else ():
            first, last = (min(bisect_left(positions, at), len(positions) - 1) for at in (part.first, part.last))
            x, y = left + first * across, floor - (place.offset + part.stop) * pixels_per_byte
            size = {"width": (last - first + 1) * across, "height": (part.stop - part.start) * pixels_per_byte}
            colour = ORANGE if buffer.first < 0 else BLUE
            yield tag("rect", x=x, y=y, **size, fill=colour, stroke=colour)


def memory_plans() -> Element:
    program = int8_network()
    optimized = (pteron.optimize(program, target="dsp", int8_io=True, ram=budget) for budget in (PLENTY, BUDGET))
    methods = [formats.read(each).methods["forward"] for each in optimized]
    top, floor, width, tick = 34, 294, 310, 25_000
    pixels_per_byte = (floor - top) / methods[0].memory[1]
    parts = []
    for address in range(0, methods[0].memory[1], tick):
        parts.append(text(f"{address // 1000} kB", 50, floor - address * pixels_per_byte + 4, "end"))
    for left, title, method in zip((58, 400), ("Whole images", f"With --ram {BUDGET}"), methods, strict=True):
        parts.append(text(f"{title}: {method.memory[1]:,} bytes of tensors", left, 18, font_weight="bold"))
        tensors = rectangles(method, left, width, floor, pixels_per_byte)
        parts.append(tag("g", *tensors, fill_opacity="0.45", stroke_width="0.6"))
        parts += [rule(left, top, left, floor), rule(left, floor, left + width, floor)]
        parts.append(text(f"time: {len(formats.instructions(method))} calls", left + width / 2, floor + 18, "middle"))
    parts += [text("■ the input", 420, top + 30, fill=ORANGE), text("■ other tensors", 420, top + 50, fill=BLUE)]
    return picture(floor + 26, *parts)


PICTURES: dict[str, Callable[[], Element]] = {"memory-plan": memory_plans, "speed": speed, "ram": ram}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a picture is out of date")
    args = parser.parse_args()
    for name, draw in PICTURES.items():
        indent(svg := draw(), space="")
        path, content = FOLDER / f"{name}.svg", f"{tostring(svg, encoding='unicode')}\n".encode()
        if not args.check:
            path.write_bytes(content)
        elif path.read_bytes() != content:
            sys.exit(f"{path.name} is out of date: run python docs/pictures/draw.py")


if __name__ == "__main__":
    main()
