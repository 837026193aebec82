"""`differentiate` on the stock exporter's programs, beside PyTorch's autograd. These need the `torch` extra."""

import numpy as np
import pytest

import pteron
from support.differences import loss_and_gradients
from support.toolchains import need_package

torch = need_package("torch")
nn, cross_entropy = torch.nn, torch.nn.functional.cross_entropy


def convolutional():
    stem = nn.Conv2d(2, 4, 3, bias=False), nn.BatchNorm2d(4), nn.ReLU6(), nn.MaxPool2d(2)
    block = nn.Conv2d(4, 4, 3, 2, 1, groups=4), nn.SiLU(), nn.AdaptiveAvgPool2d(1)
    return nn.Sequential(*stem, *block, nn.Flatten(), nn.Linear(4, 3)), torch.randn(2, 2, 14, 14)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.gru = nn.LSTM(4, 5, batch_first=True), nn.GRU(5, 3, batch_first=True)

    def forward(self, x):
        return self.gru(self.lstm(x)[0])[0][:, -1]


def recurrent():
    return Recurrent(), torch.randn(2, 2, 4)


def attention():
    layer = nn.TransformerEncoderLayer(8, 2, 16, 0.0, "gelu", batch_first=True)
    return nn.Sequential(nn.Embedding(20, 8, 0), layer, nn.Flatten(), nn.Linear(96, 3)), torch.randint(20, (2, 12))


@pytest.mark.parametrize(
    ("network", "kinds"),
    [
        (convolutional, {"convolution", "batch_norm", "linear"}),
        (recurrent, {"lstm", "gru"}),
        (attention, {"embedding", "linear", "layer_norm"}),
    ],
)
def test_the_gradients_are_autograds(network, kinds):
    torch.manual_seed(0)
    (module, x), labels = network(), torch.tensor([2, 0])
    for tensor in module.eval().state_dict().values():  # no two are then equal, so values tell the parameters apart
        tensor += torch.rand(tensor.shape).mul(0.2).to(tensor.dtype)
    program = pteron.differentiate(pteron.export.inference(module, x, check=False))
    expected = cross_entropy(module(x), labels)
    expected.backward()

    loss, gradients = loss_and_gradients(program, x.numpy(), labels.numpy())
    values = pteron.Trainer(pteron.load(program, optimize=False), pteron.SGD(lr=0.1)).parameters()
    names = {value.tobytes(): name for name, value in values.items()}
    assert loss == pytest.approx(expected.item(), rel=1e-5)
    assert len(gradients) == len(list(module.parameters()))
    assert {name.partition(".")[0].rpartition("_")[0] for name in gradients} == kinds
    for parameter in module.parameters():
        name = names[parameter.detach().numpy().tobytes()]
        np.testing.assert_allclose(gradients[name], parameter.grad.numpy(), rtol=1e-4, atol=1e-6, err_msg=name)
