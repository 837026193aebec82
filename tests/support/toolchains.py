"""Skip what this machine has no tools for. CI installs them all, so there a missing tool is a failure."""

import contextlib
import importlib
import os

import pytest

from pteron.firmware import BOARDS
from pteron.firmware.emulator import require_emulator
from pteron.firmware.toolchain import Toolchain
from pteron.firmware.tools import MissingToolError, find_tool


@contextlib.contextmanager
def skipping_without_tools():
    try:
        yield
    except MissingToolError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))


def need_board(name):
    with skipping_without_tools():
        Toolchain(BOARDS[name])
        require_emulator(BOARDS[name])
    return BOARDS[name]


def need_tools(*names):
    """Programs whose Debian packages have the same names."""
    with skipping_without_tools():
        for name in names:
            find_tool([name], name)


def need_package(name):
    """The Python package, imported."""
    if os.environ.get("CI") == "true":
        return importlib.import_module(name)
    return pytest.importorskip(name, reason=f"needs the package {name}")
