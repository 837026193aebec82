"""The networks that firmware engineers bring after MLPerf Tiny's, for benchmarks/devices.py."""

from collections.abc import Callable
from functools import partial

import torch
from networks import Example, Residual, mobilenet_v2, unit
from torch import nn

silu_unit = partial(unit, activation=nn.SiLU)


class UNet(nn.Module):
    """It goes up once by a transposed convolution, and once by bilinear resizing."""

    def __init__(self) -> None:
        super().__init__()
        self.top, self.middle, self.bottom = unit(3, 8, 3), unit(8, 16, 3), unit(16, 32, 3)
        self.pool = nn.MaxPool2d(2)
        self.spread, self.resize = nn.ConvTranspose2d(32, 16, 2, 2), nn.Upsample(scale_factor=2, mode="bilinear")
        self.middle_up, self.top_up = unit(32, 16, 3), unit(24, 8, 3)
        self.classes = nn.Conv2d(8, 2, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        top = self.top(x)
        middle = self.middle(self.pool(top))
        bottom = self.bottom(self.pool(middle))
        middle = self.middle_up(torch.cat([self.spread(bottom), middle], 1))
        return self.classes(self.top_up(torch.cat([self.resize(middle), top], 1)))


class SplitBlock(nn.Module):
    """YOLOv8's C2f, with one bottleneck."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        half = outputs // 2
        self.enter, self.leave = silu_unit(inputs, outputs, 1), silu_unit(3 * half, outputs, 1)
        self.bottleneck = Residual(nn.Sequential(silu_unit(half, half, 3), silu_unit(half, half, 3)))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        first, second = self.enter(x).chunk(2, 1)
        return self.leave(torch.cat([first, second, self.bottleneck(second)], 1))


class Yolo(nn.Module):
    """It gives four coordinates and three scores for each cell of a 20 x 20 grid."""

    def __init__(self) -> None:
        super().__init__()
        stem = silu_unit(3, 8, 3, 2), silu_unit(8, 16, 3, 2), silu_unit(16, 32, 3, 2)
        self.fine = nn.Sequential(*stem, SplitBlock(32, 32))
        self.coarse = nn.Sequential(silu_unit(32, 64, 3, 2), silu_unit(64, 32, 1))
        self.pool = nn.MaxPool2d(5, 1, 2)
        self.pyramid = nn.Sequential(silu_unit(96, 32, 1), nn.Upsample(scale_factor=2))
        self.head = nn.Sequential(SplitBlock(64, 32), nn.Conv2d(32, 7, 1))
        cells = torch.cartesian_prod(torch.arange(20.0), torch.arange(20.0)).T
        self.register_buffer("anchors", cells.repeat(2, 1)[None] + 0.5)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        fine = self.fine(x)
        coarse = self.coarse(fine)
        pooled = self.pool(coarse)
        context = self.pyramid(torch.cat([coarse, pooled, self.pool(pooled)], 1))
        boxes, scores = self.head(torch.cat([context, fine], 1)).flatten(2).split([4, 3], 1)
        return torch.cat([(boxes + self.anchors) * 8.0, scores.sigmoid()], 1)


class StreamingBlock(nn.Module):
    """A separable convolution over time, which takes one frame and remembers the others."""

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.register_buffer("past", torch.zeros(1, inputs, kernel - 1))
        self.depthwise = nn.Conv1d(inputs, inputs, kernel, groups=inputs)
        self.pointwise = nn.Conv1d(inputs, outputs, 1)

    def forward(self, frame: torch.Tensor) -> torch.Tensor:
        window = torch.cat([self.past, frame], 2)
        self.past.copy_(window[:, :, 1:].detach())
        return self.pointwise(self.depthwise(window)).relu()


class Lstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.classes = nn.LSTM(40, 64, batch_first=True), nn.Linear(64, 12)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return self.classes(self.lstm(frames)[0][:, -1])


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed, self.classes = nn.Linear(40, 64), nn.Linear(64, 12)
        self.positions = nn.Parameter(0.1 * torch.randn(1, 49, 64))
        layer = partial(nn.TransformerEncoderLayer, 64, 4, 128, 0.0, "gelu", batch_first=True, norm_first=True)
        self.layers = nn.Sequential(layer(), layer())

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return self.classes(self.layers(self.embed(frames) + self.positions).mean(1))


def streaming_tcn() -> Example:
    blocks = map(StreamingBlock, (40, 128, 128, 128), (128,) * 4, (3, 5, 10, 15))
    return nn.Sequential(*blocks, nn.Flatten(), nn.Linear(128, 3)), (torch.randn(1, 40, 1),)


NETWORKS: dict[str, Callable[[], Example]] = {
    "mobilenet_v2_160": partial(mobilenet_v2, width=0.35, side=160, classes=10),
    "unet": lambda: (UNet(), (torch.randn(1, 3, 96, 96),)),
    "yolo": lambda: (Yolo(), (torch.randn(1, 3, 160, 160),)),
    "streaming_tcn": streaming_tcn,
    "lstm": lambda: (Lstm(), (torch.randn(1, 25, 40),)),
    "transformer": lambda: (Transformer(), (torch.randn(1, 49, 40),)),
}
