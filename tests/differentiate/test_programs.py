"""What `differentiate` makes is an ordinary training program."""

import json

import numpy as np

import pteron
from pteron import demo
from pteron.cli import main


def test_a_deployed_classifier_learns_a_new_head_and_is_saved_again(tmp_path):
    images, labels = demo.digits()
    training = pteron.differentiate(demo.CLASSIFIER, classes=11, train=["head.*"])
    trainer = pteron.Trainer(pteron.load(training), pteron.Adam(lr=3e-3))
    assert list(trainer.parameters()) == ["head.weight", "head.bias"]
    for at in range(800):
        trainer.step(images[at : at + 1], labels[at : at + 1] + 1)
    [scores] = trainer.predict(images[800:900])
    assert np.mean(scores.argmax(1) == labels[800:900] + 1) > 0.8
    trainer.save_inference(tmp_path / "trained.pte")
    np.testing.assert_allclose(pteron.load(tmp_path / "trained.pte").run(images[800:801])[0], scores[:1], atol=1e-4)


def test_inspect_lists_the_names_that_the_command_takes(tmp_path, capsys):
    assert main(["inspect", str(demo.CLASSIFIER), "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)["methods"]["forward"]["trainable"]
    layers = "convolution_0", "convolution_1", "linear_0"
    assert list(listed) == [f"{layer}.{role}" for layer in layers for role in ("weight", "bias")]
    assert (
        main(["differentiate", str(demo.CLASSIFIER), "-o", str(tmp_path / "t.pte"), "--train", "*.bias", "--json"]) == 0
    )
    assert json.loads(capsys.readouterr().out)["parameters"] == {x: listed[x] for x in listed if x.endswith("bias")}
