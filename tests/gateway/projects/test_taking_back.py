"""What an undo does to files and commits: all of the turn, and nothing of anyone else's."""

import asyncio
import os
import random
import shutil
import signal
import subprocess
from functools import partial

import pytest

from gateway.contracts.workspace import Ran
from gateway.projects.orchestrator import ScriptFailed
from tests.gateway.projects.conftest import Direct
from tests.gateway.projects.test_scripts import NAME, make
from tests.support.undoing import Folder, files_of
from tests.support.workspace import commit, git

TEN = "".join(f"{number}\n" for number in range(1, 11))
REMOTE = "git init -q --bare ../remote; git remote add origin ../remote; git push origin main; "
RIVAL = "git switch -c rival; echo rival >a; git commit -am Rival; git switch main; echo main >a; git commit -am Main"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    git(folder := tmp_path_factory.mktemp("template"), "init", "--initial-branch=main", "--template=")
    commit(folder, {"a": "a\n", "ten": TEN, "deep/b": "b\n", "other/c": "c\n", ".gitignore": ".env\n*.log\n"})
    return folder


@pytest.fixture
def repo(template, site, marks, tmp_path):
    return Folder(shutil.copytree(template, tmp_path / "the repo"), marks, Direct(site))


ROUND_TRIPS = {
    "files": ("echo mine >>a; echo >draft", "echo 2 >>a; rm draft ten; mkdir -p x/y; echo >x/y/z; chmod +x deep/b"),
    "swaps": ("ln -s a l", "rm -r deep a l other; echo >deep; mkdir a l; echo >a/x; echo >l/y; ln -s a other"),
    "names": ("echo >' x '; echo >'a\nb'; echo >:c", "rm :c; echo 2 >' x '; echo 2 >'a\nb'; echo >-; echo >'\"\\\té'"),
    "moves": ("echo 1 >old", "mv old new; mv deep deeper; git mv a b; mv ten eleven; echo 11 >>eleven"),
    "staged work that it commits": ("echo 1 >a; git add a; echo 2 >a; echo >n", "echo >m; git add .; git commit -m 1"),
    "staged work that it discards": ("echo 1 >a; git add a; echo 2 >a", "git reset --hard; git gc --prune=now"),
    "amend": ("echo 1 >a; git commit -am 1", "echo 2 >a; git commit -a --amend -m 2"),
    "reset": ("echo 1 >a; git commit -am 1", "git reset --hard @^"),
    "rebase": (RIVAL, "git rebase -X theirs rival"),
    "new branch": ("", "echo 1 >a; git commit -am 1; git switch -c b; echo 2 >a; git commit -am 2"),
    "detaching": (RIVAL, "git switch --detach rival; git commit --allow-empty -m 1"),
    "detached": ("git switch --detach", "echo 1 >a; git commit -am 1"),
    "half a merge": (RIVAL, "git merge rival"),
    "half a rebase": (RIVAL, "git rebase rival"),
    "half a pick": (RIVAL, "git cherry-pick rival"),
    "stashing": ("echo mine >a; echo >n", "git stash -u"),
    "first commit": ("rm -rf .git; git init -b main; git add a", "git add .; git commit -m 1; echo >n"),
    "a pull": (REMOTE + "git clone -b main ../remote ../c; cd ../c; echo 1 >a; git commit -am 1; git push",
               "git pull origin main; echo >n; git add n; git commit -m n"),
    "private file": ("chmod 600 a", "echo 2 >a"),
    "CRLF by git": ("git config core.autocrlf true; rm a; git checkout a", "printf 'b\\r\\n' >>a"),
    "CRLF by an editor": ("git config core.autocrlf input; printf 'a\\r\\n' >a", "printf 'b\\r\\n' >>a"),
    "attributes": ("", "echo 'a eol=crlf' >.gitattributes; printf 'b\\r\\n' >a"),
    "filter": ("git config filter.f.clean rev; git config filter.f.smudge rev; echo 'n filter=f' >.gitattributes;"
               "echo abc >n", "echo def >n"),
    "sparse": ("git switch -c b; echo 1 >other/c; git commit -am 1; git switch main; git sparse-checkout set deep",
               "git merge b; mkdir other; echo >other/new"),
}  # fmt: skip


@pytest.mark.parametrize("story", ROUND_TRIPS)
async def test_it_goes_back_exactly_and_forth_again(repo, story):
    await repo.sh(ROUND_TRIPS[story][0])
    before = await repo.state()
    await repo.turn(ROUND_TRIPS[story][1])
    assert (after := await repo.state()) != before
    await repo.undo()
    assert await repo.state() == before
    await repo.undo()
    assert await repo.state() == after
    assert await repo.sh("git fsck --no-dangling 2>&1 | grep -v notice") == ""


