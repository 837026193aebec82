import os
import zipfile

import numpy as np
import pytest
from safetensors.numpy import save_file

from support.programs import Builder

X, Y = np.float32([[1, 2, 3], [4, 5, 6]]), np.float32([10, 20, np.inf])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    b = Builder()
    x = b.input(X)
    (tmp_path / "one.pte").write_bytes(b.pte(b.neg(x)))
    (tmp_path / "two.pte").write_bytes(b.pte(b.add(x, b.input(Y)), 7))
    np.save("x.npy", X)
    np.save("y.npy", Y)
    np.savez_compressed("both.npz", pixels=X, bias=Y)
    save_file({"pixels": X, "bias": Y}, "named.safetensors")
    save_file({"input_9": X, "input_10": Y}, "numbered.safetensors")


@pytest.mark.parametrize("saved", [X, X.astype(">f4"), np.asfortranarray(X)])
def test_npy_in_and_out(cli, saved):
    np.save("x.npy", saved)
    assert "output 0: float32[2, 3] [-1." in cli("run", "one.pte", "-i", "x.npy", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), -X, strict=True)


@pytest.mark.parametrize(
    "inputs",
    [["x.npy", "y.npy"], ["both.npz"], ["numbered.safetensors"], ["named.safetensors:pixels", "both.npz:bias"]],
)
def test_several_inputs_and_outputs(cli, inputs):
    report = cli("run", "two.pte", "-i", *inputs, "-o", "out.npz", "--json")
    assert report["outputs"] == [{"dtype": "float32", "shape": [2, 3], "values": [11, 22, "inf", 14, 25, "inf"]}, 7]
    assert [y.tolist() for y in np.load("out.npz").values()] == [(X + Y).tolist(), 7]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["one.pte"], "got 0 inputs, but takes 1"),
        (["one.pte", "-i", "y.npy"], "input 0 is float32[3]"),
        (["one.pte", "-i", "absent.npy"], "cannot read absent.npy"),
        (["one.pte", "-i", "one.pte"], "one.pte is not"),
        (["two.pte", "-i", "named.safetensors"], "named.safetensors:pixels"),
        (["one.pte", "-i", "both.npz:image"], "no array 'image', but has 'pixels', 'bias'"),
        (["x.npy"], "not an ExecuTorch program"),
        (["two.pte", "-i", "x.npy", "y.npy", "-o", "out.npy"], "name a .npz file"),
        (["one.pte", "-i", "x.npy", "-o", "absent/out.npy"], "cannot write"),
        (["one.pte", "-i", "x.npy", "-o", "out.safetensors"], "must end in .npy or .npz"),
        (["one.pte", "-i", ":x"], "cannot read :x"),
    ],
)
def test_a_mistake_gets_one_line(cli, args, message):
    assert message in cli("run", *args, status=1)


def test_every_cut_of_an_input_file_gets_one_line(cli, tmp_path):
    np.savez_compressed("x.npz", X)
    for name in "x.npy", "x.npz", "numbered.safetensors":
        whole = (tmp_path / name).read_bytes()
        for size in range(0, len(whole), 13):
            (tmp_path / name).write_bytes(whole[:size])
            assert name in cli("run", "one.pte", "-i", name, status=1)


def test_a_zip_file_of_something_else_is_refused(cli):
    with zipfile.ZipFile("x.pt", "w") as archive:
        archive.writestr("x/data.pkl", "no array")
    assert "x.pt is not a whole .npy or .npz file" in cli("run", "one.pte", "-i", "x.pt", status=1)


@pytest.mark.parametrize(("field", "value"), [(8, 1), (10, 99)], ids=["encrypted", "unknown compression"])
def test_an_archive_that_cannot_be_unpacked_gets_one_line(cli, tmp_path, field, value):
    content = bytearray((tmp_path / "both.npz").read_bytes())
    content[content.index(b"PK\1\2") + field] = value
    (tmp_path / "both.npz").write_bytes(content)
    assert "both.npz is not" in cli("run", "two.pte", "-i", "both.npz", status=1)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes among its files")
def test_a_pipe_is_written_to_and_not_replaced(cli, tmp_path):
    os.mkfifo("out.npy")
    with open(os.open("out.npy", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        cli("run", "one.pte", "-i", "x.npy", "-o", "out.npy")
        assert pipe.read().endswith((-X).tobytes())
    assert (tmp_path / "out.npy").is_fifo()
