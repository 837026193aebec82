"""Import a TensorFlow Lite model (.tflite), with TensorFlow Lite Micro's rounding. See docs/how-to/tflite.md."""

from .importer import read

__all__ = ["read"]
