"""Keywords, nested inputs and outputs, `repr` and pickling."""

import collections
import dataclasses
import json
import multiprocessing
import pickle

import numpy as np
import pytest

import pteron
from pteron import demo, files, formats
from pteron.cli import main
from support.programs import Builder
from support.tflite import Writer

LEAF = {"type": None, "context": None, "children_spec": []}
X, Y, Z = np.random.default_rng(0).standard_normal((3, 2, 4)).astype(np.float32)
WEIGHT = np.eye(4, dtype=np.float32)


def node(kind, context, *children):
    """As PyTorch writes it."""
    return {"type": kind, "context": context, "children_spec": children}


def tupled(*children):
    return node("builtins.tuple", "null", *children)


def keyed(kind="builtins.dict", **children):
    return node(kind, json.dumps(list(children)), *children.values())


def pte(arguments, results):
    """Of x, y and z it gives x - y, z and x, with these specs."""
    b = Builder()
    x, y, z = (b.input(each) for each in (X, Y, Z))
    model = b.model(b.sub(x, y), b.mm(z, b.constant(WEIGHT)), b.clone(x))
    specs = (each if isinstance(each, str) else json.dumps([1, each]) for each in (arguments, results))
    model.methods["forward"].containers = tuple(specs)
    return formats.write(model)


NESTED = pte(
    tupled(tupled(LEAF), keyed(method=LEAF, extra=keyed(z=LEAF))),
    keyed("transformers.modeling_outputs.BaseModelOutput", gap=LEAF, states=tupled(LEAF, LEAF)),
)


def training_program():
    b = Builder()
    x, weight = b.input(X), b.state(X, name="weight")
    model = b.model(b.clone(x), gradients={weight: b.clone(x)})
    model.methods["forward"].containers = "", json.dumps([1, keyed(loss=LEAF, scores=LEAF)])
    return pteron.load(formats.write(model), optimize=False)


@pytest.mark.parametrize(
    "load",
    [
        lambda: pteron.load(NESTED),
        lambda: pteron.load(NESTED, optimize=False, kernels="reference"),
        lambda: pteron.load(pteron.optimize(NESTED)),
        lambda: pteron.load(pteron.quantize(NESTED, [X], [Y], [Z]).program),
        lambda: pteron.load(pteron.optimize(pteron.quantize(NESTED).program, target="dsp")),
        lambda: pickle.loads(pickle.dumps(pteron.load(NESTED, threads=2))),
    ],
    ids=["loaded", "reference", "saved", "quantized", "quantized and saved", "pickled"],
)
def test_names_and_nesting_survive(load):
    program = load()
    for call in program, program.method("forward"):
        result = call(X, extra={"z": Z}, method=Y)
        assert list(result) == ["gap", "states"] and type(result.states) is tuple
        np.testing.assert_allclose([result.gap, *result["states"]], [X - Y, Z, X], atol=0.05)
    assert [port.name for port in program.inputs()] == [None, "method", "extra.z"]
    assert [port.name for port in program.outputs()] == ["gap", "states.0", "states.1"]
    np.testing.assert_array_equal(program.run(X, Y, Z, method="forward"), [result.gap, *result.states])


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((X,), {"mask": Y}, "has no input 'mask': its keywords are 'method', 'extra'"),
        ((X, Y, Z), {}, "got 3 arguments by position, but takes 1, and 'method', 'extra' by keyword"),
        ((X,), {"method": Y}, "argument 'extra' is missing"),
        ((), {"method": Y, "extra": {"z": Z}}, "argument 0 is missing"),
        ((X,), {"method": Y, "extra": Z}, "argument 'extra' is ndarray, but must be a dict with the keys 'z'"),
        ((X,), {"method": Y, "extra": {"z": Z, "w": Z}}, "has the keys 'z', 'w', but must have 'z'"),
        ((X,), {"method": Y, "extra": {"z": Z[0]}}, r"input 'extra.z' is float32\[4\], but must be"),
    ],
)
def test_a_wrong_call_says_what_is_wanted(arguments, keywords, message):
    with pytest.raises(pteron.Error, match=f"^forward: .*{message}"):
        pteron.load(NESTED, optimize=False)(*arguments, **keywords)