async def test_random_turns_go_back_around_a_persons_work(repo):
    chance, paths = random.Random(3), ["p", "q", "p/x", "p/y/z", "q/x", "a", "deep", "deep/b"]

    def line():
        path = chance.choice(paths)
        clear = f"rm -rf {path}; mkdir -p $(dirname {path});"
        files = [f"{clear} echo {chance.random()} >{path}"] * 3 + [f"{clear} ln -s nowhere {path}", f"rm -rf {path}"]
        gits = ["git add -A", f"git add {path}", "git commit -m x", "git commit --amend -m y", "git reset"]
        return chance.choice([*files, f"[ -f {path} ] && chmod +x {path}", *gits])

    for number in range(4):
        await repo.sh("; ".join(line() for _ in range(3)))
        before = await repo.state()
        await repo.turn("; ".join(line() for _ in range(6)) + f"; echo >new{number}")
        await repo.sh("echo >mine")
        await repo.undo()
        await repo.sh("rm mine || echo >lost")
        assert await repo.state() == before


async def test_later_edits_and_commits_stay(repo):
    await repo.turn("sed -i s/^2/two/ ten; echo >new; git add .; git commit -m Turn")
    await repo.sh("echo 1 >a; git commit -am Mine --author 'Ann <a@example.com>'; echo 11 >>ten; echo 2 >a; git add a")
    shown = await repo.undo()
    assert "Later edits are kept in `ten`" in shown
    assert await repo.sh("git log --format='%s %an'; git status --short") == "Mine Ann\nWork Sample\nM  a\n M ten"
    assert (repo.path / "ten").read_text() == TEN + "11\n"


async def test_what_a_person_staged_since_no_longer_holds_the_turn(repo):
    await repo.turn("sed -i s/^2/two/ ten; echo >new")
    await repo.sh("echo 11 >>ten; git add .")
    await repo.undo()
    assert await repo.sh("git status --short; git show :ten") == f"M  ten\n{TEN}11"


@pytest.mark.parametrize(
    ("turn", "since", "named"),
    [
        ("echo 1 >a; echo 1 >ten", "echo 2 >a", "overlap with it in `a`"),
        ("echo 1 >new", "echo 2 >>new", "overlap with it in `new`"),
        ("rm a", "mkdir a; echo >a/x", "overlap with it in `a/x`"),
        ("rm a; mkdir a; echo >a/x", "echo >a/x.log", "overlap with it in `a/x.log`"),
        ("rm -r deep", "echo deep >>.gitignore; ln -s other deep", "overlap with it in `deep`"),
        ("echo 1 >a; git commit -am 1", "git update-index --assume-unchanged a; echo 2 >a", "more in `a` than git"),
        ("echo 1 >a", "git switch -c b", "branch has changed since"),
        ("echo 1 >a; git commit -am 1", "git bisect start", "A bisect is under way"),
        ("git commit --amend -m 2", "git reflog expire --expire=all --all; git gc --prune=now", "since deleted"),
    ],
)
async def test_what_stands_in_the_way_is_named_and_nothing_changes(repo, turn, since, named):
    await repo.turn(turn)
    await repo.sh(since)
    before = await repo.state()
    assert named in " ".join((await repo.plan()).obstacles)
    assert await repo.state() == before


async def test_what_a_filter_strips_is_not_lost(repo):
    await repo.sh("git config filter.f.clean 'grep -v output'; echo 'a filter=f' >.gitattributes; echo output >>a")
    await repo.turn("echo b >>a")
    assert "more in `a` than git sees" in (await repo.plan()).obstacles[0]


@pytest.mark.parametrize(
    ("turn", "path"),
    [
        (": >.gitignore; echo 1 >>.env", ".env"),
        ("git add -f .env; git commit -m Oops", ".env"),
        ("mv .env settings", "settings"),
        ("rm .git/info/exclude; echo >>notes", "notes"),
        ("echo draft >>.gitignore; echo 2 >>draft", "draft"),
        ("echo >>big; git add big", "big"),
        ("rm -rf inner/.git", "inner/a"),
        ("git config --unset core.excludesFile; echo >>private; rm ten", "private"),
        ("git update-index --no-assume-unchanged ten; git commit -am All", "ten"),
    ],
)
async def test_what_no_snapshot_held_is_never_deleted(repo, turn, path):
    await repo.sh("mkdir .git/info; echo notes >.git/info/exclude; for f in .env notes draft; do echo $f >$f; done")
    hide = {
        "big": "truncate -s 9M big",
        "inner/a": "git clone . inner",
        "private": "echo private | tee private >../rules; git config core.excludesFile ../rules",
        "ten": "git update-index --assume-unchanged ten; echo mine >ten",
    }
    await repo.sh(hide.get(path, ""))
    await repo.turn(f"{turn}; echo 2 >a")
    content = (repo.path / path).read_bytes()
    assert (
        f"`{path.partition('/')[0]}`" in (await repo.undo()).partition("left as they are" if "/" in path else "Left")[2]
    )
    assert ((repo.path / path).read_bytes(), (repo.path / "a").read_text()) == (content, "a\n")
    await repo.undo()
    assert (repo.path / path).read_bytes() == content


