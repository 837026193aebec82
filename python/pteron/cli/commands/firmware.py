"""Turn a program into C sources, and into firmware for a board.

pteron firmware model.pte -o model/                               sources for any IDE or Makefile
pteron firmware model.pte --board mps2-an386 -o fw/ --run         an image, run in QEMU and checked
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np

from ... import formats
from ...compiler.memory import UnmeasurableError
from ...compiler.saving import optimize
from ...compiler.targets import find_target
from ...compiler.tile.budget import RamError
from ...errors import Error
from ...firmware import BOARDS, Image, Invocation, Library
from ...firmware.emulator import require_emulator
from ...firmware.folder import write_folder
from ...firmware.image import Run
from ...firmware.packages import FORMATS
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
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    add("--format", choices=FORMATS, default="sources", help="the layout; `model` leaves Pteron's own sources out")
    add("--name", default="model", help="the stem of the model's C files and names (default: model)")
    add("--source", type=Path, action="append", default=[], metavar="FILE.c", help="your own operators, or other code")
    add("--messages", action="store_true", help="keep the text of errors, which takes flash")
    add("--scratch", type=int, default=0, metavar="BYTES", help="extra scratch memory, for speed or for your operators")
    add("--no-optimize", dest="optimize", action="store_false", help="keep the program as it is")
    add(
        "--decoded", type=int, metavar="BYTES", help="flash for calls decoded ahead of time (default: 3%% of the model)"
    )
    options.add_optimizer_options(parser)
    options.add_inputs(parser)

    add = parser.add_argument_group("with a board").add_argument
    add("--board", choices=BOARDS, help="build DIR/firmware.elf, .bin and .hex for it")
    add("--compiler", choices=COMPILERS, help="default: gcc, but clang for the Cortex-M55 if it is installed")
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
    """Only a build tells what the application's own files take, so there may be another with less for the model."""
    reserved = args.scratch
    while True:
        try:
            library, image, needed = _attempt(args, max(args.ram - reserved, 1))
        except RamError as error:
            raise error.within(args.ram, reserved) from None
        if needed <= args.ram:
            return library, image
        reserved = max(args.scratch + needed - _model_ram(library), reserved + 1)


def _attempt(args: argparse.Namespace, ram: int | None) -> tuple[Library, Image | None, int]:
    """With the RAM that it takes. No image is built of a model that is too large by itself."""
    library = _library(args, ram)
    needed = 0 if args.ram is None else _model_ram(library)
    if not args.board or (args.ram is not None and needed > args.ram):
        return library, None, needed
    image = _image(args, library)
    return library, image, image.ram_bytes


def _model_ram(library: Library) -> int:
    return max((library.ram_bytes([method]) for method in library.needs), default=0)


def _library(args: argparse.Namespace, ram: int | None) -> Library:
    chosen = options.optimizer_options(args)
    chosen.pop("ram", None)
    if args.optimize:
        target = BOARDS[args.board].target if args.board else "scalar"
        program, data = optimize(args.model, args.data, **{"target": target, **chosen}, ram=ram), None
    elif chosen:
        raise Error(f"--no-optimize leaves no use for --{min(chosen).replace('_', '-')}")
    else:
        weights = formats.open_data(args.data)
        program, data = bytes(formats.open_program(args.model)), None if weights is None else bytes(weights)
    return Library(
        program,
        data,
        name=args.name,
        sources=args.source,
        messages=args.messages,
        scratch=args.scratch,
        decoded=args.decoded,
    )


def _image(args: argparse.Namespace, library: Library) -> Image:
    calls = []
    if not args.main:
        library.config(args.method)
        declared = library.model.methods[args.method].inputs
        mappings, _ = recorded(library.model, args.method)
        inputs = options.given_inputs(args, declared, mappings) if args.input else made_up(declared)
        calls = [Invocation(inputs, args.method)]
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


def _results(args: argparse.Namespace, library: Library, ran: Run) -> dict[str, Any]:
    if not ran.calls:
        return {"stack_bytes": ran.stack_bytes, "console": ran.console}
    (call,) = ran.calls
    paths = {at: args.output / f"output_{at}.npy" for at, output in enumerate(call.outputs) if output is not None}
    for at, path in paths.items():
        write_outputs(path, [np.asarray(call.outputs[at])])
    nodes = formats.instructions(library.model.methods[args.method])
    names = [node.op if isinstance(node, Call) else type(node).__name__ for node in nodes]
    steps = [{"index": at, "operator": name, "instructions": call.steps[at]} for at, name in enumerate(names)]
    return {
        "stack_bytes": ran.stack_bytes,
        "instructions": call.instructions,
        "outputs": [str(path.resolve()) for path in paths.values()],
        "compared": ran.compared,
        **({"profile": steps} if args.profile else {}),
    }


def _print(args: argparse.Namespace, report: dict[str, Any]) -> None:
    if "console" in report:
        print(*map(printable, report["console"].splitlines()[:-1]), sep="\n")
    if "profile" in report:
        print_table([">#", "operator", ">instructions"], (step.values() for step in report["profile"]))
    say(f"wrote {args.output / 'firmware.elf' if args.board else args.output}: {len(report['operators'])} operators")
    say(f"model         {report['model_bytes']:>12,} bytes")
    for method, need in report["memory"].items():
        parts = "{planned:,} tensors, {scratch:,} scratch, {bookkeeping:,} bookkeeping".format(**need)
        say(f"memory        {need['total']:>12,} bytes for {method}: {parts}")
    for label in "code", "flash", "RAM", "stack":
        if (size := report.get(f"{label.lower()}_bytes")) is not None:
            say(f"{label:<13} {size:>12,} bytes")
    if report.get("instructions") is not None:
        say(f"instructions  {report['instructions']:>12,}")
        say("the outputs are this machine's" if report["compared"] else "not compared: your operators do not run here")


def run(args: argparse.Namespace) -> int:
    runs = args.run or args.profile
    if not args.board and (runs or args.main or args.input):
        raise Error(f"--run, --profile, --main and --input need a --board: {', '.join(BOARDS)}")
    if args.board and args.format != "sources":
        raise Error(f"--format {args.format} is for another build system, so it does not go with --board")
    if args.main and (args.profile or args.input):
        raise Error("--profile and --input work through the generated main.c, so they do not go with --main")
    if runs:
        require_emulator(BOARDS[args.board])
    library, image = _built(args)
    operators = [kernel.name for kernel in library.kernels]
    report: dict[str, Any] = {"model_bytes": library.model_bytes, "operators": operators, "memory": _memory(library)}
    for name in library.unused:
        hint = "the program does not call it" + (", once optimized: see --no-optimize" if args.optimize else "")
        print(f"pteron: your kernel for {printable(name)} is not used, as {hint}", file=sys.stderr)
    if image:
        report |= {"code_bytes": image.code_bytes, "flash_bytes": image.flash_bytes, "ram_bytes": image.ram_bytes}
        report |= {"compiler": image.compiler, "stack_bytes": None, "instructions": None, "outputs": []}
        report |= _results(args, library, image.run()) if runs else {}
    else:
        # The folder may be built for any microcontroller, and Helium's has the micro-kernels of them all.
        target = None if find_target(args.target or "scalar").has_caches else "helium"
        write_folder(args.output, FORMATS[args.format](library, target))
    if args.json:
        print_json(report)
    else:
        _print(args, report)
    return 0
