"""Tables, raw bytes, sounds and folders as `--input`."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

from support.programs import Builder

ROWS = np.float32([[7, 0.5, -3], [2, 1, 9]])
PIXELS = np.random.default_rng(0).integers(0, 256, (3, 5, 6, 3), np.uint8)
SOUND = np.int16([[0, 100], [-32768, 32767], [400, 200], [6, 2]])


@pytest.fixture
def seen(cli, tmp_path, monkeypatch):
    """What a program with such an input is given for the file."""
    monkeypatch.chdir(tmp_path)

    def run(file, shape, *flags, dtype=np.float32, status=0, dynamic=False):
        b = Builder()
        Path("echo.pte").write_bytes(b.pte(b.input(shape, dtype, dynamic=dynamic)))
        text = cli("run", "echo.pte", "-i", file, "-o", "seen.npy", *flags, status=status)
        return text if status else np.load("seen.npy").tolist()

    return run


def test_a_table_fills_the_input_row_by_row(seen):
    Path("x.csv").write_text("a,b,c\n7,0.5,-3\n2,1,9\n")
    assert seen("x.csv", (2, 3)) == seen("x.csv", (9, 3), dynamic=True) == ROWS.tolist()
    assert seen("x.csv", (1, 2, 3)) == seen("x.csv", (1, 9, 3), dynamic=True) == [ROWS.tolist()]
    assert seen("x.csv", (2, 2), "--skip-column", "b", dtype=np.int64) == [[7, -3], [2, 9]]
    assert seen("x.csv", (2, 3), "--mean", 1, 0, 1, "--std", 2) == [[3, 0.25, -2], [0.5, 0.5, 4]]
    assert "has 2 rows of 3 columns" in seen("x.csv", (1, 3, 2), status=1)
    assert "line 2 of x.csv: column 'b' is 0.5, which does not fit" in seen("x.csv", (2, 3), dtype=np.int8, status=1)
    Path("x.csv").write_text("1\n2\n3\n")
    assert seen("x.csv", (1, 3)) == [[1, 2, 3]]


def test_raw_bytes_have_the_type_of_the_input(seen):
    Path("x.bin").write_bytes(ROWS.astype("<f4").tobytes())
    assert seen("x.bin", (2, 3)) == seen("x.bin", (5, 3), dynamic=True) == ROWS.tolist()
    assert "has 24 bytes, but the input is float32[1, 5], of 20" in seen("x.bin", (1, 5), status=1)
    with open("x.bin", "wb") as file:
        np.save(file, ROWS)
    assert seen("x.bin", (2, 3)) == ROWS.tolist()


def test_a_sound_is_mixed_and_filled_up_but_never_cut(seen):
    soundfile.write("x.wav", SOUND, 8000)
    assert seen("x.wav", (1, 6)) == [[*SOUND.mean(1) / 32768, 0, 0]]
    assert seen("x.wav", (1, 6), dynamic=True) == [[*SOUND.mean(1) / 32768]]
    assert seen("x.wav", (1, 2, 4), dtype=np.int16) == [SOUND.T.tolist()]
    assert seen("x.wav", (4, 2), dtype=np.int16) == SOUND.tolist()
    assert "4 samples at 8,000 Hz, but the input takes 3" in seen("x.wav", (1, 3), status=1)
    assert "compute the model's features" in seen("x.wav", (1, 49, 10), status=1)
    Path("x.wav").write_bytes(b"RIFF")
    assert "not a whole sound file" in seen("x.wav", (1, 6), status=1)


def test_a_folder_and_an_array_of_pixels_give_what_their_images_do(seen):
    Path("photos").mkdir()
    for at, pixels in enumerate(PIXELS):
        Image.fromarray(pixels).save(f"photos/{at}.png")
    np.save("all.npy", PIXELS)
    np.save("one.npy", PIXELS[0])
    for shape in (3, 5, 6), (5, 6, 3), (1, 9, 7):
        expected = [seen(f"photos/{at}.png", (1, *shape), "--mean", 0.5)[0] for at in range(3)]
        assert seen("photos", (3, *shape), "--mean", 0.5) == seen("all.npy", (3, *shape), "--mean", 0.5) == expected
        assert seen("one.npy", (1, *shape), "--mean", 0.5) == expected[:1]


def test_quantize_takes_the_rows_of_a_table_as_its_samples(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    b = Builder()
    Path("model.pte").write_bytes(b.pte(b.call("aten::linear.out", b.input((1, 3)), b.constant((2, 3)))))
    Path("x.csv").write_text("a;b;c;label\n7;0,5;-3;yes\n2;1;9;no\n")
    np.save("x.npy", ROWS)
    cli("quantize", "model.pte", "-o", "table.pte", "-i", "x.csv", "--skip-column", "label")
    cli("quantize", "model.pte", "-o", "array.pte", "-i", "x.npy")
    assert Path("table.pte").read_bytes() == Path("array.pte").read_bytes()
