"""The `pteron` command. Each module in `commands/` is one command: its docstring, `add_arguments` and `run`."""

import argparse
import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence

from ..errors import Error, reporting_lack_of_memory
from . import commands
from .report import printable


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib import metadata

        print(metadata.version("pteron"))
        parser.exit()


def _parser(wanted: str = "") -> argparse.ArgumentParser:
    """If `wanted` is a command, the others are left out, since importing them all takes long."""
    parser = argparse.ArgumentParser(prog="pteron", description="Run, check and train .pte and .tflite programs.")
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    names = [entry.name for entry in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        text = module.__doc__ or ""
        command = subparsers.add_parser(
            name,
            help=text.partition("\n")[0],
            description=text,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(command=module.run)
    return parser


def _write_utf8() -> None:
    """On Windows a pipe or a file would get a code page, which lacks most letters."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def main(argv: Sequence[str] | None = None) -> int:
    if sys.platform == "win32":
        _write_utf8()
    words = sys.argv[1:] if argv is None else argv
    args = _parser(*words[:1]).parse_args(words)
    try:
        return int(reporting_lack_of_memory(args.command)(args))
    except BrokenPipeError:
        return 1
    except (Error, OSError) as error:
        print(f"pteron: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
