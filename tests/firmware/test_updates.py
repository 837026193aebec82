"""`pteron check --firmware` says that a file runs in an image exactly when the image does load and run it."""

import functools
import json
import subprocess

import numpy as np
import pytest

import pteron
from pteron import demo, formats
from pteron.cli import main
from support.c_projects import build_with_tcc
from support.programs import Builder

# It takes an update as docs/how-to/updates.md says, and exits with the status.
UPDATER = """\
#include "image/model.h"
#include <stdio.h>

static _Alignas(PT_ALIGNMENT) uint8_t slot[1 << 16], memory[MODEL_FORWARD_MEMORY_BYTES];
static pt_method method;

int main(int count, char **paths) {
    pt_config config = model_forward;
    config.program = slot;
    config.program_size = fread(slot, 1, sizeof slot, fopen(paths[count - 1], "rb"));
    config.decoded = NULL;
    const pt_status status = pt_load(&method, &config, memory, sizeof memory);
    return status ? status : pt_run(&method);
}
"""


def program(op="add", shape=(2, 2), dtype=np.float32, method="forward"):
    b = Builder()
    x = b.input(shape, dtype)
    model = b.model(getattr(b, op)(x, x))
    model.methods = {method: model.methods["forward"]}
    model.methods[method].name = method
    return formats.write(model)


def with_activation():
    b = Builder()
    y = b.addmm(b.constant((16,)), b.input((2, 2)), b.constant((2, 16)))
    return pteron.optimize(b.pte(b.gelu(y)), target="neon")


def with_state():
    b = Builder()
    state = b.state((2, 2))
    return b.pte(b.call("aten::copy_", state, b.add(b.input((2, 2)), state)))


class Device:
    def __init__(self, directory, capsys, *options):
        self.directory, self.capsys = directory, capsys
        directory.mkdir(exist_ok=True)
        (directory / "first.pte").write_bytes(program())
        (directory / "main.c").write_text(UPDATER)
        arguments = [directory / "first.pte", "-o", directory / "image", "--no-optimize", *options]
        assert main(["firmware", *map(str, arguments)]) == 0

    @functools.cached_property
    def image(self):
        return build_with_tcc(self.directory / "updater", self.directory / "main.c", self.directory / "image")

    def verdict(self, update):
        (self.directory / "update.pte").write_bytes(update)
        self.capsys.readouterr()
        code = main(["check", str(self.directory / "update.pte"), "--firmware", str(self.directory), "--json"])
        verdict = json.loads(self.capsys.readouterr().out)
        assert code == (not verdict["ok"])
        return verdict

    def missing(self, update):
        """What the check names, once the image has agreed with it."""
        verdict = self.verdict(update)
        status = subprocess.run([self.image, self.directory / "update.pte"]).returncode
        assert status >= 0
        assert verdict["ok"] == (status == 0)
        return [lack["name"] for lack in verdict["missing"]]


def test_each_lack_is_named_and_a_spare_makes_up_for_it(tmp_path, capsys):
    room = ["--spare", "aten::mm.out", "--spare", "pteron::fused_lin*", "--spare-ram", 4096]
    updates = [
        (program("mul"), "aten::mul.out", "--spare aten::mul.out"),
        (program(dtype=np.float64), "float64", "--spare float64"),
        (program(dtype=np.float16), "float16", "--spare float16"),
        (program(dtype=np.complex64), "complex64", "--spare complex64"),
        (program("mm", dtype=np.int32), "integer-products", "--spare integer-products"),
        (with_activation(), "fused-activations", "--spare fused-activations"),
        (program(shape=(1, 1, 1, 1, 2, 2)), "PT_MAX_RANK", "--max-rank 7"),
        (program(shape=(1000,)), "forward", "--spare-ram 8192"),
    ]
    tight = Device(tmp_path / "tight", capsys, *room)
    roomy = Device(tmp_path / "roomy", capsys, *room, *(word for *_, option in updates for word in option.split()))
    assert tight.missing(program()) == []
    assert tight.missing(program(method="other")) == ["forward"]
    assert tight.missing(program("mul", (1,) * 6, np.float64)) == ["aten::mul.out", "PT_MAX_RANK", "float64"]
    for update, name, _ in updates:
        assert tight.missing(update) == [name]
        assert roomy.missing(update) == []


@pytest.mark.parametrize("options", [(), ("--arena",)])
def test_the_memory_is_judged_to_the_byte(options, tmp_path, capsys):
    update = program(shape=(100,))
    [lack] = Device(tmp_path, capsys, *options).verdict(update)["missing"]
    short = int(lack["option"].split()[0])
    assert Device(tmp_path, capsys, *options, "--spare-ram", short - 1).missing(update) == ["forward"]
    device = Device(tmp_path, capsys, *options, "--spare-ram", short)
    assert device.missing(update) == []
    assert "forward: input 0 was float32[2, 2], and is now float32[100]" in device.verdict(update)["changes"]


def test_state_is_kept_out_of_an_arena(tmp_path, capsys):
    """It would load, and then another model would write over it."""
    device = Device(tmp_path, capsys, "--arena", "--spare", "aten::copy_", "--spare-ram", 1024)
    [lack] = device.verdict(with_state())["missing"]
    assert "for the state of forward" in lack["text"]


def test_a_file_is_judged_as_it_is_unless_it_is_to_be_optimized(firmware, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    firmware(demo.CLASSIFIER, "--format", "arduino", "--target", "dsp")
    check = ["check", str(demo.CLASSIFIER), "--firmware", "out"]
    assert main(check) == 1
    assert "the operator aten::convolution.out (--spare aten::convolution.out)" in capsys.readouterr().out
    assert main([*check, "--optimize"]) == 0
    command = capsys.readouterr().out.partition("to make that file: pteron ")[2].split()
    assert command[2:] == ["--target", "dsp", "-o", "update.pte"]
    assert main(command) == 0
    assert main(["check", "update.pte", "--firmware", "out/src/pteron/image.json"]) == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace('"pteron": ', '"pteron": 9'), "check with the one that made the image"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "check with the one that made the image"),
        (lambda text: text.replace('"methods"', '"other"'), "is not a record"),
        (lambda text: text[:100], "is not a record"),
    ],
)
def test_a_foreign_or_damaged_record_is_refused(change, cause, firmware, tmp_path, capsys):
    firmware(program())
    record = tmp_path / "out/pteron/image.json"
    record.write_text(change(record.read_text()))
    assert main(["check", str(tmp_path / "model.pte"), "--firmware", str(tmp_path / "out")]) == 1
    assert cause in capsys.readouterr().err
