"""Rewriting a file."""

import os
import stat

import pytest

import pteron
from pteron import demo, files
from pteron.files import write_atomically

POSIX = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX modes or symbolic links")


@POSIX
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755, 0o444], ids=oct)
def test_a_file_keeps_its_mode_and_a_link_stays_a_link(mode, tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_bytes(b"old")
    file.chmod(mode)
    link.symlink_to("file")
    for path in file, link:
        write_atomically(path, path.name.encode())
        assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (path.name, mode)
    assert link.is_symlink()
    assert sorted(os.listdir(tmp_path)) == ["file", "link"]


def test_a_new_file_gets_the_usual_mode_and_may_have_the_longest_name(tmp_path):
    (tmp_path / "usual").touch()
    write_atomically(tmp_path / ("n" * 255), b"")
    assert (tmp_path / ("n" * 255)).stat().st_mode == (tmp_path / "usual").stat().st_mode


@POSIX
def test_a_loop_of_links_is_an_error(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(pteron.Error, match="cannot write"):
        write_atomically(tmp_path / "loop", b"")


@pytest.mark.parametrize("maps", {False, files.MAPS_FILES})
def test_a_large_file_can_be_replaced_while_it_is_loaded(maps, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAP_FROM", 0)
    monkeypatch.setattr(files, "MAPS_FILES", maps)
    path, (images, labels) = tmp_path / "model.pte", demo.digits()
    write_atomically(path, demo.CLASSIFIER.read_bytes())
    programs = pteron.load(path), pteron.load(path, optimize=False)
    write_atomically(path, b"other")
    assert path.read_bytes() == b"other"
    assert [program(images[:1]).argmax() for program in programs] == [labels[0]] * 2
