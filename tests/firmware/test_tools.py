"""Finding the tools, where they lie as they do on Windows and macOS."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pteron import demo
from pteron.firmware import tools
from support.programs import Builder
from support.toolchains import need_board, need_tools


def install(folder, name, command):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f'#!/bin/sh\nPATH="{os.environ["PATH"]}" exec {command} "$@"\n')
    (folder / name).chmod(0o755)


def test_the_newest_tools_build_from_folders_with_spaces(firmware, tmp_path, monkeypatch):
    need_board("mps3-an547")
    need_tools("make")
    older, newer = (tmp_path / f"Program Files (x86)/Arm/{version} rel1/bin" for version in ("9.3", "13.2"))
    install(older, "arm-none-eabi-gcc", "false")
    for name in "arm-none-eabi-objcopy", "arm-none-eabi-size", "qemu-system-arm":
        install(newer, name, name)
    install(newer, "clang", tools.find_tool(["clang-19", "clang"], "clang-19"))
    headers = subprocess.check_output(["arm-none-eabi-gcc", "-M", "-include", "math.h", "-xc", os.devnull], text=True)
    shutil.copytree(next(Path(x).parent for x in headers.split() if x.endswith("/math.h")), newer.parent / "include")
    install(newer, "arm-none-eabi-gcc", f'arm-none-eabi-gcc -isystem "{newer.parent}/include"')

    b, folder = Builder(), tmp_path / "out"
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        patch.delenv("CMAKE_C_COMPILER_LAUNCHER", raising=False)
        patch.setitem(tools.INSTALL_FOLDERS, sys.platform, [f"{tmp_path}/Program Files (x86)/Arm/*/bin"])
        report = firmware(b.pte(b.input(np.array([1, 254], np.uint8))), "--board", "mps3-an547", "--run")
    assert (report["compiler"], report["compared"]) == (f"{newer}/clang", True)
    assert f"-isystem '{newer.parent}/include'" in (folder / "Makefile").read_text()

    (folder / "objects/main.o").unlink()
    assert "\noutput 2\n" in subprocess.check_output(["make", "-s", "run"], cwd=folder, text=True, input="")


def test_the_m55_does_not_fall_back_on_gcc(firmware, monkeypatch):
    need_board("mps2-an386")
    monkeypatch.setattr(tools, "locate", lambda name: None if "clang" in name else name)
    refusal = firmware(demo.CLASSIFIER, "--board", "mps3-an547", refused=True)
    assert "apt install clang-19 (or build with --compiler gcc)" in refusal


@pytest.mark.parametrize(("platform", "advice"), [("win32", "winget install Arm."), ("darwin", "brew install --cask")])
def test_the_advice_suits_the_system(monkeypatch, platform, advice):
    monkeypatch.setattr(sys, "platform", platform)
    assert advice in str(tools.MissingToolError("arm-none-eabi-gcc", "gcc-arm-none-eabi libnewlib-arm-none-eabi"))
