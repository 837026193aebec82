"""What holds after each stage, what the verifier catches, and what `pteron optimize` tells of its work."""

import json
import re

import numpy as np
import pytest

import pteron
from pteron import compiler, demo, formats
from pteron.cli import main
from pteron.compiler.canonicalize import dead_code
from pteron.compiler.pipeline import run_passes
from pteron.compiler.stages import STAGES
from pteron.ir.graph import Call
from pteron.ir.verifier import InvalidGraphError, verify
from support.layers import conv
from support.programs import Builder


def optimize(tmp_path, program, *options):
    (source := tmp_path / "in.pte").write_bytes(program)
    assert main(["optimize", str(source), "-o", str(tmp_path / "out.pte"), *map(str, options)]) == 0


@pytest.mark.parametrize("is_quantized", [False, True])
def test_the_dump_shows_plain_weights_until_they_are_packed(tmp_path, is_quantized):
    program = demo.CLASSIFIER.read_bytes()
    program = pteron.quantize(program, demo.digits()[0][:4]).program if is_quantized else program
    optimize(tmp_path, program, "--dump", tmp_path / "stages", "--target", "dsp")
    texts = {path.stem.partition("-")[2]: path.read_text() for path in sorted((tmp_path / "stages").iterdir())}
    expected = ["import", "canonicalize", *["quantize"] * is_quantized, "fuse", "lay_out", "tile", "pack", "plan"]
    assert list(texts) == expected
    assert re.search(r"ir::\w*convolution.out\(%\d+, weight=%\d+: \w+\[16, 8, 3, 3\] constant", texts["tile"])
    assert ("] scale 0." in texts["fuse"]) == is_quantized
    assert "layout=" not in texts["tile"] and "layout=" in texts["pack"]
    assert "ir::" not in texts["pack"] and "cortex_m::quantized_conv" not in "".join(texts.values())


def test_packing_is_the_last_stage_that_changes_what_runs():
    assert [stage.name for stage in STAGES[-2:]] == ["pack", "plan"]


def test_a_name_from_the_model_stays_text_in_the_dump(tmp_path):
    b = Builder()
    model = b.model(b.neg(b.state((2,), name="a\nb")))
    model.methods["forward"].name = "../up"
    optimize(tmp_path, formats.write(model), "--dump", tmp_path / "stages")
    assert "method '../up'()" in (text := (tmp_path / "stages/0-import.txt").read_text()) and r"'a\nb'" in text


def test_the_report_says_which_passes_were_given_up_and_why(tmp_path, capsys):
    b = Builder()
    program = b.pte(conv(b, b.input((1, 16, 8, 8)), 8, padding=1))  # channels-last would take a copy of the input
    optimize(tmp_path, program, "--json", "--target", "avx2")
    [entry] = json.loads(capsys.readouterr().out)["given_up"]
    assert entry["method"] == "forward" and "float_layers.convolutions" in entry["passes"]
    assert "it came with 6,144" in entry["reason"]
    optimize(tmp_path, program, "--target", "avx2")
    assert "gave up the passes (float_layers.convolutions" in capsys.readouterr().out


def test_a_method_that_is_not_valid_is_left_for_its_kernel_to_refuse():
    b = Builder()
    model = b.model(b.mm(b.input((2, 3)), b.constant((3, 4))))
    model.methods["forward"].nodes[0]["out"].shape = (2, 2)
    report = compiler.Report()
    kept = compiler.optimize(model, report=report)
    assert [(each.passes, "aten::mm.out: out has shape" in each.reason) for each in report.given_up] == [
        (["all"], True)
    ]
    with pytest.raises(pteron.Error, match=r"aten::mm\.out"):
        pteron.load(formats.write(kept)).run(*b.sample_inputs())


def test_a_call_that_folding_shows_to_be_wrong_is_left_for_its_kernel_too():
    b = Builder()
    x = b.input((1, 3))
    size = b.sym_size_int(x, 1)
    model = b.model(b.select_copy_int(x, 0, 0))
    model.methods["forward"].nodes[1]["dim"] = size
    with pytest.raises(pteron.Error, match="select_copy"):
        pteron.load(formats.write(model)).run(*b.sample_inputs())


def _drop_a_writer(method):
    del method.nodes[0]


def _change_a_dtype(method):
    method.nodes[0]["out"].dtype = np.dtype(np.int32)


def _move_a_view(method):
    method.nodes[1].offset = 4


def _write_a_constant(method):
    method.nodes.append(Call("aten::copy_", [method.nodes[2]["other"], method.outputs[0], False]))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (_drop_a_writer, "nothing writes"),
        (_change_a_dtype, "must be float32"),
        (_move_a_view, "beyond the end"),
        (_write_a_constant, "writes a constant"),
    ],
)
def test_the_verifier(damage, message):
    b = Builder()
    method = b.model(b.add(b.view(b.exp(b.input((2, 3))), (6,)), b.constant((6,)))).methods["forward"]
    verify(method)
    damage(method)
    with pytest.raises(InvalidGraphError, match=message):
        verify(method)


def test_the_tests_verify_the_graph_after_every_pass():
    def careless(graph, options):
        next(graph.calls()).result.shape = (5,)

    b = Builder()
    method = b.model(b.exp(b.input((3,)))).methods["forward"]
    with pytest.raises(AssertionError, match="careless broke the graph"):
        run_passes(method, [dead_code.run, careless], compiler.Options())
