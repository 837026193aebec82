"""Synthetic speech from espeak-ng: the keywords, other words and silence, in many voices. No person was recorded."""

import io
import subprocess
import wave
from pathlib import Path

import numpy as np

RATE = 16_000
KEYWORDS = ["yes", "no", "stop", "go"]
OTHER_WORDS = [
    "one", "two", "three", "four", "five", "six", "seven", "left", "right", "up", "down",
    "house", "bird", "tree", "happy", "water", "table", "light",
]  # fmt: skip

ACCENTS = ["en-us", "en-gb", "en-gb-scotland", "en-gb-x-rp", "en-029"]
TRAINING_VOICES = ["m1", "m2", "m4", "m5", "m6", "m7", "f1", "f2", "f4", "f5"]
TEST_VOICES = ["m3", "f3"]


def spoken(word: str, voices: list[str], random: np.random.Generator) -> np.ndarray:
    """The word in one of the voices, at a random speed, pitch and loudness, with no silence around it."""
    voice = f"{random.choice(ACCENTS)}+{random.choice(voices)}"
    options = ["-v", voice, "-s", str(random.integers(140, 200)), "-p", str(random.integers(25, 75))]
    output = subprocess.run(["espeak-ng", "--stdout", *options, word], capture_output=True, check=True).stdout
    with wave.open(io.BytesIO(output)) as file:
        rate, sound = file.getframerate(), np.frombuffer(file.readframes(len(output)), "<i2")
    sound = np.fft.irfft(np.fft.rfft(sound), len(sound) * RATE // rate)
    (loud,) = np.nonzero(np.abs(sound) > 0.02 * np.abs(sound).max())
    return sound[loud[0] : loud[-1]] * random.uniform(0.1, 0.8) / np.abs(sound).max()


def write_wav(path: Path, sound: np.ndarray) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((sound * 32767).astype("<i2").tobytes())
