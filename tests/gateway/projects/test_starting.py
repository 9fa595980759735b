"""What a builder is called, and what it starts from."""

import shutil

import pytest

from bindings.projects import parse
from gateway.contracts.errors import Refused
from gateway.projects.origins import Prepared, origin_notes
from gateway.projects.projects import LoadedList
from gateway.projects.start_request import read_start_request
from tests.gateway.projects.test_builders import TASKFILE, TASKS
from tests.gateway.projects.test_scripts import NAME, make
from tests.support.gateway import eventually
from tests.support.workspace import LIST, commit, git, write

BRANCH = f"builder/{NAME}"


@pytest.fixture
def elsewhere(site, tmp_path):
    """Someone else's clone of `web`."""
    git(tmp_path, "clone", site.remotes / "web.git", "elsewhere")
    return tmp_path / "elsewhere"


def push(clone, file, branch="main"):
    commit(clone, {file: ""})
    git(clone, "push", "origin", f"HEAD:refs/heads/{branch}")


async def start(ops, site):
    """The worktree's own files, and what is said of it."""
    prepared = Prepared(not_fetched=await ops.fetch(["web"]))
    await make(ops, "web")
    files = {path.name for path in (site.builders / NAME / "web").glob("[a-z]*")}
    return files, origin_notes(NAME, prepared, *await ops.origins(NAME, "0012"))


def on_a_side_branch(repository):
    git(repository, "switch", "--create", "side")
    commit(repository, {"side": ""})


async def test_it_starts_from_the_remotes_default_branch_as_it_is_now(ops, diffs, site, elsewhere):
    on_a_side_branch(site.repos / "web")
    git(site.repos / "web", "remote", "set-branches", "origin", "main")
    push(elsewhere, "fresh", "develop")
    git(site.remotes / "web.git", "symbolic-ref", "HEAD", "refs/heads/develop")
    assert await start(ops, site) == ({"fresh"}, "")
    assert (await diffs.changes(str(site.builders / NAME))).files == []
    assert git(site.repos / "web", "branch", "--show-current") == "side"


async def test_offline_it_says_what_it_started_from(ops, site):
    on_a_side_branch(site.repos / "web")
    shutil.rmtree(site.remotes / "web.git")
    files, notes = await start(ops, site)
    assert files == set()
    assert "`web` could not be fetched (`fatal: " in notes
    assert f"its base is `origin/main` at {git(site.repos / 'web', 'rev-parse', '--short', 'main')} of 20" in notes


async def test_without_a_remote_it_starts_from_main_or_says_what_else(ops, site):
    git(site.repos / "web", "remote", "remove", "origin")
    on_a_side_branch(site.repos / "web")
    assert await start(ops, site) == (set(), "")
    shutil.rmtree(site.builders)
    git(site.repos / "web", "branch", "--delete", "main")
    files, notes = await start(ops, site)
    assert (files, "its base is `side`" in notes) == ({"side"}, True)


async def test_work_that_only_the_remote_has_is_taken_up(ops, site, elsewhere):
    git(site.repos / "web", "branch", BRANCH)
    push(elsewhere, "pushed", BRANCH)
    assert await start(ops, site) == ({"pushed"}, f"\n- `web` goes on from 1 commit already on `{BRANCH}`.")


async def test_an_old_branch_with_no_work_of_its_own_is_brought_up_to_date(ops, site, elsewhere):
    git(site.repos / "web", "branch", BRANCH)
    push(elsewhere, "fresh")
    assert await start(ops, site) == ({"fresh"}, "")


async def test_all_work_that_is_left_out_is_named(ops, site, elsewhere):
    web = site.repos / "web"
    for branch, file in ((BRANCH, "local"), ("builder/0012-old-title", "older"), ("main", "unpushed")):
        git(web, "switch", "--force-create", branch, "origin/main")
        commit(web, {file: ""})
    push(elsewhere, "fresh")
    push(elsewhere, "diverged", BRANCH)
    files, notes = await start(ops, site)
    assert files == {"local"}
    assert f"1 commit already on `{BRANCH}`, and is 1 commit behind `origin/main`" in notes
    assert f"on `builder/0012-old-title` (1 commit), `main` (1 commit), `origin/{BRANCH}` (1 commit)." in notes


async def test_a_task_that_names_no_start_gets_the_same_one(make_gateway, site, task, elsewhere, model):
    write(site.root, {"Taskfile.yaml": TASKFILE})
    on_a_side_branch(site.repos / "web")
    push(elsewhere, "fresh")
    push(elsewhere, "pushed", "task/0013-market-maker")
    terminal = await (await make_gateway(projects=TASKS).start_here()).terminal()
    await terminal.send("!builder start 13")
    [answer] = await eventually(lambda: terminal.cards("answer"))
    assert "continue from there" in answer.text
    assert any("goes on from 1 commit already on `task/0013" in card.text for card in terminal.cards("notice"))
    assert {path.name for path in (site.builders / "0013-market-maker/web").glob("[a-z]*")} == {"fresh", "pushed"}


def order(text):
    return read_start_request(text, LoadedList(parse(LIST)))


@pytest.mark.parametrize("text", ["12 14 15", "12 14", "12, 14 and 15", "#12 #14", "12,14", "12-15 --idle", "12 & 14"])
def test_several_numbers_are_no_name(text):
    with pytest.raises(Refused, match="one project at a time"):
        order(text)


@pytest.mark.parametrize(
    "text",
    ["14 use the old index", "14: begin with\nthe tests", "ironman and be quick", f'14 "{"long " * 9}"', "14 👍"],
)
def test_instructions_are_no_name(text):
    with pytest.raises(Refused, match="`!builder start 0014 --idle`, then `!to 0014 TEXT`"):
        order(text).new_name()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("14.", "ironman-training"),
        ("14 Ironman training", "ironman-training"),
        ("14 new-index +web", "new-index"),
        ("14 “New index”", "new-index"),
        ("0014 0014-docs", "docs"),
    ],
)
def test_a_name_that_can_be_nothing_else_needs_no_question(text, name):
    assert (order(text).new_name(), order(text).may_be_no_name) == (f"0014-{name}", False)


@pytest.mark.usefixtures("plain_shell")
async def test_one_bare_word_is_asked_about(terminal, site):
    asked, _ = await terminal.confirm("!builder start 12 please", "no")
    assert "`please` becomes its name and its branch" in asked
    assert "is not a name" in await terminal.say("!builder start 12 and be quick")
    assert (site.built(), site.list_changes()) == ([], [])


def test_a_word_that_is_almost_a_name_is_read_in_one_pass():
    assert order(f"14 {'a_' * 5000}!").may_be_no_name
