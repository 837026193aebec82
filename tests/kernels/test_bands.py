"""Build bands.c with the scalar micro-kernels, and run it under AddressSanitizer."""

import subprocess
from pathlib import Path

from support.toolchains import need_tools

ROOT = Path(__file__).parents[2]
SOURCES = [
    "tests/kernels/bands.c",
    *(f"runtime/src/{name}.c" for name in ("failure", "kernel", "tensor")),
    *(f"kernels/micro/scalar/{name}.c" for name in ("gemm", "int8", "region")),
    *(f"kernels/portable/drivers/{name}.c" for name in ("checks", "convert", "types", "window")),
    *(f"kernels/portable/drivers/{name}.c" for name in ("fused", "fused_panel", "gemm", "gemm_any", "gemm_f32")),
    *(f"kernels/portable/quantized/drivers/int8_{x}.c" for x in ("depthwise", "gemm", "im2col", "plain", "pool")),
]


def test_a_band_of_rows_equals_those_rows_of_the_whole(tmp_path):
    """The micro-kernels of other operators are left unresolved, since nothing calls them."""
    need_tools("gcc")
    flags = ["-std=c11", "-DPT_HOSTED=0", "-fsanitize=address"]
    linking = ["-no-pie", "-Wl,--unresolved-symbols=ignore-all", "-lm", "-o", tmp_path / "bands"]
    subprocess.run(["gcc", *flags, "-Iruntime/include", "-Ikernels/include", *SOURCES, *linking], check=True, cwd=ROOT)
    bands = subprocess.run([tmp_path / "bands"], capture_output=True, text=True)
    assert bands.returncode == 0, bands.stdout + bands.stderr
