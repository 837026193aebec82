import numpy as np
import pytest
from PIL import Image

from support.programs import Builder

GRAY = np.arange(0, 240, 8, dtype=np.uint8).reshape(5, 6)
COLOUR = np.stack([GRAY, GRAY // 2, 255 - GRAY], -1)


@pytest.fixture
def seen(cli, tmp_path, monkeypatch):
    """What a program with such an input is given for image.png."""
    monkeypatch.chdir(tmp_path)

    def run(shape, *flags, dtype=np.float32, status=0, file="image.png", dynamic=False):
        b = Builder()
        (tmp_path / "echo.pte").write_bytes(b.pte(b.input(shape, dtype, dynamic=dynamic)))
        text = cli("run", "echo.pte", "-i", file, "-o", "seen.npy", *flags, status=status)
        return text if status else np.load("seen.npy")

    return run


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "I;16"])
def test_every_way_to_save_a_gray_image_gives_the_same_input(seen, mode):
    (Image.fromarray(GRAY * np.uint16(257)) if mode == "I;16" else Image.fromarray(GRAY).convert(mode)).save(
        "image.png"
    )
    np.testing.assert_allclose(seen((1, 1, 5, 6))[0, 0], GRAY / 255, rtol=1e-6)


def test_a_photo_is_turned_upright(seen):
    orientation, tags = 0x112, Image.Exif()
    tags[orientation] = 6
    Image.fromarray(np.rot90(GRAY)).save("image.png", exif=tags)
    np.testing.assert_array_equal(seen((5, 6), dtype=np.uint8), GRAY)


def test_channels_go_where_the_input_has_them_and_are_normalised(seen):
    Image.fromarray(COLOUR).save("image.png")
    expected = (COLOUR / 255 - [0.1, 0.2, 0.3]) / 0.5
    flags = "--mean", 0.1, 0.2, 0.3, "--std", 0.5
    np.testing.assert_allclose(seen((1, 5, 6, 3), *flags)[0], expected, atol=1e-6)
    np.testing.assert_allclose(seen((3, 5, 6), *flags), expected.transpose(2, 0, 1), atol=1e-6)


def test_an_image_is_stretched_to_the_input(seen):
    Image.new("RGB", (40, 9), (255, 0, 0)).save("image.png")
    assert seen((1, 3, 7, 7)).mean((0, 2, 3)).tolist() == [1, 0, 0]


def test_mistakes_get_one_line(seen, tmp_path):
    Image.fromarray(COLOUR).save("image.png")
    assert "the input is float32[8, 3, 5, 6]" in seen((8, 3, 5, 6), status=1)
    assert "the input is int64[5, 6]" in seen((5, 6), dtype=np.int64, status=1)
    assert "3 channels" in seen((3, 5, 6), "--mean", 1, 2, status=1)
    (tmp_path / "image.png").write_bytes((tmp_path / "image.png").read_bytes()[:45])
    assert "not a whole image" in seen((3, 5, 6), status=1)


@pytest.mark.parametrize(
    ("file", "values"),
    [
        ("image.tif", GRAY / np.float32(255)),
        ("image.tif", GRAY.astype(np.float32)),
        ("image.tif", GRAY.astype(np.int32)),
        ("image.tif", GRAY * np.int32(257)),
        ("image.tif", GRAY * np.uint16(257)),
        ("image.tif", (GRAY * np.uint16(257)).astype(">u2")),
        ("image.pgm", GRAY * np.int32(257)),
    ],
)
def test_deep_images_keep_their_values(seen, file, values):
    Image.fromarray(values).save(file)
    np.testing.assert_allclose(seen((1, 3, 5, 6), file=file)[0], [GRAY / 255] * 3, rtol=1e-6)
    np.testing.assert_array_equal(seen((1, 4, 5, 6), file=file, dtype=np.uint8)[0], [GRAY] * 3 + [GRAY * 0 + 255])


def test_a_dark_16_bit_image_is_not_rounded_to_black(seen):
    Image.fromarray(GRAY.astype(np.uint16)).save("image.png")
    np.testing.assert_allclose(seen((5, 6)), GRAY / 65535, rtol=1e-6)


@pytest.mark.parametrize("values", [GRAY / np.float32(99), GRAY - np.int32(9), GRAY * np.float32("nan")])
def test_a_tiff_with_no_known_white_is_refused(seen, values):
    Image.fromarray(values).save("image.tif")
    assert "which is white" in seen((5, 6), file="image.tif", status=1)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("ink", [0, 255])
def test_ink_on_a_transparent_image_shows(seen, mode, ink):
    is_ink = GRAY > 100
    image = Image.fromarray(np.dstack([np.full_like(COLOUR, ink), is_ink * np.uint8(255)]))
    (image.quantize(2) if mode == "P" else image.convert(mode)).save("image.png")
    np.testing.assert_array_equal(seen((5, 6), dtype=np.uint8), np.where(is_ink, ink, 255 - ink))
    np.testing.assert_array_equal(seen((1, 4, 5, 6), dtype=np.uint8)[0, 3], is_ink * 255)


def test_a_tiff_is_turned_upright_once(seen):
    Image.fromarray(np.rot90(GRAY / np.float32(255))).save("image.tif", tiffinfo={0x112: 6}, compression="tiff_lzw")
    np.testing.assert_array_equal(seen((5, 6), file="image.tif", dtype=np.uint8), GRAY)


@pytest.mark.parametrize("shape", [(8, 1, 5, 6), (8, 5, 6, 1), (8, 5, 6)])
def test_a_dynamic_batch_takes_one_image(seen, shape):
    Image.fromarray(GRAY).save("image.png")
    np.testing.assert_array_equal(seen(shape, dtype=np.uint8, dynamic=True), GRAY.reshape(1, *shape[1:]), strict=True)


@pytest.mark.parametrize("shape", [(8,), (1, 8), (1, 3), (16, 784), (1, 1, 8), (1, 3, 100), (1, 1, 1, 8)])
def test_rows_of_features_take_no_image(seen, shape):
    Image.fromarray(GRAY).save("image.png")
    assert "give a .npy file" in seen(shape, status=1)
