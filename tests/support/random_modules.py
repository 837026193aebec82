"""A seeded generator of small modules with state, noise, modes and odd habits.

`python -m support.random_modules FIRST END`, in `tests`, exports the module of each seed in that range,
and compares what is accepted with PyTorch. That comparison shares nothing with the export's own check.
"""

import random
import sys
from collections import Counter

import numpy as np

import pteron
from support.stepping import torch

nn, F = torch.nn, torch.nn.functional
ROWS, WIDTH = 4, 5


class Block(nn.Module):
    def __init__(self, habit, rng):
        super().__init__()
        self.habit, self.number = habit, rng.uniform(0.1, 0.9)
        self.layer, self.norm, self.calls = nn.Linear(WIDTH, WIDTH), nn.BatchNorm1d(WIDTH), 0
        self.cell, self.kept = nn.GRUCell(WIDTH, WIDTH), torch.zeros(WIDTH)
        for name in "ab":
            self.register_buffer(name, torch.randn(ROWS, WIDTH) * rng.randrange(2), persistent=rng.random() < 0.8)
        self.register_buffer("count", torch.tensor(rng.randrange(3)))

    def forward(self, x):
        return self.habit(self, x)


def dense(self, x):
    return self.layer(x).tanh()


def normalized(self, x):
    return self.norm(self.layer(x)).tanh() + x


def gated(self, x):
    return F.normalize(F.silu(self.layer(x)) + 1) + x.softmax(0)


def in_place(self, x):
    y = self.layer(x)
    y[:, 1:3] *= self.number
    y += x
    return y.relu_()


def average(self, x):
    self.a.mul_(self.number).add_(x.detach())
    return x - self.a


def delay(self, x):
    y = x + self.b
    self.b.copy_(self.a)
    self.a.copy_(x.detach())
    return y


def rotation(self, x):
    self.a, self.b = self.b, self.a + x.detach() / 2
    return x + self.a


def ring(self, x):
    self.a.index_copy_(0, self.count.view(1) % ROWS, x.detach()[:1])
    self.count += 1
    return x + self.a.mean(0)


def recurrence(self, x):
    h = self.cell(x, self.a.clone())
    self.a.copy_(h.detach())
    return h


def tracked_in_training(self, x):
    if self.training:
        self.a = torch.lerp(self.a, x.detach(), self.number)
        return x - x.mean(0) / 2
    return x - self.a


def clipped(self, x):
    self.layer.weight.data = self.layer.weight.data.clamp(-self.number, self.number)
    return self.layer(x)


def hooked(self, x):
    y = self.layer(x)
    if y.requires_grad:
        y.register_hook(lambda gradient: gradient * -self.number)
    return y


def stopped(self, x):
    return self.layer(x).detach() + x


def cancelled_noise(self, x):
    """The draws cancel, so that PyTorch's own will do."""
    noise = F.dropout(torch.ones_like(x), self.number, self.training) + torch.rand_like(x)
    return (x + noise) - noise


def python_counter(self, x):
    self.calls += 1
    return x * (2 if self.calls > 10 * self.number else 1)


def python_state(self, x):
    self.kept = self.kept + x.detach().mean(0)
    return x + self.kept


def python_branch(self, x):
    return x * 2 if x.sum() > self.number else x


def python_number(self, x):
    return x / (1 + x.abs().max().item())


ORDINARY = [dense, normalized, gated, in_place, average, delay, rotation, ring, recurrence, tracked_in_training]
ORDINARY += [clipped, hooked, stopped, cancelled_noise]
IN_PYTHON = [python_counter, python_state, python_branch, python_number]  # a program cannot follow these


def make(seed):
    """The module, and its habits."""
    rng = random.Random(seed)
    torch.manual_seed(seed)
    habits = rng.choices(ORDINARY, k=rng.randint(1, 3)) + rng.choices(IN_PYTHON, k=rng.random() < 0.15)
    rng.shuffle(habits)
    module = nn.Sequential(nn.Linear(WIDTH, WIDTH), *(Block(habit, rng) for habit in habits))
    if rng.random() < 0.3:
        module[-1].layer.weight = module[0].weight
    if rng.random() < 0.3:
        module[1].cell.requires_grad_(False)
        module[1].eval()
    return module, habits


def agrees(found, expected):
    return np.allclose(found, expected.detach(), rtol=2e-3, atol=2e-4)


def infers_alike(module, exported):
    programs = [pteron.load(exported, optimize=optimize) for optimize in (False, True)]
    with torch.no_grad():
        calls = [(x, module.eval()(x)) for x in torch.randn(12, ROWS, WIDTH)]
    return all(agrees(*program.run(x), y) for program in programs for x, y in calls)


def trains_alike(module, loss, exported):
    settings = {"lr": 0.02, "momentum": 0.5, "weight_decay": 0.1}
    trainer = pteron.Trainer(pteron.load(exported), pteron.SGD(**settings))
    optimizer, pairs = torch.optim.SGD(module.parameters(), **settings), []
    for x, target in torch.randn(12, 2, ROWS, WIDTH):
        optimizer.zero_grad()
        value = loss(module(x), target)
        value.backward()
        optimizer.step()
        pairs.append((trainer.step(x, target)[0], value))
    pairs += [(weight, module.get_parameter(name).clone()) for name, weight in trainer.parameters().items()]
    pairs += [(*trainer.predict(x), module.eval()(x)) for x in torch.randn(3, ROWS, WIDTH)]
    return all(agrees(*pair) for pair in pairs)


def outcome(seed):
    """Even seeds are for training, and odd ones for inference."""
    (module, habits), x = make(seed), torch.randn(ROWS, WIDTH)

    def loss(y, target):
        return F.mse_loss(y, target) + (0.1 * module[0].weight.norm() if seed % 4 else 0)

    try:
        exported = pteron.export.inference(module, x) if seed % 2 else pteron.export.training(module, loss, x, x.sin())
    except pteron.Error as error:
        causes = [habit.__name__ for habit in habits if habit in IN_PYTHON]
        return f"refused for {causes[0]}" if causes else f"ordinary but refused: {error}"
    is_right = infers_alike(module, exported) if seed % 2 else trains_alike(module, loss, exported)
    return "right" if is_right else "wrong"


if __name__ == "__main__":
    counts = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        counts[result := outcome(seed)] += 1
        print(seed, result, flush=True)
    print(counts)
