"""People's files on the agent's disk. The script runs in a plain `sh`, and the agent is in memory."""

import os
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from bindings.sessions import Session
from bindings.store import DAY
from gateway.contracts.cards import File
from gateway.contracts.channel import Attachment
from gateway.contracts.errors import Refused, Unavailable
from gateway.projects.transfer import uploads as module
from gateway.projects.transfer.uploads import FOLDER, PIECE, Uploads, names_on_disk
from gateway.sessions.history import History
from tests.gateway.projects.test_scripts import KEPT, NAME, make
from tests.support.memory import Memory
from tests.support.workspace import commit, git, write

ZIP = b"PK\x03\x04\0\0\xff" + bytes(range(256))


@pytest.fixture
async def memory(start, site):
    memory = Memory()
    memory.agent.workspace = SimpleNamespace(run=site.run, glance=nothing)
    memory.channel.download = contents
    return await start(memory, workspace=str(site.root))


async def nothing(*_):
    return ""


async def contents(attachment, _):
    return bytes.fromhex(attachment.ref)


def sent(name, content):
    return (Attachment(name=name, mime="application/octet-stream", ref=content.hex()),)


@pytest.fixture
def save(memory, site):
    async def save(files, folder=site.root, prompt="1"):
        session = Session(key="s", agent="memory", folder=str(folder))
        files = [File(name=name, mime="", content=content) for name, content in files]
        return [Path(path) for path in await memory.parts[Uploads].save(session, prompt, files)]

    return save


def saved(folder):
    return sorted(path.name for path in (folder / FOLDER).glob("*/*") if path.name != ".ignore")


def test_names_are_plain_and_distinct():
    names = {
        "my report (1).docx": "my_report_1.docx",
        "../../etc/passwd": "etc_passwd",
        "..": "file",
        "": "file-2",
        "🎉.png": "file.png",
        ".git": "git",
        ".gitignore": "gitignore",
        "-rf": "rf",
        "two\nlines\0$(x)`y`.log": "two_lines_x_y.log",
        "a.tar.gz": "a.tar.gz",
        "A.tar.gz": "A-2.tar.gz",
        "cafe\u0301 हिंदी.txt": "café_हिंदी.txt",
        "漢" * 200 + ".txt": "漢" * 40 + ".txt",
    }
    assert names_on_disk(list(names)) == list(names.values())


async def test_any_file_is_saved_exactly_and_git_sees_none(save, site):
    commit(site.root, {".gitignore": "repos/\n!*.log\n!.patchbay/**\n"})
    files = [
        ("a.zip", ZIP),
        ("a.zip", os.urandom(2 * PIECE + 1)),
        ("e", b""),
        (".gitignore", b"!*"),
        ("é.log", b"\xe9"),
    ]
    paths = await save(files)
    assert [path.read_bytes() for path in paths] == [content for _, content in files]
    assert git(site.root, "status", "--short", "--untracked-files=all") == ""


async def test_saving_again_after_a_kill_leaves_each_file_once(save, memory, site):
    async def cut_off(folder, script):
        if script.arguments[0] == "name":
            raise Unavailable("Gone.")
        return await site.run(folder, script)

    files = [("big", os.urandom(PIECE + 1))]
    memory.agent.workspace.run = cut_off
    with pytest.raises(Unavailable):
        await save(files)
    assert "big" not in saved(site.root)
    memory.agent.workspace.run = site.run
    [path] = await save(files)
    assert (await save(files), path.read_bytes(), saved(site.root)) == ([path], files[0][1], ["big"])


async def test_a_planted_link_leads_no_write_or_deletion_elsewhere(save, site, tmp_path):
    write(outside := tmp_path / "outside", mine := {"uploads/20200101-aa/mine": "mine", "20200101-aa/mine": "mine"})
    [path] = await save([("a.zip", ZIP)])
    for planted, target in ((path, outside), (path, outside / "new"), (path.parents[1] / ".gitignore", outside / "x")):
        planted.unlink()
        planted.symlink_to(target)
        await save([("a.zip", ZIP)])
        assert not planted.is_symlink()
    for folder in path.parents[:3]:
        folder.rename(tmp_path / folder.name)
        folder.symlink_to(outside)
        with pytest.raises(Refused, match="is a link"):
            await save([("a.zip", ZIP)])
    assert {str(each.relative_to(outside)) for each in outside.rglob("*") if each.is_file()} == set(mine)