def test_named_tuples_dataclasses_and_lists():
    pair, box = collections.namedtuple("Pair", "x y"), dataclasses.make_dataclass("Box", ["z", "unused"])
    named_tuple, boxed = (
        node("collections.namedtuple", "my.Pair", LEAF, LEAF),
        node("my.Box", '[["z"], ["unused"]]', LEAF),
    )
    results = node("builtins.dict", "[7, 8]", named_tuple, node("builtins.list", "null", LEAF))
    program = pteron.load(pte(tupled(tupled(named_tuple, boxed), keyed()), results))
    for arguments in (pair(X, Y), box(Z, None)), ([X, Y], {"z": Z}):
        result = program(*arguments)
        assert (type(result), type(result[7]), type(result[8])) == (dict, tuple, list)
        np.testing.assert_equal(result, {7: (X - Y, Z), 8: [X]})
    with pytest.raises(pteron.Error, match="argument 0 has 3 items, but must have 2"):
        program([X, Y, Z], {"z": Z})
    with pytest.raises(pteron.Error, match="argument 0 is ndarray, but must be a tuple or a list of 2"):
        program(X, {"z": Z})


def test_inputs_that_the_model_changes_are_not_among_its_results():
    np.testing.assert_equal(pteron.load(pte("", keyed(x=LEAF)))(X, Y, Z), {"x": X})


def test_a_training_method_gives_its_flat_outputs():
    program = training_program()
    np.testing.assert_equal(program(X), (X, X, X))


@pytest.mark.parametrize(
    "spec",
    ["", "T2#1#0(T1#1($),D0())", "[" * 5000, "[1, 2]", "[1, {}]", json.dumps([2, LEAF]), tupled(*[LEAF] * 4)],
    ids=lambda spec: str(spec)[:10],
)
def test_a_spec_that_does_not_fit_leaves_the_call_flat(spec):
    program = pteron.load(pte(spec, spec), optimize=False)
    np.testing.assert_equal(program(X, Y, Z), (X - Y, Z, X))
    with pytest.raises(pteron.Error, match="the file records no names"):
        program(X, Y, z=Z)


def test_a_tflite_takes_its_inputs_by_name_or_by_position():
    w = Writer()
    x, y = w.input((2, 4), name="x"), w.input((2, 4), name="y")
    file = w.file(*(w.op(op, [x, y], w.tensor((2, 4), name=op.lower())) for op in ("SUB", "ADD")))
    program = pteron.load(pteron.optimize(file))
    for result in program(X, Y), program(X, y=Y), program(y=Y, x=X):
        np.testing.assert_equal(result, {"sub": X - Y, "add": X + Y})
    np.testing.assert_equal(program.run(y=Y, x=X), [X - Y, X + Y])
    with pytest.raises(pteron.Error, match="got 'x' both by position and by keyword"):
        program(X, x=X)


def test_repr_and_inspect_show_the_names(tmp_path, capsys):
    each = "float32[2, 4]"
    inputs, outputs = f"{each}, method: {each}, extra.z: {each}", f"gap: {each}, states.0: {each}, states.1: {each}"
    assert repr(pteron.load(NESTED)) == f"<pteron.Program forward({inputs}) -> ({outputs})>"
    assert repr(pteron.load(demo.TRAINING, optimize=False)).endswith(" more)>")
    (path := tmp_path / "model.pte").write_bytes(NESTED)
    assert main(["inspect", str(path)]) == 0
    assert "input 2 is named 'extra.z'" in capsys.readouterr().out


def test_a_program_goes_to_a_spawned_process_with_the_weights_of_its_file(tmp_path, monkeypatch):
    b = Builder()
    y = b.embedding(b.constant((1000, 64)), b.input((5,), np.int64))
    (path := tmp_path / "model.pte").write_bytes(b.pte(y))
    monkeypatch.setattr(files, "MAP_FROM", 0)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        np.testing.assert_equal(pool.map(pteron.load(path), b.sample_inputs()), [b.samples[y]])


def test_state_is_not_pickled():
    program = training_program()
    with pytest.raises(pteron.Error, match=r"call pteron\.load in each process"):
        pickle.dumps(program)
    with pytest.raises(pteron.Error, match="save_checkpoint"):
        pickle.dumps(pteron.Trainer(program, pteron.SGD()))
