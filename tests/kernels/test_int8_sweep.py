"""Build and run int8_sweep.c: for this CPU, for NEON with and without sdot, and on the boards."""

import platform
import subprocess
from pathlib import Path

import numpy as np
import pytest

from pteron import formats
from pteron.compiler.plan import plan
from pteron.firmware import BOARDS, Image, Library
from pteron.ir.graph import Method, Model, Tensor
from pteron.ir.rewriter import new_call, new_constant
from pteron.native.library import micro_tables
from support.toolchains import need_board, need_tools

ROOT = Path(__file__).parents[2]
SWEEP = ROOT / "tests/kernels/int8_sweep.c"


def build(compiler, folder):
    """The float kernels are left unresolved, since they take long to compile and nothing calls them."""
    sources = [SWEEP, ROOT / "kernels/micro/tables.c", *ROOT.glob("kernels/micro/*/int8*.c")]
    includes = [f"-I{ROOT / part / 'include'}" for part in ("runtime", "kernels")]
    flags = ["-std=c11", "-O2", "-static", "-Wl,--unresolved-symbols=ignore-all", *includes]
    subprocess.run([compiler, *flags, *sources, "-o", folder / "sweep"], check=True)
    return folder / "sweep"


def swept_tables(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout.split()


@pytest.mark.skipif(platform.system() != "Linux", reason="it needs the GNU linker")
def test_this_cpu(tmp_path):
    need_tools("cc")
    assert swept_tables(build("cc", tmp_path)) == list(micro_tables())


def test_neon_with_and_without_sdot(tmp_path):
    need_tools("aarch64-linux-gnu-gcc", "qemu-aarch64")
    sweep = build("aarch64-linux-gnu-gcc", tmp_path)
    for cpu in ("max", "cortex-a53"):
        assert swept_tables("qemu-aarch64", "-cpu", cpu, sweep) == ["neon", "scalar"]


@pytest.mark.parametrize(
    ("board", "compiler"), [("mps2-an386", "gcc"), ("mps3-an547", "gcc"), ("mps3-an547", "clang"), ("virt", "gcc")]
)
def test_board(board, compiler, tmp_path):
    """The program is only there to bring the micro-kernels into the image."""
    input, out = (Tensor(np.dtype(np.int8), (1,)) for _ in range(2))
    weight, scaling = new_constant(np.ones(16, np.int8)), new_constant(np.int32([0, 1 << 30, 0]))
    call = new_call("pteron::int8_linear.out", input, weight, scaling, [0, -128, 127], 1, -1, out=out)
    program = formats.write(plan(Model({"forward": Method("forward", [input], [out], [call])})))
    need_board(board)
    if compiler == "clang":
        need_tools("clang-19")
    run = Image(Library(program), BOARDS[board], tmp_path, main=SWEEP, compiler=compiler).run()
    assert run.console.split()[0] == BOARDS[board].target
