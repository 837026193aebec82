"""`pteron train` on an inference model, and on data in the forms that people hold it in."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

import pteron
from pteron import formats
from pteron.ir.graph import Method
from support.programs import Builder

RNG = np.random.default_rng(0)
X = RNG.standard_normal((43, 4)).astype(np.float32)
CLASSES = X[:, :3].argmax(1)
PIXELS = RNG.integers(0, 256, (12, 6, 5), np.uint8)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def linear(outputs, shape=(4, 4), last=lambda b, x: x):
    b = Builder()
    x = b.view(b.input(shape), (shape[0], -1))
    scores = b.call("aten::linear.out", x, b.constant((outputs, x.shape[1])), b.constant((outputs,)))
    Path("model.pte").write_bytes(b.pte(last(b, scores)))


def predicted(x):
    program = pteron.load("out.pte")
    return np.array([program.run(np.stack([row] * 4))[0][0] for row in x])


@pytest.fixture
def train(cli):
    def run(*args, model="model.pte", status=0):
        Path("out.pte.checkpoint").unlink(missing_ok=True)
        report = cli("train", model, *args, "-o", "out.pte", "--json", status=status)
        return report if status else report | {"notes": None}

    return run


def write_table(name, header, *columns):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in zip(*columns, strict=True))]))


def test_every_form_of_the_same_classes_trains_alike(train):
    linear(3)
    names = np.array(["ant", "bee", "cow"])[CLASSES]
    forms = {"whole": CLASSES, "float": CLASSES[:, None] * 1.0, "one_hot": np.eye(3)[CLASSES], "names": names}
    np.save("x.npy", X)
    for form, labels in forms.items():
        np.save(f"{form}.npy", labels)
    write_table("all.csv", "kind,a,b,c,d", names, *X.T)
    write_table("y.csv", "label", names)
    runs = [*(("x.npy", f"{form}.npy") for form in forms), ("x.npy", "y.csv"), ("all.csv",)]
    reports = [train(*files, "--validation", *files, "--lr", 0.2, "--epochs", 4) for files in runs]
    assert [report.pop("classes") for report in reports] == [None] * 3 + [["ant", "bee", "cow"]] * 3
    assert all(report == reports[0] for report in reports)
    assert Path("out.pte.classes.txt").read_text() == "ant\nbee\ncow\n"
    scores = predicted(X)
    losses = np.log(np.exp(scores).sum(1)) - scores[np.arange(len(X)), CLASSES]
    assert reports[0]["validation_losses"][-1] == pytest.approx(losses.mean(), rel=1e-5)
    assert reports[0]["accuracies"][-1] == np.mean(scores.argmax(1) == CLASSES) > 0.8


def test_an_int8_input_gets_its_floats_quantized(train):
    b = Builder()
    levels = b.input((4, 4), np.int8)
    x = b.call("quantized_decomposed::dequantize_per_tensor.out", levels, 0.05, 3, -128, 127, np.dtype(np.int8))
    model = b.model(b.call("aten::linear.out", x, b.constant((3, 4))))
    model.methods |= {name: Method(name, [], [value], []) for name, value in (("input0_scale", 0.05), ("input0_zp", 3))}
    Path("model.pte").write_bytes(formats.write(model))
    np.savez("floats.npz", X, CLASSES)
    np.savez("levels.npz", np.rint(X / 0.05 + 3).astype(np.int8), CLASSES)
    assert train("floats.npz") == train("levels.npz")


def test_the_saved_model_takes_fewer_rows_or_a_fixed_number(train):
    linear(1)
    write_table("houses.csv", "a,b,c,d,price", *X.T, X.sum(1))
    train("houses.csv")
    [expected] = pteron.load("out.pte").run(X[:3])
    train("houses.csv", "--inference-batch", 1)
    program = pteron.load("out.pte")
    np.testing.assert_allclose(program.run(X[:1])[0], expected[:1], rtol=1e-5)
    with pytest.raises(pteron.Error, match="input 0"):
        program.run(X[:3])


def test_a_regression_reports_its_loss_and_its_error(train):
    linear(1)
    prices = np.round(X @ [3, -2, 1, 5]).astype(int)
    write_table("houses.csv", "a,price,b,c,d", X[:, 0], prices, *X.T[1:])
    report = train("houses.csv", "--label", "price", "--validation", "houses.csv", "--lr", 0.3, "--epochs", 9)
    misses = predicted(X)[:, 0] - prices
    assert report["validation_losses"][-1] == pytest.approx(np.mean(misses**2), rel=1e-4)
    assert report["mean_absolute_errors"][-1] == pytest.approx(np.abs(misses).mean(), rel=1e-4)
    assert report["mean_absolute_errors"][-1] < 0.5
    assert report["accuracies"] == []


@pytest.mark.parametrize("last", [lambda b, x: x, lambda b, x: b.sigmoid(x)], ids=["logit", "probability"])
def test_one_output_tells_two_named_classes_apart(train, last):
    linear(1, last=last)
    write_table("t.csv", "a,b,c,d,spam", *X.T, np.where(X[:, 0] > 0, "yes", "no"))
    report = train("t.csv", "--validation", "t.csv", "--lr", 0.2, "--epochs", 4)
    outputs = predicted(X)[:, 0]
    threshold = 0.5 if outputs.min() >= 0 else 0
    assert report["accuracies"][-1] == np.mean((outputs > threshold) == (X[:, 0] > 0)) > 0.9


def test_an_autoencoder_takes_one_array(train):
    linear(30, (4, 30))
    np.save("pixels.npy", PIXELS)
    Path("pair.pte").write_bytes(pteron.differentiate("model.pte", "squared_error"))
    flags = "pixels.npy", "--validation", "pixels.npy", "--lr", 0.1
    report = train(*flags)
    assert train(*flags, model="pair.pte") == report
    rows = PIXELS.reshape(-1, 30) / np.float32(255)
    assert report["mean_absolute_errors"] == pytest.approx([np.abs(predicted(rows) - rows).mean()], rel=1e-5)
    assert report["validation_losses"][0] < report["validation_loss_before"]


def photos(names=("2 dogs", "cat", "été")):
    """Four images a class, saved in different ways, among what systems and people leave there."""
    turned = Image.Exif()
    turned[0x112] = 6
    for at, pixels in enumerate(PIXELS):
        folder = Path("photos", names[at // 4])
        (folder / "more").mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(np.rot90(pixels) if at % 4 == 1 else pixels).convert(["L", "RGB", "RGBA", "P"][at % 4])
        image.save(folder / ["a.bmp", "b.png", "c.PNG", "more/d.png"][at % 4], exif=turned if at % 4 == 1 else b"")
        for stray in ".DS_Store", "Thumbs.db", "._a.png", "notes.txt", "../README.md":
            (folder / stray).write_text("no image")
    Path("photos/.ipynb_checkpoints").mkdir()


def test_a_folder_for_each_class_trains_as_its_pixels_do_and_gets_a_new_head(train):
    linear(7, (4, 3, 12, 10), lambda b, x: b.call("aten::_softmax.out", x, 1, False))
    photos()
    np.savez("same.npz", PIXELS, np.arange(12) // 4)
    flags = "--mean", 0.5, "--std", 0.5, "--hold-out", 0.25
    report = train("photos", *flags)
    assert report == train("same.npz", *flags, "--classes", 3) | {"classes": ["2 dogs", "cat", "été"]}
    assert predicted(np.zeros((1, 3, 12, 10), np.float32)).shape == (1, 3)


def test_folders_named_by_numbers_keep_them(train):
    linear(12, (4, 1, 6, 5))
    photos(("1", "10", "2"))
    np.savez("same.npz", PIXELS, np.repeat([1, 10, 2], 4))
    assert train("photos") == train("same.npz") | {"classes": list(map(str, range(12)))}


def test_what_is_wrong_with_a_folder_is_named(train):
    linear(2, (4, 1, 6, 5))
    photos()
    Path("two.pte").write_bytes(pteron.differentiate("model.pte"))
    assert "3 classes (2 dogs, cat, été), but the model has 2" in train("photos", model="two.pte", status=1)
    Path("others/cow").mkdir(parents=True)
    Image.fromarray(PIXELS[0]).save("others/cow/a.png")
    assert "others/cow/a.png has the label 'cow'" in train("photos", "--validation", "others", status=1)
    Path("photos/cat/b.png").write_bytes(b"")
    assert "photos/cat/b.png is not a whole image" in train("photos", status=1)
    Path("photos/cat/b.png").rename("photos/b.png")
    assert "photos/b.png is in no class's folder" in train("photos", status=1)


def test_a_folder_of_sounds_has_one_rate(train):
    linear(2)
    for at in range(6):
        Path("words", "ab"[at // 3]).mkdir(parents=True, exist_ok=True)
        soundfile.write(f"words/{'ab'[at // 3]}/{at}.wav", X[at] / 4, 8000, "FLOAT")
    np.savez("same.npz", X[:6] / 4, np.arange(6) // 3)
    assert train("words")["losses"] == train("same.npz")["losses"]
    soundfile.write("words/b/6.wav", X[6] / 4, 16000)
    assert "words/b/6.wav has 16,000 samples a second" in train("words", status=1)


def test_a_row_that_spoils_a_step_is_named(train):
    linear(1)
    write_table("t.csv", "a,b,c,d,y", *X.T, np.where(np.arange(len(X)) == 20, 1e30, X[:, 0]))
    assert "line 22 of t.csv: forward" in train("t.csv", "--hold-out", 0, status=1)
    write_table("t.csv", "a,b,c,d,y", *X.T, ["Yes" if at == 20 else ["no", "yes"][at % 2] for at in range(len(X))])
    assert "line 22 of t.csv has the label 'Yes', but others have 'yes'" in train("t.csv", status=1)


def test_validating_leaves_the_run_as_it_was_and_draws_alike_each_time(train):
    def noisy(b, x):
        return b.add(b.call("aten::native_dropout.out", x, 0.5, True)[0], b.call("aten::rand.out", [4, 3]))

    linear(3, last=noisy)
    np.savez("data.npz", X, CLASSES)
    np.savez("few.npz", X[:5], CLASSES[:5])
    few = train("data.npz", "--validation", "few.npz", "--epochs", 2)
    report = train("data.npz", "--validation", "data.npz", "--epochs", 2, "--lr", 0)
    assert report["validation_losses"] == [report["validation_loss_before"]] * 2
    assert few["losses"] == train("data.npz", "--validation", "data.npz", "--epochs", 2)["losses"]


def test_validation_has_no_dropout(train):
    np.savez("data.npz", X, CLASSES)
    losses = []
    for last in lambda b, x: x, lambda b, x: b.call("aten::native_dropout.out", x, 0.5, True)[0]:
        linear(3, last=last)
        losses.append(train("data.npz")["validation_loss_before"])
    assert losses[0] == losses[1]
