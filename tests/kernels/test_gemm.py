"""Build and run gemm_sweep.c: for this CPU, and for NEON under QEMU."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = [
    "tests/kernels/gemm_sweep.c",
    "runtime/src/failure.c",
    "runtime/src/kernel.c",
    "runtime/src/tensor.c",
    "kernels/micro/tables.c",
    "kernels/micro/*/*.c",
    "kernels/portable/window/convolution.c",
    "kernels/portable/window/drivers/tap_gradients.c",
    "kernels/portable/matmul/matmul.c",
    "kernels/portable/drivers/*.c",
]
BUILDS = {
    "host": (["cc"], [], "scalar"),
    "neon": (["aarch64-linux-gnu-gcc", "-static"], ["qemu-aarch64"], "neon"),
}


@pytest.mark.parametrize("build", BUILDS)
def test_every_tile_edge_is_exact(build, tmp_path):
    compiler, emulator, table = BUILDS[build]
    for tool in [compiler[0], *emulator]:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    sources = [path for pattern in SOURCES for path in ROOT.glob(pattern)]
    includes = [f"-I{ROOT / folder / 'include'}" for folder in ("runtime", "kernels")]
    flags = ["-std=c11", "-O1", "-ffunction-sections", "-Wl,--gc-sections", *includes]
    subprocess.run([*compiler, *flags, *sources, "-lm", "-o", tmp_path / "sweep"], check=True)
    sweep = subprocess.run([*emulator, tmp_path / "sweep", "64" if emulator else "400"], capture_output=True, text=True)
    assert sweep.returncode == 0, sweep.stdout
    assert table in sweep.stdout.split()
