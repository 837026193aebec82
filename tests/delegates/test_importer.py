"""How a blob joins its program, what a bad one raises, and the commands on a delegated file."""

import json
import random

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.cli import main
from pteron.compiler import importing
from pteron.formats import xnnpack
from pteron.ir.graph import DelegateCall, Method, Model, Place, Tensor, View
from support.blobs import NO_VALUE, BlobWriter, check_engines, patches, per_tensor, windows
from support.programs import Builder, assert_same, operators
from support.toolchains import need_board

FLOAT32 = np.dtype(np.float32)
NHWC, NCHW = (0, 2, 3, 1), (0, 3, 1, 2)
RNG = np.random.default_rng(0)
IMAGE, WEIGHT, OFFSETS = (RNG.standard_normal(shape).astype(FLOAT32) for shape in [(2, 3, 6, 7), (4, 3, 3, 3), (4,)])


def network(b, order=(), bounds=None):
    """A convolution, a sum and a pooling, as the exporter lowers them."""
    x = b.input(IMAGE, order=order, bounds=bounds)
    if not order:
        x = b.node("StaticTranspose", (2, 6, 7, 3), input=x, rank=4, dims=NHWC)
    layer = {"weight": b.constant(WEIGHT), "bias": NO_VALUE, "groups": 1, "group_inputs": 3, "group_outputs": 4}
    y = b.node("Conv2d", (2, 4, 5, 4), input=x, **layer, **windows((3, 3)))
    y = b.node("Add", (2, 4, 5, 4), left=y, right=b.constant(OFFSETS), bounds=(0, np.inf))
    y = b.node("MaxPooling2d", (2, 2, 2, 4), input=y, **windows((2, 2), (2, 2)))
    return y if order else b.node("StaticTranspose", (2, 4, 2, 2), input=y, rank=4, dims=NCHW)


def answer(image):
    sums = np.einsum("nhwiyx,oyxi->nhwo", patches(image.transpose(NHWC), (3, 3)), WEIGHT) + OFFSETS
    return patches(np.maximum(sums, 0), (2, 2), (2, 2)).max((4, 5)).transpose(NCHW)


@pytest.mark.parametrize("storage", ["named", "ptd", "appended", "inline"])
def test_weights_are_found_wherever_they_are_and_stored_once(storage):
    b = BlobWriter(storage)
    assert not b.check(network(b), answer(IMAGE)).named_data.keys() - {"key0"}


def test_images_are_never_transposed():
    b = BlobWriter()
    assert operators(importing.read(b.pte(network(b)))) == ["convolution", "add", "relu", "max_pool2d_with_indices"]


def test_channels_last_arguments_are_seen_in_memory_order():
    b = BlobWriter()
    pte = b.pte(network(b, order=NHWC), results=[Tensor(FLOAT32, (2, 4, 2, 2), NHWC)])
    check_engines(pte, [([IMAGE], [answer(IMAGE)])])


def test_dynamic_shapes_pass_those_of_the_example():
    b = BlobWriter()
    pte = b.pte(network(b, bounds=(3, 3, 10, 9)), results=[Tensor(FLOAT32, (3, 4, 4, 3), dynamic=True)])
    images = [RNG.standard_normal(shape).astype(FLOAT32) for shape in [(3, 3, 10, 9), (1, 3, 4, 4), (2, 3, 7, 9)]]
    check_engines(pte, [([x], [answer(x)]) for x in images])


def test_a_number_stays_a_number():
    b = BlobWriter()
    y = b.node("Multiply", (1,), left=b.input(3), right=b.constant([2]))
    check_engines(b.pte(y, results=[Tensor(FLOAT32, ())]), [(b.samples, [np.array(6, FLOAT32)])])


def test_an_output_in_the_bytes_of_a_dead_tensor_is_no_view_of_it():
    first, second = BlobWriter(), BlobWriter()
    negated, source = first.node("Negate", (4,), input=first.input(OFFSETS)), second.input(OFFSETS)
    pair = second.node("Abs", (4,), input=source), second.node("Square", (4,), input=source)
    x, y, absolute, square = (Tensor(FLOAT32, (4,), place=Place(1, offset)) for offset in (0, 16, 0, 32))
    folded = Tensor(FLOAT32, (2, 2), place=Place(1, 0))
    nodes = [
        DelegateCall(xnnpack.BACKEND, first.blob(negated), {}, [x, y]),
        DelegateCall(xnnpack.BACKEND, second.blob(*pair), {}, [y, absolute, square]),
        View(absolute, folded),
    ]
    pte = formats.write(Model({"forward": Method("forward", [x], [folded, square], nodes, {1: 48})}))
    check_engines(pte, [([OFFSETS], [np.abs(OFFSETS).reshape(2, 2), OFFSETS**2])])
    method = importing.read(pte).methods["forward"]
    assert [node.source for node in method.nodes if isinstance(node, View)] == [method.nodes[1]["out"]]


def _node(number, **changes):
    return lambda b: b.nodes[number][1].update(changes)


