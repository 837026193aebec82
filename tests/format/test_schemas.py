"""The generator reads a schema as flatc does, and refuses what the readers could not follow."""

import runpy
from pathlib import Path

import pytest

from support.toolchains import need_tools

parse = runpy.run_path(str(Path(__file__).parents[2] / "schema/wire.py"))["parse"]


def parsed(folder, text):
    need_tools("flatc")
    (folder / "sample.fbs").write_text(text)
    return parse([folder / "sample.fbs"])


def test_every_field_gets_its_slot_however_it_is_spelled(tmp_path):
    text = "table B {} union U { B, Other: B } table A { z:int32 = 0; /* no: int; */ y : U; x: [B] (required); }"
    tables, unions = parsed(tmp_path, text)
    assert list(tables["A"].items()) == [("z", "int"), ("y_kind", "ubyte"), ("y", "U"), ("x", "[B]")]
    assert unions == {"U": {"B": "B", "Other": "B"}}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("table A { x: int = 1; }", "A.x has a default"),
        ("table A { x: float = 0.5; }", "A.x has a default"),
        ("struct A { x: int; }", "A is a struct"),
        ("enum E: byte { First, Second }", "E must be a union"),
    ],
)
def test_what_the_readers_would_misread_is_refused(tmp_path, text, problem):
    with pytest.raises(ValueError, match=problem):
        parsed(tmp_path, text)
