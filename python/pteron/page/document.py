"""The sections of the page, in order."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib import resources
from typing import Any
from xml.etree.ElementTree import Element, tostring

from .. import formats
from ..compiler import importing
from ..compiler.costs import Cost, costs
from ..compiler.saving import optimize
from ..errors import Error
from ..firmware import BOARDS, Library
from ..firmware.image import LEAST_CODE, STACK_BYTES
from ..formats.tables import Buffer
from ..runner.inputs import declared_text
from ..runner.program import refuse_unsupported
from . import pictures
from .markup import Content, table, tag
from .usage import Step, Usage, usage

LARGEST_TENSORS = 25


def page(title: str, program: Buffer, data: Buffer | None, options: dict[str, Any]) -> bytes:
    """`options` are the optimizer's."""
    versions = {"as exported": importing.converted(program) if formats.is_tflite(program) else program}
    try:
        versions["as exported"] = importing.converted(program, data)
        versions["optimized"] = optimize(program, data, **options)
        refuse_unsupported(formats.summary(versions["optimized"]))
        boards = _boards(program, data, options)
    except Error as error:
        versions.pop("optimized", None)
        boards = [tag("p", f"It cannot run: {error}", class_="no")]
    sizes = "; ".join(f"{len(each):,} bytes {label}" for label, each in versions.items())
    body = tag("body", tag("h1", title), tag("p", sizes, class_="faint"), tag("h2", "Boards"), *boards)
    models = {label: formats.read(each, data) for label, each in versions.items()}
    all_costs = {label: costs(each, data) for label, each in versions.items()}
    for name, method in models["as exported"].methods.items():
        steps = {label: usage(model.methods[name]) for label, model in models.items()}
        if usages := {label: each for label, each in steps.items() if each.steps}:
            inputs, outputs = (", ".join(map(declared_text, side)) for side in (method.inputs, method.outputs))
            body.extend([tag("h2", name), tag("p", f"({inputs}) → {outputs}", class_="faint")])
            body.extend(_method(usages, {label: all_costs[label][name] for label in usages}))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", resources.files(__package__).joinpath("style.css").read_text()),
    )
    return b"<!doctype html>\n" + bytes(tostring(tag("html", head, body, lang="en"), method="html"))


def _boards(program: Buffer, data: Buffer | None, options: dict[str, Any]) -> list[Element]:
    @functools.cache
    def needs(target: str) -> tuple[int, int]:
        library = Library(optimize(program, data, **{**options, "target": target}))
        return max((library.ram_bytes([method]) for method in library.stems), default=0), library.model_bytes

    rows: list[list[Content]] = []
    for board in BOARDS.values():
        (ram, stored), flash = needs(board.target), (board.rom or board.flash).size
        lacking = {"RAM": ram + STACK_BYTES > board.ram.size, "flash": stored + LEAST_CODE > flash}
        reason = " and ".join(what for what, lacks in lacking.items() if lacks)
        verdict = tag("span", f"too little {reason}", class_="no") if reason else "fits"
        rows.append([board.name, verdict, ram, board.ram.size, stored, flash])
    note = (
        f"Optimized for each board, with {STACK_BYTES:,} bytes left for the stack. The code needs flash too, "
        f"at least {LEAST_CODE:,} bytes: pteron firmware reports how much."
    )
    return [table(["board", "", ">RAM needed", ">RAM", ">model", ">flash"], rows), tag("p", note, class_="faint")]


def _method(usages: dict[str, Usage], cost: dict[str, Cost]) -> Iterator[Element]:
    def section(heading: str, draw: Callable[[Usage], Element], *above: Element, **state: str) -> Element:
        sides = (tag("div", tag("h4", label), draw(each)) for label, each in usages.items())
        return tag("details", tag("summary", heading), *above, tag("div", *sides, class_="sides"), **state)

    headers = ["", ">instructions", ">constant bytes", ">planned bytes", ">their lower bound", ">scratch bytes"]
    stored = {label: sum(size for _, size in each.constants) for label, each in usages.items()}
    yield table(
        headers,
        [
            (label, x.instructions, stored[label], x.planned_bytes, x.lower_bound_bytes, x.scratch_bytes or 0)
            for label, x in cost.items()
        ],
    )
    top = max(each.planned for each in usages.values())
    roles = (tag("span", role, class_=role) for role in ("input", "activation", "output", "state"))
    legend = tag("p", *roles, "Darker is overwritten in place. Point at a tensor for its details.", class_="legend")
    yield section("Memory plan", lambda each: pictures.memory_plan(each, top), legend, open="")
    yield section("By operator", _by_operator, open="")
    yield section("Largest tensors", _by_tensor)
    yield section("Graph", pictures.graph, open="")


def _by_operator(usage: Usage) -> Element:
    groups: dict[str, list[Step]] = defaultdict(list)
    for step in usage.steps:
        groups[step.name].append(step)
    rows = [(name, len(x), sum(step.flash for step in x), max(step.live for step in x)) for name, x in groups.items()]
    return table(
        ["operator", ">calls", ">flash", ">most live RAM"], sorted(rows, key=lambda row: row[2:], reverse=True)
    )


def _by_tensor(usage: Usage) -> Element:
    rows = [(label, "flash", size) for label, size in usage.constants]
    rows += [(block.label, "RAM", block.size) for block in usage.blocks]
    largest = sorted(rows, key=lambda row: -row[2])
    by_place = ([row for row in largest if row[1] == place][:LARGEST_TENSORS] for place in ("RAM", "flash"))
    return table(["tensor", "in", ">bytes"], (row for group in by_place for row in group))
