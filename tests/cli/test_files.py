"""Bundled programs and several data files, through the commands."""

import numpy as np
import pytest

from support.files import X, Y, bundle, split_linear
from support.programs import Builder


def saved(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


@pytest.mark.parametrize(
    "command",
    [
        "run -i x.npy",
        "check",
        "check --optimize",
        "inspect",
        "bench --seconds 0.01",
        "optimize -o out.pte",
        "quantize -i x.npy -o out.pte",
        "firmware -o out",
        "firmware -o out --no-optimize",
    ],
)
def test_each_command_takes_a_bundle_and_several_data_files(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    program, base, adapter = split_linear()
    np.save("x.npy", X)
    name, *rest = command.split()
    model = saved(tmp_path, "model.bpte", bundle(program, forward=[([X], [Y])]))
    data = ["--data", saved(tmp_path, "base.ptd", base), "--data", saved(tmp_path, "adapter.ptd", adapter)]
    assert cli(name, model, *data, *rest)


def accumulator(folder, *expected):
    """A bundle of a program that adds a multiple of its input to a total, with a case for each expected output."""
    b, x = Builder(), np.ones(2, np.float32)
    total = b.state(np.zeros(2, np.float32), name="total")
    result = b.add(total, b.input(x), alpha=b.input(3))
    b.copy_inplace(total, result)
    cases = [([x, 3], [np.full(2, value, np.float32) for value in outputs]) for outputs in expected]
    return saved(folder, "model.bpte", bundle(b.pte(result), forward=cases))


def test_check_runs_the_cases_of_a_bundle_in_order(cli, tmp_path):
    report = cli("check", accumulator(tmp_path, [3], [], [9]), "--json")
    assert report["ok"]
    assert [(case["case"], case["compared"]) for case in report["cases"]] == [(0, 2), (1, 2), (2, 2)]


def test_check_names_the_case_that_expects_something_else(cli, tmp_path):
    model = accumulator(tmp_path, [3], [6.25], [9, 9])
    first, second, third = cli("check", model, status=1).splitlines()
    assert first.endswith("the outputs are as expected")
    assert second.startswith("forward, case 1: output 0 at [0] is 6.0 in C, but 6.25 in the bundle")
    assert third == "forward, case 2: the outputs are 1, but 2 in the bundle"
    assert "case 1: C and NumPy agree" in cli("check", model, "--atol", 0.5, status=1)


def test_given_inputs_take_the_place_of_the_cases(cli, tmp_path):
    b = Builder()
    model = saved(tmp_path, "model.bpte", bundle(b.pte(b.neg(b.input(X))), forward=[([X], [X])]))
    np.save(tmp_path / "x.npy", X)
    assert not cli("check", model, "--json", status=1)["ok"]
    assert cli("check", model, "--json", "--input", tmp_path / "x.npy")["ok"]
