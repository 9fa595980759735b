"""The workspace's scripts on odd repositories. They run in a plain `sh`, since a workspace only carries them."""

import shutil

import pytest

from gateway.contracts.errors import Refused
from tests.support.workspace import commit, git, write

NAME, KEPT = "0012-x", ".builders/.kept/x"


async def make(ops, *repos):
    await ops.make(NAME, "0012", repos, by_task=False)


async def remove(ops, name=NAME):
    return {(loss.repo, loss.what) for loss in (await ops.remove(name, "0012", [], KEPT, by_task=False)).losses}


def worktrees(repository):
    return len(git(repository, "worktree", "list").splitlines()) - 1


async def test_cleanup_sees_everything_that_would_be_lost(ops, site):
    folder = site.builders / NAME
    await make(ops, "ai-dev", "web")
    for name in ("clone", "stash", "pushed"):
        git(folder, "clone", site.remotes / "web.git", name)
    commit(folder / "web", {"kept.txt": "the branch stays"})
    git(folder / "ai-dev", "checkout", "--detach")
    commit(folder / "ai-dev", {"lost.txt": ""})
    commit(folder / "clone", {"lost.txt": ""})
    git(folder / "web", "config", "status.showUntrackedFiles", "no")
    write(folder, {"stash/README.md": "changed", ".notes/a": "", "web/untracked": "", "pushed/build/ignored": ""})
    git(folder / "stash", "stash")

    assert await remove(ops) == {("ai-dev", "1"), ("clone", "1"), ("stash", "2"), ("web", "untracked"), (".", ".notes")}
    assert (folder / "pushed").exists()


async def test_cleanup_looks_into_ignored_repositories_and_submodules(ops, site):
    folder = site.builders / NAME
    await make(ops, "workspace-root", "web")
    git(folder, "clone", site.remotes / "web.git", "workspace-root/repos/a clone")
    commit(folder / "workspace-root/repos/a clone", {"lost.txt": ""})
    git(site.repos / "ai-dev", "worktree", "add", folder / "web/build/inner")
    write(folder, {"web/build/inner/draft": ""})
    git(folder / "web", "-c", "protocol.file.allow=always", "submodule", "add", site.remotes / "ai-dev.git", "lib")
    commit(folder / "web/lib", {"lost.txt": ""})
    commit(folder / "web", {})
    assert await remove(ops) == {("workspace-root/repos/a clone", "1"), ("web/build/inner", "draft"), ("web/lib", "1")}

    for name in ("workspace-root/repos/a clone", "web/lib"):
        git(folder / name, "push", "origin", "HEAD:refs/heads/saved")
    (folder / "web/build/inner/draft").unlink()
    assert await remove(ops) == set()
    assert site.built() == []
    assert list(map(worktrees, (site.root, site.repos / "web", site.repos / "ai-dev"))) == [0, 0, 0]


async def test_a_damaged_checkout_is_not_taken_for_the_workspace_around_it(ops, diffs, site):
    write(site.root, {".git/info/exclude": ".builders/\n", f".builders/{NAME}/web/.git/left": ""})
    assert [loss.kind for loss in (await ops.foresee_removal(NAME, by_task=False)).losses] == ["unreadable"]
    assert [state.readable for state in await ops.states([NAME])] == [False]
    assert [push.result for push in await ops.sync(NAME)] == ["unreadable"]
    with pytest.raises(Refused, match="Git cannot read web"):
        await diffs.changes(str(site.builders / NAME))


async def test_builders_and_repositories_can_be_links_in_a_workspace_without_git(ops, site, tmp_path):
    shutil.rmtree(site.root / ".git")
    site.builders.symlink_to(tmp_path)
    (site.repos / "web").rename(tmp_path / ".web")
    (site.repos / "my web").symlink_to(tmp_path / ".web")
    git(site.repos, "init", "empty")
    with pytest.raises(Refused, match="empty has no commit"):
        await make(ops, "my web", "empty")
    assert (site.built(), site.branches("my web"), worktrees(site.repos / "my web")) == ([".web"], ["main"], 0)

    await make(ops, "my web")
    assert (await ops.survey()).builders == {NAME: ["my web"]}
    assert await remove(ops) == set()
    assert (site.built(), worktrees(site.repos / "my web")) == ([".web"], 0)


async def test_a_linked_builders_folder_is_ignored_once(ops, site, tmp_path):
    site.builders.symlink_to(tmp_path)
    await make(ops, "web")
    await ops.add(NAME, "ai-dev")
    assert git(site.root, "status", "--short") == ""
    assert (site.root / ".git/info/exclude").read_text().count(".builders") == 1


async def test_a_builder_that_is_itself_a_worktree_is_forgotten_by_git(ops, site):
    git(site.repos / "web", "worktree", "add", "-b", "mine", site.builders / "by hand")
    assert await remove(ops, "by hand") == set()
    assert (site.branches("web"), worktrees(site.repos / "web")) == (["main", "mine"], 0)


async def test_adding_works_for_any_builders_name_and_never_claims_a_plain_folder(ops, site):
    write(site.builders, {"12 My try/ai-dev/notes.txt": "mine"})
    await ops.add("12 My try", "web")
    assert git(site.builders / "12 My try/web", "branch", "--show-current") == "builder/12-My-try"
    with pytest.raises(Refused, match="is in the way"):
        await ops.add("12 My try", "ai-dev")
    assert (site.builders / "12 My try/ai-dev/notes.txt").read_text() == "mine"


async def test_an_add_that_was_cut_off_never_costs_a_branch_later(ops, site):
    await make(ops, "ai-dev", "web")
    write(site.builders, {f".{NAME}.unfinished": f"{NAME}/web\n"})
    commit(site.builders / NAME / "web", {"kept.txt": ""})
    assert (await ops.survey()).unfinished == [f"{NAME}/web"]
    assert await remove(ops) == set()
    await make(ops, "web")
    assert (site.builders / NAME / "web/kept.txt").exists()


async def test_sync_pushes_whatever_the_main_branch_is_called(ops, diffs, site):
    git(site.repos / "web", "branch", "--move", "trunk")
    git(site.repos / "web", "worktree", "add", "-b", "mine", site.builders / NAME / "web")
    shutil.copytree(site.repos / "ai-dev", site.builders / NAME / "ai-dev")
    assert [push.result for push in await ops.sync(NAME)] == ["empty", "empty"]
    for name in ("ai-dev", "web"):
        commit(site.builders / NAME / name, {"a.txt": "a\n"})
    assert [state.ahead for state in await ops.states([NAME])] == [1, 1]
    assert [file.path for file in (await diffs.changes(str(site.builders / NAME))).files] == [
        "ai-dev/a.txt",
        "web/a.txt",
    ]
    assert [push.result for push in await ops.sync(NAME)] == ["pushed", "pushed"]


async def test_a_repository_without_commits_can_be_looked_at(ops, diffs, branches, site):
    git(site.root, "init", site.builders / NAME)
    write(site.builders / NAME, {"a.txt": "a\n"})
    assert [(state.uncommitted, state.ahead) for state in await ops.states([NAME])] == [(1, 0)]
    assert [file.path for file in (await diffs.changes(str(site.builders / NAME))).files] == ["a.txt"]
    assert await branches.of([NAME]) == []
    assert await remove(ops) == {(".", "a.txt")}
