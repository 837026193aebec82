"""The example in which a language model writes on the M55."""

import json
import subprocess
from pathlib import Path

import pytest

import pteron
from pteron.cli import main
from support.toolchains import need_board

EXAMPLE = Path(__file__).parents[2] / "examples/language_model"
PROMPT = "Errors should"


def test_the_m55_writes_the_tokens_of_the_host_with_no_heap(tmp_path, capsys):
    need_board("mps3-an547")
    options = ["--board", "mps3-an547", "--main", str(EXAMPLE / "main.c"), "-o", str(tmp_path), "--run", "--json"]
    assert main(["firmware", str(EXAMPLE / "zen.pte"), *options]) == 0
    report = json.loads(capsys.readouterr().out)
    with pytest.warns(UserWarning, match="context is full after 96 tokens"):
        text = PROMPT + "".join(pteron.generate(EXAMPLE / "zen.pte", PROMPT, EXAMPLE))
    assert text.startswith("Errors should never pass silently.\nUnless explicitly silenced.\n")
    assert report["console"].partition("\ninstructions_per_token")[0] == text
    assert report["ram_bytes"] < (EXAMPLE / "zen.pte").stat().st_size  # so the weights are not copied
    [image] = tmp_path.rglob("*.elf")
    assert not {"malloc", "_malloc_r", "_sbrk"} & set(
        subprocess.check_output(["arm-none-eabi-nm", image], text=True).split()
    )
