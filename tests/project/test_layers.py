"""The allowed direction of imports and includes."""

import ast
import re
from pathlib import Path

import pytest

from pteron.compiler.stages import STAGES, for_bands
from pteron.generated.symbols import SYMBOLS

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "python/pteron"
DRIVERS = ROOT / "kernels/portable/drivers"

# A module may import those of earlier lines.
LAYERS = [
    "_native errors generated",
    "dtypes",
    "demo files manifest",
    "ir",
    "formats native",
    "reference",
    "compiler",
    "runner",
    "export firmware generation ops quantizer training",
    "conformance page",
    "cli",
    "__init__ __main__",
]
LEVELS = {name: level for level, line in enumerate(LAYERS) for name in line.split()}

# Each folder of C, and the paths that it may include.
SHARED = r"runtime/include/pteron/(kernel|prelude)\.h|kernels/(include|micro|portable/drivers)/"
FAMILIES = sorted(path.name for path in (ROOT / "kernels/portable").iterdir() if path.is_dir())
INCLUDES = {
    "runtime": r"runtime/",
    "kernels/micro": r"runtime/include/pteron/(config|prelude)\.h|kernels/(micro|include/pteron/micro\.h)",
    "python/binding": r"python/binding/|\w+/include/|kernels/micro/micro\.h",  # the last to measure a table's peak
    **{f"kernels/portable/{family}": f"{SHARED}|kernels/portable/{family}/" for family in FAMILIES},
    "kernels/portable/released": f"{SHARED}|kernels/portable/",  # an adapter calls whatever replaced its operator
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


def test_each_stage_of_the_compiler_has_a_folder_and_no_pass_is_left_out():
    folders = {path.parent.name for path in PACKAGE.glob("compiler/*/__init__.py")}
    assert folders == {stage.name for stage in STAGES}
    listed = {run.__module__ for stage in (*STAGES, *map(for_bands, STAGES)) for run in stage.passes}
    passes = [path for path in PACKAGE.glob("compiler/*/*.py") if "\ndef run(" in path.read_text()]
    assert [path.name for path in passes if f"pteron.compiler.{path.parent.name}.{path.stem}" not in listed] == []


def included(folder):
    """The files that those of a folder include, templates too. A C file's own header does not count."""
    for path in (path for pattern in ("*.[ch]", "*.inc") for path in (ROOT / folder).rglob(pattern)):
        for name in re.findall(r'^#(?:include|define PT_TEMPLATE) "(.*)"', path.read_text(), re.MULTILINE):
            places = path.parent, ROOT / "runtime/include", ROOT / "kernels/include", DRIVERS
            if name != f"{path.stem}.h":
                yield next(place / name for place in places if (place / name).exists()).resolve()


@pytest.mark.parametrize("folder", [folder for folder in INCLUDES if (ROOT / folder).exists()])
def test_c_includes_only_what_its_layer_may(folder):
    found = {path.relative_to(ROOT).as_posix() for path in included(folder)}
    assert found
    assert [path for path in found if not re.match(INCLUDES[folder], path)] == []


def test_a_shared_driver_serves_several_families_or_another_driver():
    uses = {family: set(included(f"kernels/portable/{family}")) for family in FAMILIES}
    users = {path: [family for family in FAMILIES if path in uses[family]] for path in DRIVERS.glob("*.h")}
    assert [path.name for path, families in users.items() if len(families) < 2 and families != ["drivers"]] == []


def test_c_links_only_to_what_its_layer_may_include():
    """Every kernel is declared in one public header, so includes alone would not show a call to another family."""
    owners = {symbol: file for file, (defined, _) in SYMBOLS.items() for symbol in defined.split()}
    stray = [
        f"{file} uses {symbol}"
        for file, (_, needed) in SYMBOLS.items()
        for symbol in needed.split()
        if not any(file.startswith(f"{folder}/") and re.match(may, owners[symbol]) for folder, may in INCLUDES.items())
    ]
    assert stray == []


def test_the_sources_that_firmware_copies_are_ascii():
    """On Windows, Python and some compilers read them in the system's code page."""
    paths = (path for folder in ("boards", "kernels", "runtime") for path in (ROOT / folder).rglob("*"))
    assert [path.name for path in paths if path.is_file() and not path.read_bytes().isascii()] == []
