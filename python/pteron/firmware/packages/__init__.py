"""A library laid out as another build system wants it."""

from collections.abc import Callable

from ..library import Library
from . import arduino, cmake, esp_idf, micropython, zephyr

FORMATS: dict[str, Callable[[Library, str | None], dict[str, str]]] = {
    "sources": Library.files,
    "model": lambda library, _: library.model_files(),
    "cmake": cmake.files,
    "arduino": arduino.files,
    "zephyr": zephyr.files,
    "esp-idf": esp_idf.files,
    "micropython": micropython.files,
}
