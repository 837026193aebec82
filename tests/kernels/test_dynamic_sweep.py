"""Build and run dynamic_sweep.c for NEON and the boards. The conformance cases cover the tables of this CPU."""

import subprocess
from pathlib import Path

import pytest

import pteron
from pteron.firmware import BOARDS, Image, Library
from support.programs import Builder
from support.toolchains import need_board, need_tools

ROOT = Path(__file__).parents[2]
SWEEP = ROOT / "tests/kernels/dynamic_sweep.c"


def test_neon_with_and_without_sdot(tmp_path):
    """The other micro-kernels are left unresolved, since nothing calls them."""
    need_tools("aarch64-linux-gnu-gcc", "qemu-aarch64")
    micro = ROOT / "kernels/micro"
    sources = [SWEEP, micro / "tables.c", *micro.glob("neon/dynamic*.c")]
    includes = [f"-I{ROOT / part / 'include'}" for part in ("runtime", "kernels")]
    flags = ["-std=c11", "-O1", "-static", "-Wl,--unresolved-symbols=ignore-all", *includes]
    subprocess.run(["aarch64-linux-gnu-gcc", *flags, *sources, "-lm", "-o", tmp_path / "sweep"], check=True)
    for cpu in ("max", "cortex-a53"):
        done = subprocess.run(["qemu-aarch64", "-cpu", cpu, tmp_path / "sweep"], capture_output=True, text=True)
        assert (done.returncode, done.stdout.split()) == (0, ["neon"])


@pytest.mark.parametrize("board", ["mps2-an386", "mps3-an547"])
def test_board(board, tmp_path):
    """The program is only there to bring the micro-kernels into the image."""
    need_board(board)
    b = Builder()
    program = pteron.quantize(b.pte(b.mm(b.input((1, 4)), b.constant((4, 2))))).program
    run = Image(Library(program), BOARDS[board], tmp_path, main=SWEEP).run()
    assert run.console.split()[0] == BOARDS[board].target
