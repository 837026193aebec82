"""The zoo: architectures for images, sound and text, from the configurations of `transformers`.

Each has its published widths and seeded random weights. Most are cut to a few layers, and vocabularies are small.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import transformers
from device_networks import SplitBlock, silu_unit
from networks import Example
from torch import nn

VOCABULARY = 4096


class FirstOutput(nn.Module):
    """A model of `transformers` that takes its inputs by position and gives one tensor."""

    def __init__(self, model: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        result = self.model(**dict(zip(self.names, inputs, strict=True)))
        return result if isinstance(result, torch.Tensor) else result[0]


def configured(architecture: str, **sizes: Any) -> nn.Module:
    """Its constant parameters are varied, as training leaves them, so that no runtime can drop a bias of zeros."""
    kind = getattr(transformers, architecture)
    model = kind(kind.config_class(**sizes))
    for parameter in model.parameters():
        if parameter.min() == parameter.max():
            parameter.data += 0.02 * torch.randn_like(parameter)
    return model


def seeing(architecture: str, side: int = 224, batch: int = 1, **sizes: Any) -> Example:
    return FirstOutput(configured(architecture, **sizes), ["pixel_values"]), (torch.randn(batch, 3, side, side),)


def hearing(architecture: str, name: str, shape: tuple[int, ...], **sizes: Any) -> Example:
    return FirstOutput(configured(architecture, **sizes), [name]), (torch.randn(shape),)


def reading(architecture: str, tokens: int = 128, batch: int = 1, **sizes: Any) -> Example:
    model = configured(architecture, vocab_size=VOCABULARY, **sizes)
    inputs = torch.randint(VOCABULARY, (batch, tokens)), torch.ones(batch, tokens, dtype=torch.int64)
    return FirstOutput(model, ["input_ids", "attention_mask"]), inputs


def encoder(width: int, heads: int, layers: int = 2) -> dict[str, int]:
    return {
        "hidden_size": width,
        "num_attention_heads": heads,
        "num_hidden_layers": layers,
        "intermediate_size": 4 * width,
    }


def t5() -> Example:
    model = configured("T5ForConditionalGeneration", vocab_size=VOCABULARY, num_layers=2, use_cache=False)
    inputs = torch.randint(VOCABULARY, (1, 64)), torch.randint(VOCABULARY, (1, 16))
    return FirstOutput(model, ["input_ids", "decoder_input_ids"]), inputs


def whisper() -> Example:
    """The encoder, on ten seconds."""
    model = configured("WhisperModel", encoder_layers=2, decoder_layers=1, max_source_positions=500)
    return FirstOutput(model.encoder, ["input_features"]), (torch.randn(1, 80, 1000),)


class Detector(nn.Module):
    """Like YOLOv8n: a backbone, a pooling pyramid, and a neck that joins two scales."""

    def __init__(self) -> None:
        super().__init__()
        stem = silu_unit(3, 16, 3, 2), silu_unit(16, 32, 3, 2), SplitBlock(32, 32)
        self.fine = nn.Sequential(*stem, silu_unit(32, 64, 3, 2), SplitBlock(64, 64))
        self.coarse = nn.Sequential(silu_unit(64, 128, 3, 2), SplitBlock(128, 128), silu_unit(128, 64, 1))
        self.pool = nn.MaxPool2d(5, 1, 2)
        self.pyramid = silu_unit(256, 128, 1)
        self.neck = SplitBlock(192, 64)
        self.heads = nn.ModuleList(nn.Sequential(silu_unit(wide, 64, 3), nn.Conv2d(64, 84, 1)) for wide in (64, 128))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        fine = self.fine(x)
        pooled = [self.coarse(fine)]
        for _ in range(3):
            pooled.append(self.pool(pooled[-1]))
        coarse = self.pyramid(torch.cat(pooled, 1))
        fine = self.neck(torch.cat([nn.functional.interpolate(coarse, scale_factor=2.0), fine], 1))
        cells = torch.cat([head(each).flatten(2) for head, each in zip(self.heads, (fine, coarse), strict=True)], 2)
        boxes, scores = cells.split([4, 80], 1)
        return torch.cat([boxes * 8.0, scores.sigmoid()], 1)


def normed_unit(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.GroupNorm(8, outputs), nn.SiLU())


class Denoiser(nn.Module):
    """A U-Net with group norms, as in diffusion models."""

    def __init__(self) -> None:
        super().__init__()
        self.top, self.middle, self.bottom = normed_unit(3, 32), normed_unit(32, 64), normed_unit(64, 128)
        self.pool = nn.AvgPool2d(2)
        self.spread, self.resize = nn.ConvTranspose2d(128, 64, 4, 2, 1), nn.Upsample(scale_factor=2, mode="bilinear")
        self.middle_up, self.top_up = normed_unit(128, 32), normed_unit(64, 32)
        self.noise = nn.Conv2d(32, 3, 3, padding=1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        top = self.top(x)
        middle = self.middle(self.pool(top))
        bottom = self.bottom(self.pool(middle))
        middle = self.middle_up(torch.cat([self.spread(bottom), middle], 1))
        return self.noise(self.top_up(torch.cat([self.resize(middle), top], 1)))


SMALL = encoder(384, 6)
WAVE = {**encoder(768, 12), "apply_spec_augment": False}
DECODER = {**encoder(576, 9), "intermediate_size": 1536, "num_key_value_heads": 3, "use_cache": False}
FOUR_STAGES = [1, 1, 2, 1]
# fmt: off
NETWORKS: dict[str, Callable[[], Example]] = {
    "resnet50": partial(seeing, "ResNetModel", depths=[2, 2, 2, 1]),
    "resnet_dynamic": partial(seeing, "ResNetModel", 128, batch=3, layer_type="basic", depths=[1] * 4,
                              hidden_sizes=[64, 128, 256, 512]),
    "regnet": partial(seeing, "RegNetModel", depths=[1, 2, 3, 2], hidden_sizes=[48, 104, 208, 440], groups_width=8),
    "efficientnet": partial(seeing, "EfficientNetModel", width_coefficient=1.0, depth_coefficient=0.5, hidden_dim=1280),
    "convnext": partial(seeing, "ConvNextV2Model", depths=FOUR_STAGES, hidden_sizes=[48, 96, 192, 384]),
    "bit": partial(seeing, "BitModel", 160, depths=[1] * 4),
    "poolformer": partial(seeing, "PoolFormerModel", depths=FOUR_STAGES),
    "detector": lambda: (Detector(), (torch.randn(1, 3, 320, 320),)),
    "denoiser": lambda: (Denoiser(), (torch.randn(1, 3, 96, 96),)),
    "vit": partial(seeing, "ViTModel", **encoder(192, 3, layers=4)),
    "dinov2": partial(seeing, "Dinov2Model", hidden_size=384, num_attention_heads=6, num_hidden_layers=2),
    "swin": partial(seeing, "SwinModel", depths=[2, 2], num_heads=[3, 6]),
    "mobilevit": partial(seeing, "MobileViTModel", 256, hidden_sizes=[64, 80, 96], expand_ratio=2.0,
                         neck_hidden_sizes=[16, 16, 24, 48, 64, 80, 320]),
    "segformer": partial(seeing, "SegformerForSemanticSegmentation", 256, depths=[1] * 4, num_labels=19),
    "levit": partial(seeing, "LevitModel", depths=[1, 1, 1]),
    "wav2vec2": partial(hearing, "Wav2Vec2Model", "input_values", (1, 16000), **WAVE),
    "conformer": partial(hearing, "Wav2Vec2BertModel", "input_features", (1, 150, 160), **encoder(256, 4),
                         apply_spec_augment=False),
    "whisper": whisper,
    "ast": partial(hearing, "ASTModel", "input_values", (1, 128, 128), max_length=128, **SMALL),
    "hifigan": partial(hearing, "SpeechT5HifiGan", "spectrogram", (1, 24, 80), upsample_initial_channel=256,
                       resblock_kernel_sizes=[3, 7], resblock_dilation_sizes=[[1, 3], [1, 3]]),
    "bert": partial(reading, "BertModel", **encoder(768, 12)),
    "bert_dynamic": partial(reading, "BertModel", tokens=45, batch=2, **encoder(384, 12, layers=3)),
    "mobilebert": partial(reading, "MobileBertModel", num_hidden_layers=3),
    "deberta": partial(reading, "DebertaV2Model", relative_attention=True, pos_att_type=["p2c", "c2p"],
                       position_buckets=256, share_att_key=True, **SMALL),
    "modernbert": partial(reading, "ModernBertModel", 256, pad_token_id=0, **SMALL),
    "t5": t5,
    "gpt2": partial(reading, "GPT2LMHeadModel", 32, n_layer=2, use_cache=False),
    "llama": partial(reading, "LlamaForCausalLM", 64, **DECODER),
}
# fmt: on

# The dimensions of every input that are dynamic, and their bounds.
BOUNDS = {"resnet_dynamic": {0: 8}, "bert_dynamic": {0: 4, 1: 256}}