def _value(number, **changes):
    return lambda b: b.values[number][0].update(changes)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda b: setattr(b, "identifier", b"XN02"), "version b'XN02'"),
        (lambda b: setattr(b, "identifier", b"ABCD"), "identifier is b'ABCD'"),
        (lambda b: setattr(b, "version", "7"), "version '7'"),
        (lambda b: b.nodes.append((99, {}, None)), "node 5: its type, number 99, is not known"),
        (lambda b: b.nodes.pop(), "value 7 is read before it is set"),
        (lambda b: b.nodes.append(b.nodes[0]), r"node 5 \(StaticTranspose\): value 1 is set twice"),
        (lambda b: b.constants.__setitem__(1, b"short"), "constant 1 has 5 bytes, but needs 432"),
        (lambda b: setattr(b, "storage", "ptd"), "needs 'key1' from a .ptd file"),
        (lambda b: b.value((1,), 3, per_tensor(0.0)), "value 8 has a scale that is not a positive number"),
        (_node(0, dims=[0, 1, 1, 2]), "is no order of 4 dimensions"),
        (_node(1, flags=4), r"node 1 \(Conv2d\): it has the flags 0x4"),
        (_node(1, stride_x=0), "out of range"),
        (_node(1, groups=2), r"its weight is \[4, 3, 3, 3\], but must be \[8, 3, 3, 3\]"),
        (_node(1, top=1), r"value 3 is declared as \[2, 4, 5, 4\], but comes out as \[2, 5, 5, 4\]"),
        (_node(2, right=77), "value 77 is not declared"),
        (_value(0, datatype=2), "argument 0 is float32, but must be float16"),
        (_value(1, datatype=40), "value 1 has the datatype 40"),
        (_value(1, datatype=3), "value 1 is not quantized as its datatype says"),
    ],
)
def test_a_bad_blob_is_named(damage, message):
    b = BlobWriter()
    y = network(b)
    damage(b)
    with pytest.raises(pteron.Error, match=f"forward: instruction 0, an XNNPACK delegate: .*{message}"):
        pteron.load(b.pte(y))


def test_an_output_that_the_exporter_left_unwritten_is_an_error():
    b = BlobWriter()
    pte = b.pte(network(b), results=[Tensor(FLOAT32, (2, 4, 2, 2)) for _ in range(2)])
    with pytest.raises(pteron.Error, match="never writes argument 2"):
        pteron.load(pte)


@pytest.mark.parametrize("storage", ["appended", "inline"])
def test_a_damaged_blob_runs_or_raises_an_error(storage):
    b, rng, refused = BlobWriter(storage), random.Random(0), 0
    y = network(b)
    sound = b.blob(y)
    for trial in range(300):
        blob = bytearray(sound[: rng.randrange(len(sound))] if trial % 10 == 0 else sound)
        for _ in range(rng.randint(1, 3) if blob else 0):
            blob[rng.randrange(len(blob))] = rng.choice([0, 1, 2, 3, 255, rng.randrange(256)])
        try:
            (found,) = pteron.load(b.pte(y, blob=bytes(blob))).run(IMAGE)
        except pteron.Error:
            refused += 1
        else:
            assert found.shape == (2, 4, 2, 2)
    assert 100 < refused < 300


@pytest.fixture
def files(tmp_path):
    b = BlobWriter("ptd")
    (tmp_path / "model.pte").write_bytes(b.pte(network(b)))
    (tmp_path / "model.ptd").write_bytes(b.ptd())
    np.save(tmp_path / "x.npy", IMAGE)
    return [str(tmp_path / "model.pte"), "--data", str(tmp_path / "model.ptd")]


@pytest.mark.parametrize(("command", "tolerance"), [("optimize", 1e-5), ("quantize", 0.05)])
def test_a_command_writes_a_file_with_no_delegate(files, tmp_path, command, tolerance):
    inputs = ["--input", str(tmp_path / "x.npy")] * (command == "quantize")
    assert main([command, *files, *inputs, "-o", str(tmp_path / "out.pte")]) == 0
    written = (tmp_path / "out.pte").read_bytes()
    assert not formats.summary(written)["forward"].backends
    assert_same(pteron.load(written).run(IMAGE), [answer(IMAGE)], tolerance)


def test_check_compares_the_imported_calls(files, capsys):
    assert main(["check", *files]) == 0
    assert "agree on all 4 kernel calls" in capsys.readouterr().out


def test_inspect_shows_what_the_delegates_hold(files, tmp_path, capsys):
    assert main(["inspect", *files, "--json", "--html", str(tmp_path / "page.html")]) == 0
    facts = json.loads(capsys.readouterr().out)["methods"]["forward"]
    assert (facts["delegates"], facts["operators"]["aten::convolution.out"]) == ([xnnpack.BACKEND], 1)
    assert "fits" in (tmp_path / "page.html").read_text()


def test_inspect_needs_no_weights(files, capsys):
    assert main(["inspect", files[0]]) == 0
    text = capsys.readouterr().out
    assert xnnpack.BACKEND in text
    assert "from a .ptd file" in text


def test_firmware_takes_a_delegated_file(files, tmp_path, capsys):
    board = need_board("mps2-an386").name
    options = ["--board", board, "--input", str(tmp_path / "x.npy"), "-o", str(tmp_path / "out"), "--run", "--json"]
    assert main(["firmware", *files, *options]) == 0
    assert_same(list(map(np.load, json.loads(capsys.readouterr().out)["outputs"])), [answer(IMAGE)])


def test_another_back_end_inspects_but_is_refused_by_name(tmp_path, capsys):
    b = Builder()
    y = b.relu(b.input((2,)))
    b.nodes[0] = DelegateCall("QnnBackend", b"blob", {}, [*b.inputs, y])
    (path := tmp_path / "qnn.pte").write_bytes(b.pte(y))
    assert main(["inspect", str(path)]) == 0
    assert "QnnBackend" in capsys.readouterr().out
    for command in ["run"], ["check"], ["firmware", "-o", str(tmp_path / "out")]:
        assert main([command[0], str(path), *command[1:]]) == 1
        assert "'QnnBackend': export it again with no partitioner" in capsys.readouterr().err
