"""Parameters that the step does not use, and tied ones."""

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import pteron
from pteron import cli, formats
from pteron.compiler.plan import plan
from pteron.formats.training_layout import Parameter, TrainingLayout, store_aliases
from support.backward import Network

SPARE = np.arange(1, 1001, dtype=np.float32)
TIED = {"head.weight": "0.weight", "other.weight": "0.weight"}


def network(spare=False, aliases=None):
    net = Network()
    model = formats.read(net.finish(net.cross_entropy(net.linear(net.tanh(net.linear(net.input((4, 6)), 5)), 3))))
    layout, method = TrainingLayout.of(model, "forward"), model.methods["forward"]
    parameters = layout.split(method)
    if spare:
        parameters.insert(1, Parameter("spare", None, net.b.state(SPARE, name="spare")))
    TrainingLayout.store(model, "forward", method.outputs[: layout.gradients], parameters)
    store_aliases(model, "forward", aliases or {})
    return formats.write(plan(model)), net.b.sample_inputs()


def trained(program, inputs, steps=4, optimize=True, **settings):
    trainer = pteron.Trainer(pteron.load(program, optimize=optimize), pteron.AdamW(0.1, weight_decay=0.5), **settings)
    for _ in range(steps):
        trainer.step(*inputs)
    return trainer


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        (None, {}),
        ({}, {"accumulate": 2, "max_norm": 0.1}),
        ({"early_updates": True}, {}),
        ({"early_updates": True, "predict": True, "train": "*"}, {}),
    ],
)
def test_an_unused_parameter_is_skipped_and_has_no_optimizer_state(options, settings):
    trainers = []
    for program, inputs in network(), network(spare=True):
        rewritten = program if options is None else pteron.optimize(program, **options)
        trainers.append(trained(rewritten, inputs, optimize=False, **settings))
    without, with_spare = trainers
    np.testing.assert_equal(with_spare.parameters(), without.parameters() | {"spare": SPARE})
    assert with_spare._memory.size == without._memory.size


def test_an_unused_parameter_is_saved_and_loaded(tmp_path):
    program, inputs = network(spare=True)
    trainer, resumed, path = trained(program, inputs), trained(program, inputs, 0), tmp_path / "weights.safetensors"
    trainer.save_weights(path)
    np.testing.assert_equal(load_file(path)["spare"], SPARE)
    save_file(load_file(path) | {"spare": -SPARE}, path)
    trainer.load_weights(path)
    resumed.load_checkpoint(trainer._checkpoint())
    for each in trainer, resumed:
        each.step(*inputs)
    np.testing.assert_equal(resumed.parameters(), trainer.parameters() | {"spare": -SPARE})


@pytest.mark.parametrize("train", [(), "head.*", "1.*"])
@pytest.mark.parametrize("name", ["weights.ptd", "weights.safetensors"])
def test_a_tied_weight_is_saved_under_each_name(name, train, tmp_path):
    program, inputs = network(aliases=TIED)
    trainer, path = pteron.Trainer(pteron.load(program, train=train), pteron.SGD(0.1)), tmp_path / name
    trainer.step(*inputs)
    trainer.save_weights(path)
    saved = formats.read_data(path.read_bytes()) if name.endswith("ptd") else load_file(path)
    for alias in TIED:
        np.testing.assert_equal(saved[alias], saved["0.weight"])
    assert ("0.weight" in trainer.parameters()) == (train != "1.*")
    trainer.load_weights(path)


@pytest.mark.parametrize("name", ["0.weight", *TIED])
def test_a_tied_weight_is_loaded_from_any_one_name(name, tmp_path):
    expected, trainer = trained(*network()).parameters(), trained(*network(aliases=TIED), 0)
    save_file({name if key == "0.weight" else key: x for key, x in expected.items()}, tmp_path / "w.safetensors")
    trainer.load_weights(tmp_path / "w.safetensors")
    np.testing.assert_equal(trainer.parameters(), expected)


def test_tied_copies_that_differ_are_refused(tmp_path):
    trainer = trained(*network(aliases=TIED), 0)
    weights = trainer.parameters()
    save_file(weights | {"head.weight": weights["0.weight"] + 1}, tmp_path / "w.safetensors")
    with pytest.raises(pteron.Error, match=r"'head.weight' is tied to '0.weight'"):
        trainer.load_weights(tmp_path / "w.safetensors")


def test_inspect_lists_an_unused_parameter(tmp_path, capsys):
    (tmp_path / "model.pte").write_bytes(network(spare=True, aliases=TIED)[0])
    assert cli.main(["inspect", str(tmp_path / "model.pte"), "--html", str(tmp_path / "page.html")]) == 0
    assert "spare" in capsys.readouterr().out
