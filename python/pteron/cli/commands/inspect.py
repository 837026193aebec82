"""Describe a program: its methods, inputs and outputs, memory and operators.

    pteron inspect model.pte --html model.html

XNNPACK delegates and .tflite files are shown as the operators that they are imported as.
The page shows the graph, the memory plan and the boards that fit, before and after optimizing with the given options.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

from ... import formats
from ...compiler import importing
from ...compiler.differentiate.reverse import find_parameters, forward_of
from ...errors import Error
from ...files import write_atomically
from ...formats.int8_ends import note_names, recorded
from ...formats.nesting import signature_of
from ...formats.training_layout import PREFIX, TrainingLayout
from ...ir.graph import Call, Method, Model, Operand, Symbol, Tensor, Value, operands, tensors_in
from ...manifest import OPERATORS
from ...page import page
from ...runner.inputs import declared_text
from .. import options
from ..report import print_json, print_table, say

_MOST_SEARCHED_BYTES = 2**29  # finding parameters reads every weight
_TABLES = {
    "parameters": ["parameter", "type"],
    "trainable": ["can be trained", "type"],
    "operators": ["operator", ">calls"],
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("--instructions", action="store_true", help="also list every instruction")
    parser.add_argument("--html", type=Path, metavar="PAGE.html", help="also write a page that needs no network")
    options.add_optimizer_options(parser)


def _listing(method: Method) -> list[str]:
    numbers: dict[Value, int] = {}

    def text(operand: Operand) -> str:
        if isinstance(operand, list):
            return f"[{', '.join(map(text, operand))}]"
        if not isinstance(operand, Tensor | Symbol):
            return repr(operand)
        return f"%{numbers.setdefault(operand, len(numbers))}: {declared_text(operand)}"

    text(method.inputs)
    return [
        f"{node.op}({text(node.args)[1:-1]})" if isinstance(node, Call) else type(node).__name__ + text(operands(node))
        for node in formats.instructions(method)
    ]


def _trainable(model: Model, method: Method) -> dict[str, str]:
    """What `pteron differentiate` can train."""
    if sum(tensor.nbytes for tensor in method.tensors() if tensor.constant) > _MOST_SEARCHED_BYTES:
        return {}
    try:
        parameters = find_parameters(forward_of(model, method.name))
    except Error:
        return {}
    return {parameter.name: declared_text(parameter.tensor) for parameter in parameters}


def _describe(model: Model, method: Method, backends: tuple[str, ...], listed: bool) -> dict[str, Any]:
    tensors = set(tensors_in([method.outputs, *map(operands, method.nodes)]))
    counts = Counter(node.op for node in method.nodes if isinstance(node, Call))
    training = TrainingLayout.of(model, method.name)
    signature = signature_of(model, method.name)
    return {
        "inputs": list(map(declared_text, method.inputs)),
        "outputs": list(map(declared_text, method.outputs[: training.gradients if training else None])),
        "parameters": {each.name: declared_text(each.weight) for each in training.split(method)} if training else {},
        "trainable": _trainable(model, method),
        "names": {
            f"{end} {at}": name
            for end, names in (("input", signature.input_names), ("output", signature.output_names))
            for at, name in enumerate(names)
            if name
        },
        "quantization": {
            f"{end} {at}": mapping._asdict()
            for end, mappings in zip(("input", "output"), recorded(model, method.name), strict=True)
            for at, mapping in enumerate(mappings)
            if mapping
        },
        "planned_bytes": sum(method.memory.values()),
        "constant_bytes": sum(tensor.nbytes for tensor in tensors if tensor.constant),
        "state_bytes": sum(tensor.nbytes for tensor in tensors if tensor.state),
        "external_tensors": sum(tensor.external for tensor in tensors),
        "instructions": len(formats.instructions(method)),
        "operators": dict(counts.most_common()),
        "missing_operators": sorted(counts.keys() - OPERATORS.keys()),
        "delegates": sorted(backends),
        "listing": _listing(method) if listed else [],
    }


def _print(name: str, facts: dict[str, Any]) -> None:
    say()
    say(f"{name}({', '.join(facts['inputs'])}) -> {', '.join(facts['outputs'])}")
    for end, end_name in facts["names"].items():
        say(f"  {end} is named {end_name!r}")
    for end, mapping in facts["quantization"].items():
        say(f"  {end} has the scale {mapping['scale']:.9g} and the zero point {mapping['zero_point']}")
    if facts["instructions"]:
        say(
            f"  {facts['instructions']:,} instructions; {facts['constant_bytes']:,} bytes of constants; "
            f"{facts['planned_bytes']:,} bytes of planned memory, {facts['state_bytes']:,} of them state"
        )
    if facts["external_tensors"]:
        say(f"  {facts['external_tensors']} tensors are in a .ptd file")
    for key in ("delegates", "missing_operators"):
        if facts[key]:
            say(f"  {key.replace('_', ' ')}: {', '.join(facts[key])}")
    for key, headers in _TABLES.items():
        if facts[key]:
            say()
            print_table(headers, facts[key].items())
    for index, line in enumerate(facts["listing"]):
        say(f"{index:5} {line}")


def run(args: argparse.Namespace) -> int:
    program, data = formats.open_program(args.model), formats.open_data(args.data)
    pte = importing.converted(program) if formats.is_tflite(program) else program
    summaries, problem = formats.summary(pte), None
    try:
        model = importing.read(pte, data)
    except Error as error:  # all but the blobs can still be described
        model, problem = formats.read(pte, data), str(error)
    if args.html:
        write_atomically(args.html, page(args.model.name, program, data, options.optimizer_options(args)))
    notes = note_names(model)
    methods = {
        name: _describe(model, m, summaries[name].backends, args.instructions)
        for name, m in model.methods.items()
        if not (name.startswith(PREFIX) or name in notes)
    }
    if args.json:
        print_json({"file_bytes": len(program), "methods": methods, **({"not_imported": problem} if problem else {})})
        return 0
    say(f"{args.model}: {len(program):,} bytes")
    if problem:
        say(f"It cannot be imported: {problem}")
    for name, facts in methods.items():
        _print(name, facts)
    return 0
