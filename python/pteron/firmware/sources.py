"""The C files that a set of operators needs, as one flat folder that compiles with no include path."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent

# A wheel carries the C tree inside the package. In a clone it is the repository.
ROOT = _PACKAGE / "c" if (_PACKAGE / "c").is_dir() else _PACKAGE.parent.parent

_INCLUDE = re.compile(r'^(#\s*(?:include|define \w+) )"([\w./]+\.(?:h|inc))"', re.M)
_DEFINITION = re.compile(r"^(?!static|typedef|extern)\w[\w *]*?\b(pt_\w+)(?:\([^;{]*\) \{|(?:\[\w*\])* =)", re.M)
_PASTED_PREFIX = re.compile(r"\b(pt_\w+_)##")  # a macro may define any name that starts so
_COMMENT = re.compile(r"/\*.*?\*/", re.S)

# Where a quoted path may start from, after the file's own folder. Templates are included from the drivers' folder.
_SEARCHED = ("runtime/include", "kernels/include", "kernels/portable/drivers")

# The folders of kernels/micro that a microcontroller's compiler can have a use for.
_MICRO_FOLDERS = {"scalar": ["scalar"], "dsp": ["scalar", "dsp"], "helium": ["scalar", "dsp", "helium"]}
MICROCONTROLLERS = tuple(_MICRO_FOLDERS)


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


@functools.cache
def _definitions(pattern: re.Pattern[str]) -> dict[str, Path]:
    files = [*(ROOT / "runtime/src").rglob("*.c"), *(ROOT / "kernels/portable").rglob("*.c")]
    return {name: path for path in sorted(files) for name in pattern.findall(path.read_text())}


def _defining(text: str) -> set[Path]:
    """The files that define what the text names."""
    whole, pasted = _definitions(_DEFINITION), _definitions(_PASTED_PREFIX)
    named = {whole[name] for name in re.findall(r"\bpt_\w+", text) if name in whole}
    return named | {path for prefix, path in pasted.items() if prefix in text}


@functools.cache
def _needs(path: Path) -> set[Path]:
    """What a file includes, and the files that define what it names."""
    text = _COMMENT.sub("", path.read_text())
    needs = {_resolve(path, name) for _, name in _INCLUDE.findall(text)}
    if path.name != "operators.h":
        needs |= _defining(text)
    return needs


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
    always = [*(ROOT / "runtime/src").glob("*.c"), ROOT / "kernels/include/pteron/operators.h"]
    paths = _closure([*always, *_defining(application), *(ROOT / name for name in roots)])
    micro = ROOT / "kernels/micro"
    if micro / "micro.h" in paths:
        folders = [micro / name for name in _MICRO_FOLDERS[target]] if target else [micro]
        paths |= _closure(path for folder in folders for path in folder.rglob("*.c"))

    def flattened(path: Path) -> str:
        return _INCLUDE.sub(lambda match: f'{match[1]}"{flat_name(_resolve(path, match[2]))}"', path.read_text())

    return {flat_name(path): flattened(path) for path in sorted(paths)}


def board_sources(names: Iterable[str]) -> dict[str, str]:
    """Files of boards/, for a folder `board` beside the library's."""
    return {f"board/{name}": (ROOT / "boards" / name).read_text().replace('"pteron/', '"../pteron/') for name in names}
