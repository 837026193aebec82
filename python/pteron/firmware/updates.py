"""The record of what a firmware folder can run, and whether another program keeps within it.

An update over the air gives a model's pt_config other bytes. All else stays: the operator table, the settings, the
names of the methods, and the sizes of the memory.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import formats
from ..compiler import importing
from ..compiler.memory import PLANNED_MEMORY, Footprint, keeps_state_in
from ..compiler.options import Options
from ..errors import Error
from ..formats.bundle import is_bundle
from ..formats.int8_ends import End, recorded
from ..formats.training_layout import layouts
from ..generated import abi
from ..ir.graph import Model, Operand, Tensor
from ..manifest import RUNNABLE
from .kernels import read_text
from .settings import FEATURES, SETTINGS_OF_DTYPES, settings_for, version

if TYPE_CHECKING:
    from .library import Library

RECORD = "image.json"
_FORMAT = 1


class Block(NamedTuple):
    """Static memory that a pt_config gives to one memory id."""

    size: int
    keeps_state: bool  # or else other methods write over it between runs


class MethodRecord(NamedTuple):
    memory_bytes: int  # on a 32-bit processor
    blocks: dict[int, Block]
    ends: dict[str, str]  # a description of each input and output


class Record(NamedTuple):
    """Of one model of a folder."""

    settings: dict[str, int]
    optimizer: dict[str, Any] | None  # the keywords of `pteron.optimize`, if the folder's program came from it
    operators: list[str]
    signatures: dict[str, str]  # of the application's kernels
    has_trainer: bool
    methods: dict[str, MethodRecord]


class Lack(NamedTuple):
    kind: str  # format, operator, dtype, feature, rank, method or memory
    name: str
    text: str
    option: str = ""  # of `pteron firmware`, which would make room for it in another image


class Verdict(NamedTuple):
    missing: list[Lack]
    changes: list[str]  # of inputs and outputs. The program runs, but the application may count on the old ones.


def record_text(library: "Library") -> str:
    models = {model.name: _record_of(model) for model in library.models}
    return json.dumps({"format": _FORMAT, "pteron": version(), "models": models}, indent=1) + "\n"


def _record_of(library: "Library") -> dict[str, Any]:
    methods = {
        method: {
            "memory_bytes": need.total(library.record_bytes),
            "blocks": {
                memory_id: Block(buffer.size, keeps_state=memory_id != PLANNED_MEMORY)._asdict()
                for memory_id, buffer in library.buffers[method].items()
            },
            "ends": _ends(library.model, method),
        }
        for method, need in library.needs.items()
    }
    return {
        "settings": {name: int(value) for name, value in library.settings.items()},
        "optimizer": library.optimizer,
        "operators": [kernel.name for kernel in library.kernels],
        "signatures": {kernel.name: kernel.signature for kernel in library.kernels if not kernel.source},
        "has_trainer": any(model.trains for model in library.models),
        "methods": methods,
    }


def _ends(model: Model, name: str) -> dict[str, str]:
    method = model.methods[name]
    sides = zip(("input", "output"), (method.inputs, method.outputs), recorded(model, name), strict=True)
    return {f"{side} {at}": _described(x, ends[at]) for side, operands, ends in sides for at, x in enumerate(operands)}


def _described(x: Operand, mapping: End | None) -> str:
    if not isinstance(x, Tensor):
        return "no tensor"
    details = {
        "at most": x.dynamic,
        f"in the dim order {list(x.order)}": list(x.order) != sorted(x.order),
        "in the application's memory": x.supplied,
    }
    scale = [f"with scale {mapping.scale:.8g} and zero point {mapping.zero_point}"] if mapping else []
    return " ".join([f"{x.dtype.name}{list(x.shape)}", *(text for text, holds in details.items() if holds), *scale])


def read_record(path: Path, name: str | None = None) -> Record:
    """`path` is a record, or has one in it at any depth. `name` picks a model, if there are several."""
    paths = sorted(path.rglob(f"pteron/{RECORD}")) if path.is_dir() else [path]
    if not paths:
        raise Error(f"{path} has no pteron/{RECORD}, which `pteron firmware` writes beside the runtime's sources")
    found = [(model, record) for each in paths for model, record in _read_records(each).items()]
    chosen = [record for model, record in found if name in (None, model)]
    if len(chosen) != 1:
        raise Error(f"{path} has the models {', '.join(model for model, _ in found)}: choose one of them with --name")
    return chosen[0]


def _read_records(path: Path) -> dict[str, Record]:
    try:
        content = json.loads(read_text(path))
        if (content["format"], content["pteron"]) != (_FORMAT, version()):
            raise Error(
                f"{path} is from the Pteron with PT_VERSION {content['pteron']}, but this one has {version()}. "
                "Kernels differ between versions, so check with the one that made the image"
            )
        return {name: _parsed(fields) for name, fields in content["models"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Error(f"{path} is not a record from `pteron firmware`: {error!r}") from None


def _parsed(fields: dict[str, Any]) -> Record:
    methods = {
        name: MethodRecord(
            int(method["memory_bytes"]),
            {int(key): Block(int(x["size"]), x["keeps_state"]) for key, x in method["blocks"].items()},
            dict(method["ends"]),
        )
        for name, method in fields["methods"].items()
    }
    settings = {name: int(value) for name, value in fields["settings"].items()}
    if settings["PT_MAX_RANK"] not in abi.TENSOR_BYTES:
        raise ValueError("PT_MAX_RANK")
    Options(**fields["optimizer"] or {})  # which checks them
    operators, signatures = list(fields["operators"]), dict(fields["signatures"])
    return Record(settings, fields["optimizer"], operators, signatures, fields["has_trainer"], methods)


def verdict(record: Record, program: bytes, data: bytes | None) -> Verdict:
    """What the image lacks to load and run exactly these bytes."""
    if is_bundle(program) or importing.converted(program, data) is not program:
        return Verdict([Lack("format", "file", "to be converted by `pteron optimize`")], [])
    summaries, model = formats.summary(program), formats.read(program, data)
    used = [summaries[name] for name in record.methods if name in summaries]
    operators = sorted({op for summary in used for op in summary.operators})
    missing = [_lacking_operator(name) for name in operators if name not in record.operators]
    missing += _lacking_settings(record, model)
    if layouts(model) and not record.has_trainer:
        missing.append(Lack("feature", "trainer", "the trainer"))
    for backend in sorted({backend for summary in used for backend in summary.backends}):
        missing.append(Lack("feature", backend, f"the delegate {backend}"))
    can_measure = not any(summary.backends for summary in used) and all(
        name in RUNNABLE or name in record.signatures for name in operators
    )
    footprint = Footprint(program, data, model, record.signatures)
    changes: list[str] = []
    for name, method in record.methods.items():
        if name not in summaries:
            missing.append(Lack("method", name, f"a method named {name}, which the image loads"))
            continue
        missing += _lacking_blocks(method, summaries[name], model, is_alone=len(used) == 1)
        if can_measure:
            missing += _lacking_memory(record, summaries[name], footprint)
        changes += _changes(name, method.ends, _ends(model, name))
    return Verdict(missing, changes)


def _lacking_operator(name: str) -> Lack:
    if name in RUNNABLE:
        return Lack("operator", name, f"the operator {name}", f"--spare {name}")
    return Lack("operator", name, f"the operator {name}, which Pteron lacks too")


def _lacking_settings(record: Record, model: Model) -> Iterator[Lack]:
    needed = settings_for(model, messages=False)
    lacking = {name for name, value in needed.items() if value > record.settings.get(name, 0)}
    if "PT_MAX_RANK" in lacking:
        rank, built = needed["PT_MAX_RANK"], record.settings["PT_MAX_RANK"]
        text = f"PT_MAX_RANK {rank}, where the image has {built}"
        yield Lack("rank", "PT_MAX_RANK", text, f"--max-rank {rank}")
    dtypes = {tensor.dtype.name for method in model.methods.values() for tensor in method.tensors()}
    # An operator on integers may compute in float32, though no tensor has it.
    for dtype in sorted(dtypes & SETTINGS_OF_DTYPES.keys()) or ["float32"]:
        if lacking.intersection(SETTINGS_OF_DTYPES[dtype]):
            yield Lack("dtype", dtype, f"arithmetic in {dtype}", f"--spare {dtype}")
    for feature, setting in FEATURES.items():
        if setting in lacking:
            yield Lack("feature", feature, f"{feature.replace('-', ' ')} ({setting})", f"--spare {feature}")


def _lacking_blocks(
    method: MethodRecord, summary: formats.MethodSummary, model: Model, is_alone: bool
) -> Iterator[Lack]:
    name = summary.name
    if not (is_alone or set(summary.shared) <= method.blocks.keys()):
        yield Lack("memory", name, f"a block for the state that {name} shares with other methods")
    for memory_id, block in method.blocks.items():
        if (size := summary.memory.get(memory_id, 0)) > block.size:
            yield _too_little(name, "shared memory", size, block.size)
        if not block.keeps_state and keeps_state_in(model.methods[name], memory_id):
            yield Lack("memory", name, f"memory of its own for the state of {name}, where the image has a shared arena")


def _lacking_memory(record: Record, summary: formats.MethodSummary, footprint: Footprint) -> Iterator[Lack]:
    method = record.methods[summary.name]
    need = footprint.need(summary.name, outside=method.blocks)
    total = need.total(abi.TENSOR_BYTES[record.settings["PT_MAX_RANK"]])
    if total > method.memory_bytes:
        yield _too_little(summary.name, "memory", total, method.memory_bytes)


def _too_little(method: str, what: str, needed: int, given: int) -> Lack:
    text = f"{needed:,} bytes of {what} for {method}, where the image has {given:,}"
    return Lack("memory", method, text, f"{needed - given} more for --spare-ram")


def _changes(method: str, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    for end in sorted(old.keys() | new.keys()):
        if old.get(end) != new.get(end):
            yield f"{method}: {end} was {old.get(end, 'absent')}, and is now {new.get(end, 'absent')}"
