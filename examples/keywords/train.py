"""Make the example's model and sound. Needs the `torch` extra and the program espeak-ng.

    python examples/keywords/train.py examples/keywords

The model has only heard synthetic speech, so it shows the plumbing and will not serve for people's voices.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from speech import KEYWORDS, OTHER_WORDS, RATE, TEST_VOICES, TRAINING_VOICES, spoken, write_wav
from torch import nn

import pteron

FRAME, HOP = 512, 320  # samples
BANDS, COEFFICIENTS = 40, 10
FRAMES = 40  # that the classifier sees at once
CLIP = FRAMES * HOP + FRAME - HOP
SENTENCE = ["yes", "table", "stop", "no", "happy", "go"]


def mel_matrix() -> torch.Tensor:
    """Triangles that are evenly spaced in mels from 20 to 7,600 Hz, as [frequency, band]."""
    edges = 700 * np.expm1(np.linspace(np.log1p(20 / 700), np.log1p(7600 / 700), BANDS + 2))
    frequencies = np.fft.rfftfreq(FRAME, 1 / RATE)
    triangles = [np.interp(frequencies, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return torch.tensor(np.array(triangles).T, dtype=torch.float32).contiguous()


class Mfcc(nn.Module):
    """From frames of samples to their mel-frequency cepstral coefficients."""

    def __init__(self) -> None:
        super().__init__()
        self.window, self.mel = torch.hann_window(FRAME), mel_matrix()
        angles = torch.outer(torch.arange(BANDS) + 0.5, torch.arange(COEFFICIENTS)) * torch.pi / BANDS
        self.cosines = angles.cos() / BANDS

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        spectrum = torch.fft.rfft(frames * self.window).abs()
        return (spectrum @ self.mel + 0.01).log() @ self.cosines


class Spotter(nn.Module):
    """It takes the next HOP samples, and gives the probability of no keyword and then of each, in the last 0.8 s."""

    def __init__(self) -> None:
        super().__init__()
        self.mfcc = Mfcc()
        self.classifier = nn.Sequential(
            nn.Conv1d(COEFFICIENTS, 24, 4, stride=2), nn.BatchNorm1d(24), nn.ReLU(),
            nn.Conv1d(24, 24, 3, stride=2), nn.BatchNorm1d(24), nn.ReLU(),
            nn.Flatten(), nn.Linear(24 * 9, 32), nn.ReLU(), nn.Linear(32, 1 + len(KEYWORDS)),
        )  # fmt: skip
        self.register_buffer("overlap", torch.zeros(1, FRAME - HOP))
        self.register_buffer("history", torch.zeros(1, FRAMES - 1, COEFFICIENTS))

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        frame = torch.cat([self.overlap, samples], 1)
        features = torch.cat([self.history, self.mfcc(frame)[None]], 1)
        self.overlap.copy_(frame[:, HOP:])
        self.history.copy_(features[:, 1:])
        return self.classifier(features.transpose(1, 2)).softmax(1)


def hiss(length: int, random: np.random.Generator) -> np.ndarray:
    return random.normal(0, 10 ** random.uniform(-4, -2), length)


def clip_of(word: np.ndarray, label: int, random: np.random.Generator) -> tuple[np.ndarray, int]:
    """A keyword counts when all of it is in the clip. One that is much cut off does not, and nor does silence."""
    if label and random.random() < 0.6:
        start = random.integers(max(CLIP - len(word), 1))
    elif label:
        cut = int(len(word) * random.uniform(0.4, 1))
        start, label = random.choice([-cut, CLIP - len(word) + cut]), 0
    else:
        start = random.integers(-len(word), CLIP)
    track = hiss(3 * CLIP + len(word), random)
    track[CLIP + start : CLIP + start + len(word)] += word * random.uniform(0.3, 1)
    return track[CLIP : 2 * CLIP], label


def examples(voices: list[str], takes: int, random: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """The features and the labels of clips, from so many takes of each keyword."""
    words = [(word, label) for label, word in enumerate(KEYWORDS, 1)] * takes
    words += [(word, 0) for word in OTHER_WORDS] * (takes // 5)
    mfcc, features, labels = Mfcc(), [], []
    for word, label in words:
        sound = spoken(word, voices, random)
        for clip, clip_label in (clip_of(sound, label, random) for _ in range(16)):
            features.append(mfcc(torch.from_numpy(clip).float().unfold(0, FRAME, HOP)).T)
            labels.append(clip_label)
    return torch.stack(features), torch.tensor(labels)


def train(classifier: nn.Module, features: torch.Tensor, labels: torch.Tensor, epochs: int = 16) -> None:
    optimizer = torch.optim.AdamW(classifier.parameters(), lr=5e-3, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs)
    for _ in range(epochs):
        for batch in torch.randperm(len(labels)).split(128):
            optimizer.zero_grad()
            nn.functional.cross_entropy(classifier(features[batch]), labels[batch], label_smoothing=0.02).backward()
            optimizer.step()
        schedule.step()
    classifier.eval()


def sentence(words: list[str], voices: list[str], random: np.random.Generator) -> np.ndarray:
    """A word at the start of each second, from the second on."""
    sound = hiss(RATE * (len(words) + 1), random)
    for second, word in enumerate(words, 1):
        said = spoken(word, voices, random)[:RATE]
        sound[second * RATE : second * RATE + len(said)] += said
    return sound


def main(folder: Path) -> None:
    torch.manual_seed(0)
    random, spotter = np.random.default_rng(0), Spotter()
    train(spotter.classifier, *examples(TRAINING_VOICES, 100, random))
    features, labels = examples(TEST_VOICES, 20, random)
    right = (spotter.classifier(features).argmax(1) == labels).float().mean()
    print(f"right on {right:.1%} of {len(labels)} clips in voices that it has not heard")

    pteron.export.inference(spotter, torch.zeros(1, HOP), folder / "keywords.pte")
    calibration = sentence(KEYWORDS * 2 + OTHER_WORDS[::3], TRAINING_VOICES, np.random.default_rng(1))
    result = pteron.quantize(folder / "keywords.pte", calibration.astype(np.float32).reshape(-1, HOP))
    print(*(f"{layer.name}: {layer.form}" for layer in result.layers), *result.outputs, sep="\n")
    (folder / "keywords.pte").write_bytes(result.program)
    write_wav(folder / "speech.wav", sentence(SENTENCE, TEST_VOICES, np.random.default_rng(2)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
