"""What a new worktree gets before its setup, with real git."""

import json
import os
import shutil

import pytest
from aiohttp.web import Application

from gateway.contracts.errors import Refused
from gateway.contracts.settings import Projects
from gateway.projects.git import Git
from tests.gateway.projects.conftest import Direct
from tests.gateway.projects.test_scripts import NAME, make
from tests.support.workspace import commit, git, go_task, write


@pytest.fixture
def web(site):
    return site.repos / "web"


@pytest.fixture
def tree(site):
    return site.builders / NAME / "web"


@pytest.fixture
def run(site):
    async def run(script, *more):
        return await Direct(site).rows(script, NAME, "web", "web", *more)

    return run


def publish(web, files):
    commit(web, files)
    git(web, "push")


def hook(repository, text, folder=".git/hooks"):
    write(repository, {f"{folder}/post-checkout": f"#!/bin/sh\n{text}\n"})
    (repository / folder / "post-checkout").chmod(0o755)


def files_in(tree):
    return {str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file()} - {".git", "README.md"}


async def needs(site):
    return [(row[0], row[1], row[3].split()) for row in await Direct(site).rows("fresh", NAME)]


async def test_only_files_that_are_named_and_ignored_are_copied_as_they_are(ops, run, web, tree):
    named = "\ufeff# local\r\n.env*\r\n!.env.prod\r\n/keys/\r\nnotes.txt\r\n*odd*\r\n"
    publish(web, {".gitignore": ".env*\nkeys/\n*.log\n*odd*\n", ".worktreeinclude": named})
    wanted = {".env": "A=1\n", "api/.env.local": "B=2\n", "keys/run.sh": "", ":(top)-odd [é]*": ""}
    write(web, wanted | {".env.prod": "", "notes.txt": "not ignored", "x.log": "not named"})
    modes = {".env": 0o600, "keys": 0o700, "keys/run.sh": 0o755}
    for name, mode in modes.items():
        (web / name).chmod(mode)
    await make(ops, "web")
    assert await run("include", "10", "10") == []

    assert files_in(tree) == {*wanted, ".gitignore", ".worktreeinclude"}
    assert {name: (tree / name).stat().st_mode & 0o777 for name in modes} == modes
    assert git(tree, "status", "--short") == ""

    write(tree, {".env": "changed"})
    await run("include", "10", "10")
    assert (tree / ".env").read_text() == "changed"
    removal = await ops.foresee_removal(NAME, by_task=False)
    assert removal.kept == ["web/.env"]


async def test_no_link_reads_or_writes_outside_the_repository(ops, run, web, tree, tmp_path):
    write(tmp_path, {"outside/key": "private"})
    (web / "out").symlink_to(tmp_path / "outside")
    publish(web, {".gitignore": "*.env\nlinked\n"})
    (web / "out").unlink()
    write(web, {".worktreeinclude": "*\n../../**\n", "real.env": "ours", "out/a.env": "", ".gitignore": "*.env\nl*\n"})
    write(web, {"local": "ignored only here"})
    (web / "stolen.env").symlink_to(tmp_path / "outside/key")
    (web / "linked").symlink_to(tmp_path / "outside")
    (web / "alias.env").symlink_to("real.env")
    await make(ops, "web")

    left_out = set(map(tuple, await run("include", "10", "10")))
    assert left_out == {("link", "stolen.env"), ("link", "linked"), ("link", "out/a.env"), ("unignored", "local")}
    assert files_in(tree) == {".gitignore", "real.env", "alias.env"}
    assert ((tree / "alias.env").is_symlink(), (tree / "alias.env").read_text()) == (False, "ours")
    assert files_in(tmp_path / "outside") == {"key"}


@pytest.mark.parametrize("limits", [("1", "100"), ("2", "3")])
async def test_past_a_limit_nothing_is_copied(ops, run, web, tree, limits):
    write(web, {".worktreeinclude": "build/", "build/a": "a" * 3000, "build/b": "b" * 3000})
    await make(ops, "web")
    assert await run("include", *limits) == [["many", "."]]
    assert not (tree / "build").exists()


