"""Train a module in PyTorch and its export in Pteron, side by side. This does not rely on the export's own check."""

import numpy as np

import pteron
from support.toolchains import need_package

torch = need_package("torch")


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected.detach(), rtol=1e-3, atol=2e-5)


def train_both(module, loss, inputs, targets=(), *, rule="SGD", steps=3, **settings):
    """Returns the trainer, after its losses and weights have followed PyTorch's."""
    settings = {"lr": 0.05} | settings
    program = pteron.load(pteron.export.training(module, loss, inputs, targets))
    trainer = pteron.Trainer(program, getattr(pteron, rule)(**settings))
    parameters = dict(module.named_parameters())
    if isinstance(loss, torch.nn.Module):
        parameters |= dict(loss.named_parameters("loss"))
    optimizer = getattr(torch.optim, rule)(parameters.values(), **settings)
    args, kwargs = ((), inputs) if isinstance(inputs, dict) else (inputs, {})
    for _ in range(steps):
        optimizer.zero_grad()
        value = loss(module(*args, **kwargs), *targets)
        value.backward()
        optimizer.step()
        assert_close(trainer.step(*filter(torch.is_tensor, [*args, *kwargs.values(), *targets]))[0], value)
    assert list(trainer.parameters()) == [name for name, each in parameters.items() if each.requires_grad]
    for name, weight in trainer.parameters().items():
        assert_close(weight, parameters[name])
    return trainer
