"""The allowed direction of imports and includes."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "python/pteron"

# A module may import those of earlier lines.
LAYERS = [
    "_native errors generated",
    "dtypes",
    "demo files manifest",
    "ir",
    "formats native",
    "reference",
    "compiler",
    "export runner",
    "firmware ops quantizer training",
    "conformance page",
    "cli",
    "__init__ __main__",
]
LEVELS = {name: level for level, line in enumerate(LAYERS) for name in line.split()}

# Each folder of C, and the paths that it may include.
INCLUDES = {
    "runtime": r"runtime/",
    "kernels/micro": r"kernels/(micro|include/pteron/micro\.h)",
    "kernels/portable": r"kernels/|runtime/include/pteron/kernel\.h",
    "python/binding": r"python/binding/|\w+/include/",
}


def imported(path):
    """The top-level modules of the package that a file imports."""
    parts = path.relative_to(PACKAGE).parts
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == len(parts):
            yield from [node.module.partition(".")[0]] if node.module else [each.name for each in node.names]


def test_python_imports_only_go_down():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path in PACKAGE.rglob("*.py")
        for name in imported(path)
        if LEVELS[name] >= LEVELS[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
    ]
    assert upward == []


@pytest.mark.parametrize("folder", INCLUDES)
def test_c_includes_only_what_its_layer_may(folder):
    found = set()
    for path in (path for pattern in ("*.[ch]", "*.inc") for path in (ROOT / folder).rglob(pattern)):
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            places = path.parent, ROOT / "runtime/include", ROOT / "kernels/include"
            found.add(next(place / name for place in places if (place / name).exists()).resolve().relative_to(ROOT))
    assert found
    assert [path for path in found if not re.match(INCLUDES[folder], path.as_posix())] == []
