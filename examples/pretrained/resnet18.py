"""Classify a picture with timm/resnet18.a1_in1k (Apache-2.0), and compare the scores with PyTorch's.

python examples/pretrained/resnet18.py resnet18.pte picture.jpg
"""

import sys
from pathlib import Path

import numpy as np
import torch
from executorch.exir import to_edge
from huggingface_hub import hf_hub_download
from PIL import Image, ImageOps
from safetensors.torch import load_file
from torch import nn

import pteron

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


class Block(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        stride = width // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, 1, 1, bias=False), nn.BatchNorm2d(width)
        shortcut = [nn.Conv2d(inputs, width, 1, stride, bias=False), nn.BatchNorm2d(width)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


class ResNet18(nn.Module):
    """Its layers have the names that the weights use."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(Block(max(width // 2, 64), width), Block(width, width)) for width in (64, 128, 256, 512)
        )
        self.fc = nn.Linear(512, 1000)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = nn.functional.max_pool2d(self.bn1(self.conv1(x)).relu(), 3, 2, 1)
        return self.fc(self.layer4(self.layer3(self.layer2(self.layer1(x)))).mean((2, 3)))


def main(path: Path, picture: Path) -> None:
    pixels = np.asarray(ImageOps.fit(Image.open(picture).convert("RGB"), (224, 224)), np.float32)
    image = ((pixels / 255 - MEAN) / STD).transpose(2, 0, 1)[None].copy()

    model = ResNet18().eval().requires_grad_(False)
    model.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    path.write_bytes(to_edge(torch.export.export(model, (torch.from_numpy(image),))).to_executorch().buffer)

    (scores,) = pteron.load(path).run(image)

    expected = model(torch.from_numpy(image)).numpy()
    print("ImageNet classes, best first:", *np.argsort(-scores[0])[:5])
    print(f"largest difference from PyTorch: {np.abs(scores - expected).max():.1e}")
    np.testing.assert_allclose(scores, expected, atol=1e-4)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
