"""What a .tflite has beside its operators, what the compiler makes of it, and what is refused."""

import json
import subprocess
from random import Random

import numpy as np
import pytest

import pteron
from fuzz.damage import damaged, exercise
from pteron import formats
from pteron.cli import main
from pteron.ir.graph import Call
from support.tflite import Value, Writer
from support.tflite_cases import CASES, model
from support.toolchains import need_tools

WINDOW = {"stride_x": 1, "stride_y": 1}


def network(dtype="int8", side=12):
    """Two convolutions with a residual, a pooling and a classifier, on a flat input."""
    w = Writer()

    def parameters(shape, name):
        if dtype == "float32":
            return [w.constant(shape, name=name), w.constant(shape[:1])]
        return [w.constant(shape, "int8", scale=2.0**-9, name=name), w.constant(shape[:1], "int32")]

    x = w.input([1, side * side * 2], dtype, name="image")
    image = w.op("RESHAPE", [x, w.known([1, side, side, 2])], x.like([1, side, side, 2]))
    first = w.op("CONV_2D", [image, *parameters([8, 2, 2, 2], "first")], w.tensor([1, side, side, 8], dtype), **WINDOW)
    second = w.op("CONV_2D", [first, *parameters([8, 3, 3, 8], "second")], w.tensor(first.shape, dtype, 9), **WINDOW)
    total = w.op("ADD", [first, second], w.tensor(first.shape, dtype, 9), activation=1)
    pooled = total.like([1, side // 4, side // 4, 8])
    w.op("MAX_POOL_2D", [total], pooled, stride_x=4, stride_y=4, width=4, height=4)
    scores = w.tensor([1, 5], dtype, 60, name="scores")
    return w.file(w.op("FULLY_CONNECTED", [pooled, *parameters([5, side * side // 2], "last")], scores)), w


def operators(program):
    return [node.op for node in formats.read(program).methods["forward"].nodes if isinstance(node, Call)]


def test_the_ends_keep_their_names_types_and_scales():
    file, w = network()
    for program in pteron.load(file), pteron.load(file, optimize=False), pteron.load(pteron.optimize(file)):
        assert program.methods == ["forward"]
        assert program.inputs() == [("image", np.int8, (1, 288))]
        assert program.outputs() == [("scores", np.int8, (1, 5))]
        assert program.quantization() == tuple([(x.scale, x.zero_point)] for x in (*w.inputs, *w.outputs))


def test_a_uint8_end_quantizes_to_uint8():
    w = Writer()
    x = w.input([3], "uint8", scale=0.5, zero_point=200)
    (end,), _ = pteron.load(w.file(w.op("DEQUANTIZE", [x], w.tensor([3])))).quantization()
    assert end.quantize([-200, 1, 99]).tolist() == [0, 202, 255]


@pytest.mark.parametrize("dtype", ["float32", "int8", "int16"])
def test_only_the_layers_remain_of_a_network(dtype):
    found = operators(pteron.optimize(network(dtype)[0], target="dsp", ram=10**6))
    assert [op.rpartition("_")[2] for op in found] == ["convolution.out"] * 2 + [
        found[2].rpartition("_")[2],
        "linear.out",
    ]
    assert "max_pool" in found[2]


@pytest.mark.parametrize("options", [{"target": "helium"}, {"target": "dsp", "ram": 14_000}, {"exact": True}])
def test_bands_and_targets_keep_the_bytes(options):
    file, w = network(side=32)
    inputs, program = w.samples(), pteron.optimize(file, **options)
    assert np.array_equal(pteron.load(program).run(*inputs), pteron.load(file, optimize=False).run(*inputs))
    assert (operators(program).count("pteron::int8_convolution.out") > 2) == ("target" in options)


def test_int8_io_drops_the_conversions_at_the_ends():
    w = Writer()
    stored = w.op("QUANTIZE", [w.input([4], name="x")], w.tensor([4], "int8"))
    total = w.op("ADD", [stored, stored], w.tensor([4], "int8"))
    program = pteron.load(w.file(w.op("DEQUANTIZE", [total], w.tensor([4]))), int8_io=True)
    assert program.inputs() == [("x", np.int8, (4,))]
    assert program.quantization() == tuple([(x.scale, x.zero_point)] for x in (stored, total))


def test_signatures_are_methods_that_share_their_variables():
    add, get = (w := Writer()), Writer(parent=w)
    handles = [each.op("VAR_HANDLE", [], each.tensor([], "resource"), name="total") for each in (add, get)]
    old = add.op("READ_VARIABLE", handles[:1], add.tensor([2]))
    add.op("ASSIGN_VARIABLE", [handles[0], add.op("ADD", [old, add.input([2], name="step")], add.tensor([2]))], [])
    get.outputs = [get.op("READ_VARIABLE", handles[1:], get.tensor([2], name="total"))]
    program = pteron.load(w.file(old, signatures=["add", "get"]))
    assert program.methods == ["add", "get"]
    assert [program.run(np.float32([1, 2]), method="add")[0].tolist() for _ in range(2)] == [[0, 0], [1, 2]]
    assert program.run(method="get")[0].tolist() == [2, 4]
    assert program.outputs("get")[0].name == "total"
    program.reset()
    assert not program.run(method="get")[0].any()


@pytest.mark.parametrize("kind", ["int8", "int4", "float16", "uint8"])
@pytest.mark.parametrize("is_dequantized", [False, True])
def test_small_weights_go_under_float_activations(kind, is_dequantized):
    w = Writer()
    levels, scales = w.random.randint(-8, 8, (3, 10)), np.float32([0.5, 0.25, 2])
    nibbles = (levels.ravel()[::2] & 15 | levels.ravel()[1::2] << 4).astype(np.int8)
    weight = {
        "int8": w.known(levels, "int8", scale=scales),
        "int4": Value((3, 10), "int4", scales, data=nibbles),
        "float16": w.known(levels * scales[:, None], "float16"),
        "uint8": w.known(levels * scales[:, None] * 4 + 100, "uint8", scale=0.25, zero_point=100),
    }[kind]
    matrix = w.op("DEQUANTIZE", [weight], w.tensor([3, 10])) if is_dequantized else weight
    file = w.file(w.op("FULLY_CONNECTED", [w.input([2, 10]), matrix], w.tensor([2, 3])))
    (x,) = w.samples()
    for optimize in True, False:
        (y,) = pteron.load(file, optimize=optimize).run(x)
        np.testing.assert_allclose(y, x @ (levels * scales[:, None]).T, rtol=1e-5, atol=1e-5)


def test_computed_shapes_overrule_those_of_the_file():
    w = Writer()
    x = w.input([2, 3, 4])
    sizes = w.op("SHAPE", [x], w.tensor([3], "int32"), type=2)
    batch = w.op("STRIDED_SLICE", [sizes, *map(w.known, ([0], [1], [1]))], w.tensor([], "int32"), shrink_mask=1)
    shape = w.op("PACK", [batch, w.known(-1)], w.tensor([2], "int32"), count=2)
    file = w.file(w.op("NEG", [w.op("RESHAPE", [x, shape], w.tensor([1, 1]))], w.tensor([1, 1])))
    assert pteron.load(file).outputs()[0].shape == (2, 12)
    assert operators(pteron.optimize(file)) == ["aten::neg.out"]


def test_a_buffer_may_lie_after_the_flatbuffer():
    w = Writer()
    addend = w.tensor([2], fields={"place": {"offset": 1024, "size": 8}})
    file = w.file(w.op("ADD", [w.input([2]), addend], w.tensor([2]))).ljust(1024) + np.float32([5, 7]).tobytes()
    assert pteron.load(file).run(np.float32([1, 2]))[0].tolist() == [6, 9]
    with pytest.raises(pteron.Error, match="truncated"):
        pteron.load(file[:-1])


def unary(name, constants=(), **options):
    return lambda w, x, shape: w.op(name, [x, *map(w.known, constants)], w.tensor(shape), **options)


SLICES = [0, 0, 2], [0, 0, -1], [1, 1, 1]
FORMULAS = {
    "ellipsis": (unary("STRIDED_SLICE", SLICES, ellipsis_mask=2, new_axis_mask=1), lambda x: x[None, ..., 2:-1]),
    "offset": (unary("STRIDED_SLICE", ([1, 1], [1, 2], [1, 1]), ends_are_sizes=True), lambda x: x[1:2, 1:3]),
    "gelu": (unary("GELU", is_set=True), lambda x: x / 2 * (1 + np.tanh(0.7978846 * (x + 0.044715 * x**3)))),
    "tile": (unary("TILE", [[1, 2, 1]]), lambda x: np.tile(x, [1, 2, 1])),
    "pow": (lambda w, x, shape: w.op("POW", [x, w.known(2, "float32")], w.tensor(shape)), np.square),
    "relu_n1_to_1": (unary("RELU_N1_TO_1"), lambda x: x.clip(-1, 1)),
    "relu_0_to_1": (unary("RELU_0_TO_1"), lambda x: x.clip(0, 1)),
    "old reshape": (unary("RESHAPE", sizes=[6, -1]), lambda x: x.reshape(6, -1)),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_what_only_litert_runs_follows_its_formula(name):
    (write, formula), w = FORMULAS[name], Writer()
    x = w.input([2, 3, 5])
    (given,) = w.samples()
    (found,) = pteron.load(w.file(write(w, x, formula(given).shape))).run(given)
    np.testing.assert_allclose(found, formula(given), atol=1e-6)


def test_all_that_is_missing_is_named_at_once():
    w = Writer()
    inner = Writer(parent=w)
    for writer, name in (w, "SignalWindow"), (w, "ethos-u"), (inner, "FlexErf"), (w, "TOPK_V2"), (w, 999):
        writer.op(name, [], [])
    with pytest.raises(pteron.Error, match=r"TOPK_V2, builtin number 999, .*'FlexErf', .*'SignalWindow', .*'ethos-u'"):
        pteron.load(w.file())


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"file": {"version": 4}}, "schema version 4"),
        ({"file": {"op_version": 99}}, "lacks: MUL version 99"),
        ({"file": {"metadata": ["COMPRESSION_METADATA"]}}, "compressed"),
        ({"options": {"activation": 5}}, r"operator 0 \(MUL\): .* fused activation 5"),
        ({"options": {"table": "TflSum", "has_power_of_two_scales": True}}, "an option that is not known"),
        ({"result": {"dtype": "string"}}, "has the type string"),
        ({"result": {"dtype": "int32"}}, "is int32, but comes out as float32"),
        ({"result": {"shape": [5]}}, r"declared as \[5\], but comes out as \[4\]"),
        ({"result": {"shape": [2**16, 2**16]}}, "has the shape"),
        ({"result": {"dtype": "int8", "scale": -1.0}}, "has the scale -1"),
        ({"result": {"dtype": "int8", "scale": 1.0, "zero_point": 128}}, "has the zero point 128"),
    ],
)
def test_what_is_not_understood_is_refused(changes, problem):
    w = Writer()
    x, y = w.input([4]), w.tensor(**{"shape": [4], **changes.get("result", {})})
    with pytest.raises(pteron.Error, match=problem):
        pteron.load(w.file(w.op("MUL", [x, x], y, **changes.get("options", {})), **changes.get("file", {})))


def test_a_subgraph_may_not_call_itself():
    w = Writer()
    with pytest.raises(pteron.Error, match="without end"):
        pteron.load(w.file(*w.op("IF", [w.input([], "bool")] * 2, [w.tensor([], "bool")])))


def test_a_damaged_file_gives_a_result_or_an_error():
    results = 0
    for seed, label in enumerate(label for label in CASES if not label.startswith("loop")):
        file, calls = model(label, 1)
        results += exercise(damaged(file, Random(seed)), None, "forward", calls[0])
    assert 0 < results < 2 * len(CASES)


def test_every_command_takes_a_tflite(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file, w = network("float32")
    (tmp_path / "m.tflite").write_bytes(file)
    np.save("x.npy", *w.samples())
    np.save("samples.npy", np.concatenate([w.samples()[0] for _ in range(8)]))
    commands = "run -i x.npy", "check --optimize", "optimize -o m.pte", "quantize -i samples.npy -o q.pte"
    for command in *commands, "firmware -o fw --no-optimize", "differentiate -o t.pte", "inspect --json":
        name, *arguments = command.split()
        capsys.readouterr()
        assert main([name, "m.tflite", *arguments]) == 0
    assert json.loads(capsys.readouterr().out)["methods"]["forward"]["names"] == {
        "input 0": "image",
        "output 0": "scores",
    }
    assert pteron.load("q.pte").inputs()[0].name == "image"


def test_an_integer_stream_becomes_firmware_with_no_floats(tmp_path):
    need_tools("riscv64-unknown-elf-gcc", "qemu-system-riscv32")
    (tmp_path / "m.tflite").write_bytes(model("resource_variable-int8", 0)[0])
    assert main(["firmware", str(tmp_path / "m.tflite"), "--board", "virt", "-o", str(tmp_path / "fw"), "--run"]) == 0
    assert "MODEL_FORWARD_INPUT_0_SCALE" in (tmp_path / "fw/model.h").read_text()
    symbols = subprocess.check_output(["riscv64-unknown-elf-nm", tmp_path / "fw/firmware.elf"], text=True).split()
    assert [name for name in symbols if name.startswith("__") and ("sf" in name or "df" in name)] == []
