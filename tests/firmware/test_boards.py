"""Whole images in QEMU."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import pteron
from pteron import demo
from pteron.firmware import Image, Invocation, Library
from pteron.firmware.emulator import boot, boot_command
from support.programs import Builder, assert_same
from support.toolchains import need_board, need_tools

HERE = Path(__file__).parent
M4 = "mps2-an386"


def symbols(board, folder):
    listing = subprocess.check_output([f"{board.family.triple}-nm", folder / "firmware.elf"], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


@pytest.mark.parametrize("name", [M4, "mps2-an500", "mps3-an547", "virt"])
def test_the_demo_reads_a_digit(name, firmware, tmp_path):
    board = need_board(name)
    images, labels = demo.digits(unseen=True)
    np.save(tmp_path / "x.npy", images[:1])
    report = firmware(demo.CLASSIFIER, "--board", name, "--input", tmp_path / "x.npy", "--profile")
    scores = np.load(report["outputs"][0])
    assert_same([scores], pteron.load(demo.CLASSIFIER, kernels="reference").run(images[:1]))
    assert scores.argmax() == labels[0]

    need = report["memory"]["forward"]
    assert 0 < report["ram_bytes"] - need["total"] <= 320
    assert need["bookkeeping"] <= 2048
    assert 256 < report["stack_bytes"] <= 2048
    assert report["code_bytes"] <= 32 * 1024
    assert report["instructions"] == sum(step["instructions"] for step in report["profile"]) > 100_000
    assert 0 <= (tmp_path / "out/firmware.bin").stat().st_size - report["flash_bytes"] < 64
    assert (tmp_path / "out/firmware.hex").read_text().splitlines()[-1] == ":00000001FF"
    assert not [
        x for x in symbols(board, tmp_path / "out") if re.search("alloc|printf|sbrk|abort|[^a-z]muldf3|dmul", x)
    ]


def test_a_small_network_with_state_runs_on_the_m0(tmp_path):
    b = Builder()
    x, total = b.input((1, 16)), b.state(np.zeros((1, 8), np.float32))
    hidden = b.relu(b.addmm(b.constant((32,)), x, b.constant((16, 32))))
    original = b.pte(b.clone(b.copy_inplace(total, b.add(total, b.mm(hidden, b.constant((32, 8)))))))
    library = Library(pteron.optimize(original, target="scalar"))
    image = Image(library, need_board("microbit"), tmp_path, [Invocation(b.sample_inputs())] * 3)
    (once,) = pteron.load(original, kernels="reference").run(*b.sample_inputs())
    assert_same([call.outputs[0] for call in image.run().calls], [once, 2 * once, 3 * once])
    assert abs(image.ram_bytes - library.ram_bytes(["forward"])) <= 16


def test_a_training_program_gives_the_references_gradients(firmware, tmp_path):
    need_board(M4)
    inputs = [each[:8] for each in demo.digits()]
    np.savez(tmp_path / "batch.npz", *inputs)
    report = firmware(demo.TRAINING, "--board", M4, "--input", tmp_path / "batch.npz", "--run")
    expected = pteron.load(demo.TRAINING, optimize=False, kernels="reference").run(*inputs)
    assert_same([np.load(path) for path in report["outputs"]], expected, tolerance=1e-4)
    assert report["stack_bytes"] <= 2048
    assert (tmp_path / "out/pteron/train.h").exists()


@pytest.mark.parametrize("name", ["microbit", M4, "mps2-an505", "mps3-an547", "virt"])
def test_memory_is_exact_flash_is_protected_and_instructions_are_counted(name, tmp_path):
    board, b = need_board(name), Builder()
    library = Library(b.pte(b.input((5, 3), dynamic=True)))
    image = Image(library, board, tmp_path, main=HERE / "probe.c")
    code, console = boot(boot_command(board), tmp_path, 60)
    found = {key: int(number) for key, number in re.findall(r"^(\w+) (\d+)$", console, re.M)}
    total = library.needs["forward"].total(library.record_bytes)
    assert (found["declared"], found["measured"], found["expected"]) == (total, total, total)
    assert (found["enough"], found["one_fewer"]) == (pteron.native.lib.PT_OK, pteron.native.lib.PT_NO_MEMORY)
    assert abs(found["nops"] - 10_000) <= 2
    if name == "microbit":  # which has no MPU, and ignores the write
        assert (code, found["changed"]) == (0, 0)
    else:
        with pytest.raises(pteron.Error, match="the processor has faulted"):
            image.run()


def test_a_model_that_outgrows_the_m55s_flash_goes_into_its_rom(firmware, tmp_path):
    need_board("mps3-an547")
    b = Builder()
    weights = b.constant((150_000,))
    report = firmware(b.pte(weights), "--board", "mps3-an547", "--run")
    np.testing.assert_array_equal(np.load(report["outputs"][0]), weights.data)
    assert (tmp_path / "out/rom.bin").stat().st_size > 600_000 > (tmp_path / "out/firmware.bin").stat().st_size


def test_the_makefile_builds_and_runs_the_same_image(firmware, tmp_path):
    need_board(M4)
    need_tools("make")
    b, folder = Builder(), tmp_path / "out"
    firmware(b.pte(b.input(np.array([1, 254], np.uint8))), "--board", M4)
    first = (folder / "firmware.bin").read_bytes()
    console = subprocess.check_output(["make", "-sB", "run"], cwd=folder, text=True, stdin=subprocess.DEVNULL)
    assert (folder / "firmware.bin").read_bytes() == first
    assert re.search(r"^output 2\nkind 4\nbytes 0[01]0[01]$", console, re.M)


def test_gcc_builds_heliums_vector_math_right(firmware):
    """The conformance run takes Clang for this board."""
    need_board("mps3-an547")
    b = Builder()
    x = b.input((3, 10))
    program = b.pte(*(b.call(op, x, -1, False) for op in ("aten::_softmax.out", "aten::_log_softmax.out")))
    assert firmware(program, "--board", "mps3-an547", "--compiler", "gcc", "--run")["compared"]
