"""What a training step does beyond plain layers: penalties, hooks, assignments, modes, and random layers."""

import numpy as np
import pytest

import pteron
from support.stepping import assert_close, torch, train_both

nn, F = torch.nn, torch.nn.functional
X, LABELS = torch.linspace(-2, 3, 20).reshape(5, 4).sin(), torch.tensor([0, 2, 1, 1, 0])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class Net(nn.Module):
    """Two layers with a step of the test's own between them."""

    def __init__(self, between=lambda self, h: h):
        super().__init__()
        self.between, self.first, self.last = between, nn.Linear(4, 6), nn.Linear(6, 3)
        self.register_buffer("mean", torch.full((6,), 0.5))

    def forward(self, x):
        return self.last(self.between(self, self.first(x).tanh()))


def test_a_penalty_on_the_parameters_has_a_gradient():
    module = Net()
    listed = list(module.parameters())

    def loss(y, labels):
        return F.cross_entropy(y, labels) + sum(p.square().sum() for p in module.parameters()) + listed[0].abs().sum()

    train_both(module, loss, (X,), (LABELS,))


class Tempered(nn.CrossEntropyLoss):
    def __init__(self):
        super().__init__(torch.tensor([1.0, 2.0, 3.0]))
        self.temperature = nn.Parameter(torch.tensor(2.0))

    def forward(self, y, labels):
        return super().forward(y / self.temperature, labels)


def test_the_parameters_of_a_loss_module_are_trained():
    assert train_both(Net(), Tempered(), (X,), (LABELS,)).parameters()["loss.temperature"] != 2


def test_adamw_leaves_unused_parameters_alone():
    module = Net()
    module.unused = nn.Linear(2, 2)
    first = module.unused.weight.detach().clone()
    trainer = train_both(module, F.cross_entropy, (X,), (LABELS,), rule="AdamW", weight_decay=0.5)
    np.testing.assert_array_equal(trainer.parameters()["unused.weight"], first)


def running_mean(self, h):
    if self.training:
        self.mean = 0.9 * self.mean + 0.1 * h.detach().mean(0)
    return h - self.mean


def clipped_weights(self, h):
    self.last.weight.data = self.last.weight.data.clamp(-0.2, 0.2)
    return h


def clipped_in_place(self, h):
    self.last.weight.data.clamp_(-0.2, 0.2)
    return h


def reversed_gradient(self, h):
    if h.requires_grad:
        h.register_hook(lambda gradient: -2 * gradient)
    return h


def batch_mean_in_training(self, h):
    return h - (h.mean(0) if self.training else self.mean)


def stream(self, h):
    y = h + self.mean
    self.mean.copy_(y.detach().mean(0))
    return y


@pytest.mark.parametrize(
    "between", [running_mean, clipped_weights, clipped_in_place, reversed_gradient, batch_mean_in_training, stream]
)
def test_steps_and_predictions_follow_the_module(between, tmp_path):
    module = Net(between)
    trainer = train_both(module, F.cross_entropy, (X,), (LABELS,))
    trainer.save_inference(tmp_path / "trained.pte")
    saved = pteron.load(tmp_path / "trained.pte")
    for _ in range(2):
        expected = module.eval()(X)
        assert_close(trainer.predict(X)[0], expected)
        assert_close(saved.run(X)[0], expected)


def test_a_prediction_that_changes_state_is_not_cut_into_batches():
    module = Net(stream)
    trainer = train_both(module, F.cross_entropy, (X,), (LABELS,))
    with pytest.raises(pteron.Error, match="must be 5"):
        trainer.predict(X[:3])
    assert_close(trainer.predict(X)[0], module.eval()(X))