async def test_untracked_files_stay_if_the_start_was_too_big_to_hold_them(repo, monkeypatch):
    monkeypatch.setattr("gateway.projects.changes.snapshots.MAX_UNTRACKED_FILES", 1)
    await repo.sh("echo >1; echo >2")
    before = await repo.state()
    await repo.turn("echo 2 >a; git add .; git commit -m All")
    assert "Untracked files may be left" in await repo.undo()
    assert await repo.state() == before


@pytest.mark.parametrize(
    ("push", "pushes"),
    [
        ("git push origin HEAD:elsewhere", "no"),
        ("git push ../remote HEAD:elsewhere", "no"),
        ("git push ../remote main; mv ../remote ../away", "maybe"),
        (
            "git config --unset remote.origin.fetch; git push -u origin main;"
            " git branch -rd origin/main; mv ../remote ../away",
            "no",
        ),
    ],
)
async def test_pushed_commits_stay_and_only_the_files_go_back(repo, push, pushes):
    await repo.sh(REMOTE + "echo mine >draft")
    before = files_of(repo.path)
    await repo.turn(f"echo 1 >a; git add .; git commit -m Turn; {push}")
    assert ("may have been pushed" if "away" in push else "that were pushed stay") in await repo.undo(pushes)
    assert (files_of(repo.path), await repo.sh("git log -1 --format=%s; git status -s")) == (before, "Turn\n M a")


async def test_commits_after_the_last_push_go(repo):
    await repo.sh(REMOTE)
    await repo.turn("echo 1 >a; git commit -am Pushed; git push origin main; echo >n; git add n; git commit -m Late")
    assert "Commits removed: “Late”" in await repo.undo("maybe")
    assert await repo.sh("git log -1 --format=%s; git status -s; cat a") == "Pushed\n M a\na"


async def test_commits_that_later_ones_depend_on_stay(repo):
    await repo.turn("echo 1 >a; git commit -am Turn")
    await repo.sh("git switch -c side; echo 2 >ten; git commit -am Side; git switch main; git merge --no-ff side")
    assert "later ones depend on them" in await repo.undo()
    assert await repo.sh("cat a ten; git rev-list --count @; git status -s") == "a\n2\n4\n M a"


async def test_a_stash_that_it_popped_comes_back(repo):
    await repo.sh("echo mine >a; git stash -m Mine")
    await repo.turn("git stash pop")
    await repo.undo()
    assert await repo.sh("cat a; git stash pop -q; cat a") == "a\nmine"


async def test_a_submodule_goes_back_with_its_parent(repo):
    await repo.sh('git -c protocol.file.allow=always submodule add "$PWD" lib; git commit -m lib; echo mine >lib/ten')
    before = await repo.state(".", "lib")
    await repo.turn("cd lib; echo 1 >a; git commit -am 1; echo >new; cd ..; git commit -am Bump")
    await repo.undo()
    assert await repo.state(".", "lib") == before


async def test_what_changed_while_another_session_worked_is_in_doubt(repo, site, marks):
    other = Folder(repo.path, marks, Direct(site), "other")
    await repo.begin()
    await repo.sh("echo 1 >a")
    await other.turn("echo >theirs")
    await repo.end()
    assert (await repo.plan()).doubts == [
        "Another session was at work when these changed, so they may be its: `theirs`."
    ]


@pytest.fixture
async def builder(ops, site, marks):
    await make(ops, "ai-dev", "web")
    return Folder(site.builders / NAME, marks, Direct(site))


EVERYWHERE = "for r in ai-dev web; do echo 1 >$r/README.md; git -C $r commit -am 1; done; echo >notes; rm plan"


async def test_a_builder_goes_back_as_a_whole_or_not_at_all(builder):
    await builder.sh("echo mine >plan")
    before = await builder.state("ai-dev", "web")
    await builder.turn(EVERYWHERE)
    after = await builder.state("ai-dev", "web")
    await builder.sh('touch "$(git -C web rev-parse --git-dir)/index.lock"')
    outcome = await builder.undos.plan(builder.session, "locked", builder.last, "no", (await builder.plan()).version)
    assert "index.lock" in outcome.failure
    assert await builder.state("ai-dev", "web") == after

    await builder.sh('rm "$(git -C web rev-parse --git-dir)/index.lock"; git init aaa')
    assert "`aaa` is left as it is" in await builder.undo()
    assert await builder.state("ai-dev", "web") == before


