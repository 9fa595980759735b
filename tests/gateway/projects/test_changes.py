"""What a turn changed, what differs from the merge base, and patches that real git applies."""

import pytest

from bindings.sessions import Session
from gateway.contracts.agent import FileChange
from gateway.contracts.errors import Refused
from gateway.web.reading import _compare
from tests.gateway.projects.test_scripts import NAME, make
from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.workspace import commit, git, write

BEFORE = {
    "ends.txt": b"one\ntwo\n",
    "last.txt": b"one\ntwo",
    'a "quoted" \\ name': b"one\n",
    "tab\tand\nbreak ": b"one\n",
    "é.txt": b"caf\xe9\n\x0c\rpage\n",
    "gone.txt": b"one\n",
}
AFTER = {name: content + b"more\xe8" for name, content in BEFORE.items()}
AFTER |= {"ends.txt": b"one\r\ntwo\r\n", "gone.txt": None, "deep/new file": b"-- a\n++ b\n"}


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).unlink() if content is None else (folder / name).write_bytes(content)


def contents(folder):
    return {name: (folder / name).read_bytes() if (folder / name).exists() else None for name in AFTER}


def apply(folder, patch):
    (file := folder.parent / "downloaded.diff").write_bytes(patch)
    git(folder, "apply", file)


def counted(changes):
    return {file.path: (file.added, file.removed) for file in changes.files}


@pytest.fixture
def clone(site, tmp_path):
    put(site.repos / "web", BEFORE)
    commit(site.repos / "web", {})
    git(site.repos / "web", "push")
    git(tmp_path, "clone", site.remotes / "web.git", "clone")
    return tmp_path / "clone"


@pytest.mark.usefixtures("plain_shell")
async def test_every_row_has_a_patch_that_applies(terminal, site, clone):
    await terminal.ask("!builder start 13 --idle")
    folder = site.builders / "0013-market-maker"
    put(folder / "web", AFTER | {"picture": b"\0", "empty": b""})
    (folder / "web/README.md").chmod(0o755)
    write(folder, {"README.md": "beside the worktrees\n", "node_modules/x": ""})
    git(folder / "web", "config", "diff.context", "0")

    documents = {row.document.name: row.document for row in (await terminal.ask("!files 13")).rows}
    assert set(documents) == {"README.md", *(f"web/{name}" for name in [*AFTER, "picture", "empty", "README.md"])}
    cards = {name: await terminal.ask(f"!{document.patch}") for name, document in documents.items()}
    for name in AFTER:
        apply(clone, cards[f"web/{name}"].files[0].content)
    assert contents(clone) == AFTER
    said = [cards[f"web/{name}"].text.partition(".")[0] for name in ("ends.txt", "picture", "empty", "README.md")]
    assert said == [
        "Only its line ends changed",
        "It changed, but is not text",
        "It is a new, empty file",
        "It became executable",
    ]
    for name, content in (("README.md", b"beside the worktrees\n"), ("web/é.txt", AFTER["é.txt"])):
        assert (await terminal.ask(f"!{documents[name].read}")).files[0].content == content

    git(clone, "stash", "--include-untracked")
    whole = await terminal.ask("!diff 13")
    apply(clone, whole.files[0].content)
    assert (contents(clone), whole.footer) == (AFTER, "The patch leaves out 1 binary file.")


def test_two_sides_of_any_document_make_a_patch_that_applies(clone):
    for name, content in AFTER.items():
        apply(clone, _compare(name, BEFORE.get(name), content))
    assert contents(clone) == AFTER


async def test_a_mark_belongs_to_one_turn_and_only_unseen_files_are_the_agents_word(ops, marks, site):
    await make(ops, "web")
    folder = site.builders / NAME
    session = Session(key="s", agent="", folder=str(folder))
    write(folder, {"web/earlier": "1\n", "plan.md": "1\n"})
    (folder / "web/data set").write_bytes(b"x\n" * 5_000_000)
    await marks.mark(session, "first")
    reported = [FileChange(path="web/earlier", added=9)]
    assert counted(await marks.since_mark(session, "first", reported)) == {}
    assert counted(await marks.since_mark(session, "second", reported)) == {"web/earlier": (9, 0)}
    kept = (site.repos / "web/.git").glob("worktrees/*/patchbay/**/*")
    assert sum(path.stat().st_size for path in kept if path.is_file()) < 5000

    write(
        folder, {"web/earlier": "1\n2\n", "plan.md": "2\n", "web/build/ignored": "1\n", "web/data set": "x" * 9_000_000}
    )
    await marks.mark(session, "first")
    paths = ("web/earlier", "plan.md", "web/build/ignored", "web/README.md", "web/deleted again", str(site.list))
    files = await marks.since_mark(session, "first", [FileChange(path=path, added=9) for path in paths])
    unseen = {"web/build/ignored": (9, 0), str(site.list): (9, 0)}
    assert counted(files) == {"web/earlier": (1, 0), "web/data set": (0, 0), "plan.md": (1, 1)} | unseen


