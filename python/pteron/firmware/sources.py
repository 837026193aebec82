"""The C files that a set of operators needs, as one flat folder that compiles with no include path."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from ..compiler.targets import TARGETS
from ..errors import Error
from ..generated.symbols import SYMBOLS

_PACKAGE = Path(__file__).resolve().parent.parent

# A wheel carries the C tree inside the package. In a clone it is the repository.
ROOT = _PACKAGE / "c" if (_PACKAGE / "c").is_dir() else _PACKAGE.parent.parent

_INCLUDE = re.compile(r'^(#\s*(?:include|define \w+) )"([\w./]+\.(?:h|inc))"', re.M)
_DEFINED_IN = {symbol: ROOT / name for name, (defined, _) in SYMBOLS.items() for symbol in defined.split()}

_ALWAYS = ("runtime/src/*.c", "runtime/src/delegate/*.c", "kernels/include/pteron/operators.h")

# Where a quoted path may start from, after the file's own folder. Templates are included from the drivers' folder.
_SEARCHED = ("runtime/include", "kernels/include", "kernels/portable/drivers")


def flat_name(path: Path) -> str:
    """Public headers keep their names. Other names tell the folder, since some IDEs take no two files of one name."""
    parts = path.relative_to(ROOT).parts
    if "include" in parts:
        return path.name
    if parts[1] == "portable" and parts[2] != "drivers":
        parts = parts[:2] + parts[3:]  # a user's list of files stays true when a kernel changes its family
    return "_".join(part for part in parts if part not in ("kernels", "src"))


def _resolve(path: Path, name: str) -> Path:
    candidates = (folder / name for folder in (path.parent, *(ROOT / each for each in _SEARCHED)))
    return next(candidate.resolve() for candidate in candidates if candidate.exists())


def _defining(names: Iterable[str]) -> set[Path]:
    return {_DEFINED_IN[name] for name in names if name in _DEFINED_IN}


@functools.cache
def _needs(path: Path) -> set[Path]:
    """What a file includes under any `#if`, and the files that define the symbols that it uses."""
    name = path.relative_to(ROOT).as_posix()
    if not path.exists() or (path.match("*.c") and name.startswith("kernels/portable/") and name not in SYMBOLS):
        raise Error(f"the table of C symbols is out of date for {name}: run `python schema/compiled.py`")
    _, symbols = SYMBOLS.get(name, ("", ""))
    return {_resolve(path, header) for _, header in _INCLUDE.findall(path.read_text())} | _defining(symbols.split())


def _closure(paths: Iterable[Path]) -> set[Path]:
    found, pending = set(), list(paths)
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += _needs(path)
    return found


def library_sources(roots: Iterable[str], target: str | None, application: str = "") -> dict[str, str]:
    """The runtime, the `roots`, what the application's text names, and all that those need: text by flat name.

    With no target, there are micro-kernels for every processor.
    """
    always = [path for pattern in _ALWAYS for path in ROOT.glob(pattern)]
    paths = _closure([*always, *_defining(re.findall(r"\w+", application)), *(ROOT / name for name in roots)])
    micro = ROOT / "kernels/micro"
    if micro / "micro.h" in paths:
        folders = [micro / name for name in TARGETS[target].micro_folders] if target else [micro]
        paths |= _closure(path for folder in folders for path in folder.rglob("*.c"))

    def flattened(path: Path) -> str:
        return _INCLUDE.sub(lambda match: f'{match[1]}"{flat_name(_resolve(path, match[2]))}"', path.read_text())

    return {flat_name(path): flattened(path) for path in sorted(paths)}


def board_sources(names: Iterable[str]) -> dict[str, str]:
    """Files of boards/, for a folder `board` beside the library's."""
    return {f"board/{name}": (ROOT / "boards" / name).read_text().replace('"pteron/', '"../pteron/') for name in names}
