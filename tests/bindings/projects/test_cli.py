import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

from bindings.projects import add_project, parse, set_status
from gateway.cli.main import main
from gateway.toolkit.local_files import rewrite
from tests.bindings.projects.lists import LIST, entry


def patchbay(*arguments):
    for file in map(Path, map(str, arguments)):  # as if saved long ago, so that nothing waits for it to rest
        if file.is_absolute() and file.is_file():
            os.utime(file, (0, 0))
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "projectlist.md").write_bytes(LIST.encode())
    return tmp_path / "projectlist.md"


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "patchbay.toml").write_text(f'workspace = "{tmp_path}/my work"\n')
    return tmp_path / "patchbay.toml"


def test_json_goes_to_stdout_and_problems_to_stderr(file):
    file.write_text(LIST + '- id: 2\n  title: "')
    result = patchbay("projects", "list", "--file", file, "--json")
    assert [(it["id"], it["status"], it["stage"]) for it in json.loads(result.stdout)] == [
        ("0014", "planned", "planned"),
        ("0015", "on_hold", "on-hold"),
        ("0008", "spec-draft", "spec-draft"),
    ]
    assert result.stderr.startswith("Line 31: Project 0002 cannot be read.")


def test_show_keeps_escape_sequences_from_the_terminal(file):
    file.write_text(entry('notes: "a\\e]0;b"'))
    assert patchbay("projects", "show", "one", "--file", file).stdout.splitlines() == [
        "0001 One",
        "  Status    planned",
        "  Notes     a ]0;b",
    ]


def test_set_keeps_the_bytes_the_mode_and_the_link(file, tmp_path):
    saved = ("\ufeff" + LIST.replace("\n", "\r\n")).encode()
    file.write_bytes(saved)
    file.chmod(0o664)
    (tmp_path / "link.md").symlink_to(file)
    result = patchbay("projects", "set", "14", "status", "Implementing", "--file", tmp_path / "link.md")
    assert result.stdout == "0014 Ironman Training: planned → implementing\n"
    assert file.read_bytes() == saved.replace(b"planned", b"implementing")
    assert file.stat().st_mode & 0o777 == 0o664
    assert {path.name: path.is_symlink() for path in tmp_path.iterdir()} == {"link.md": True, file.name: False}


def test_a_jump_needs_a_yes(file):
    jump = ["projects", "set", "14", "status", "on", "hold", "--file", file]
    refused = patchbay(*jump)
    assert (refused.exit_code, "Add --yes" in refused.stderr, file.read_text()) == (1, True, LIST)
    patchbay(*jump, "--yes")
    assert parse(file.read_text()).get("14").status == "on-hold"


def test_mistakes_get_a_message(file):
    assert "Did you mean planned?" in patchbay("projects", "set", "14", "status", "planed", "--file", file).stderr
    assert "no project list at" in patchbay("projects", "list", "--file", f"{file}x").stderr
    file.write_text(LIST, encoding="utf-16")
    assert "Save it as UTF-8" in patchbay("projects", "list", "--file", file).stderr


def test_new_skips_the_archives_numbers(file):
    file.with_name("projectlist-archive.md").write_text(entry(id="0040"))
    assert patchbay("projects", "new", "Fast", "search", "--file", file).stdout == "Added 0041 Fast search.\n"
    assert "in the archive" in patchbay("projects", "set", "40", "status", "committed", "--file", file).stderr


def test_an_edit_is_redone_on_what_someone_saved_meanwhile(file):
    def edit(text):
        if text == LIST:
            file.write_text(LIST + "Their line\n")
        return set_status(text, "14", "committed")

    rewrite(file, edit)
    assert file.read_text() == LIST.replace("planned", "committed") + "Their line\n"


def test_writers_at_the_same_time_lose_nothing(file):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: rewrite(file, lambda text: add_project(text, parse(text).next_id, "A")), range(8)))
    assert len(parse(file.read_text()).projects) == 3 + 8


def test_a_new_workspace_takes_projects(settings):
    patchbay("init", "--config", settings)
    patchbay("projects", "new", "Search", "--config", settings)
    assert patchbay("projects", "list", "--config", settings).output == "0001  conceived  Search\n"


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / ".ai").mkdir()
    (tmp_path / ".ai/projectlist.md").write_text("Mine")
    (tmp_path / ".gitignore").write_text("*.log\nrepos")
    patchbay("init", tmp_path)
    assert "Nothing was changed" in patchbay("init", tmp_path).stdout
    assert (tmp_path / ".ai/projectlist.md").read_text() == "Mine"
    assert (tmp_path / ".gitignore").read_text() == "*.log\nrepos\n/.builders/\n/.patchbay/\n"
    assert (tmp_path / ".ai/projects").is_dir() and (tmp_path / "repos").is_dir()


@pytest.mark.parametrize("command", [["init"], ["projects", "list"]])
def test_a_workspace_on_another_machine_is_not_looked_for_here(settings, command):
    settings.write_text(settings.read_text() + '[opencode]\nurl = "http://agents.example:4096"')
    assert "workspace is on agents.example" in patchbay(*command, "--config", settings).stderr
