"""The manual's examples run, and its links lead somewhere."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pteron import demo
from pteron.cli import _parser, main
from support.toolchains import need_board, need_package, need_tools

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
TUTORIALS = ROOT / "docs/tutorials"


def blocks(page, language):
    """Those of the language "" show what a command prints."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [block for label, block in found if label == language]


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines]


def follow(page):
    """Run the page's `pteron` commands and example scripts, in order."""
    for program, *words in commands(page):
        if program == "pteron":
            assert main(words) == 0
        elif program == "python":
            subprocess.run([sys.executable, *words], check=True)


def examples():
    """A block that starts with an import is a whole program. A tutorial has a test of its own."""
    for page in PAGES:
        for number, block in enumerate(blocks(page, "python")):
            if block.startswith(("import", "from")) and page.parent != TUTORIALS:
                yield pytest.param(block, id=f"{page.name}-{number}")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(demo.CLASSIFIER, "model.pte")
    np.save("image.npy", demo.digits()[0][:1])
    for folder in "examples", "python":
        Path(folder).symlink_to(ROOT / folder)


@pytest.mark.parametrize("example", list(examples()))
def test_a_python_example_runs(example):
    if re.search(r"import .*torch", example):
        need_package("torch")
    exec(example, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    assert all(_parser().parse_args(words[1:]).command for words in commands(page) if words[:1] == ["pteron"])
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles]


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {index.parent / target for target in re.findall(r"\]\(([^)#]+)", index.read_text())}
    assert set(ROOT.glob("docs/*/*.md")) <= listed


def test_the_first_model_tutorial_prints_what_it_shows(capsys):
    page = TUTORIALS / "first-model.md"
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out == "".join(blocks(page, ""))
    follow(page)


def test_the_first_firmware_tutorial_reads_its_digit(capsys):
    need_board("mps2-an386")
    page = TUTORIALS / "first-firmware.md"
    follow(page)
    assert blocks(page, "")[-1] in capsys.readouterr().out
    assert Path("model/model.h").exists()


def test_the_c_example_of_the_readme_builds_and_runs():
    need_tools("gcc")
    _, *firmware = next(words for words in commands(ROOT / "README.md") if words[0] == "pteron")
    assert main(firmware) == 0
    [example] = blocks(ROOT / "README.md", "c")
    Path("main.c").write_text(example)
    subprocess.run(["gcc", "-Wall", "-Werror", "main.c", *Path("model").rglob("*.c"), "-lm"], check=True)
    assert subprocess.run(["./a.out"]).returncode == 0


def test_the_fine_tuning_tutorial_recovers_in_128_kb(capsys):
    need_board("mps2-an386")
    (_, *script), (_, *firmware) = commands(TUTORIALS / "fine-tuning.md")[:2]
    subprocess.run([sys.executable, *script], check=True)
    assert main([*firmware, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    counts = {name: int(count) for name, count in map(str.split, report["console"].splitlines())}
    assert (counts["resumed_from"], counts["steps"]) == (200, 400)
    assert counts["right_before"] < 40 < 160 < counts["right_after"]
    assert report["ram_bytes"] + report["stack_bytes"] <= 128 * 1024
