"""Each kind of program, through the generated header and main.c."""

from pathlib import Path

import numpy as np

from pteron import formats
from pteron.compiler.plan import plan
from pteron.firmware import Image, Invocation, Library
from pteron.ir.graph import Call, Method, Model, Symbol, Tensor
from support.programs import Builder, assert_same
from support.toolchains import need_board

FLOAT32 = np.dtype(np.float32)
KERNELS = Path(__file__).parents[2] / "examples/custom_operator/kernels.c"
M4 = "mps2-an386"


def test_methods_share_state_and_take_every_kind_of_input(tmp_path):
    cache = Tensor(FLOAT32, (2, 3), state=True, shared=True, name="cache")
    weight = Tensor(FLOAT32, (2, 3), data=np.full((2, 3), 7, np.float32), external=True, name="weight")
    stored, count, scale = Tensor(FLOAT32, (2, 3), supplied=True), Symbol(1), Symbol(1.0)
    image, given = Tensor(FLOAT32, (2, 3, 4, 4), (0, 2, 3, 1), dynamic=True), Tensor(FLOAT32, (2, 3), supplied=True)
    more, scaled = Symbol(0), Symbol(0.0)
    sums = [Call("executorch_prim::add.Scalar", [x, 1, y]) for x, y in ((count, more), (scale, scaled))]
    odd_name, odd_text = 'load */ "\\\n??/ é', 'a "b"\n\\'
    methods = [
        Method("store", [stored], [], [Call("aten::copy_", [cache, stored, False])]),
        Method(odd_name, [], [given, weight], [Call("aten::clone.out", [cache, None, given])]),
        Method("Store", [image, count, scale, odd_text, None], [image, more, scaled, odd_text, None, True], sums),
    ]
    model = plan(Model({method.name: method for method in methods}))
    library = Library(formats.write(model), formats.write_data({"weight": weight}))

    x, small = np.arange(6, dtype=np.float32).reshape(2, 3), np.arange(18, dtype=np.float32).reshape(1, 3, 2, 3)
    calls = [([x], "store"), ([], odd_name), ([small, -(2**63), -np.inf, odd_text, None], "Store")]
    _, loaded, echoed = Image(library, need_board(M4), tmp_path, [Invocation(*call) for call in calls]).run().calls
    assert_same(loaded.outputs, [x, weight.data])
    assert_same(echoed.outputs, [small, 1 - 2**63, -np.inf, odd_text, None, True])


def sensor_program(width):
    signal, gain, kept, out = (Tensor(FLOAT32, (4, 8)) for _ in range(4))
    nodes = [Call("sensor::deadband.out", [signal, width, kept, kept]), Call("aten::mul.out", [kept, gain, out])]
    return formats.write(plan(Model({"forward": Method("forward", [signal, gain], [out], nodes)})))


def test_the_example_adds_one_operator_and_replaces_another(firmware, tmp_path):
    need_board(M4)
    signal, gain = np.random.default_rng(0).standard_normal((2, 4, 8), np.float32)
    np.savez(tmp_path / "x.npz", signal, gain)
    report = firmware(sensor_program(0.5), "--source", KERNELS, "--board", M4, "-i", tmp_path / "x.npz", "--run")
    np.testing.assert_array_equal(np.load(report["outputs"][0]), np.where(abs(signal) <= 0.5, 0, signal) * gain)
    assert not report["compared"]
    assert "pt_operator_mul" not in (tmp_path / "out/firmware.map").read_text()

    refusal = firmware(sensor_program(-1.0), "--source", KERNELS, "--board", M4, "--run", "--messages", refused=True)
    assert "forward: instruction 0, sensor::deadband.out: width must not be negative" in refusal


def test_a_wrong_replacement_is_caught_by_the_host(firmware, tmp_path):
    need_board(M4)
    (tmp_path / "wrong.c").write_text(KERNELS.read_text().replace("x[i] * y[i]", "x[i] + y[i]"))
    b = Builder()
    program = b.pte(b.mul(b.input((3,)), b.input((3,))))
    refusal = firmware(program, "--source", tmp_path / "wrong.c", "--board", M4, "--run", refused=True)
    assert "forward: output 0 at [0] is" in refusal
    assert "sensor::deadband.out is not used" in refusal


def test_a_missing_operator_is_named_before_anything_is_written(firmware, tmp_path):
    assert "'sensor::deadband.out'. Add them with --source" in firmware(sensor_program(0.5), refused=True)
    assert not (tmp_path / "out").exists()
