"""Modules that keep something between calls, exported for inference."""

import dataclasses

import pytest

import pteron
from support.stepping import assert_close, torch

nn = torch.nn


class Stateful(nn.Module):
    def __init__(self, step):
        super().__init__()
        self.step, self.layer = step, nn.Linear(3, 3)
        self.register_buffer("a", torch.randn(2, 3))
        self.register_buffer("b", torch.zeros(2, 3))
        self.register_buffer("count", torch.tensor(5), persistent=False)

    def forward(self, x):
        return self.step(self, x)


def accumulator(self, x):
    self.count += 1
    return self.a.add_(x) * self.count


def delay_line(self, x):
    y = self.b.clone()
    self.b.copy_(self.a)
    self.a.copy_(x)
    return y


def swap(self, x):
    old = self.a.clone()
    self.a.copy_(self.b)
    self.b.copy_(old)
    return x + self.a


def view_of_old_value(self, x):
    y = self.a.clone().view(6)
    self.a.copy_(x)
    return y


def streaming(self, x):
    self.a.copy_(self.layer(x + self.a).tanh())
    return self.a


def assigned(self, x):
    self.a, self.b = 0.9 * self.a + x, self.a
    return self.b


def shift_register(self, x):
    self.a[1] = self.a[0]
    self.a[0] = x.sum(0)
    return self.a * 2


def data_assigned(self, x):
    self.a.data = self.a + x
    return self.a * x


def weight_decays(self, x):
    self.layer.weight.data = self.layer.weight.data * 0.9
    return self.layer(x)


def branches(self, x):
    y = torch.cond(x.sum() > 0, lambda x: x.sin(), lambda x: x.cos(), (x,)) + self.a
    self.a.add_(y.detach())
    return y


def input_overwritten(self, x):
    return self.layer(x.relu_())


@pytest.mark.parametrize(
    "step",
    [
        accumulator,
        delay_line,
        swap,
        view_of_old_value,
        streaming,
        assigned,
        data_assigned,
        weight_decays,
        branches,
        shift_register,
        input_overwritten,
    ],
)
def test_calls_follow_the_module(step):
    torch.manual_seed(0)
    module = Stateful(step)
    module(torch.randn(2, 3))  # with gradients on, so a buffer may now hang on a graph
    exported = pteron.export.inference(module, torch.randn(2, 3))
    programs = [pteron.load(exported, optimize=optimize) for optimize in (False, True)]
    for x in torch.randn(5, 2, 3):
        with torch.no_grad():
            expected = module(x.clone())
        for program in programs:
            [found] = program.run(x)
            assert_close(found, expected)


class Cache(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("keys", torch.zeros(10_000, 2))
        self.register_buffer("position", torch.tensor([3]))

    def forward(self, x):
        self.keys.index_copy_(0, self.position + torch.arange(x.shape[0]), x)
        self.position += x.shape[0]
        return x * self.keys.sum(0)


def test_a_cache_takes_any_length_and_no_room_in_the_file():
    module = Cache()
    exported = pteron.export.inference(module, torch.randn(3, 2), dynamic_shapes=[{0: torch.export.Dim("n", max=8)}])
    assert len(exported) < 10_000
    program = pteron.load(exported)
    for x in map(torch.randn, [(2, 2), (8, 2), (3, 2)]):
        assert_close(program.run(x)[0], module(x))


def test_executorch_runs_the_same_file():
    from executorch.extension.pybindings.portable_lib import _load_for_executorch_from_buffer

    module = Stateful(delay_line)
    exported = pteron.export.inference(module, torch.randn(2, 3))
    peer = _load_for_executorch_from_buffer(exported)
    for x in torch.randn(4, 2, 3):
        assert_close(peer.forward([x])[0], module(x))


@dataclasses.dataclass
class Pair:
    first: torch.Tensor
    second: torch.Tensor


class Keywords(nn.Linear):
    def forward(self, x, scale=1, shift=None):
        return Pair(super().forward(x) * scale, x - shift)


def test_keywords_go_in_the_order_given_and_a_dataclass_is_flattened():
    module, (x, shift) = Keywords(3, 3), torch.randn(2, 2, 3)
    inputs = {"shift": shift, "scale": 2, "x": x}
    inferred = pteron.load(pteron.export.inference(module, inputs)).run(shift, x)
    trained = pteron.load(pteron.export.training(module, lambda pair: pair.first.sum(), inputs)).run(shift, x)
    for outputs in inferred, trained[1:]:
        assert_close(outputs[0], module(**inputs).first)
        assert_close(outputs[1], x - shift)


def test_an_embedding_bag():
    module, inputs = nn.EmbeddingBag(5, 3), (torch.tensor([1, 2, 3]), torch.tensor([0, 2]))
    assert_close(*pteron.load(pteron.export.inference(module, inputs)).run(*inputs), module(*inputs))


def test_noise_is_drawn_afresh():
    module = Stateful(lambda self, x: x + torch.randn_like(x) * torch.bernoulli(x.sigmoid()) + torch.rand_like(x))
    program = pteron.load(pteron.export.inference(module, torch.ones(2, 3)))
    assert (program.run(torch.ones(2, 3))[0] != program.run(torch.ones(2, 3))[0]).all()