async def test_submodules_are_checked_out_at_any_depth_and_one_that_fails_is_named(ops, run, site, web, tree, tmp_path):
    allow = ("-c", "protocol.file.allow=always")
    for name in ("inner", "lib", "gone"):
        git(site.remotes, "init", "--initial-branch=main", name)
        commit(site.remotes / name, {f"{name}.txt": ""})
    git(site.remotes / "lib", *allow, "submodule", "add", "../inner")
    commit(site.remotes / "lib", {})
    git(web, *allow, "submodule", "add", "../gone", "a gone")
    git(web, *allow, "submodule", "add", "--name", "other.name", "../lib", "vendor/lib")
    git(web, *allow, "submodule", "update", "--init", "--recursive")
    publish(web, {})
    shutil.rmtree(web / "a gone")
    shutil.rmtree(site.remotes / "gone")
    await make(ops, "web")

    assert await needs(site) == [("web", "web", ["submodules"])]
    [[path, cause]] = await run("submodules")
    assert (path, cause[:6]) == ("a gone", "fatal:")
    assert (tree / "vendor/lib/inner/inner.txt").exists()
    assert git(tree / "vendor/lib", "config", "remote.origin.url") == str(site.remotes / "lib")
    assert git(tree, "status", "--short") == ""
    assert (await ops.foresee_removal(NAME, by_task=False)).losses == []

    commit(tree / "vendor/lib", {"work": ""})
    await run("submodules")
    assert (tree / "vendor/lib/work").exists()


async def test_a_hook_runs_as_git_would_run_it_and_its_failure_costs_no_builder(ops, run, site, web, tree):
    git(web, "config", "core.hooksPath", ".husky/_")
    hook(web, 'test -d node_modules || { echo "lint-staged: not found" >&2; exit 127; }; echo "$@" >ran', ".husky/_")
    await make(ops, "web")
    assert await needs(site) == [("web", "web", ["hook"])]
    assert await run("hook") == [["exit code 127"], ["lint-staged: not found"]]

    (tree / "node_modules").mkdir()
    assert await run("hook") == []
    assert (tree / "ran").read_text().split() == ["0" * 40, git(tree, "rev-parse", "HEAD"), "1"]
    assert await needs(site) == [("web", "web", [])]


@pytest.fixture
def by_task(site, tmp_path, monkeypatch):
    (tmp_path / "task").symlink_to(go_task())
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    async def by_task(*more):
        add = "git -C repos/web worktree add -b mine ../../.builders/{{.BUILDER}}/app"
        tasks = {"builder:init": {"cmds": ["echo run >>runs", add, *more]}}
        write(site.root, {"Taskfile.yaml": json.dumps({"version": "3", "tasks": tasks})})
        await Git(Direct(site), Projects()).make(NAME, "0012", ["web"], by_task=True)

    return by_task


async def test_a_task_runs_once_and_only_the_hook_that_failed_in_it_is_owed(by_task, site, web):
    hook(web, "exit 1")
    hook(site.repos / "ai-dev", "touch hooked")
    await by_task("git -C repos/ai-dev worktree add -b mine ../../.builders/{{.BUILDER}}/ai-dev")
    assert await needs(site) == [("ai-dev", "ai-dev", []), ("app", "web", ["hook"])]
    assert (site.builders / NAME / "ai-dev/hooked").exists()
    assert ((site.root / "runs").read_text(), site.built()) == ("run\n", [NAME])


async def test_a_task_that_fails_for_another_cause_than_the_hook_is_not_repeated(by_task, site, web):
    hook(web, "exit 1")
    with pytest.raises(Refused, match="nowhere"):
        await by_task("git -C repos/web checkout nowhere")
    assert ((site.root / "runs").read_text(), site.built()) == ("run\n", [])


async def test_a_tasks_builder_starts_from_the_base_and_has_landed_when_that_has_its_work(
    by_task, ops, branches, site, web
):
    git(web, "switch", "--create", "develop")
    commit(web, {"next.txt": ""})
    git(web, "push", "origin", "develop")
    git(web, "switch", "main")
    await ops.choose_base("web", "develop")
    await by_task()
    app = site.builders / NAME / "app"
    assert (app / "next.txt").exists()

    commit(app, {"work.txt": ""})
    [branch] = await branches.of([NAME])
    for target, said in (("main", []), ("develop", [["merged"]])):
        git(app, "push", "origin", f"HEAD:{target}")
        assert await Direct(site).rows("merged", NAME, "app", branch.commit, branch.base) == said


