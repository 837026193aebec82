"""Turn a program into C sources, and into firmware for a board.

pteron firmware model.pte -o model/                               sources for any IDE or Makefile
pteron firmware model.pte --board mps2-an386 -o fw/ --run         an image, run in QEMU and checked
pteron firmware wake.pte words.pte --arena -o models/             two models that share a runtime and their RAM
"""

import argparse
import math
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

from ... import formats
from ...compiler.memory import LEAST_RANK, UnmeasurableError
from ...compiler.saving import optimize
from ...compiler.targets import find_target
from ...compiler.tile.budget import RamError
from ...errors import Error
from ...firmware import BOARDS, Image, Invocation, Library
from ...firmware.emulator import CallResult, require_emulator
from ...firmware.folder import write_folder
from ...firmware.packages import FORMATS
from ...firmware.spare import Spare
from ...firmware.toolchain import COMPILERS
from ...firmware.tools import ToolError
from ...formats.int8_ends import recorded
from ...ir.graph import Call
from .. import options
from ..arrays import made_up, write_outputs
from ..report import print_json, print_table, printable, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    add = parser.add_argument
    add(
        "others",
        type=Path,
        nargs="*",
        default=[],
        metavar="MODEL",
        help="more models, for the same copy of the runtime",
    )
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    add("--format", choices=FORMATS, default="sources", help="the layout; `model` leaves Pteron's own sources out")
    add("--name", action="append", help="the stem of a model's C names (default: model; for several, their files')")
    add("--arena", action="store_true", help="let the methods take turns with one memory for their tensors")
    add("--source", type=Path, action="append", default=[], metavar="FILE.c", help="your own operators, or other code")
    add("--messages", action="store_true", help="keep the text of errors, which takes flash")
    add("--scratch", type=int, default=0, metavar="BYTES", help="extra scratch memory, for speed or for your operators")
    add("--no-optimize", dest="optimize", action="store_false", help="keep the program as it is")
    add(
        "--decoded", type=int, metavar="BYTES", help="flash for calls decoded ahead of time (default: 3%% of the model)"
    )
    options.add_optimizer_options(parser)
    options.add_inputs(parser)

    add = parser.add_argument_group("for a later model: see `pteron check --firmware`").add_argument
    add(
        "--spare", action="append", default=[], metavar="WHAT", help="link an operator (or a pattern), dtype or feature"
    )
    add("--spare-ram", type=int, default=0, metavar="BYTES", help="make each block of memory larger by this much")
    add("--max-rank", type=int, default=LEAST_RANK, metavar="N", help="the least PT_MAX_RANK to build with")

    add = parser.add_argument_group("with a board").add_argument
    add("--board", choices=BOARDS, help="build DIR/firmware.elf, .bin and .hex for it")
    add("--compiler", choices=COMPILERS, help="default: the board's, which is clang for the Cortex-M55 and else gcc")
    add("--main", type=Path, metavar="MAIN.c", help="your own main.c, in place of one that makes a call")
    add("--method", default="forward", help="the method to call (default: forward)")
    add("--run", action="store_true", help="boot it in QEMU, and compare its outputs with this machine's")
    add("--profile", action="store_true", help="run it, and count the instructions of each operator")


def _built(args: argparse.Namespace) -> tuple[Library, Image | None]:
    """Within `--ram`, if that is given."""
    refusal = None
    if args.ram is not None and args.optimize:
        try:
            return _built_to_fit(args)
        except (RamError, UnmeasurableError) as error:  # the compiler knows neither the application's kernels nor libm
            refusal = error if isinstance(error, RamError) else None
    library, image, needed = _attempt(args, None)
    if args.ram is not None and needed > args.ram:
        raise refusal or Error(f"the program does not fit in {args.ram:,} bytes of RAM: as it is, it takes {needed:,}")
    return library, image


