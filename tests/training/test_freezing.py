"""`--train`."""

import json

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.cli import main
from pteron.formats.training_layout import PREFIX
from pteron.ir.graph import Call
from support.backward import digit_network, random_network
from support.programs import operators


def gradients(program, inputs):
    loaded = pteron.load(program, optimize=False)
    notes = ("fqn", "gradients_index", "parameters_index")
    names, (first,), (end,) = (loaded.run(method=f"{PREFIX}{note}_forward") for note in notes)
    outputs = loaded.run(*inputs)
    assert len(outputs) == end + len(names)
    return dict(zip(names, outputs[first:end], strict=True))


@pytest.fixture(scope="module")
def digits():
    net, scores = digit_network(8)
    return net.finish(net.cross_entropy(scores)), net.b.sample_inputs()


@pytest.mark.parametrize("seed", range(100, 107))
def test_any_parameters_get_the_gradients_of_the_full_program(seed):
    net, loss = random_network(seed)
    program, inputs = net.finish(loss), net.b.sample_inputs()
    full = gradients(program, inputs)
    floor = 2e-5 * max(np.abs(each).max() for each in full.values())
    subsets = [[name] for name in full] + [list(net.b.rng.choice(list(full), 3)) for _ in range(2)]
    for subset in subsets:
        found = gradients(pteron.optimize(program, train=subset), inputs)
        assert list(found) == [name for name in full if name in subset]
        for name, gradient in found.items():
            np.testing.assert_allclose(gradient, full[name], rtol=0, atol=floor, err_msg=f"{name} of {subset}")


def test_only_the_head_leaves_inference_layers_and_one_product(digits):
    model = formats.read(pteron.optimize(digits[0], train="2.*", target="dsp"))
    method = model.methods["forward"]
    assert {tensor.name for tensor in method.tensors() if tensor.state} == {"2.weight", "2.bias"}
    assert not [name for name in operators(model) if name.startswith(("convolution", "max_pool"))]
    assert sum(method.memory.values()) <= 1_121_520 / 4


def test_a_frozen_weight_has_its_gradient_masked_off(digits):
    method = formats.read(pteron.optimize(digits[0], train=["0.weight", "1.bias"])).methods["forward"]
    calls = [node for node in method.nodes if isinstance(node, Call) and "convolution_backward" in node.op]
    assert {tuple(call["output_mask"]) for call in calls} == {(True, False, True), (False, True, False)}


def test_a_trainer_moves_only_what_is_chosen(digits):
    program, inputs = digits
    whole = pteron.Trainer(pteron.load(program), pteron.SGD(0.01))
    part = pteron.Trainer(pteron.load(program, train=["*.bias"]), pteron.SGD(0.01))
    for trainer in whole, part:
        trainer.step(*inputs)
    assert list(part.parameters()) == ["0.bias", "1.bias", "2.bias"]
    for name, bias in part.parameters().items():
        np.testing.assert_allclose(bias, whole.parameters()[name], atol=1e-6)


def test_an_optimized_file_can_be_frozen_further(digits):
    program, inputs = digits
    once = pteron.optimize(program, train=["1.*", "2.*"], predict=True)
    twice = pteron.optimize(once, train="2.bias")
    np.testing.assert_allclose(gradients(twice, inputs)["2.bias"], gradients(program, inputs)["2.bias"], atol=1e-5)
    assert formats.summary(twice)["predict"].memory[2] < 100


def test_a_pattern_that_matches_nothing_lists_the_names(digits):
    with pytest.raises(pteron.Error, match=r"'head\*' matches no parameter.*'0.weight', '0.bias'.*'2.bias'"):
        pteron.optimize(digits[0], train=["2.*", "head*"])


def test_freezing_needs_the_optimizer_and_a_training_program(digits):
    with pytest.raises(pteron.Error, match="optimize=True"):
        pteron.load(digits[0], optimize=False, train="2.*")
    net, scores = digit_network(1)
    with pytest.raises(pteron.Error, match="not exported for training"):
        pteron.optimize(net.b.pte(scores), train="*")


def test_the_command_takes_several_patterns(digits, tmp_path, capsys):
    source, target = tmp_path / "in.pte", tmp_path / "out.pte"
    source.write_bytes(digits[0])
    assert main(["optimize", str(source), "-o", str(target), "--train", "2.w*", "--train", "1.bias", "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)["methods"]) == ["forward"]
    assert list(gradients(target, digits[1])) == ["1.bias", "2.weight"]
