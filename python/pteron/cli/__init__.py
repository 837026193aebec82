"""The `pteron` command. Each module in `commands/` is one command: its docstring, `add_arguments` and `run`."""

import argparse
import importlib
import pkgutil
import sys
from collections.abc import Sequence
from importlib import metadata

from ..errors import Error, reporting_lack_of_memory
from . import commands
from .report import printable


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(metadata.version("pteron"))
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pteron", description="Run, check and train ExecuTorch programs (.pte).")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for entry in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{entry.name}")
        text = module.__doc__ or ""
        command = subparsers.add_parser(
            entry.name,
            help=text.partition("\n")[0],
            description=text,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(command=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    try:
        return int(reporting_lack_of_memory(args.command)(args))
    except BrokenPipeError:
        return 1
    except (Error, OSError) as error:
        print(f"pteron: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