async def test_a_worktree_that_lost_its_git_is_not_taken_for_new_files(builder):
    await builder.turn("rm web/.git")
    assert (await builder.plan()).obstacles == ["`web` is gone, and no snapshot can bring back a repository."]


KILLER = """#!/bin/sh
case "${{0##*/}} $*" in git*update-ref* | git*ref\\ -m* | git*index-info* | [!g]*) ;; *) exec {real} "$@" ;; esac
{real} "$@" || exit
[ -e "{journal}/begun" ] && ! grep -qxF -- "$0 $*" {seen} || exit 0
echo "$0 $*" >>{seen} && kill -KILL 0
"""


def put_first_on_the_path(monkeypatch, site, folder, programs):
    """Scripts then run in a session of their own, so that such a program can kill them."""
    for name, text in programs.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)

    async def run(place, script):
        command, path = ["sh", "-c", script.source, "sh", *script.arguments], f"{folder}:{os.environ['PATH']}"
        options = {"cwd": place, "env": {"PATH": path}, "input": script.input, "start_new_session": True}
        ran = await asyncio.to_thread(subprocess.run, command, capture_output=True, **options)
        assert ran.returncode in (0, -signal.SIGKILL), ran.stderr
        return Ran(ran.returncode, ran.stdout, "")

    monkeypatch.setattr(site, "run", run)


def after_moving_a_file(line):
    return {"mv": f'#!/bin/sh\n{shutil.which("mv")} "$@"\ncase $* in */files/*) {line} ;; esac\n'}


@pytest.mark.parametrize(
    ("meanwhile", "cause"),
    [("git push origin main", "pushed since"), ("echo >mine; git add mine; git commit -m Mine", "moved since")],
)
async def test_it_turns_back_if_the_commits_were_used_while_it_was_cut_off(repo, site, tmp_path, meanwhile, cause):
    await repo.sh(REMOTE)
    await repo.turn("echo 1 >a; git commit -am Turn")
    undo = partial(repo.undos.plan, repo.session, "killed", repo.last, "no", (await repo.plan()).version)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ScriptFailed):
        put_first_on_the_path(patch, site, tmp_path, after_moving_a_file("kill -KILL 0"))
        await undo()
    head = await repo.sh(f"({meanwhile}) >/dev/null; git rev-parse @")
    assert cause in (await undo()).failure
    assert await repo.sh("git rev-parse @; git status --short --ignored; cat a") == f"{head}\n1"


async def test_it_waits_for_a_lock_that_is_held_for_a_moment(repo, site, tmp_path, monkeypatch):
    await repo.turn("echo 1 >a; git commit -am Turn")
    version = (await repo.plan()).version
    programs = after_moving_a_file(": >.git/index.lock") | {"sleep": "#!/bin/sh\nrm .git/index.lock\n"}
    put_first_on_the_path(monkeypatch, site, tmp_path, programs)
    assert (await repo.undos.plan(repo.session, "locked", repo.last, "no", version)).is_done
    assert await repo.sh("git status --short; cat a") == "a"


async def test_a_file_saved_while_others_are_put_back_is_left(repo, site, tmp_path, monkeypatch):
    await repo.turn("echo 1 | tee a deep/b other/c")
    version = (await repo.plan()).version
    put_first_on_the_path(monkeypatch, site, tmp_path, after_moving_a_file("echo mine >other/c"))
    assert "`other/c`" in (await repo.undos.plan(repo.session, "raced", repo.last, "no", version)).kept[0]
    assert await repo.sh("cat a deep/b other/c") == "a\nb\nmine"


async def test_killed_after_every_step_it_still_finishes_and_spares_an_edit_made_meanwhile(repo, site, tmp_path):
    await repo.sh("echo mine >draft")
    before = await repo.state()
    await repo.turn("echo 1 >a; git commit -am 1; git switch -c b; rm draft; mkdir draft; echo >draft/x; echo 1 >late")
    version, seen = (await repo.plan()).version, tmp_path / "seen"
    journal = repo.path / ".git/patchbay/killed.undo"
    names = ("git", "cp", "mv", "rmdir")
    killers = {name: KILLER.format(real=shutil.which(name), journal=journal, seen=seen) for name in names}

    kills, outcome = 0, None
    with pytest.MonkeyPatch.context() as patch:
        put_first_on_the_path(patch, site, tmp_path, killers)
        while not outcome:
            try:
                outcome = await repo.undos.plan(repo.session, "killed", repo.last, "no", version)
            except ScriptFailed:
                if (kills := kills + 1) == 1:
                    await repo.sh("echo edited >late")
    assert outcome.is_done
    assert kills > 6
    assert outcome.kept == ["Left as they are, since they were edited during the undo: `late`"]
    assert await repo.sh("cat late; rm late") == "edited"
    assert await repo.state() == before
