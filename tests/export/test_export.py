"""`pteron.export`, and training beside PyTorch and ExecuTorch. These need the `torch` extra."""

import dataclasses

import numpy as np
import pytest

import pteron
from pteron import demo
from support.toolchains import need_package

torch = need_package("torch")
nn, cross_entropy = torch.nn, torch.nn.functional.cross_entropy


def convolutional(*extra):
    layers = nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True), *extra, nn.MaxPool2d(2)
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(16, 3)), torch.randn(5, 2, 10, 10)


def encoder(dropout=0.0):
    layer = nn.TransformerEncoderLayer(8, 2, 16, dropout, "gelu", batch_first=True)
    return nn.Sequential(nn.Embedding(20, 8, 0), layer, nn.Flatten(), nn.Linear(48, 3)), torch.randint(20, (5, 6))


def partly_frozen():
    module, x = convolutional()
    module[:2].requires_grad_(False).eval()
    return module, x


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.gru, self.unused = (
            nn.LSTM(4, 5, batch_first=True),
            nn.GRU(5, 3, batch_first=True),
            nn.Linear(2, 2),
        )

    def forward(self, x):
        return self.gru(self.lstm(x)[0])[0][:, -1]


def assorted():
    layers = nn.Conv1d(2, 4, 3), nn.GroupNorm(2, 4), nn.SiLU(), nn.AvgPool1d(2), nn.ConvTranspose1d(4, 2, 2), nn.PReLU()
    tail = nn.Flatten(), nn.BatchNorm1d(10), nn.Hardswish(), nn.Linear(10, 3), nn.LeakyReLU(), nn.RMSNorm(3)
    return nn.Sequential(*layers, *tail), torch.randn(5, 2, 10)


MODULES = {each.__name__: each for each in (convolutional, encoder, partly_frozen, assorted)}
MODULES["recurrent"] = lambda: (Recurrent(), torch.randn(5, 3, 4))
LABELS = torch.tensor([0, 2, 1, 1, 0])


def step_both(trainer, module, optimizer, x, labels):
    optimizer.zero_grad()
    loss = cross_entropy(module(x), labels)
    loss.backward()
    optimizer.step()
    np.testing.assert_allclose(trainer.step(x, labels)[0], loss.item(), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("name", "optimize"), [("convolutional", False), *((name, True) for name in MODULES)])
def test_training_follows_pytorch_and_its_weights_load_there(name, optimize, tmp_path):
    from safetensors.torch import load_file

    torch.manual_seed(0)
    module, x = MODULES[name]()
    program = pteron.load(pteron.export.training(module, cross_entropy, x, LABELS), optimize=optimize)
    trainer, optimizer = pteron.Trainer(program, pteron.SGD(0.05)), torch.optim.SGD(module.parameters(), 0.05)
    assert list(trainer.parameters()) == [name for name, each in module.named_parameters() if each.requires_grad]
    for _ in range(3):
        step_both(trainer, module, optimizer, x, LABELS)
    trainer.save_weights(tmp_path / "weights.safetensors")
    saved = load_file(tmp_path / "weights.safetensors")
    torch.testing.assert_close(saved, {key: module.state_dict()[key] for key in saved}, rtol=1e-4, atol=1e-5)
    module.load_state_dict(saved)
    if optimize:
        np.testing.assert_allclose(trainer.predict(x)[0], module.eval()(x).detach(), atol=1e-4)


@pytest.mark.parametrize("make", [lambda: convolutional(nn.Dropout2d(), nn.Dropout()), lambda: encoder(0.3)])
def test_dropout_is_on_in_training_and_off_in_prediction(make):
    module, x = make()
    program = pteron.load(pteron.export.training(module, cross_entropy, x, LABELS))
    predicted = pteron.Trainer(program, pteron.SGD()).predict(x)[0]
    np.testing.assert_allclose(predicted, module.eval()(x).detach(), atol=1e-4)
    assert program.run(x, LABELS)[0] != program.run(x, LABELS)[0]


