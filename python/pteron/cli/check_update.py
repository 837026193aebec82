"""`pteron check --firmware`: whether a file runs in an image that is already built."""

import argparse
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from .. import formats
from ..compiler.saving import optimize
from ..errors import Error
from ..files import contents
from ..firmware.updates import Record, Verdict, read_record, verdict
from .report import print_json, say


def _flags(optimizer: Mapping[str, Any]) -> Iterator[str]:
    for keyword, value in optimizer.items():
        flag = f"--{keyword.replace('_', '-')}"
        for each in value if isinstance(value, list) else [value]:
            yield from [flag] if each is True else [flag, str(each)]


def _optimize_command(args: argparse.Namespace, record: Record) -> str:
    data = [word for path in args.data or () for word in ("--data", str(path))]
    flags = _flags(record.optimizer or {"target": "scalar"})
    return shlex.join(["pteron", "optimize", str(args.model), *data, *flags, "-o", "update.pte"])


def _print(args: argparse.Namespace, record: Record, found: Verdict, size: int) -> None:
    subject = f"{args.model}{', once optimized,' if args.optimize else ''}"
    if found.missing:
        say(f"{subject} does not run in the image of {args.firmware}. It would need:")
    else:
        say(f"{subject} runs in the image of {args.firmware}, and takes {size:,} bytes of flash")
    for lack in found.missing:
        say(f"  {lack.text}{lack.option and f' ({lack.option})'}")
    for change in found.changes:
        say(f"check the application, as {change}")
    if args.optimize and not found.missing:
        say(f"to make that file: {_optimize_command(args, record)}")


def check_update(args: argparse.Namespace) -> bool:
    if args.input or args.method or args.exact:
        raise Error(
            "--firmware runs nothing, and checks every method: it does not go with --input, --method or --exact"
        )
    record = read_record(args.firmware, args.name)
    if args.optimize:
        program, data = optimize(args.model, args.data, **record.optimizer or {"target": "scalar"}), None
    else:
        formats.open_program(args.model)  # to refuse what is no program, by its name
        weights = formats.open_data(args.data)
        program, data = bytes(contents(args.model)), None if weights is None else bytes(weights)
    found = verdict(record, program, data)
    if args.json:
        missing = [lack._asdict() for lack in found.missing]
        print_json({"ok": not missing, "missing": missing, "changes": found.changes})
        return not missing
    _print(args, record, found, len(program) + len(data or b""))
    if found.missing and record.optimizer and not args.optimize:
        say("the image's model was optimized, which changes its operators: if this file is not, try --optimize")
    return not found.missing
