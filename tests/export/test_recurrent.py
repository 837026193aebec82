"""An LSTM or a GRU is one call forwards and one backwards. The export checks its gradients against autograd."""

import numpy as np
import pytest

import pteron
from pteron import export, formats
from support.programs import assert_same, operators
from support.stepping import torch

nn = torch.nn


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Linear(3, 24), nn.Linear(8, 3)
        self.lstm, self.gru = nn.LSTM(24, 48, batch_first=True), nn.GRU(48, 4, bias=False, bidirectional=True)
        self.start = nn.Parameter(torch.randn(2, 2, 4))

    def forward(self, x):
        states, (_, cell) = self.lstm(self.embed(x))
        states, last = self.gru(states.transpose(0, 1), self.start)
        return self.head(states.mean(0) + cell[0, :, :8] + last[1].repeat(1, 2))


@pytest.fixture(scope="module")
def exported():
    torch.manual_seed(0)
    inputs = torch.randn(2, 11, 3), torch.tensor([0, 2])
    return export.training(Tagger(), nn.functional.cross_entropy, *inputs), [x.numpy() for x in inputs]


def test_each_direction_is_one_call(exported):
    found = operators(formats.read(exported[0]))
    assert [found.count(name) for name in ("lstm", "lstm_backward", "gru", "gru_backward", "tanh")] == [1, 1, 2, 2, 0]


def test_a_frozen_layer_passes_the_gradient_on_and_is_stored_once(exported):
    program, inputs = exported
    frozen = pteron.optimize(program, train="embed.*", target="dsp")
    whole, part = (pteron.Trainer(pteron.load(each, optimize=False), pteron.SGD(1.0)) for each in (program, frozen))
    assert_same(part.step(*inputs), whole.step(*inputs))
    np.testing.assert_allclose(part.parameters()["embed.weight"], whole.parameters()["embed.weight"], atol=1e-6)
    assert len(frozen) < 1.25 * sum(weight.nbytes for weight in whole.parameters().values())


class Penalty(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.layer = kind(2, 3, bidirectional=kind is nn.GRU)

    def forward(self, x):
        x = x.detach().requires_grad_()
        with torch.enable_grad():
            return torch.autograd.grad(self.layer(x)[0].sum(), x, create_graph=True)[0]


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_a_gradient_that_is_differentiated_again_is_written_out(kind):
    program = export.training(Penalty(kind), lambda slope: slope.square().sum(), torch.randn(2, 1, 2))
    assert "tanh" in operators(formats.read(program))
