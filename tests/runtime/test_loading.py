"""What the C loader says of files, tables and memory."""

import numpy as np
import pytest

import pteron
from pteron import demo, formats, native
from pteron.ir.graph import Call, Place
from pteron.native import ffi, lib
from support.programs import Builder

DIGITS = demo.CLASSIFIER.read_bytes()


def sum_program():
    b = Builder()
    return b, b.model(b.add(b.input((2, 3)), b.constant((3,))))


@pytest.mark.parametrize("keep_arguments", [False, True])
def test_the_measured_memory_is_exact(keep_arguments):
    method = native.Method(DIGITS, keep_arguments=keep_arguments)
    need, image = method.need, demo.digits()[0][:1]
    assert need.total == need.planned + need.scratch + need.bookkeeping
    memory = native.aligned_bytes(need.total + 64)
    memory[:] = 0xA5
    with pytest.raises(pteron.Error, match=f"needs {need.total} bytes of memory, but got {need.total - 1}"):
        method.load(memory[: need.total - 1])
    method.load(memory[: need.total])
    method.set_input(0, image)
    method.run()
    np.testing.assert_allclose(method.output(0), pteron.load(DIGITS, kernels="reference").run(image)[0], atol=1e-4)
    assert (memory[need.total :] == 0xA5).all()


def test_memory_must_be_aligned():
    method = native.Method(DIGITS)
    with pytest.raises(pteron.Error, match="aligned to 16"):
        method.load(native.aligned_bytes(method.need.total + 8)[8:])


def test_a_method_that_did_not_load_refuses_to_run():
    method = native.Method(DIGITS)
    with pytest.raises(pteron.Error):
        method.run()


def test_a_buffer_of_the_callers_holds_the_plan():
    whole = native.Method(DIGITS).need
    bank = native.aligned_bytes(whole.planned)
    method = native.Method(DIGITS, buffers={1: bank})
    assert method.need.total == whole.total - whole.planned
    method.load()
    assert np.shares_memory(method.output(0), bank)
    with pytest.raises(pteron.Error, match=f"needs an aligned buffer of {whole.planned} bytes"):
        native.Method(DIGITS, buffers={1: bank[:-16]})


def test_every_missing_operator_is_listed():
    with pytest.raises(pteron.Error, match="the table lacks") as caught:
        native.Method(DIGITS, operators=ffi.new("pt_operator_table *"))
    assert all(name in str(caught.value) for name in formats.summary(DIGITS)["forward"].operators)


def test_an_unknown_method_is_named():
    with pytest.raises(pteron.Error, match="no method named encode"):
        native.Method(DIGITS, "encode")


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04" + bytes(100), bytes(4096)])
def test_a_foreign_file_is_refused(content):
    with pytest.raises(pteron.Error, match="not an ExecuTorch program"):
        native.Method(content)


def test_every_truncation_is_refused():
    whole = formats.write(sum_program()[1])
    for size in range(len(whole)):
        with pytest.raises(pteron.Error):
            native.Method(whole[:size])


@pytest.mark.parametrize("place", [Place(1, 1 << 20), Place(7, 0), Place(1, 2)])
def test_a_tensor_outside_its_memory_or_askew_is_refused(place):
    _, model = sum_program()
    model.methods["forward"].outputs[0].place = place
    with pytest.raises(pteron.Error, match=r"instruction 0, aten::add\.out: out "):
        native.Method(formats.write(model))


def test_no_kernel_may_write_to_a_constant():
    b = Builder()
    constant, x = b.constant((3,)), b.input((3,))
    b.nodes.append(Call("aten::neg.out", [x, constant]))
    with pytest.raises(pteron.Error, match="constant"):
        native.Method(b.pte(x))


def test_an_argument_of_the_wrong_kind_is_refused_at_load():
    _, model = sum_program()
    model.methods["forward"].nodes[0]["other"] = "text"
    with pytest.raises(pteron.Error, match=r"aten::add\.out: other "):
        native.Method(formats.write(model))


def test_explain_cuts_its_text_to_the_buffer():
    method = native.Method(DIGITS)
    assert lib.pt_load(method.handle, method._config, ffi.NULL, 0) == lib.PT_NO_MEMORY
    text = ffi.new("char[]", b"#" * 12)
    assert lib.pt_explain(method.handle, text, 8) > 8
    assert ffi.unpack(text, 12) == b"forward\0####"
