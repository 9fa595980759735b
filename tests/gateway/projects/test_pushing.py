"""A rewritten branch replaces the remote's only on Confirm, and never anybody else's work."""

import pytest

from gateway.projects.pushing import Pusher
from tests.gateway.projects.test_repeats import DyingGateway
from tests.support.workspace import commit, git

pytestmark = pytest.mark.usefixtures("plain_shell")
NAME = "0012-slack-gateway"
BRANCH = f"builder/{NAME}"


@pytest.fixture
async def checkout(terminal, site):
    """Pushed, and then rebased on a main branch that has moved on."""
    await terminal.ask("!builder start 12 --idle")
    commit(checkout := site.builders / NAME / "ai-dev", {"a.txt": "a"}, "Add `a`")
    assert "pushed." in await terminal.say("!builder sync 12")
    commit(site.repos / "ai-dev", {"main.txt": "m"})
    git(site.repos / "ai-dev", "push")
    git(checkout, "rebase", "origin/main")
    return checkout


def remote_tip(site, branch=BRANCH):
    return git(site.remotes / "ai-dev.git", "rev-parse", branch)


def colleague_pushes(site, folder, *, amend=False):
    git(folder, "clone", "--branch", BRANCH, site.remotes / "ai-dev.git", "theirs")
    commit(folder / "theirs", {"theirs.txt": "t"}, "Their fix")
    if amend:
        git(folder / "theirs", "reset", "--soft", "HEAD^")
        git(folder / "theirs", "commit", "--amend", "--no-edit")
    git(folder / "theirs", "push", "--force")
    return remote_tip(site)


async def test_a_rebased_branch_is_pushed_once_however_often_the_gateway_dies(checkout, gateway, site, monkeypatch):
    old, new = remote_tip(site), git(checkout, "rev-parse", "HEAD")
    [asked], _ = await DyingGateway(gateway.parts, site, monkeypatch).run("!builder sync 12", by_agent=True)
    assert f"Push `{new[:7]}` by force, with a lease?" in asked and f"remote is at `{old[:7]}`" in asked
    assert "It replaces 1 commit with 2. Each has a new version." in asked
    assert remote_tip(site) == new


async def test_work_that_the_builder_never_had_is_kept_until_it_has_taken_it(checkout, terminal, site, tmp_path):
    cause = await terminal.send("!builder sync 12")
    await terminal.open_request()
    theirs = colleague_pushes(site, tmp_path)
    await terminal.ask("!allow")
    assert "would lose 1 commit made elsewhere" in (await terminal.response_to(cause)).rows[0].text

    git(site.repos / "ai-dev", "fetch")  # after which git's own lease would let it through
    said = await terminal.say("!builder sync 12")
    assert f"`{theirs[:7]} Their fix (Sample)`" in said and "cherry-pick" in said
    assert remote_tip(site) == theirs

    git(checkout, "cherry-pick", theirs)
    assert "in place of the commits" in (await terminal.confirm("!builder sync 12"))[-1]
    assert remote_tip(site) == git(checkout, "rev-parse", "HEAD")


async def test_work_that_the_builder_pulled_is_replaced_only_while_it_keeps_it(terminal, site, tmp_path):
    await terminal.ask("!builder start 12 --idle")
    commit(checkout := site.builders / NAME / "ai-dev", {"a.txt": "a"}, "Add `a`")
    await terminal.say("!builder sync 12")
    theirs = colleague_pushes(site, tmp_path)
    git(checkout, "pull")
    git(checkout, "reset", "--hard", "HEAD^")
    git(checkout, "commit", "--amend", "--message", "Reworded")
    assert f"1 commit made elsewhere, `{theirs[:7]} Their fix" in await terminal.say("!builder sync 12")
    assert remote_tip(site) == theirs

    git(checkout, "reset", "--hard", theirs)
    git(checkout, "reset", "--soft", "origin/main")
    git(checkout, "commit", "--message", "Squashed")
    asked, done = await terminal.confirm("!builder sync 12")
    assert f"Dropped, squashed or reworded: `{theirs[:7]} Their fix (Sample)`" in asked
    assert "Add `a` (Sample)" in asked
    assert "in place of the commits" in done


async def test_the_lease_holds_against_a_push_at_the_last_moment(checkout, terminal, site, tmp_path, monkeypatch):
    push, theirs = Pusher.push, []

    async def overtaken(*arguments):
        theirs.append(colleague_pushes(site, tmp_path, amend=True))
        git(checkout, "fetch")
        return await push(*arguments)

    monkeypatch.setattr(Pusher, "push", overtaken)
    assert "the remote changed just now" in (await terminal.confirm("!builder sync 12"))[-1]
    monkeypatch.setattr(Pusher, "push", push)
    assert [remote_tip(site)] == theirs
    assert "Have the builder pull first" in await terminal.say("!builder sync 12")
    assert [remote_tip(site)] == theirs


async def test_no_branch_but_its_own_is_replaced(checkout, terminal, site):
    git(checkout, "switch", "--create", "release")
    git(checkout, "push", "origin", "release")
    pushed = remote_tip(site, "release")
    git(checkout, "commit", "--amend", "--message", "Rewritten")
    assert "only a builder's own branch is ever replaced" in await terminal.say("!builder sync 12")
    assert remote_tip(site, "release") == pushed
