"""An export refuses what it would get wrong, accepts what only rounds differently, and leaves no trace."""

import copy
import random

import numpy as np
import pytest

import pteron
from support.stepping import torch

nn, F = torch.nn, torch.nn.functional
X = torch.linspace(-2, 3, 20).reshape(5, 4).sin()
EXPORTS = {
    "inference": lambda module, x=X, **options: pteron.export.inference(module, x, **options),
    "training": lambda module, x=X, **options: pteron.export.training(module, lambda y: y.sin().sum(), x, **options),
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class Net(nn.Module):
    def __init__(self, after):
        super().__init__()
        self.after, self.layer = after, nn.Linear(4, 3)
        self.calls, self.last, self.history = 0, torch.zeros(5, 3), []
        self.register_buffer("is_on", torch.tensor(True))
        self.register_buffer("total", torch.ones(3))

    def forward(self, x):
        self.calls += 1
        return self.after(self, self.layer(x))


def remembers_in_an_attribute(self, y):
    self.last = y.detach() + self.last
    return y + self.last


def writes_to_an_attribute(self, y):
    return y + self.last.add_(1)


def remembers_in_a_list(self, y):
    self.history.append(y.detach())
    return y + sum(self.history)


def forgets_late(self, y):
    self.history.append(y.detach())
    return y + self.history[-9] if len(self.history) > 8 else y


def grows_a_buffer(self, y):
    self.total = torch.cat([self.total, y.detach()[0]])
    return y + self.total.sum()


def seeds(self, y):
    return y + torch.randn(3, generator=torch.Generator().manual_seed(1))


REFUSED = {
    "a counter": (lambda self, y: y * self.calls, r"2, (the loss|output 0).* in PyTorch.*'calls'"),
    "a warm-up": (lambda self, y: y * (self.calls < 1000), "'calls'"),
    "a period": (lambda self, y: y * (self.calls % 100 > 0), "'calls'"),
    "an attribute": (remembers_in_an_attribute, "register_buffer"),
    "an attribute in place": (writes_to_an_attribute, "register_buffer"),
    "a list": (remembers_in_a_list, "'history'"),
    "a long list": (forgets_late, "later calls.*'history'"),
    "a growing buffer": (grows_a_buffer, "'total' another dtype or shape"),
    "a branch": (lambda self, y: y if y.sum() > 100 else -y, r"test_check.py', line \d+.*torch.where"),
    "Python's generator": (lambda self, y: y * (random.random() < 0.999), "torch.rand"),
    "a seed": (seeds, "[Gg]enerator"),
    "an error": (lambda self, y: y @ y, r"test_check.py', line \d+.*RuntimeError"),
}


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("name", REFUSED)
def test_what_a_program_cannot_follow_is_refused(name, export, tmp_path):
    after, message = REFUSED[name]
    module = Net(after)
    with pytest.raises(pteron.Error, match=message):
        EXPORTS[export](module, path=tmp_path / "model.pte")
    assert not list(tmp_path.iterdir())
    assert (module.calls, module.history, module.last.any(), len(module.total)) == (0, [], False, 3)


@pytest.mark.parametrize(
    ("after", "message"),
    [
        (lambda self, y: y / y.max().item(), "reads the value"),
        (lambda self, y: y * torch.from_numpy(y.detach().numpy()), "reads the value"),
        (lambda self, y: y[y > 0], "depends on the values of a mask"),
        (lambda self, y: y * F.one_hot(y.argmax(1)).sum(), "num_classes"),
        (lambda self, y: y if self.training or y.sum() > 0 else -y, "in evaluation mode"),
        (lambda self, y: torch.linalg.svdvals(y), "svd.*Pteron lacks"),
    ],
)
def test_training_names_the_cause(after, message):
    with pytest.raises(pteron.Error, match=message):
        EXPORTS["training"](Net(after))


def test_a_parameter_that_only_the_loss_knows_is_refused():
    scale = nn.Parameter(torch.ones(()))
    with pytest.raises(pteron.Error, match="Module that holds it"):
        pteron.export.training(nn.Linear(4, 3), lambda y: (y * scale).sum(), X)
    assert scale.grad is None


@pytest.mark.parametrize("export", EXPORTS)
def test_the_check_can_be_turned_off(export):
    assert pteron.load(EXPORTS[export](Net(lambda self, y: y * self.calls), check=False)).run(X)


def test_fixed_values_and_assertions_may_be_read():
    def after(self, y):
        assert y.isfinite().all()
        return y * self.total.sum().item() if self.is_on else y

    module = Net(after)
    np.testing.assert_allclose(pteron.load(EXPORTS["training"](module)).run(X)[1], module(X).detach(), atol=1e-5)


class Sly(torch.autograd.Function):
    """Its gradient is slightly off while it is traced."""

    @staticmethod
    def forward(context, x):
        return x.clone()

    @staticmethod
    def backward(context, gradient):
        return gradient * (1.01 if torch.compiler.is_compiling() else 1)


def miscounts(self, y):
    self.total += 2 if torch.compiler.is_compiling() else 1
    return y


@pytest.mark.parametrize(
    ("after", "message"),
    [
        (lambda self, y: Sly.apply(F.dropout(y)), "step 1, the gradient of 'layer.weight'"),
        (lambda self, y: y if torch.compiler.is_compiling() else F.dropout(y), "step 1, the loss"),
        (lambda self, y: F.dropout(y, 0.5 if torch.compiler.is_compiling() else 0.4), "step 1, the loss"),
        (miscounts, "step 1, the new value of 'total'"),
        (lambda self, y: y + (torch.compiler.is_compiling() and not self.training), "in evaluation mode, output 0"),
    ],
)
def test_a_wrong_trace_is_caught(after, message):
    with pytest.raises(pteron.Error, match=message):
        EXPORTS["training"](Net(after))


def deep():
    blocks = [(nn.Conv2d(8, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(3, 1, 1)) for _ in range(12)]
    return nn.Sequential(*(layer for block in blocks for layer in block)), torch.randn(2, 8, 12, 12)


def near_ties():
    """Every sum is zero but for rounding."""
    layer, x = nn.Linear(64, 50, bias=False), torch.randn(1, 64).expand(3, 64)
    layer.weight.data -= layer.weight.data @ x[:1].T * x[:1] / x[0].square().sum()
    return nn.Sequential(layer, nn.ReLU(), nn.Linear(50, 2)), x


def half(dtype):
    layers = nn.Linear(4, 32), nn.LayerNorm(32), nn.GELU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 3)
    return nn.Sequential(*layers).to(dtype), X.to(dtype)


ROUNDED = {
    "deep": deep,
    "near ties": near_ties,
    "float16": lambda: half(torch.float16),
    "bfloat16": lambda: half(torch.bfloat16),
    "float64": lambda: half(torch.float64),
    "NaN": lambda: (Net(lambda self, y: y.log().relu() + y.exp().pow(200)), X),
}


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("name", ROUNDED)
def test_rounding_is_no_difference(name, export):
    assert "forward" in pteron.load(EXPORTS[export](*ROUNDED[name]())).methods


@pytest.mark.parametrize("export", EXPORTS)
def test_nothing_of_the_callers_changes(export):
    module, x = nn.Sequential(nn.ReLU(inplace=True), Net(assigns_a_buffer), nn.BatchNorm1d(3), nn.Dropout()), X.clone()
    weight = module[1].layer.weight
    weight.grad = gradient = torch.ones_like(weight)
    state, address, generator = copy.deepcopy(module.state_dict()), weight.data_ptr(), torch.get_rng_state()
    tensors, pending = list(module.buffers()), weight.square().sum()
    EXPORTS[export](module, x)
    torch.testing.assert_close(module.state_dict(), state, rtol=0, atol=0)
    assert all(now is before for now, before in zip(module.buffers(), tensors, strict=True))
    assert weight.grad is gradient
    assert weight.requires_grad
    assert (weight.data_ptr(), module[1].layer.bias.grad, module[1].calls) == (address, None, 0)
    assert gradient.eq(1).all() and x.equal(X) and torch.get_rng_state().equal(generator)
    assert all(each.training and not each._forward_hooks for each in module.modules())
    pending.backward()


def assigns_a_buffer(self, y):
    self.total = self.total + 1
    return y