async def test_they_expire_though_nothing_more_is_sent_and_after_an_outage(save, memory, site, store, monkeypatch):
    uploads, now, web = memory.parts[Uploads], time.time(), site.repos / "web"

    def days_later(days):
        clock = SimpleNamespace(time=lambda: now + days * DAY, strftime=time.strftime, gmtime=time.gmtime)
        monkeypatch.setattr(module, "time", clock)

    async def away(*_):
        raise Unavailable("Away.")

    await save([("old", ZIP)])
    await save([("old", ZIP)], web)
    web.rename(site.repos / "moved")
    memory.agent.check_folder = there
    days_later(13.9)
    await save([("new", ZIP)], prompt="2")
    assert 0 < await uploads.expire_due() <= 1.1 * DAY
    days_later(15)
    memory.agent.workspace.run = away
    assert (await uploads.expire_due(), saved(site.root)) == (module.RETRY_AFTER, ["new", "old"])
    memory.agent.workspace.run = site.run
    await uploads.expire_due()
    assert (saved(site.root), await store.redis.zcard("uploads")) == (["new"], 1)


async def there(folder):
    if not Path(folder).is_dir():
        raise Refused("No such folder.")
    return folder


async def test_the_oldest_make_room(save, site, monkeypatch):
    monkeypatch.setattr(module, "MAX_BYTES_IN_A_FOLDER", 150 * 1024)
    for age, name in enumerate("abcd"):
        [path] = await save([(name, os.urandom(100_000))], prompt=name)
        os.utime(path.parent, (age, age))
    assert saved(site.root) == ["b", "c", "d"]


async def test_they_are_in_no_diff_and_neither_stop_nor_litter_a_cleanup(save, ops, marks, site):
    await make(ops, "web")
    folder = site.builders / NAME
    session = Session(key="s", agent="memory", folder=str(folder), kind="builder")
    await marks.mark(session, "turn")
    for place in (folder, folder / "web"):
        [path] = await save([("a.zip", ZIP)], place)
        git(path.parent, "init", "unpacked")
        commit(path.parent / "unpacked", {"a": "a"})
    assert list((await marks.since_mark(session, "turn", ())).files) == []

    write(folder, {".patchbay/notes": "the agent's own"})
    assert (await ops.foresee_removal(NAME, by_task=False)).losses
    (folder / ".patchbay/notes").unlink()
    removal = await ops.remove(NAME, "0012", [], KEPT, by_task=False)
    assert (removal.losses, removal.kept, removal.rebuilt, site.built()) == ([], [], [], [])


async def test_a_queued_prompt_keeps_its_file_through_an_edit_and_people_see_only_their_words(
    memory, channel, site, store
):
    await memory.keep_busy()
    await memory.say("unpack", attachments=sent("a.zip", ZIP), id="m")
    await channel.shows("Queued")
    await memory.say("list", id="m", change="edited")
    memory.agent.finish("Done.")
    await channel.shows("Echo: list")
    await memory.drained()

    [path] = (site.root / FOLDER).glob("*/a.zip")
    assert memory.agent.prompts[1].startswith("list\n\n[FILES]")
    assert f"`{path}`" in memory.agent.prompts[1]
    (key,) = await store.redis.keys("history:*")
    assert [turn.prompt for turn in await memory.parts[History].turns(key.partition(":")[2])] == ["wait", "list"]


async def test_a_failure_to_save_is_said(memory, channel, site):
    write(site.root, {".patchbay": "a file"})
    await memory.say("unpack", attachments=sent("a.zip", ZIP))
    failure = (await channel.shows("`a.zip` could not be saved")).card.text
    assert (".patchbay" in failure, "sent nothing" in failure, memory.agent.prompts) == (True, True, [])

    await memory.say("read", attachments=sent("a.txt", b"all of it"))
    await channel.shows("`a.txt` could not be saved")
    await channel.shows("Echo: read")
    assert "all of it" in memory.agent.prompts[0]


async def test_a_prompt_without_files_saves_nothing(memory, channel, site, store):
    await memory.say("hello")
    await channel.shows("Echo: hello")
    assert memory.agent.prompts == ["hello"]
    assert ((site.root / ".patchbay").exists(), await store.redis.exists("uploads")) == (False, 0)
