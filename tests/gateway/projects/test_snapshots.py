"""Snapshots: true whatever git was made to do, incremental, apart from the person's own, and not kept for ever."""

import asyncio
import os
import random
import shutil
import time

import pytest

from bindings.sessions import Session
from bindings.store import DAY
from gateway.contracts.agent import FileChange
from gateway.contracts.errors import Refused
from tests.support.workspace import commit, git, write


class Repository:
    def __init__(self, folder, marks):
        self.folder, self.store, self._marks, self._turns = folder, folder / ".git/patchbay", marks, 0

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def in_the_store(self, *arguments):
        """Git, in a repository that sees both sets of objects."""
        if not (viewer := self.folder.parent / "viewer.git").exists():
            git(self.folder, "init", "--bare", viewer)
            write(viewer, {"objects/info/alternates": f"{self.store}/objects\n{self.folder}/.git/objects\n"})
        return git(viewer, *arguments)

    async def snapshot(self, key="s"):
        self._turns += 1
        await self._marks.mark(Session(key=key, agent="", folder=str(self.folder)), turn := str(self._turns))
        marked, snapshot, *_ = (self.store / f"{key}.mark").read_text().split()
        assert int(marked) >= int(turn)
        return snapshot

    async def files(self):
        return self.in_the_store("ls-tree", "-r", "--name-only", await self.snapshot()).splitlines()

    async def assert_true(self):
        """It is what `git add --all` makes of a copy."""
        tree = self.in_the_store("ls-tree", "-r", await self.snapshot())
        shutil.copytree(self.folder, copy := self.folder.parent / "copy", symlinks=True)
        git(copy, "add", "--all")
        assert tree == git(copy, "ls-tree", "-r", git(copy, "write-tree"))
        shutil.rmtree(copy)

    def objects(self):
        return {path.parent.name + path.name for path in self.store.glob("objects/*/*")}

    def age(self, days):
        for path in self.store.rglob("*"):
            os.utime(path, (then := path.stat().st_mtime - days * DAY, then))
        (self.store / "expired").write_text("earlier")


@pytest.fixture
def repo(marks, tmp_path):
    git(tmp_path, "init", "--initial-branch=main", "the repo")
    commit(tmp_path / "the repo", {"a": "a\n", "deep/b": "b\n", "other/c": "c\n", ".gitignore": "*.log\n"})
    return Repository(tmp_path / "the repo", marks)


