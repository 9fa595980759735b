"""With no forge, the merge of a pushed branch is noticed through git, and what git cannot tell is said."""

import json

import pytest

from bindings.store import Store
from gateway.projects.pulls.records import Pulls
from tests.gateway.projects.checking import NAME, Checked
from tests.support.gateway import eventually
from tests.support.workspace import commit, git

BRANCH = f"origin/builder/{NAME}"
WORK = "cd web && for n in 1 2; do echo $n >$n.txt && git add . && git commit -qm Work; done && git push -q origin HEAD"


@pytest.fixture
async def it(start, site, tmp_path):
    it = await Checked(site).launch(start, "", checked=[], projects={"check_pulls_every": 0.1})
    await it.build()
    await it.turn(WORK)
    await eventually(it.parts[Pulls].all)
    git(tmp_path, "clone", site.remotes / "web.git", "maintainer")
    commit(tmp_path / "maintainer", {"other.txt": "x"})
    it.maintainer = tmp_path / "maintainer"
    return it


@pytest.mark.parametrize(
    "how",
    [
        [("merge", BRANCH)],
        [("cherry-pick", f"origin/main..{BRANCH}")],
        [("merge", "--squash", BRANCH), ("commit", "-mx")],
    ],
    ids=["merged", "rebased", "squashed"],
)
async def test_a_merge_is_noticed(it, site, how):
    assert "not merged yet" in (await it.reply("!pr 13")).text
    for command in how:
        git(it.maintainer, *command)
    git(it.maintainer, "push")
    asked = await it.channel.shows("as committed?")
    assert f"`builder/{NAME}` of `web` is merged" in asked.card.text
    assert (site.repos / "web/2.txt").exists()
    await it.say("!allow")
    await it.channel.shows("is now committed")


async def test_work_that_was_dropped_is_not_taken_for_merged(it):
    await it.turn("cd web && git reset -q --hard origin/main")

    async def is_forgotten():
        return not await it.parts[Pulls].all()

    await eventually(is_forgotten)
    assert not any("merged" in text for text in it.channel.texts())


async def test_a_fetch_that_fails_is_unknown_and_is_told(it, site, monkeypatch):
    monkeypatch.setattr("gateway.projects.pulls.troubles.PATIENCE", 0)
    git(site.repos / "web", "remote", "set-url", "origin", site.remotes / "gone.git")
    assert "gone.git" in (await it.channel.shows("Patchbay cannot follow merges in `web`")).card.text
    assert "unknown. Git cannot fetch it" in (await it.reply("!builders")).text


async def test_one_that_the_first_release_recorded_is_followed_on(it):
    [branch], url, redis = await it.parts[Pulls].all(), "https://forge.example/a/web/pull/7", it.parts[Store].redis
    earlier = git(it.web, "rev-parse", "HEAD^")
    tip = {"repo": "web", "branch": f"builder/{NAME}", "commit": earlier, "base": "main", "address": "x"}
    fields = {"v": 1, "url": url, "project": "0013", "builder": NAME, "at": 1.0, "state": "open", "branch": ""}
    stored = json.dumps(fields | {"tips": [tip]})
    async with redis.pipeline() as both:
        await both.set(f"pull:{url}", stored).zadd("pulls", {url: 1}).delete(f"pull:{branch.url}").execute()
    git(it.maintainer, "merge", "--squash", BRANCH)
    git(it.maintainer, "commit", "-mx")
    git(it.maintainer, "push")
    await it.channel.shows(f"[web#7]({url}) is merged. Mark")


async def test_opening_says_how_to_set_a_forge_up(it):
    assert "`patchbay setup github`" in (await it.reply("!pr open 13")).text
