"""Files of arrays as inputs."""

from pathlib import Path

import numpy as np
import pytest

from support.programs import Builder

X = np.float32([1, 2, 3])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    b = Builder()
    Path("echo.pte").write_bytes(b.pte(b.input(X)))


@pytest.mark.parametrize("name", ["x", "input:0", "layer/x", "cat.png"])
@pytest.mark.parametrize("file", ["12:30.npz", "a:b/plain.npz"])
def test_a_file_and_a_name_may_both_have_colons(cli, file, name):
    Path("12").touch()
    Path("a:b").mkdir()
    np.savez(file, other=-X, **{name: X})
    cli("run", "echo.pte", "-i", f"{file}:{name}", "-o", "seen.npy")
    np.testing.assert_array_equal(np.load("seen.npy"), X)


def test_a_missing_file_is_named_whole(cli):
    assert "cannot read 12:30.npz:" in cli("run", "echo.pte", "-i", "12:30.npz:x", status=1)
    assert "cannot read 12:30.npy:" in cli("run", "echo.pte", "-i", "12:30.npy", status=1)


def test_an_unknown_kind_of_file_gets_the_known_ones(cli):
    Path("x.txt").write_text("1,2,3\n")
    assert ".npy, .npz, .safetensors, .csv" in cli("run", "echo.pte", "-i", "x.txt", status=1)
    np.save("x.npy", X)
    Path("x.npy").rename("x.dat")
    cli("run", "echo.pte", "-i", "x.dat")