async def run(repo, line):
    identity = {f"GIT_{who}_{what}": "sample" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"} | identity
    await (await asyncio.create_subprocess_shell(line, cwd=repo.folder, env=environment)).wait()


STORIES = {
    "edits": ["echo b >a", "echo c >a", "chmod +x a", "rm a", "git checkout a", "rm -r deep; echo >deep", "ln -s a l"],
    "ignoring": ["echo >n", "echo n >>.git/info/exclude", ": >.git/info/exclude", "git rm --cached a", "mv a a.log"],
    "forcing": ["echo >x.log", "git add -f x.log", "rm x.log", "echo 2 >x.log", "git rm -f --cached x.log"],
    "staging": ["echo 1 >a; git add a; echo 2 >a", "git stash", "git stash pop", "git commit -am x", "git reset @^"],
    "conflict": ["git switch -c b; echo 1 >a; git commit -am 1", "git switch main; echo 2 >a; git commit -am 2",
                 "git merge b", "git merge --abort"],
    "sparse": ["echo 1 >other/c; git commit -am 1", "git sparse-checkout set deep", "git reset --hard @^",
               "git sparse-checkout disable", "echo 2 >other/c"],
    "flags": ["git update-index --assume-unchanged a; echo 22 >a", "git update-index --no-assume-unchanged a"],
    "nested": ["git clone . in", "git -C in commit --allow-empty -m x", "git add in", "rm -rf in"],
    "names": ["echo >' x'; echo >'-'; echo >'a\nb'; echo >'t\tab'; echo >'\"'", "git add .", "git reset; rm ./-"],
    "gc": ["echo 1 >a; git commit -am 1", "git reset @^; git reflog expire --expire=all --all; git gc --prune=now"],
    "damage": ["echo >new", "for f in .git/patchbay/cache.*/index; do echo x >$f; done", "rm -r .git/patchbay/cache.*"],
}  # fmt: skip


@pytest.mark.parametrize("story", STORIES)
async def test_it_stays_true(repo, story):
    await repo.assert_true()
    for line in STORIES[story]:
        await run(repo, line)
        await repo.assert_true()


async def test_it_stays_true_in_any_order(repo):
    lines = [line for story in ("edits", "ignoring", "forcing", "staging") for line in STORIES[story]]
    for line in random.Random(1).choices(lines, k=40):
        await run(repo, line)
        await repo.assert_true()


@pytest.mark.parametrize("setting", ["core.safecrlf", "core.ignoreStat"])
async def test_no_setting_hides_an_edit(repo, setting):
    repo.git("config", "core.autocrlf", "input")
    repo.git("config", setting, "true")
    for text in ("one", "three"):
        write(repo.folder, {"new": text, "from windows": "\r\n"})
        assert repo.in_the_store("show", f"{await repo.snapshot()}:new") == text


async def test_a_filter_that_fails_is_not_taken_for_no_change(repo, diffs, marks):
    repo.git("config", "filter.lfs.clean", "false")
    repo.git("config", "filter.lfs.required", "true")
    write(repo.folder, {".git/info/attributes": "*.bin filter=lfs\n", "model.bin": "1"})
    await marks.mark(session := Session(key="s", agent="", folder=str(repo.folder)), "1")
    write(repo.folder, {"a": "changed\n"})
    reported = [FileChange(path="a", added=1, removed=1)]
    assert (await marks.since_mark(session, "1", reported)).files == reported
    with pytest.raises(Refused, match="clean filter 'lfs' failed"):
        await diffs.changes(str(repo.folder))
    assert list(repo.store.glob("cache.*")) == []


@pytest.mark.parametrize("name", ['"quoted"', "back\\slash", "co:lon"])
async def test_a_repository_may_have_an_odd_name(repo, diffs, name):
    write(folder := repo.folder.rename(repo.folder.with_name(name)), {"a": "changed\n"})
    assert [file.path for file in (await diffs.changes(str(folder))).files] == ["a"]


async def test_it_holds_head_and_leaves_the_index_objects_and_branches_alone(repo):
    def theirs():
        files = (path for path in (repo.folder / ".git").rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if repo.store not in path.parents}

    write(repo.folder, {"a": "changed\n", "new": "new\n"})
    before, first = theirs(), await repo.snapshot()
    assert theirs() == before
    repo.git("commit", "--allow-empty", "--message", "Only HEAD moves")
    parents = repo.in_the_store("rev-parse", f"{first}^", f"{await repo.snapshot()}^")
    assert parents == repo.git("rev-parse", "HEAD^", "HEAD")


async def test_an_unchanged_file_is_not_read_again(repo, diffs):
    def save(files):
        """Git reads again what was saved within a second of its index."""
        write(repo.folder, files)
        for name in files:
            os.utime(repo.folder / name, (then := time.time() - 60, then))

    repo.git("config", "filter.noting.clean", f"echo %f >>{(read := repo.folder.parent / 'read')}; cat")
    write(repo.folder, {".git/info/attributes": "*.txt filter=noting\n"})
    save({"untracked.txt": "1\n", "staged.txt": "1\n"})
    await repo.snapshot()
    assert {*read.read_text().split()} == {"untracked.txt", "staged.txt"}

    repo.git("add", "staged.txt")
    read.unlink()
    for key in ("s", "s", "another session"):
        save({"edited.txt": key})
        await repo.snapshot(key)
        await diffs.changes(str(repo.folder))
    assert {*read.read_text().split()} == {"edited.txt"}


async def test_sessions_in_one_repository_take_theirs_at_once(repo):
    for number in range(3):
        write(repo.folder, {"a": f"{number}\n"})
        snapshots = await asyncio.gather(*(repo.snapshot(f"s{each}") for each in range(5)))
        assert {repo.in_the_store("show", f"{each}:a") for each in snapshots} == {str(number)}


async def test_a_big_untracked_file_is_not_copied_unless_it_shrinks_or_is_added(repo, diffs):
    async def size():
        return int(repo.in_the_store("cat-file", "-s", f"{await repo.snapshot()}: big one"))

    write(repo.folder, {" big one": "x" * 9_000_000, "twin": "x" * 9_000_000})
    assert await size() < 50
    with pytest.raises(Refused, match="over the 4 MB limit"):
        await diffs.side(str(repo.folder), " big one", "new")
    write(repo.folder, {" big one": "x" * 100})
    assert await size() == 100
    write(repo.folder, {" big one": "x" * 9_000_001})
    assert await size() < 50
    repo.git("add", " big one")
    assert await size() == 9_000_001
    (repo.folder / "twin").unlink()
    await repo.assert_true()


@pytest.mark.parametrize(("limit", "value"), [("MAX_UNTRACKED_FILES", 2), ("MAX_UNTRACKED_MEGABYTES", 1)])
async def test_past_a_limit_it_holds_only_what_is_tracked(repo, monkeypatch, limit, value):
    monkeypatch.setattr(f"gateway.projects.changes.snapshots.{limit}", value)
    tracked = await repo.files()
    write(repo.folder, {"1": "1" * 500_000, "2": "2" * 500_000})
    assert len(await repo.files()) == len(tracked) + 2
    write(repo.folder, {"3": "3" * 500_000, "a": "changed\n"})
    assert await repo.files() == tracked
    assert repo.in_the_store("show", f"{await repo.snapshot()}:a") == "changed"
    (repo.folder / "1").unlink()
    await repo.assert_true()


async def test_old_snapshots_expire_with_their_objects(repo):
    blobs = {}
    for key, days in (("old", 3), ("replaced", 0), ("recent", 5)):
        write(repo.folder, {"draft": key, "lasting": "all along"})
        blobs[key] = repo.in_the_store("rev-parse", f"{await repo.snapshot('old' if key == 'old' else 'recent')}:draft")
        repo.age(days)
    write(repo.folder, {"draft": "now"})
    await repo.snapshot()

    assert sorted(path.stem for path in repo.store.glob("*.mark")) == ["recent", "s"]
    assert [key for key, blob in blobs.items() if blob in repo.objects()] == ["recent"]
    assert repo.in_the_store("show", f"{await repo.snapshot()}:lasting") == "all along"
    assert len(list(repo.store.glob("cache.*"))) == 1


async def changed_by(repo, marks, line):
    await marks.mark(session := Session(key="s", agent="", folder=str(repo.folder)), turn := str(time.time()))
    await run(repo, line)
    changes = await marks.since_mark(session, turn, [])
    return [file.path for file in changes.files], changes.caveat


PRUNE = "git reflog expire --expire=all --all; git gc --quiet --prune=now"


async def test_gc_takes_nothing_that_was_only_staged(repo, marks):
    await run(repo, "echo staged >a; git add a; git write-tree")
    assert await changed_by(repo, marks, f"git reset --hard; {PRUNE}") == (["a"], "")


async def test_a_commit_that_gc_took_is_said_to_be_missing(repo, marks):
    _, caveat = await changed_by(repo, marks, f"echo 2 >deep/b; git commit -a --amend -m Other; {PRUNE}")
    assert caveat == "This folder is missing a snapshot, so changes there are as the agent reports"


async def test_it_sees_into_submodules_and_nested_repositories(repo, marks):
    await run(repo, 'git -c protocol.file.allow=always submodule add "$PWD" lib; git commit -m lib; git clone . in')
    assert sorted((await changed_by(repo, marks, "echo 3 >lib/a; echo 2 >in/new"))[0]) == ["in/new", "lib/a"]


async def test_it_sees_a_new_file_outside_a_sparse_cone(repo, marks):
    repo.git("sparse-checkout", "set", "deep")
    assert await changed_by(repo, marks, "mkdir other; echo >other/new") == (["other/new"], "")
