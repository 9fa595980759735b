"""Telling a list that is cut short from one that was shortened, and the command line beside a slow editor."""

import pytest

from bindings.projects import cut_short, parse
from gateway.toolkit import local_files
from tests.bindings.projects.lists import LIST, entry
from tests.bindings.projects.test_cli import patchbay

ENTRIES = [entry("notes: some words", id=f"000{number}") for number in range(1, 5)]
BARE = "".join(ENTRIES)
FENCED = f"# Projects\n\n```yaml\n{BARE}```\n"
TWO_BLOCKS = f"```yaml\n{ENTRIES[0]}```\n\nOlder:\n\n```\n{ENTRIES[1]}```\n"


@pytest.mark.parametrize("whole", [LIST, BARE, FENCED, TWO_BLOCKS, FENCED.replace("\n", "\r\n")])
def test_a_save_that_stops_anywhere_is_seen(whole):
    assert [end for end in range(len(whole.rstrip())) if not cut_short(whole[:end], whole)] == []
    edited = "A new first line\n" + whole
    last_entry = edited.rindex("- id")
    assert [end for end in range(last_entry + 4) if not cut_short(edited[:end], whole)] == []


@pytest.mark.parametrize(
    ("whole", "text"),
    [
        *((FENCED, FENCED.replace(gone, "")) for gone in (*ENTRIES, BARE)),
        (BARE, BARE.replace(ENTRIES[1], "")),
        (BARE, BARE + entry(id="0005").rstrip()),
        (BARE, BARE.rstrip()),
        (BARE, BARE[:-6] + "deeds\n"),
        (LIST, LIST.replace("0016", "0017")),
        ("```yaml\n" + BARE, "```yaml\n" + BARE + entry(id="0005")),
    ],
)
def test_an_edit_that_was_meant_is_not(whole, text):
    assert cut_short(text, whole) == ""


def test_the_last_project_can_move_to_the_archive():
    assert cut_short("".join(ENTRIES[:2]), BARE) == "ends early, without 0003, 0004"
    assert cut_short("".join(ENTRIES[:3]), BARE, beside=ENTRIES[3]) == ""


def test_the_command_line_leaves_a_list_that_is_being_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(local_files, "PATIENCE", 0.3)
    file, claw = tmp_path / "projectlist.md", tmp_path / "openclaw.json"
    (settings := tmp_path / "patchbay.toml").touch()
    sync = ["openclaw", "sync", "--openclaw-config", claw, "--config", settings]
    claw.write_text("{}")
    with file.open("w", buffering=1) as editor:
        editor.write(ENTRIES[0])
        for command in (["projects", "new", "A"], ["projects", "set", "1", "status", "implementing"], sync):
            assert "still saving" in patchbay(*command, "--file", file).stderr
        editor.writelines(ENTRIES[1:])
    assert (file.read_text(), claw.read_text()) == (BARE, "{}")

    with claw.open("a"):
        assert f"still saving {claw}" in patchbay(*sync, "--file", file).stderr
    file.write_text(FENCED[:-4])
    assert "end its last block with ```" in patchbay("projects", "new", "A", "--file", file).stderr
    file.write_text(FENCED)
    patchbay("projects", "new", "A", "--file", file)
    assert len(parse(file.read_text()).projects) == 5
