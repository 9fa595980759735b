"""Real lists from public repositories. They live beside the repository, and are not part of it."""

import json
from pathlib import Path

import pytest

from bindings.projects import add_project, parse, set_status

SAMPLES = Path(__file__).parents[4] / "shared/samples/projectlist"
if not SAMPLES.exists():
    pytest.skip("the sample lists are not here", allow_module_level=True)
EXPECTED = json.loads((SAMPLES / "expected.json").read_bytes())["files"]


@pytest.fixture(params=EXPECTED)
def name(request):
    return request.param


@pytest.fixture
def text(name):
    return (SAMPLES / name).read_bytes().decode()


@pytest.mark.parametrize("windows", [False, True])
def test_every_project_is_found(name, text, windows):
    listed = parse("\ufeff" + text.replace("\n", "\r\n") if windows else text)
    expected = [(it["id"], it["title"], it["status"], it["line"]) for it in EXPECTED[name]["projects"]]
    assert [(it.id, it.title, it.written_status, it.line) for it in listed.projects] == expected
    assert sorted(problem.id for problem in listed.problems) == sorted(EXPECTED[name]["duplicate_ids"])


def test_a_new_status_changes_one_line(name, text):
    for project in parse(text).projects[::7]:
        if project.id not in EXPECTED[name]["duplicate_ids"]:
            lines = zip(text.split("\n"), set_status(text, project.id, "in-review").split("\n"), strict=True)
            changed = [(old, new) for old, new in lines if old != new]
            assert [old.replace(project.written_status, "in-review", 1) == new for old, new in changed] == [True]


def test_a_project_can_be_added(text):
    before = parse(text)
    after = parse(add_project(text, before.next_id, "Search"))
    assert after.get(before.next_id).title == "Search"
    assert len(after.projects) == len(before.projects) + 1
    assert int(after.next_id) == int(before.next_id) + 1
