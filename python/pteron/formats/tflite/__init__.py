"""Import a TensorFlow Lite model (.tflite), with TensorFlow Lite Micro's rounding. docs/tflite.md describes it."""

from .importer import read

__all__ = ["read"]
