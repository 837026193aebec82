"""inspect, check and demo."""

import re

import pytest

from pteron import demo, formats
from pteron.cli import main
from pteron.ir.graph import Method, Model
from pteron.reference import interpreter
from support.programs import Builder


def test_inspect_describes_a_training_program(cli):
    forward = cli("inspect", demo.TRAINING, "--json")["methods"]["forward"]
    assert forward["inputs"] == ["float32[8, 1, 28, 28]", "int64[8]"]
    assert forward["parameters"]["net.0.weight"] == "float32[8, 1, 3, 3]"
    assert forward["operators"]["aten::convolution_backward.out"] == 2
    assert "aten::relu.out(%" in cli("inspect", demo.TRAINING, "--instructions")


def test_names_from_a_model_stay_text(cli, tmp_path):
    name, path = "\x1b[2J[red]\n", tmp_path / "model.pte"
    path.write_bytes(formats.write(Model({name: Method(name, [], [1], [])})))
    assert r"\x1b[2J[red]\n" in cli("inspect", path)
    assert "\x1b" not in cli("run", path, status=1)


@pytest.mark.parametrize("model", [demo.CLASSIFIER, demo.TRAINING])
@pytest.mark.parametrize("flag", ["--optimize", "--no-optimize"])
def test_check_passes_a_sound_program(cli, model, flag):
    assert "agree" in cli("check", model, flag)


def test_check_names_the_first_instruction_that_differs(cli, tmp_path, monkeypatch):
    b, path, evaluate = Builder(), tmp_path / "model.pte", interpreter.evaluate
    path.write_bytes(b.pte(b.abs(b.sin(b.neg(b.input((5,)))))))
    monkeypatch.setattr(interpreter, "evaluate", lambda op, *args: evaluate(op.replace("sin", "cos"), *args))
    assert re.search(r"instruction 1\b.*aten::sin\.out", cli("check", path, status=1))
    assert not cli("check", path, "--json", status=1)["ok"]


def test_the_demo_classifies_checks_and_learns(cli):
    text = cli("demo")
    losses = list(map(float, re.findall(r"loss ([\d.]+)", text)))
    trained, before, *_, after = map(float, re.findall(r"([\d.]+)%", text))
    assert "kernel calls agree" in text
    assert losses[-1] < losses[0] / 5
    assert before < 20 < 94 < min(trained, after)


def test_each_command_has_help_with_an_example(capsys):
    def help_of(*command):
        with pytest.raises(SystemExit, match="0"):
            main([*command, "--help"])
        return capsys.readouterr().out

    commands = re.findall(r"^    (\w+)", help_of(), re.MULTILINE)
    assert {"demo", "run", "check", "inspect", "bench"} <= set(commands)
    for command in commands:
        assert re.search(rf"^ *pteron {command}\b", help_of(command), re.MULTILINE)
