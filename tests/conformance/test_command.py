"""`pteron conform`: its filters and reports, its export, and that it catches the faults in a user's kernels."""

import importlib.util
import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import pteron.reference
from pteron.cli import main

ROOT = Path(__file__).parents[2]
RUNTIME = [ROOT / "runtime/src" / name for name in ("failure.c", "kernel.c", "tensor.c")]


def compile_library(path, *flags):
    includes = [f"-I{ROOT}/{folder}/include" for folder in ("runtime", "kernels")]
    source = Path(__file__).with_name("own_kernels.c")
    subprocess.run(["cc", "-shared", "-fPIC", *includes, *flags, source, *RUNTIME, "-lm", "-o", path], check=True)
    return path


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return compile_library(tmp_path_factory.mktemp("library") / "own.so", "-DPT_MAX_RANK=16")


def conform(capsys, *args):
    status = main(["conform", "--json", *map(str, args)])
    report = json.loads(capsys.readouterr().out)
    assert report["passed"] == (status == 0)
    return report["operators"]


def test_filters_choose_operators_and_dtypes(capsys):
    assert list(conform(capsys, "relu", "aten::sub.out", "--draws", 0)) == ["aten::relu.out", "aten::sub.out"]
    chosen = conform(capsys, "*or.Tensor_out", "logical_not", "--family", "logic", "--dtype", "float16", "--draws", 0)
    assert {op: found["trials"] > 0 for op, found in chosen.items()} == {
        "aten::bitwise_or.Tensor_out": False,
        "aten::bitwise_xor.Tensor_out": False,
        "aten::logical_not.out": True,
    }


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["nothing"], "no operator matches nothing"),
        (["--family", "nothing"], "there is no family nothing"),
        (["--dtype", "float8"], "there is no dtype float8"),
        (["--draws", "-1"], "must not be negative"),
        (["gelu", "--dtype", "complex128"], "no trial to run"),
        (["--library", __file__], "cannot load the kernel library"),
        (["--library", pteron._native.__file__], "must define pteron_operators"),
    ],
)
def test_a_bad_option_is_one_clear_line(capsys, args, message):
    assert main(["conform", *args]) == 1
    assert message in capsys.readouterr().err


def test_a_library_for_another_rank_is_refused(capsys, tmp_path):
    assert main(["conform", "--library", str(compile_library(tmp_path / "small.so"))]) == 1
    assert "build it with -DPT_MAX_RANK=16" in capsys.readouterr().err


def test_a_right_kernel_passes(capsys, library):
    (found,) = conform(capsys, "neg", "--library", library, "--dtype", "float32").values()
    assert found["trials"] > 40 and found["failures"] == []


@pytest.mark.parametrize(
    ("op", "trial", "problem"),
    [
        ("sin", "", "but the reference has"),
        ("relu", "", "is 0.0, but the reference has nan"),
        ("abs", "", "wrote outside its outputs, at byte 4 of out, which has 4"),
        ("ceil", "", "of self, which has"),
        ("floor", "", "is nan, but the reference has"),
        ("trunc", "random dim orders", "but the reference has"),
        ("cos", "float32[0, 3]", "crashed with SIGABRT"),
        ("round", "", "wrote past its 16 bytes of scratch"),
    ],
)
def test_a_faulty_kernel_is_caught(capsys, library, op, trial, problem):
    (found,) = conform(capsys, op, "--library", library, "--dtype", "float32").values()
    assert any(trial in failure["trial"] and problem in failure["problem"] for failure in found["failures"])


def test_junit_has_a_test_for_each_operator(capsys, library, tmp_path):
    path = tmp_path / "report.xml"
    args = ["neg", "sin", "--library", library, "--dtype", "float32", "--draws", 0, "--junit", path]
    assert main(["conform", *map(str, args)]) == 1
    assert "1 operators passed, 1 failed" in capsys.readouterr().out
    tests = ElementTree.parse(path).iter("testcase")
    assert {t.get("name"): t.find("failure") is None for t in tests} == {"aten::neg.out": True, "aten::sin.out": False}


def test_exported_cases_stand_alone(capsys, tmp_path):
    conform(capsys, "add.out", "topk", "--dtype", "float32", "--draws", 0, "--export", tmp_path)
    described = {path: json.loads(path.read_text()) for path in tmp_path.glob("*.json")}
    assert {"refuses" in description for description in described.values()} == {False, True}
    for path, description in described.items():
        arrays = np.load(path.with_suffix(".npz"))
        inputs = [arrays[entry["array"]] for entry in description["inputs"]]
        if "refuses" in description:
            with pytest.raises(pteron.Error, match=f": {description['refuses']} "):
                pteron.load(path.with_suffix(".pte"), optimize=False).run(*inputs)
            continue
        outputs = pteron.load(path.with_suffix(".pte"), optimize=False).run(*inputs)
        for found, entry in zip(outputs, description["outputs"], strict=True):
            tolerance = arrays[entry["tolerance"]] if "tolerance" in entry else 0
            assert np.isclose(found, arrays[entry["array"]], rtol=0, atol=tolerance, equal_nan=True).all()


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the torch extra")
def test_the_check_against_pytorch_catches_a_wrong_reference(capsys, monkeypatch):
    monkeypatch.setitem(pteron.reference.REFERENCES, "aten::neg.out", np.copy)
    found = conform(capsys, "neg", "abs", "--family", "unary", "--against", "torch", "--draws", 0)
    assert {op: bool(result["failures"]) for op, result in found.items()} == {
        "aten::abs.out": False,
        "aten::neg.out": True,
    }
