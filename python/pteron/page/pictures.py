"""The memory plan and the graph, as SVG."""

from xml.etree.ElementTree import Element

from .markup import tag
from .usage import Usage

WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 560, 300, 70, 26, 34
ROW, GUTTER = 20, 70


def memory_plan(usage: Usage, top: int) -> Element:
    """Time across and address up, to the address `top`."""
    across, up = (WIDTH - LEFT) / len(usage.steps), HEIGHT / max(top, 1)
    floor = TOP + HEIGHT
    picture = tag("svg", viewBox=f"0 0 {WIDTH} {floor + BOTTOM}", class_="plan", role="img", aria_label="memory plan")
    for address in (top * quarter // 4 for quarter in range(5)):
        y = floor - address * up
        picture.append(tag("line", x1=LEFT, x2=WIDTH, y1=y, y2=y))
        picture.append(tag("text", address, x=LEFT - 6, y=y + 4, text_anchor="end"))
    for block in usage.blocks:
        title = tag("title", block.label, ": ", block.size, " bytes at ", block.address)
        x, width = LEFT + block.first * across, (block.last - block.first + 1) * across
        y, height = floor - (block.address + block.size) * up, max(block.size * up, 0.6)
        picture.append(tag("rect", title, x=x, y=y, width=width, height=height, class_=block.role))
    for number in range(0, len(usage.steps), -(-len(usage.steps) // 10)):
        picture.append(tag("text", number, x=LEFT + (number + 0.5) * across, y=floor + 14, text_anchor="middle"))
    picture.append(tag("text", "instruction", x=(LEFT + WIDTH) / 2, y=floor + 30, text_anchor="middle"))
    number, peak = max(enumerate(usage.steps), key=lambda pair: pair[1].live)
    x = LEFT + (number + 0.5) * across
    caption = "peak: ", peak.live, " bytes, in ", number, f" {peak.name}"
    marker = tag("line", x1=x, x2=x, y1=TOP - 6, y2=floor)
    picture.append(tag("g", marker, tag("text", *caption, x=LEFT, y=TOP - 12), class_="peak"))
    return picture


def graph(usage: Usage) -> Element:
    """A row for each instruction, with an arc to each one whose result it reads."""
    picture = tag("svg", viewBox=f"0 0 {WIDTH} {ROW * (len(usage.steps) + 1)}", class_="graph", aria_label="graph")
    for heading, x in ("flash", WIDTH - 70), ("live RAM", WIDTH):
        picture.append(tag("text", heading, x=x, y=14, text_anchor="end", class_="faint"))
    for number, step in enumerate(usage.steps):
        y = ROW * (number + 1) + ROW // 2
        row = tag(
            "g", tag("title", f"{step.name} -> {step.result}"), tag("rect", x=0, y=y - 10, width=WIDTH, height=ROW)
        )
        for source in step.sources:
            distance = number - source
            bend = GUTTER - (GUTTER * 1.3 * distance / (distance + 12) if distance > 1 else 0)
            start = y - ROW * distance
            row.append(tag("path", d=f"M{GUTTER} {start}C{bend:.0f} {start} {bend:.0f} {y} {GUTTER} {y}"))
        result = step.result[: max(0, 52 - len(step.name))]
        row.append(tag("circle", cx=GUTTER, cy=y, r=3))
        row.append(
            tag("text", f"{number} {step.name[:52]} ", tag("tspan", result, class_="faint"), x=GUTTER + 10, y=y + 4)
        )
        row.append(tag("text", step.flash or "", x=WIDTH - 70, y=y + 4, text_anchor="end"))
        row.append(tag("text", step.live, x=WIDTH, y=y + 4, text_anchor="end"))
        picture.append(row)
    return picture
