"""A sound file as a program's input. This needs the `sound` extra."""

import io
from pathlib import Path

import numpy as np

from ...dtypes import Array, kind
from ...errors import Error
from ...files import contents
from ...ir.graph import Operand, Tensor
from ...runner.inputs import declared_text

SUFFIXES = (".flac", ".wav")
_INT16_FULL_SCALE = 2**15


def read_sound(path: Path, declared: Operand, notes: list[str]) -> tuple[Array, int]:
    """The input, and the samples in a second. A program does not say which rate it expects, so none is changed."""
    samples, rate = _decoded(path)
    is_usable = isinstance(declared, Tensor) and (kind(declared.dtype) == "floating" or declared.dtype == np.int16)
    sizes = sorted(size for size in declared.shape if size != 1) if is_usable else []
    if not sizes or sizes[:-1] not in ([], [samples.shape[1]]):
        raise Error(
            f"{path} is a sound, but the input is {declared_text(declared)}, which is no row of samples: "
            "compute the model's features, and give a .npy file"
        )
    length = sizes[-1]
    if len(samples) > length:
        raise Error(
            f"{path} has {len(samples):,} samples at {rate:,} Hz, but the input takes {length:,}: "
            "cut it, or resample it to the model's rate"
        )
    if len(sizes) == 1 and samples.shape[1] > 1:
        notes.append("mixed to one channel")
        samples = samples.mean(1, keepdims=True)
    if len(samples) < length and not declared.dynamic:
        notes.append(f"filled up with silence to {length:,} samples")
        samples = np.pad(samples, [(0, length - len(samples)), (0, 0)])
    if declared.dtype == np.int16:
        samples = np.rint(samples * _INT16_FULL_SCALE).clip(-_INT16_FULL_SCALE, _INT16_FULL_SCALE - 1)
    shape = [len(samples) if size == length else size for size in declared.shape]
    is_interleaved = next(size for size in declared.shape if size != 1) == length
    return (samples if is_interleaved else samples.T).astype(declared.dtype).reshape(shape), rate


def sound_note(what: str, rate: int, declared: Tensor, notes: list[str]) -> str:
    scale = "as 16-bit samples" if declared.dtype == np.int16 else "from -1 to 1"
    return f"{what}: {', '.join([f'sound at {rate:,} Hz', *notes, scale])}"


def _decoded(path: Path) -> tuple[Array, int]:
    """[samples, channels], from -1 to 1."""
    try:
        import soundfile
    except (ImportError, OSError):
        raise Error(f"reading {path} needs soundfile: install Pteron with its `sound` extra") from None
    try:
        samples, rate = soundfile.read(io.BytesIO(contents(path)), always_2d=True)
    except soundfile.SoundFileError:
        raise Error(f"{path} is not a whole sound file") from None
    if not len(samples):
        raise Error(f"{path} has no samples")
    return samples, rate