async def test_a_repository_with_very_many_untracked_files_is_not_copied(marks, site, monkeypatch):
    monkeypatch.setattr("gateway.projects.changes.snapshots.MAX_UNTRACKED_FILES", 2000)
    session = Session(key="s", agent="", folder=str(site.root))
    write(site.repos / "web", {f"cache/{number}": str(number) for number in range(2001)})
    await marks.mark(session, "first")
    assert len(list((site.repos / "web/.git/patchbay/objects").glob("*/*"))) == 1  # a commit of what git has already

    write(site.repos, {"web/edited": "1\n", "ai-dev/by the shell": "1\n"})
    files = await marks.since_mark(session, "first", [FileChange(path="repos/web/edited", added=1)])
    assert counted(files) == {"repos/web/edited": (1, 0), "repos/ai-dev/by the shell": (1, 0)}


async def test_outside_git_the_advice_leads_to_a_diff(diffs, tmp_path):
    with pytest.raises(Refused, match=r"is not in a git repository\. Have the agent run `git init`"):
        await diffs.changes(str(tmp_path))
    git(tmp_path, "init")
    commit(tmp_path, {"old": "1\n"})
    write(tmp_path, {"new": "1\n"})
    assert counted(await diffs.changes(str(tmp_path))) == {"new": (1, 0)}


async def answer_to(terminal, prefix, command):
    answers = len(terminal.cards("answer"))
    await terminal.send(f"{prefix}{script({'tools': [bash(command)]}, {'text': 'Done.'})}")
    return (await eventually(lambda: terminal.cards("answer")[answers:]))[0]


async def test_the_footer_and_changes_have_what_the_shell_did_in_that_turn(terminal, site):
    await terminal.ask("!builder start 12 --idle")
    first = await answer_to(
        terminal, "!to 12 ", "seq 3 > ai-dev/a; seq 2 > notes; cd ai-dev; git add a; git commit -m a"
    )
    assert first.footer.startswith("2 files +5 −0")
    write(site.builders, {"0012-slack-gateway/ai-dev/by hand": "1\n"})
    assert "by hand" not in await terminal.say("!changes 12")
    assert "file" not in (await answer_to(terminal, "!to 12 ", "true")).footer
    assert "No files changed where git can see" in await terminal.say("!changes 12")

    at_the_root = await answer_to(terminal, "", "seq 4 > todo; seq 2 >> repos/web/README.md")
    assert at_the_root.footer.startswith("2 files +6 −0")
    assert "`todo` +4 −0\n`repos/web/README.md` +2 −0" in await terminal.say("!changes")


async def test_what_is_too_big_to_snapshot_is_said_where_it_matters(terminal, site, monkeypatch):
    await terminal.ask("!builder start 12 --idle")
    assert (
        "snapshot" not in (await answer_to(terminal, "!to 12 ", "truncate -s 9M ai-dev/data; seq 2 >ai-dev/a")).footer
    )
    assert "`ai-dev/data` is untracked and over 8 MB" in (await terminal.ask("!diff 12")).footer
    assert (await terminal.ask("!diff 12 ai-dev/a")).footer == ""

    monkeypatch.setattr("gateway.projects.changes.snapshots.MAX_UNTRACKED_FILES", 2)
    said = "`ai-dev` is too big to snapshot, so changes there are as the agent reports"
    assert (await answer_to(terminal, "!to 12 ", "seq 2 >ai-dev/b")).footer.endswith(said)
    assert said in await terminal.say("!changes 12")
    for command in ("!diff 12", "!files 12"):
        assert "`ai-dev` is too big to snapshot, with over 2 untracked files" in await terminal.say(command)
    assert "snapshot" not in (await terminal.ask("a turn that touches nothing")).footer


async def test_a_folder_that_is_too_slow_is_said_to_be_and_holds_up_only_one_prompt(terminal, site, monkeypatch):
    for module in ("orchestrator", "changes.footprints"):
        monkeypatch.setattr(f"gateway.projects.{module}.TURN_TIME", 1)
    git(site.root, "config", "filter.slow.clean", "echo >>.git/waits; sleep 600")
    write(site.root, {".git/info/attributes": "slow filter=slow\n", "slow": "1\n"})
    for _ in range(2):
        assert "too slow to snapshot" in (await answer_to(terminal, "", "true")).footer
    assert (site.root / ".git/waits").read_text() == "\n"