def _built_to_fit(args: argparse.Namespace) -> tuple[Library, Image | None]:
    """Only a build tells what the application's own files take, so there may be another with less for each model."""
    reserved = extra = args.scratch + args.spare_ram
    while True:
        try:
            library, image, needed = _attempt(args, max(args.ram - reserved, 1))
        except RamError as error:
            raise error.within(args.ram, reserved) from None
        if needed <= args.ram:
            return library, image
        # With no arena the models' memories add up, so they share the cut.
        cut = math.ceil((needed - args.ram) / (1 if library.arena else len(library.models)))
        largest = max(model.ram_bytes(_largest_method(model)) for model in library.models)
        reserved = max(args.ram - (largest - extra - cut), reserved + 1)


def _attempt(args: argparse.Namespace, ram: int | None) -> tuple[Library, Image | None, int]:
    """With the RAM that it takes. No image is built of models that are too large by themselves."""
    library, *others = (_library(args, path, name, ram) for path, name in _named_models(args))
    if others or args.arena:
        library.join(others, args.arena)
    needed = 0 if args.ram is None else library.total_ram_bytes(map(_largest_method, library.models))
    if not args.board or (args.ram is not None and needed > args.ram):
        return library, None, needed
    image = _image(args, library)
    return library, image, image.ram_bytes


def _largest_method(model: Library) -> list[str]:
    """The one that takes the most RAM, or none of a model with no method."""
    return sorted(model.needs, key=lambda method: model.ram_bytes([method]))[-1:]


def _named_models(args: argparse.Namespace) -> list[tuple[Path, str]]:
    if not args.others:
        return [(args.model, args.name[-1] if args.name else "model")]
    paths = [args.model, *args.others]
    names = args.name or [re.sub(r"[^a-z0-9]+", "_", path.stem.lower()) for path in paths]
    if len(names) != len(paths):
        raise Error(f"there are {len(paths)} models, so give --name once for each of them, or not at all")
    return list(zip(paths, names, strict=True))


def _library(args: argparse.Namespace, path: Path, name: str, ram: int | None) -> Library:
    chosen, optimizer = options.optimizer_options(args), None
    chosen.pop("ram", None)
    if args.optimize:
        target = BOARDS[args.board].target if args.board else "scalar"
        optimizer = {"target": target, **chosen, **({"ram": ram} if ram else {})}
        program, data = optimize(path, args.data, **optimizer), None
    elif chosen:
        raise Error(f"--no-optimize leaves no use for --{min(chosen).replace('_', '-')}")
    else:
        weights = formats.open_data(args.data)
        program, data = bytes(formats.open_program(path)), None if weights is None else bytes(weights)
    return Library(
        program,
        data,
        name=name,
        sources=args.source,
        messages=args.messages,
        scratch=args.scratch,
        decoded=args.decoded,
        spare=Spare(args.spare, args.max_rank, args.spare_ram),
        optimizer=optimizer,
    )


def _inputs(args: argparse.Namespace, model: Library) -> list[Any]:
    model.config(args.method)
    declared = model.model.methods[args.method].inputs
    mappings, _ = recorded(model.model, args.method)
    return options.given_inputs(args, declared, mappings) if args.input else made_up(declared)


def _image(args: argparse.Namespace, library: Library) -> Image:
    models = [] if args.main else library.models
    calls = [Invocation(_inputs(args, model), args.method, at) for at, model in enumerate(models)]
    try:
        board = BOARDS[args.board]
        return Image(library, board, args.output, calls, main=args.main, compiler=args.compiler, profile=args.profile)
    except ToolError as error:
        print(*map(printable, error.log.splitlines()), sep="\n", file=sys.stderr)
        raise


def _memory(library: Library) -> dict[str, dict[str, int]]:
    """What pt_load needs for each method, on a 32-bit processor."""
    record = library.record_bytes
    return {
        method: {
            "total": x.total(record),
            "planned": x.planned,
            "scratch": x.scratch,
            "bookkeeping": x.bookkeeping(record),
        }
        for method, x in library.needs.items()
    }


def _results(args: argparse.Namespace, model: Library, call: CallResult) -> dict[str, Any]:
    stem = f"{model.name}_output" if args.others else "output"
    paths = {at: args.output / f"{stem}_{at}.npy" for at, output in enumerate(call.outputs) if output is not None}
    for at, path in paths.items():
        write_outputs(path, [np.asarray(call.outputs[at])])
    nodes = formats.instructions(model.model.methods[args.method])
    names = [node.op if isinstance(node, Call) else type(node).__name__ for node in nodes]
    steps = [{"index": at, "operator": name, "instructions": call.steps[at]} for at, name in enumerate(names)]
    return {
        "instructions": call.instructions,
        "outputs": [str(path.resolve()) for path in paths.values()],
        **({"profile": steps} if args.profile else {}),
    }