async def test_a_submodule_is_fetched_from_its_remote(ops, run, site, web, tree, aiohttp_server):
    git(site.remotes / "ai-dev.git", "update-server-info")
    (files := Application()).router.add_static("/", site.remotes)
    url = (await aiohttp_server(files)).make_url("/ai-dev.git")
    write(web, {".gitmodules": f'[submodule "lib"]\npath = lib\nurl = {url}\n', "lib/.keep": ""})
    git(web, "update-index", "--add", "--cacheinfo", "160000", git(site.repos / "ai-dev", "rev-parse", "HEAD"), "lib")
    publish(web, {})
    await make(ops, "web")
    assert await run("submodules") == []
    assert ((tree / "lib/README.md").read_text(), git(tree, "status", "--short")) == ("# ai-dev\n", "")
    assert (await ops.foresee_removal(NAME, by_task=False)).losses == []


async def test_the_base_is_where_work_starts_and_what_it_is_measured_against(
    ops, branches, diffs, site, web, tree, tmp_path
):
    git(tmp_path, "clone", site.remotes / "web.git", "elsewhere")
    commit(tmp_path / "elsewhere", {"next.txt": ""})
    git(tmp_path / "elsewhere", "push", "origin", "HEAD:refs/heads/develop")
    shutil.rmtree(web)
    git(site.repos, "clone", "--depth=1", f"file://{site.remotes}/web.git", "web")
    assert await ops.fetch(["web"], {"web": "develop"}) == await ops.fetch(["web"], {"web": "devlop"}) == {}
    with pytest.raises(Refused, match=r"`web` has no branch `devlop`.*Did you mean `!repo web base develop`"):
        await ops.choose_base("web", "devlop")
    await ops.choose_base("web", "develop")
    await make(ops, "web")
    assert (tree / "next.txt").exists()

    git(tree, "switch", "--create", "the-agents-own")
    commit(tree, {"work.txt": ""})
    [state], [tip] = await ops.states([NAME]), await branches.of([NAME])
    assert (state.ahead, state.behind, tip.base) == (1, 0, "origin/develop")
    assert len((await diffs.changes(str(tree.parent))).files) == 1


async def test_a_bare_repository_is_a_source_but_a_mirror_is_not(ops, site, web, tree):
    shutil.rmtree(web)
    git(site.repos, "clone", "--bare", site.remotes / "web.git", "web")
    git(site.repos, "clone", "--mirror", site.remotes / "web.git", "mirror")
    assert (await ops.survey()).sources == ["workspace-root", "ai-dev", "web"]
    assert await ops.fetch(["web"]) == {}
    await make(ops, "web")
    assert ((tree / "README.md").exists(), git(tree, "status", "--short")) == (True, "")
    assert "README.md" in await ops.clues("web")


async def test_a_sparse_checkout_stays_sparse(ops, web, tree):
    publish(web, {"app/a": "", "huge/b": ""})
    git(web, "sparse-checkout", "set", "app")
    await make(ops, "web")
    assert files_in(tree) == {".gitignore", "app/a"}


async def test_filters_find_their_keys_and_lfs_files_that_cannot_be_fetched_stay_pointers(ops, site, web, tree):
    attributes = "vault filter=crypt\n*.bin filter=lfs\n"
    publish(web, {".gitattributes": attributes, "vault": "", "a.bin": "version https://git-lfs.github.com/spec/v1\n"})
    write(web, {".git/git-crypt/key": "opened"})
    smudges = {"crypt": 'cat "$(git rev-parse --git-dir)/git-crypt/key"', "lfs": '[ "$GIT_LFS_SKIP_SMUDGE" ] && cat'}
    for name, smudge in smudges.items():
        for key, value in {"smudge": smudge, "clean": "cat", "required": "true"}.items():
            git(web, "config", f"filter.{name}.{key}", value)
    await make(ops, "web")
    assert (tree / "vault").read_text() == "opened"
    assert await needs(site) == [("web", "web", ["lfs"])]


async def test_a_base_can_be_another_remotes_branch_or_a_tag(ops, site, web):
    git(web, "remote", "add", "upstream", site.remotes / "ai-dev.git")
    git(web, "tag", "v1")
    for base, title in (("upstream/main", "# ai-dev\n"), ("v1", "# web\n"), ("", "# web\n")):
        assert await ops.fetch(["web"], {"web": base}) == {}
        await ops.choose_base("web", base)
        await ops.make(name := f"0012-{len(base)}", "0012", ["web"], by_task=False)
        assert (site.builders / name / "web/README.md").read_text() == title
        assert (await ops.origins(name, "0012"))[0][0].base == (base or "origin/main")
