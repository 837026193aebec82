"""The C interface for an application's delegate, through examples/delegate."""

import random
import subprocess
from pathlib import Path

import numpy as np
import pytest

import pteron
from pteron import formats, native
from pteron.compiler.plan import plan
from pteron.ir.graph import DelegateCall, Method, Model, Tensor
from support.toolchains import need_tools

ROOT = Path(__file__).parents[2]
FLOAT32 = np.dtype(np.float32)


def gains(*values):
    return b"GAIN" + np.array(values, "<f4").tobytes()


def program(*calls, dynamic=False, last=None):
    """A chain of delegates, each a blob and its options."""
    tensors = [Tensor(FLOAT32, (2, 3), dynamic=dynamic) for _ in range(len(calls) + 1)]
    tensors[-1] = last or tensors[-1]
    nodes = [DelegateCall(*call, tensors[at : at + 2]) for at, call in enumerate(calls)]
    return formats.write(plan(Model({"forward": Method("forward", tensors[:1], tensors[-1:], nodes)})))


DOUBLE = "GainBackend", gains(2, 2, 2), {}
RECTIFY = "GainBackend", gains(1, -1, 0.5), {"other": b"1", "rectify": b""}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    need_tools("gcc")
    folder = tmp_path_factory.mktemp("delegate")
    patterns = "examples/delegate/*.c", "runtime/src/*.c", "runtime/src/delegate/*.c"
    sources = [path for pattern in patterns for path in ROOT.glob(pattern)]
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/runtime/include"]
    subprocess.run(["gcc", *flags, *sources, "-lm", "-o", folder / "delegate"], check=True)

    def run(pte, *numbers):
        (folder / "model.pte").write_bytes(pte)
        command = [folder / "delegate", folder / "model.pte", *map(str, numbers or range(1, 7))]
        return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60)

    return run


def test_each_blob_has_its_own_state_and_options(run):
    assert run(program(DOUBLE, RECTIFY)).stdout.splitlines()[1:] == ["2", "0", "3", "8", "0", "6"]


def test_a_delegate_resizes_a_dynamic_output(run):
    assert run(program(DOUBLE, DOUBLE, dynamic=True), 1, 2, 3).stdout.splitlines()[1:] == ["4", "8", "12"]


def test_state_is_counted_exactly(run):
    def total(count):
        return int(run(program(("GainBackend", gains(*range(count)), {}))).stdout.split()[0])

    assert total(1002) - total(2) == 4000


@pytest.mark.parametrize(
    ("pte", "message"),
    [
        (program(("GainBackend", b"junk", {})), "forward: GainBackend has a blob that is no list of gains"),
        (program(("GainBackend", gains(1, 2), {})), "instruction 0, GainBackend: item 0 must be float32, in rows"),
        (program(DOUBLE, last=Tensor(FLOAT32, (2, 3), data=np.ones((2, 3), FLOAT32))), "item 1 is a constant"),
        (program(DOUBLE, last=Tensor(FLOAT32, (2, 3), supplied=True)), "item 1 has no memory"),
        (program(DOUBLE, ("QnnBackend", b"", {})), "needs the delegate QnnBackend: export it with no partitioner"),
        (program(("GainBackend", gains(1, 2, 3), {}))[:-60], "is cut short"),
    ],
    ids=["blob", "input", "constant", "unbound", "backend", "short"],
)
def test_failures_are_explained(run, pte, message):
    result = run(pte)
    assert result.returncode == 1
    assert message in result.stderr


def test_a_damaged_program_never_crashes(run):
    rng, sound = random.Random(0), program(DOUBLE, RECTIFY, dynamic=True)
    codes = set()
    for _ in range(300):
        damaged = bytearray(sound)
        damaged[rng.randrange(len(sound))] = rng.choice([0, 1, 2, 255, rng.randrange(256)])
        codes.add(run(damaged).returncode)
    assert codes == {0, 1}


@pytest.mark.parametrize(
    ("backend", "advice"), [("XnnpackBackend", "convert it with `pteron optimize`"), ("QnnBackend", "no partitioner")]
)
def test_with_no_delegate_the_runtime_says_what_to_do(backend, advice):
    with pytest.raises(pteron.Error, match=f"{backend}: .*{advice}"):
        native.Method(program((backend, b"", {})), "forward")
