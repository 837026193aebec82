"""Write the clips that main.c reads, as MLPerf Tiny's keyword spotter takes them: its 12 classes, and "house".

python examples/fine_tune/make_keywords.py kws_ref_model.tflite FOLDER

The speech is synthetic, from espeak-ng. The clips to be measured on have voices that the lessons lack.
"""

import sys
from pathlib import Path

import numpy as np

import pteron

sys.path.insert(0, str(Path(__file__).parents[1] / "keywords"))
import speech

CLASSES = ["down", "go", "left", "no", "off", "on", "right", "stop", "up", "yes", "(silence)", "(unknown)", "house"]
UNKNOWN = [word for word in speech.OTHER_WORDS if word not in CLASSES]
WINDOW, STRIDE, TRANSFORM, BANDS, COEFFICIENTS = 480, 320, 512, 40, 10
LEARNING_RATE, PASSES = 0.02, 4


def mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(hertz) / 700)


def mfcc(sound: np.ndarray) -> np.ndarray:
    """49 frames of 10 coefficients."""
    frames = np.lib.stride_tricks.sliding_window_view(sound, WINDOW)[::STRIDE] * np.hanning(WINDOW + 1)[:-1]
    edges, bins = np.linspace(mel(20), mel(4000), BANDS + 2), mel(np.fft.rfftfreq(TRANSFORM, 1 / speech.RATE))
    filters = np.stack([np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)], axis=1)
    cosines = np.cos(np.outer(np.arange(BANDS) + 0.5, np.arange(COEFFICIENTS)) * np.pi / BANDS) * np.sqrt(2 / BANDS)
    return np.log(np.abs(np.fft.rfft(frames, TRANSFORM)) @ filters + 1e-6) @ cosines


def clip(name: str, voices: list[str], random: np.random.Generator) -> np.ndarray:
    """A second of faint noise, with the word somewhere in it."""
    sound = random.normal(0, 0.003, speech.RATE)
    if name != "(silence)":
        word = speech.spoken(random.choice(UNKNOWN) if name == "(unknown)" else name, voices, random)[: speech.RATE]
        start = random.integers(speech.RATE - len(word) + 1)
        sound[start : start + len(word)] += word / np.abs(word).max()
    return sound


def records(count: int, voices: list[str], random: np.random.Generator) -> np.ndarray:
    """So many of each class."""
    (features,), _ = pteron.load(sys.argv[1]).quantization()
    labels = np.tile(np.arange(len(CLASSES)), count)
    found = np.empty(len(labels), [("features", "i1", (49, COEFFICIENTS)), ("label", "<i8")])
    found["features"] = [features.quantize(mfcc(clip(CLASSES[label], voices, random))) for label in labels]
    found["label"] = labels
    return found


folder, random = Path(sys.argv[2]), np.random.default_rng(0)
folder.mkdir(parents=True, exist_ok=True)
lessons = records(20, speech.TRAINING_VOICES, random)
np.concatenate([random.permutation(lessons) for _ in range(PASSES)]).tofile(folder / "lessons.bin")
records(10, speech.TEST_VOICES, random).tofile(folder / "unseen.bin")
np.float64(LEARNING_RATE).tofile(folder / "rate.bin")