def test_inference_is_in_evaluation_mode_and_leaves_the_module_alone(tmp_path):
    module, x = convolutional(nn.Dropout())
    pteron.export.inference(module, x, tmp_path / "model.pte")
    assert module[1].training
    np.testing.assert_allclose(pteron.load(tmp_path / "model.pte").run(x)[0], module.eval()(x).detach(), atol=1e-5)


def test_what_cannot_be_exported_is_named():
    module, x = convolutional()
    for loss, message in (lambda y: y, "one number"), (lambda y: y[:3].det(), "aten::_linalg_det"):
        with pytest.raises(pteron.Error, match=message):
            pteron.export.training(module, loss, x)
    with pytest.raises(pteron.Error, match="no parameter"):
        pteron.export.training(module.requires_grad_(False), torch.sum, x)


@pytest.mark.parametrize(
    ("rule", "settings"),
    [
        ("SGD", {"lr": 0.05}),
        ("SGD", {"lr": 0.01, "momentum": 0.9, "weight_decay": 1e-3, "nesterov": True}),
        ("Adam", {"lr": 1e-3}),
        ("AdamW", {"lr": 1e-3}),
    ],
)
def test_fifty_steps_of_a_stock_program_follow_torch_optim(rule, settings):
    trainer = pteron.Trainer(pteron.load(demo.TRAINING), getattr(pteron, rule)(**settings))
    blocks = ((nn.Conv2d(*sizes, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)) for sizes in ((1, 8), (8, 16)))
    module = nn.Sequential(*(layer for block in blocks for layer in block), nn.Flatten(), nn.Linear(784, 10))
    module.load_state_dict({name[4:]: torch.from_numpy(x) for name, x in trainer.parameters().items()})
    optimizer, (images, labels) = getattr(torch.optim, rule)(module.parameters(), **settings), demo.digits()
    for batch in np.arange(400).reshape(50, 8):
        step_both(trainer, module, optimizer, torch.from_numpy(images[batch]), torch.from_numpy(labels[batch]))
    for ours, theirs in zip(trainer.parameters().values(), module.parameters(), strict=True):
        np.testing.assert_allclose(ours, theirs.detach(), atol=1e-5)


def test_executorch_runs_with_our_ptd(tmp_path):
    from executorch.exir import ExecutorchBackendConfig, to_edge
    from executorch.extension.pybindings.portable_lib import _load_for_executorch

    module, x = convolutional()
    trainer = pteron.Trainer(pteron.load(pteron.export.training(module, cross_entropy, x, LABELS)), pteron.SGD(0.1))
    trainer.step(x, LABELS)
    trainer.save_weights(tmp_path / "weights.ptd")
    external = ExecutorchBackendConfig(external_constants=True)
    (tmp_path / "model.pte").write_bytes(
        to_edge(torch.export.export(module.eval(), (x,))).to_executorch(external).buffer
    )
    peer = _load_for_executorch(str(tmp_path / "model.pte"), str(tmp_path / "weights.ptd"))
    np.testing.assert_allclose(peer.forward([x])[0], trainer.predict(x)[0], atol=1e-5)


def test_results_keep_their_nesting_though_they_are_of_classes_that_the_stock_exporter_refuses():
    found = dataclasses.make_dataclass("Found", ["best", "rest"])

    class Search(nn.Module):
        def forward(self, x, *, offsets, scale):
            return found(torch.max(x * scale, 1), [x + offsets["low"], object()])

    x, low = torch.randn(2, 3), torch.randn(3)
    program = pteron.load(pteron.export.inference(Search(), {"x": x, "scale": 2, "offsets": {"low": low}}))
    best = tuple(each.numpy() for each in torch.max(x * 2, 1))
    np.testing.assert_equal(program(offsets={"low": low}, x=x), {"best": best, "rest": [(x + low).numpy()]})
