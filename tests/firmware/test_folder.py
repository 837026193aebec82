"""What `pteron firmware` writes, and what it refuses, with no compiler."""

import re

import numpy as np
import pytest

from pteron import demo
from support.programs import Builder


def unary(op, shape=(2, 3), dtype=np.float32):
    b = Builder()
    return b.pte(getattr(b, op)(b.input(shape, dtype)))


def test_it_holds_only_what_the_model_uses(firmware, tmp_path):
    assert firmware(unary("sin", (1, 1, 1, 1, 2, 3), np.float16))["operators"] == ["aten::sin.out"]
    folder = tmp_path / "out"
    settings = dict(re.findall(r"#define PT_(\w+) (\d+)", (folder / "pteron/config.h").read_text()))
    assert [settings[x] for x in ("MAX_RANK", "WITH_HALF", "WITH_F64", "WITH_COMPLEX")] == ["7", "1", "0", "0"]
    assert re.findall(r"PT_OPERATOR\((\w+)", (folder / "pteron/operators.c").read_text()) == ["sin"]
    assert (folder / "pteron/portable_unary.c").exists()
    assert not [*folder.glob("pteron/*convolution*"), *folder.glob("main.c")]
    assert "#define MODEL_FORWARD_INPUT_0_SHAPE {1, 1, 1, 1, 2, 3}\n" in (folder / "model.h").read_text()


def test_a_second_model_replaces_the_first_and_leaves_the_users_files(firmware, tmp_path):
    firmware(unary("sin"))
    (tmp_path / "out/pteron/mine.c").write_text("int mine;")
    firmware(unary("clone"), "--name", "other")
    names = {path.name for path in (tmp_path / "out").rglob("*")}
    assert names >= {"mine.c", "other.h"}
    assert not names & {"model.c", "portable_unary.c"}

    (tmp_path / "out/model.h").write_text("precious")
    assert "model.h is not a generated file" in firmware(unary("sin"), refused=True)
    assert (tmp_path / "out/model.h").read_text() == "precious"


def test_a_model_that_does_not_fit_is_refused_before_the_build(firmware, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    b = Builder()
    for program, what, least, available in (
        (unary("sin", (5000,)), "RAM", 20_000, 16384),
        (b.pte(b.constant((70_000,))), "flash", 280_000, 262144),
    ):
        refusal = firmware(program, "--board", "microbit", refused=True)
        needed = re.search(rf"needs (\d+) bytes of {what}.*, but microbit has {available}$", refusal)
        assert least < int(needed[1]) < least + 12_000
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "package"),
    [
        ("--board mps2-an386", "gcc-arm-none-eabi libnewlib-arm-none-eabi"),
        ("--board virt", "gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf"),
        ("--board virt --run", "qemu-system-misc"),
    ],
)
def test_a_missing_tool_names_its_package(firmware, monkeypatch, options, package):
    monkeypatch.setenv("PATH", "")
    assert f"apt install {package}" in firmware(demo.CLASSIFIER, *options.split(), refused=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--run", "need a --board"),
        ("--name pt_x", "lower-case C identifier"),
        ("--name ../x", "lower-case C identifier"),
        ("--scratch -1", "negative"),
        ("--board virt --method other", "no method 'other', but has 'forward'"),
        ("--board virt --format zephyr", "does not go with --board"),
        ("--board virt --compiler clang", "use gcc"),
        ("--no-optimize --target dsp", "no use for --target"),
        ("--source absent.c", "cannot read absent.c"),
    ],
)
def test_bad_options_name_their_cause(firmware, options, cause):
    assert cause in firmware(unary("sin"), *options.split(), refused=True)


def test_an_input_of_the_wrong_shape_is_refused(firmware, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((2, 4), np.float32))
    assert "dimension 1 must be 3" in firmware(unary("sin"), "--board", "virt", "-i", tmp_path / "x.npy", refused=True)


def test_training_and_prediction_share_their_tensors(firmware, tmp_path):
    memory = firmware(demo.TRAINING, "--predict")["memory"]
    assert [memory[method]["planned"] for method in ("forward", "predict")] == [0, 0]
    assert "finish with one method before" in (tmp_path / "out/model.h").read_text()
