"""Build edges.c without 16-bit floats, and run it."""

import subprocess
from pathlib import Path

from support.toolchains import need_tools

ROOT = Path(__file__).parents[2]
SOURCES = [
    "tests/kernels/edges.c",
    *(f"runtime/src/{name}.c" for name in ("failure", "kernel", "tensor")),
    *(f"kernels/portable/movement/{name}.c" for name in ("creation", "join", "padding")),
    "kernels/portable/training/cross_entropy.c",
    *(f"kernels/portable/drivers/{x}.c" for x in ("checks", "convert", "copy", "loop", "outputs", "types", "views")),
]


def test_absent_dtypes_are_refused_and_overlaid_labels_stay_in_range(tmp_path):
    need_tools("gcc")
    flags = ["-std=c11", "-DPT_WITH_HALF=0", "-ffunction-sections", "-Wl,--gc-sections"]
    includes = ["-Iruntime/include", "-Ikernels/include"]
    subprocess.run(["gcc", *flags, *includes, *SOURCES, "-lm", "-o", tmp_path / "edges"], check=True, cwd=ROOT)
    edges = subprocess.run([tmp_path / "edges"], capture_output=True, text=True)
    assert edges.returncode == 0, edges.stdout
