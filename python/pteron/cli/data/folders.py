"""A folder of images or of sounds, with a folder inside it for each class or with none."""

import os
import unicodedata
from pathlib import Path

import numpy as np

from ...dtypes import Array
from ...errors import Error
from ...ir.graph import Tensor
from ...training.dataset import Column
from . import images, sounds
from .reading import Reading, listed

_SYSTEM_NAMES = ("__macosx", "@eadir", "desktop.ini", "thumbs.db")


def example_files(folder: Path, reading: Reading) -> list[Path]:
    """At any depth, in an order that is the same on each machine. What a system leaves behind is passed over."""
    files = sorted(_files(folder), key=lambda path: unicodedata.normalize("NFC", path.as_posix()))
    pictures, clips = ([x for x in files if x.suffix.lower() in kind.SUFFIXES] for kind in (images, sounds))
    if pictures and clips:
        raise Error(f"{folder} has both images and sounds, as {pictures[0]} and {clips[0]}: keep one kind")
    if not (examples := pictures or clips):
        raise Error(f"{folder} has no file that ends in {', '.join(images.SUFFIXES + sounds.SUFFIXES)}")
    if others := sorted(set(files) - set(examples)):
        names = listed([str(path.relative_to(folder)) for path in others], 4)
        reading.notes.append(f"{folder}: files of other kinds are left out, {len(others):,} in all: {names}")
    return examples


def _files(folder: Path, above: tuple[str, ...] = ()) -> list[Path]:
    """Links are followed, but not in a circle."""
    if (real := os.path.realpath(folder)) in above:
        return []
    shown = [x for x in folder.iterdir() if not x.name.startswith(".") and x.name.lower() not in _SYSTEM_NAMES]
    return [file for path in shown for file in (_files(path, (*above, real)) if path.is_dir() else [path])]


def class_names(folder: Path, files: list[Path]) -> Array | None:
    """Of each file, the name of the folder that it is in. None if there are no such folders."""
    parts = [path.relative_to(folder).parts for path in files]
    loose = [path for path, each in zip(files, parts, strict=True) if len(each) == 1]
    if len(loose) == len(files):
        return None
    if loose:
        raise Error(f"{loose[0]} is in no class's folder: move it into one, or out of {folder}")
    names = [unicodedata.normalize("NFC", each[0]) for each in parts]
    if "train" in map(str.lower, names) and {"test", "val", "valid", "validation"} & set(map(str.lower, names)):
        splits = listed(sorted(set(names)))
        raise Error(f"{folder} has the folders {splits}, which are no classes: give one, and another as --validation")
    return np.array(names)


def read_examples(folder: Path, files: list[Path], declared: Tensor, reading: Reading) -> Column:
    """`declared` is the input for one example."""
    read = _read_images if files[0].suffix.lower() in images.SUFFIXES else _read_sounds
    return read(f"{folder}, {len(files):,} files", files, declared, reading)


def _read_images(what: str, files: list[Path], declared: Tensor, reading: Reading) -> Column:
    """They are kept as pixels, and scaled a batch at a time."""
    notes: list[str] = []
    pictures, layouts = zip(*(images.read_pixels(path, declared, notes) for path in files), strict=True)
    for path, layout in zip(files, layouts, strict=True):
        if layout != layouts[0]:
            raise Error(f"{path} has another size than {files[0]}, and the input does not say which is right")
    some = [f"some {note}" for note in dict.fromkeys(notes)]
    return Column(np.stack(pictures), images.scaler(what, layouts[0], declared, reading, some))


def _read_sounds(what: str, files: list[Path], declared: Tensor, reading: Reading) -> Column:
    notes: list[str] = []
    clips, rates = zip(*(sounds.read_sound(path, declared, notes) for path in files), strict=True)
    for path, rate in zip(files, rates, strict=True):
        if rate != rates[0]:
            raise Error(f"{path} has {rate:,} samples a second, but {files[0]} has {rates[0]:,}: resample it")
    reading.notes.append(sounds.sound_note(what, rates[0], declared, [f"some {x}" for x in dict.fromkeys(notes)]))
    return Column(np.stack(clips))