def _report(args: argparse.Namespace, library: Library, image: Image | None) -> dict[str, Any]:
    """The keys of one model stand at the top. Those of several are under `models`."""
    ran = image.run() if image and (args.run or args.profile) else None
    models: dict[str, dict[str, Any]] = {}
    for at, model in enumerate(library.models):
        operators = [kernel.name for kernel in model.kernels]
        models[model.name] = {"model_bytes": model.model_bytes, "operators": operators, "memory": _memory(model)}
        if image:
            models[model.name] |= {"instructions": None, "outputs": []}
        if ran and ran.calls:
            models[model.name] |= _results(args, model, ran.calls[at])
    report: dict[str, Any] = {"models": models} if args.others else models[library.name]
    if library.arena:
        report["arena_bytes"] = library.arena.size
    if image:
        report |= {"code_bytes": image.code_bytes, "flash_bytes": image.flash_bytes, "ram_bytes": image.ram_bytes}
        report |= {"compiler": image.compiler, "stack_bytes": ran and ran.stack_bytes}
    if ran:
        report |= {"compared": ran.compared} if ran.calls else {"console": ran.console}
    return report


def _print(args: argparse.Namespace, report: dict[str, Any]) -> None:
    """Where there are several models, a line about one of them has its name."""
    models = report.get("models", {"": report})
    if "console" in report:
        print(*map(printable, report["console"].splitlines()[:-1]), sep="\n")
    for model in models.values():
        if "profile" in model:
            print_table([">#", "operator", ">instructions"], (step.values() for step in model["profile"]))
    operators = {operator for model in models.values() for operator in model["operators"]}
    say(f"wrote {args.output / 'firmware.elf' if args.board else args.output}: {len(operators)} operators")
    for name, model in models.items():
        say(f"model         {model['model_bytes']:>12,} bytes{name and f' for {name}'}")
        for method, need in model["memory"].items():
            parts = "{planned:,} tensors, {scratch:,} scratch, {bookkeeping:,} bookkeeping".format(**need)
            say(f"memory        {need['total']:>12,} bytes for {method}: {parts}")
    for label in "arena", "code", "flash", "RAM", "stack":
        if (size := report.get(f"{label.lower()}_bytes")) is not None:
            say(f"{label:<13} {size:>12,} bytes")
    if "compared" in report:
        for name, model in models.items():
            say(f"instructions  {model['instructions']:>12,}{name and f' for {name}'}")
        say("the outputs are this machine's" if report["compared"] else "not compared: your operators do not run here")


def run(args: argparse.Namespace) -> int:
    runs = args.run or args.profile
    if not args.board and (runs or args.main or args.input):
        raise Error(f"--run, --profile, --main and --input need a --board: {', '.join(BOARDS)}")
    if args.board and args.format != "sources":
        raise Error(f"--format {args.format} is for another build system, so it does not go with --board")
    if args.main and (args.profile or args.input):
        raise Error("--profile and --input work through the generated main.c, so they do not go with --main")
    if args.others and args.input:
        raise Error("--input is for one model: with several, write your own --main")
    if args.others and args.data:
        raise Error("--data is for one model: with several, first put the weights into each with `pteron optimize`")
    if runs:
        require_emulator(BOARDS[args.board])
    library, image = _built(args)
    for name in library.unused:
        if all(name in model.unused for model in library.models):
            hint = "the program does not call it" + (", once optimized: see --no-optimize" if args.optimize else "")
            print(f"pteron: your kernel for {printable(name)} is not used, as {hint}", file=sys.stderr)
    if not image:
        # The folder may be built for any microcontroller, and Helium's has the micro-kernels of them all.
        target = None if find_target(args.target or "scalar").has_caches else "helium"
        write_folder(args.output, FORMATS[args.format](library, target))
    report = _report(args, library, image)
    if args.json:
        print_json(report)
    else:
        _print(args, report)
    return 0
