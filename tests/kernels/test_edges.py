"""Build edges.c without 16-bit floats, and run it."""

import subprocess
from pathlib import Path

from support.toolchains import need_tools

ROOT = Path(__file__).parents[2]
FAMILIES = ["movement/creation", "movement/join", "movement/padding", "training/cross_entropy"]
FAMILIES += ["matmul/sparse_linear", "sequence/cached_attention", "sequence/llama"]
SOURCES = [
    "tests/kernels/edges.c",
    *(f"runtime/src/{name}.c" for name in ("failure", "kernel", "tensor")),
    *(f"kernels/portable/{name}.c" for name in FAMILIES),
    *ROOT.glob("kernels/portable/drivers/*.c"),
    *ROOT.glob("kernels/portable/sequence/drivers/attention*.c"),
    *ROOT.glob("kernels/micro/**/*.c"),  # which also shows that they compile at -O0
]


def test_absent_dtypes_are_refused_and_overlaid_indices_stay_in_range(tmp_path):
    need_tools("gcc")
    flags = ["-std=c11", "-DPT_WITH_HALF=0", "-ffunction-sections", "-Wl,--gc-sections"]
    includes = ["-Iruntime/include", "-Ikernels/include"]
    subprocess.run(["gcc", *flags, *includes, *SOURCES, "-lm", "-o", tmp_path / "edges"], check=True, cwd=ROOT)
    edges = subprocess.run([tmp_path / "edges"], capture_output=True, text=True)
    assert edges.returncode == 0, edges.stdout