def test_hooks_on_parameters_and_modules_shape_the_gradient():
    def halve(parameter):
        parameter.grad /= 2

    module = Net()
    module.first.weight.register_hook(lambda gradient: gradient * torch.tensor([1.0, 0.0, 1.0, 0.0]))
    module.first.bias.register_post_accumulate_grad_hook(halve)
    module.last.register_full_backward_hook(lambda layer, inputs, outputs: (inputs[0].clamp(-0.01, 0.01),))
    train_both(module, F.cross_entropy, (X,), (LABELS,))


def test_only_a_module_that_needs_one_gets_a_method_to_predict():
    plain = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.Dropout(), nn.Linear(6, 3))
    for module, methods in (plain, ["forward"]), (Net(running_mean), ["forward", "predict"]):
        exported = pteron.export.training(module, F.cross_entropy, X, LABELS)
        assert pteron.load(exported, optimize=False).methods == methods


def test_a_traced_prediction_survives_freezing_and_saving():
    module = Net(running_mean)
    exported = pteron.export.training(module, F.cross_entropy, X, LABELS)
    trainer = pteron.Trainer(pteron.load(pteron.optimize(exported, train=["last.*"])), pteron.SGD(0.1))
    trainer.step(X, LABELS)
    F.cross_entropy(module(X), LABELS).backward()
    torch.optim.SGD(module.last.parameters(), 0.1).step()
    assert_close(trainer.predict(X[:3])[0], module.eval()(X[:3]))


class Recurrent(nn.Module):
    def __init__(self, kind, p):
        super().__init__()
        self.layers = kind(2, 3, num_layers=2, dropout=p, batch_first=True, bidirectional=kind is nn.GRU)

    def forward(self, x):
        return self.layers(x.view(5, 2, 2))[0][:, -1]


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_recurrent_layers_keep_their_dropout(kind):
    module = Recurrent(kind, 0.5)
    program = pteron.load(pteron.export.training(module, F.cross_entropy, X, LABELS))
    assert program.run(X, LABELS)[0] != program.run(X, LABELS)[0]
    assert_close(pteron.Trainer(program, pteron.SGD()).predict(X)[0], module.eval()(X))


class InvertedResidual(nn.Module):
    """A block of MobileNetV3, with stochastic depth."""

    def __init__(self):
        super().__init__()
        self.expand = nn.Sequential(nn.Conv2d(4, 8, 1, bias=False), nn.BatchNorm2d(8), nn.Hardswish(inplace=True))
        self.filter = nn.Sequential(nn.Conv2d(8, 8, 3, 1, 1, groups=8), nn.BatchNorm2d(8), nn.ReLU(inplace=True))
        self.excite = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(8, 8, 1), nn.Hardsigmoid())
        self.project = nn.Conv2d(8, 4, 1)

    def forward(self, x):
        h = self.filter(self.expand(x))
        h = self.project(h * self.excite(h))
        if self.training:
            h = h * torch.empty(len(x), 1, 1, 1).bernoulli_(0.7).div_(0.7)
        h += x
        return h


def test_a_mobile_net_learns_and_predicts_without_its_noise(tmp_path):
    from safetensors.torch import load_file

    head = nn.Linear(4, 8), nn.Hardswish(inplace=True), nn.Dropout(0.2, inplace=True), nn.Linear(8, 3)
    module, x = nn.Sequential(InvertedResidual(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), *head), torch.randn(5, 4, 6, 6)
    trainer = pteron.Trainer(pteron.load(pteron.export.training(module, F.cross_entropy, x, LABELS)), pteron.Adam(0.02))
    losses = [trainer.step(x, LABELS)[0] for _ in range(80)]
    assert np.mean(losses[-20:]) < losses[0] * 0.7
    trainer.save_weights(tmp_path / "weights.safetensors")
    module.load_state_dict(load_file(tmp_path / "weights.safetensors"))
    assert_close(trainer.predict(x)[0], module.eval()(x))


