"""The networks that the benchmarks time, with seeded random weights."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise

import torch
from torch import nn

Example = tuple[nn.Module, tuple[torch.Tensor, ...]]


def unit(
    inputs: int,
    outputs: int,
    kernel: int | tuple[int, int],
    stride: int = 1,
    *,
    padding: tuple[int, int] | None = None,
    groups: int = 1,
    activation: type[nn.Module] = nn.ReLU,
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding or kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), activation())


def separable(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(unit(inputs, inputs, 3, stride, groups=inputs), unit(inputs, outputs, 1))


def head(channels: int, classes: int) -> nn.Module:
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes))


class Residual(nn.Module):
    def __init__(self, body: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.body, self.shortcut = body, shortcut or nn.Identity()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.body(x) + self.shortcut(x)


def basic_block(inputs: int, outputs: int) -> nn.Module:
    stride = outputs // inputs
    body = nn.Sequential(unit(inputs, outputs, 3, stride), unit(outputs, outputs, 3, activation=nn.Identity))
    shortcut = unit(inputs, outputs, 1, stride, activation=nn.Identity) if stride > 1 else None
    return nn.Sequential(Residual(body, shortcut), nn.ReLU())


def inverted_block(inputs: int, outputs: int, stride: int, expansion: int) -> nn.Module:
    wide = inputs * expansion
    body = nn.Sequential(
        unit(inputs, wide, 1, activation=nn.ReLU6) if expansion > 1 else nn.Identity(),
        unit(wide, wide, 3, stride, groups=wide, activation=nn.ReLU6),
        unit(wide, outputs, 1, activation=nn.Identity),
    )
    return Residual(body) if inputs == outputs and stride == 1 else body


def autoencoder() -> Example:
    widths = [640, 128, 128, 128, 128, 8, 128, 128, 128, 128, 640]
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1]), (torch.randn(1, 640),)


def ds_cnn() -> Example:
    stem = unit(1, 64, (10, 4), 2, padding=(5, 1))
    return nn.Sequential(stem, *(separable(64, 64) for _ in range(4)), head(64, 12)), (torch.randn(1, 1, 49, 10),)


def resnet8() -> Example:
    blocks = map(basic_block, (16, 16, 32), (16, 32, 64))
    return nn.Sequential(unit(3, 16, 3), *blocks, head(64, 10)), (torch.randn(1, 3, 32, 32),)


def mobilenet_v1() -> Example:
    widths = [8, 16, 32, 32, 64, 64, *[128] * 6, 256, 256]
    blocks = map(separable, widths, widths[1:], [1, 2, 1, 2, 1, 2, 1, 1, 1, 1, 1, 2, 1])
    return nn.Sequential(unit(3, 8, 3, 2), *blocks, head(256, 2)), (torch.randn(1, 3, 96, 96),)


def mobilenet_v2(width: float = 1.0, side: int = 224, classes: int = 1000) -> Example:
    def scaled(channels: int) -> int:
        """The nearest multiple of 8 that loses no more than a tenth."""
        nearest = max(int(channels * width + 4) // 8 * 8, 8)
        return nearest + 8 * (nearest < 0.9 * channels * width)

    inputs = scaled(32)
    layers = [unit(3, inputs, 3, 2, activation=nn.ReLU6)]
    stages = (16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)
    for outputs, count, stride in stages:
        for index in range(count):
            layers.append(inverted_block(inputs, scaled(outputs), 1 if index else stride, 1 if outputs == 16 else 6))
            inputs = scaled(outputs)
    layers += [unit(inputs, 1280, 1, activation=nn.ReLU6), head(1280, classes)]
    return nn.Sequential(*layers), (torch.randn(1, 3, side, side),)


def resnet18() -> Example:
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    layers = unit(3, 64, 7, 2), nn.MaxPool2d(3, 2, 1), *map(basic_block, widths, widths[1:]), head(512, 1000)
    return nn.Sequential(*layers), (torch.randn(1, 3, 224, 224),)


class MiniLM(nn.Module):
    def __init__(self) -> None:
        from transformers import BertConfig, BertModel

        super().__init__()
        sizes = BertConfig(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536)
        self.bert = BertModel(sizes, add_pooling_layer=False)

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.bert(tokens, mask).last_hidden_state


def minilm() -> Example:
    return MiniLM(), (torch.randint(30000, (1, 128)), torch.ones(1, 128, dtype=torch.int64))


class DigitLoss(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.net = nn.Sequential(
            nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2),
            nn.Conv2d(8, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2),
            nn.Flatten(), nn.Linear(16 * 7 * 7, 10),
        )  # fmt: skip

    def forward(self, images: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(self.net(images), labels)


def training_step(batch: int = 32) -> Example:
    return DigitLoss(), (torch.rand(batch, 1, 28, 28), torch.randint(10, (batch,)))


NETWORKS: dict[str, Callable[[], Example]] = {
    each.__name__: each
    for each in (autoencoder, ds_cnn, resnet8, mobilenet_v1, mobilenet_v2, resnet18, minilm, training_step)
} | {f"training_step_{batch}": partial(training_step, batch) for batch in (1, 8)}


def build(name: str, networks: Mapping[str, Callable[[], Example]] = NETWORKS) -> Example:
    """The network in evaluation mode, with batch statistics that keep its activations near 1."""
    torch.manual_seed(0)
    network, inputs = networks[name]()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        network(*inputs)
    return network.eval(), inputs
