"""`pteron.load` and `Program.run` on each feature of the format, on each engine."""

import functools

import numpy as np
import pytest

import pteron
from pteron import demo, formats
from pteron.compiler.plan import plan
from pteron.ir.graph import Call, DelegateCall, Frame, Method, Model
from support.programs import Builder

X = np.float32([1, 2, 3])
ENGINES = {
    "default": {},
    "as-exported": {"optimize": False},
    "portable": {"optimize": False, "kernels": "portable"},
    "reference": {"optimize": False, "kernels": "reference"},
}


@pytest.fixture(params=ENGINES)
def load(request):
    return functools.partial(pteron.load, **ENGINES[request.param])


def counter():
    b = Builder()
    total = b.state(np.float32([10, 20, 30]))
    updated = b.add(total, b.input(X))
    b.copy_inplace(total, updated)
    return b, total, updated


def test_the_classifier_reads_unseen_digits(load):
    program, (images, labels) = load(demo.CLASSIFIER), demo.digits(unseen=True)
    guesses = [program.run(image)[0].argmax() for image in images[:200, None]]
    assert np.mean(guesses == labels[:200]) > 0.9


def test_state_lasts_until_a_reset(load):
    b, _, updated = counter()
    program = load(b.pte(updated))
    assert [program.run(X)[0][0] for _ in range(3)] == [11, 12, 13]
    program.reset()
    assert program.run(X)[0].tolist() == [11, 22, 33]


def test_methods_share_state(load):
    b, total, updated = counter()
    total.shared = True
    adding = Method("add", b.inputs, [updated], list(b.nodes))
    negated = b.neg(total)
    model = plan(Model({"add": adding, "peek": Method("peek", [], [negated], b.nodes[-1:])}))
    program = load(formats.write(model))
    assert program.methods == ["add", "peek"]
    program.run(X, method="add")
    assert program.run(method="peek")[0].tolist() == [-11, -22, -33]


def test_a_constant_method_returns_plain_values(load):
    values = [3, 0.5, True, "name", None]
    outputs = load(formats.write(Model({"facts": Method("facts", [], values, [])}))).run(method="facts")
    assert [(type(x), x) for x in outputs] == [(type(x), x) for x in values]


def test_dynamic_shapes_shrink_and_grow(load):
    b = Builder()
    x = b.input((5, 2), dynamic=True)
    program = load(b.pte(b.view(b.neg(x), [-1])))
    for rows in 2, 5, 0, 1, 4:
        given = np.arange(2 * rows, dtype=np.float32)
        assert program.run(given.reshape(rows, 2))[0].tolist() == (-given).tolist()
    with pytest.raises(pteron.Error, match=r"input 0 is float32\[6, 2\], but dimension 0 must be at most 5"):
        program.run(np.zeros((6, 2), np.float32))


def test_a_shape_may_depend_on_the_data(load):
    b = Builder()
    program = load(b.pte(b.nonzero(b.input(X))))
    for given, places in ([0, 5, 0], [[1]]), ([0, 0, 0], []), ([1, 1, 1], [[0], [1], [2]]):
        assert program.run(np.float32(given))[0].tolist() == places


def test_branches_and_loops(load):
    b = Builder()
    x, flag = b.input(X), b.input(np.array(True))
    program = load(b.pte(b.cond(flag, lambda: b.loop(3, x, lambda y: b.add(y, y)), lambda: b.neg(x))))
    assert [program.run(X, np.array(flag))[0][0] for flag in (True, False, True)] == [8, -1, 8]


def test_outputs_are_the_callers_own(load):
    b = Builder()
    x = b.input(X)
    program = load(b.pte(x, b.constant(X * 2), b.neg(x)))
    first = program.run(X)
    for output in first:
        output[:] = 9
    assert [y.tolist() for y in program.run(X)] == [[1, 2, 3], [2, 4, 6], [-1, -2, -3]]
    del program
    assert [y.tolist() for y in first] == [[9] * 3] * 3


def test_an_error_points_at_the_source_line(load):
    b = Builder()
    picked = b.index_select(b.input(X), 0, b.input(np.array([0])))
    b.nodes[0].trace = (Frame("model.py", 12, "forward", "x[where]"),)
    with pytest.raises(pteron.Error, match=r"aten::index_select\.out: index .*'model\.py', line 12: 'x\[where\]'"):
        load(b.pte(picked)).run(X, np.array([5]))


def test_every_missing_operator_is_listed(load):
    b = Builder()
    x = b.input(X)
    y = b.neg(x)
    b.nodes += [Call("mine::first.out", [x, y, y]), Call("mine::second.out", [x, y, y])]
    with pytest.raises(pteron.Error, match=r"mine::first\.out.*mine::second\.out"):
        load(b.pte(y))


def test_a_delegate_is_named(load):
    b = Builder()
    y = b.neg(b.input(X))
    b.nodes[0] = DelegateCall("VulkanBackend", b"blob", {}, [*b.inputs, y])
    with pytest.raises(pteron.Error, match="VulkanBackend"):
        load(b.pte(y))


def test_bad_files_are_refused(load, tmp_path):
    whole = demo.CLASSIFIER.read_bytes()
    for source, message in [
        (whole[: len(whole) // 2], "truncated"),
        (b"PK\x03\x04" + whole, "not an ExecuTorch program"),
        (tmp_path / "absent.pte", "cannot read .*absent.pte"),
        (tmp_path, "cannot read"),
        (42, "expected a path or bytes"),
    ]:
        with pytest.raises(pteron.Error, match=message):
            load(source)


def test_bad_options_are_refused():
    for options in {"kernels": "gpu"}, {"threads": 0}, {"threads": "2"}:
        with pytest.raises(pteron.Error, match=next(iter(options))):
            pteron.load(demo.CLASSIFIER, **options)


def test_a_seed_fixes_the_random_draws(load):
    b = Builder()
    pte = b.pte(b.rand([50]))
    first, again, other = (load(pte, seed=seed) for seed in (1, 1, 2))
    draws = [program.run()[0].tolist() for program in (first, again, other, first)]
    assert draws[0] == draws[1]
    assert draws[0] not in draws[2:]