class Noise(nn.Module):
    def __init__(self):
        super().__init__()
        self.zero = nn.Parameter(torch.zeros(4000))

    def forward(self, x):
        fills = x.clone().bernoulli_(0.3), x.clone().uniform_(1, 4), x.clone().normal_(2, 3), x.clone().exponential_(2)
        weights = torch.tensor([1.0, 0.0, 5.0, 2.0])
        choices = torch.multinomial(weights, 4000, True), torch.multinomial(weights.expand(4000, 4), 1)[:, 0]
        others = (
            torch.randint(-2, 5, [4000]),
            torch.bernoulli(x / 4),
            F.rrelu(-x, training=True),
            torch.normal(x, 2 * x),
        )
        return torch.stack([*fills, *choices, *others]) + self.zero


def test_draws_have_pytorchs_distributions():
    """The export's own check cannot tell, since it gives both sides the same draws."""
    program = pteron.load(pteron.export.training(Noise(), torch.sum, torch.ones(4000)))
    for found, expected in zip(program.run(torch.ones(4000))[1], Noise()(torch.ones(4000)).detach(), strict=True):
        points = np.sort(found)
        shares = [np.searchsorted(np.sort(each), points, "right") / 4000 for each in (found, expected)]
        assert np.abs(shares[0] - shares[1]).max() < 0.045  # Kolmogorov and Smirnov's test, at 0.001


class Speech(nn.Module):
    def __init__(self):
        super().__init__()
        self.scores = nn.Sequential(nn.Linear(3, 5), nn.LogSoftmax(-1))

    def forward(self, x):
        return self.scores(x).transpose(0, 1)


@pytest.mark.parametrize("is_padded", [True, False])
def test_ctc_loss_follows_lengths_that_change(is_padded):
    module, x, loss = Speech(), torch.randn(3, 6, 3), nn.CTCLoss(zero_infinity=True)
    labels = torch.tensor([[1, 1, 2], [3, 4, 0], [2, 2, 2]]) if is_padded else torch.tensor([1, 1, 2, 3, 4, 2, 2, 2])
    trainer = train_both(module, loss, (x,), (labels, torch.tensor([6, 4, 4]), torch.tensor([3, 2, 3])))
    assert_close(trainer.predict(x)[0], module(x))
    others = labels, torch.tensor([5, 6, 2]), torch.tensor([2, 2, 0] if is_padded else [4, 4, 0])
    assert_close(trainer.step(x, *others)[0], loss(module(x), *others))


@pytest.mark.parametrize(
    "options", [{"mode": "sum", "include_last_offset": True}, {"mode": "mean", "padding_idx": 2}, {"mode": "max"}]
)
def test_embedding_bags(options):
    words, offsets = torch.tensor([1, 2, 4, 4, 3, 2, 0]), torch.tensor([0, 2, 2, 4, 7])
    inputs = (words, offsets, torch.rand(7)) if options["mode"] == "sum" else (words, offsets)
    train_both(nn.EmbeddingBag(5, 3, **options), lambda y: y.sin().sum(), inputs)
    train_both(nn.EmbeddingBag(5, 3, **options), lambda y: y.sin().sum(), (words[:6].view(2, 3),))


def test_sparse_and_renormed_embeddings():
    for options in {"sparse": True}, {"max_norm": 1.0}:
        train_both(nn.Embedding(5, 3, **options), lambda y: y.sin().sum(), (LABELS,))


def test_attention_with_masks_and_keywords():
    x, padding = torch.randn(3, 2, 4), torch.tensor([[False, False, True], [False, False, False]])
    inputs = {"query": x, "key": x, "value": x, "key_padding_mask": padding, "need_weights": False}
    train_both(nn.MultiheadAttention(4, 2), lambda y: y[0].sin().sum(), inputs)


def test_a_gradient_penalty():
    class Penalized(Net):
        def forward(self, x):
            x = x.detach().requires_grad_()
            y = super().forward(x)
            return y, torch.autograd.grad(y.sum(), x, create_graph=True)[0]

    train_both(Penalized(), lambda y: y[0].mean() + y[1].square().sum(), (X,))
