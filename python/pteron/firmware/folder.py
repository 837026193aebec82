"""Writing generated files into a folder that may also hold the user's."""

from collections.abc import Mapping
from pathlib import Path

from ..errors import Error
from ..files import write_atomically

NOTICE = "Written by `pteron firmware`, which replaces or removes any file that starts with this line."

_C_LIKE = (".c", ".h", ".inc", ".ld", ".ino")


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return NOTICE.encode() in file.readline(200)


def _with_notice(path: Path, text: str) -> str:
    if path.suffix == ".json":
        return f'{{"notice": "{NOTICE}",{text.removeprefix("{")}'
    return f"/* {NOTICE} */\n{text}" if path.suffix in _C_LIKE else f"# {NOTICE}\n{text}"


def write_folder(directory: Path, files: Mapping[str, str]) -> None:
    """Write the files, and remove those of an earlier model that a build of every .c file would trip over."""
    wanted = {directory / name: text for name, text in files.items()}
    # An application's source may be given where it already lies.
    paths = {path: text for path, text in wanted.items() if not (path.exists() and path.read_bytes() == text.encode())}
    if theirs := [path for path in paths if path.exists() and not _is_ours(path)]:
        raise Error(f"{theirs[0]} is not a generated file: move it, or choose another folder")
    for folder in {*(path.parent for path in paths), directory / "board", directory / "pteron"}:
        for path in folder.glob("*"):
            if path not in wanted and path.is_file() and _is_ours(path):
                path.unlink()
    for path, text in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        data = _with_notice(path, text).encode()
        if not path.exists() or path.read_bytes() != data:
            write_atomically(path, data)
