"""The example that spots keywords in a .wav file."""

import json
import shutil
from pathlib import Path

from pteron.cli import main
from support.toolchains import need_board

EXAMPLE = Path(__file__).parents[2] / "examples/keywords"


def test_the_m4_hears_each_keyword_once_and_nothing_else(tmp_path, capsys):
    need_board("mps2-an386")
    shutil.copy(EXAMPLE / "speech.wav", tmp_path)
    options = ["--board", "mps2-an386", "--main", str(EXAMPLE / "main.c"), "-o", str(tmp_path), "--run", "--json"]
    assert main(["firmware", str(EXAMPLE / "keywords.pte"), *options]) == 0
    console = json.loads(capsys.readouterr().out)["console"]
    heard = map(str.split, console.partition("instructions_per_frame")[0].splitlines())
    seconds = [(word, int(milliseconds) // 1000) for word, milliseconds in heard]
    assert seconds == [("yes", 1), ("stop", 3), ("no", 4), ("go", 6)]
