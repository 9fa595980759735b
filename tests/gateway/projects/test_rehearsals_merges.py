"""What git makes of builders' heads. The scripts run in a plain `sh`, since a workspace only carries them."""

from itertools import combinations

import pytest

from bindings.store import Transaction
from gateway.projects.rehearsals.scenes import scenes_in
from gateway.projects.rehearsals.stage import Stage
from tests.gateway.projects.conftest import Direct
from tests.support.workspace import commit, git

LINES = "".join(f"{number}\n" for number in range(20))


class Bench:
    def __init__(self, site, store):
        self.site, self.web, self._orchestrator = site, site.repos / "web", Direct(site)
        self._stage = Stage(None, store, str, self._orchestrator, None, None, None, self)

    def transaction(self):
        return Transaction()

    def move_base(self, files):
        commit(self.web, files)
        git(self.web, "push")

    def builder(self, name, files=None):
        git(self.web, "worktree", "add", "-b", name, folder := self.site.builders / name / "web", "origin/main")
        if files:
            commit(folder, files)
        return folder

    async def scenes(self):
        return scenes_in(await self._orchestrator.rows("rehearsal_heads", *self.site.built()))

    async def merge(self, old_tip="", moved=()):
        [scene] = await self.scenes()
        merges = await self._stage.merge(scene, old_tip, moved)
        assert ".rehearsal" not in self.site.built()
        return merges


@pytest.fixture
def bench(site, store):
    return Bench(site, store)


def conflicts(merges):
    return {"".join(pair): paths for pair, (how, paths) in merges.pairs.items() if how == "conflict"}


async def test_a_conflict_with_the_base_is_not_one_between_builders(bench):
    bench.move_base({"f": LINES})
    bench.builder("a", {"f": LINES.replace("3\n", "a\n", 1), "own": "a"})
    bench.move_base({"f": LINES.replace("3\n", "base\n", 1)})
    bench.builder("b", {"new": ""})
    bench.builder("c", {"f": LINES.replace("3\n", "base\n", 1).replace("18", "c")})
    bench.builder("d", {"f": LINES.replace("3\n", "d\n", 1), "own": "d"})
    merges = await bench.merge()
    assert merges.states == {"a": "clashes", "b": "fits", "c": "fits", "d": "fits"}
    assert conflicts(merges) == {"ad": ["own"]}


async def test_work_that_has_landed_takes_no_part(bench):
    for name in "abcd":
        commit(bench.builder(name, {name: "1"}), {name: "2"})
    git(bench.web, "merge", "--no-ff", "--no-edit", "a")
    for name in "bc":
        git(bench.web, "merge", "--squash", name)
        git(bench.web, "commit", "--message", "Squashed")
    git(bench.web, "rm", "c")
    bench.move_base({"later": ""})
    bench.builder("e", {"a": "e", "b": "e", "c": "e"})
    merges = await bench.merge()
    assert (merges.states, merges.pairs) == ({"b": "landed", "c": "landed", "d": "fits", "e": "fits"}, {})


async def test_renames_folders_odd_names_and_merge_attributes(bench):
    bench.move_base({"old/f": LINES, "log": "", ".gitattributes": "log merge=union\n"})
    git(renaming := bench.builder("a"), "mv", "old", "new")
    commit(renaming, {"log": "a\n"})
    bench.builder("b", {"old/added": "b", "log": "b\n", "x": "a file", "é $(y) z": "b"})
    bench.builder("c", {"x/y": "a folder", "é $(y) z": "c"})
    assert conflicts(await bench.merge()) == {"ab": ["new/added"], "bc": ["x", "é $(y) z"]}


async def test_clones_take_part_under_any_name_and_other_bases_do_not(bench, site):
    site.builders.mkdir()
    git(site.builders, "clone", bench.web, "a/web")
    bench.move_base({"f": LINES})
    git(site.builders, "clone", "--depth=1", f"file://{site.remotes}/web.git", "b/web")
    git(site.builders, "clone", site.remotes / "web.git", "c")
    bench.builder("d", {"same": "d"})
    commit(site.builders / "c", {"ahead": ""})  # the base moves, and only this clone knows
    git(site.builders / "c", "push")
    for folder in ("a/web", "b/web", "c"):
        git(site.builders / folder, "checkout", "-b", "work")
        commit(site.builders / folder, {"same": folder})
    merges = await bench.merge()
    assert conflicts(merges) == {"".join(pair): ["same"] for pair in combinations("abcd", 2)}
    assert merges.tip == git(site.remotes / "web.git", "rev-parse", "main")

    git(bench.web, "branch", "release")
    git(bench.web, "config", "branch.d.patchbayBase", "release")
    assert {scene.base: list(scene.heads) for scene in await bench.scenes()} == {"main": [*"abc"], "release": ["d"]}


async def test_of_190_pairs_only_those_that_share_a_file_and_have_moved_are_merged(bench):
    for number in range(20):
        bench.builder(f"{number:02}", {f"src/{number}": ""} | ({"src/routes": str(number)} if number % 7 == 0 else {}))
    merges = await bench.merge()
    assert set(merges.pairs) == {("00", "07"), ("00", "14"), ("07", "14")}
    assert set((await bench.merge(merges.tip, ["03", "14"])).pairs) == {("00", "14"), ("07", "14")}
