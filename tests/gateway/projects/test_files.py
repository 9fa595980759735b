"""Files that leave a session's folder: those that an answer links to, `!file`, and `!diff` on an image."""

import asyncio
import gzip
import io
import os
import tarfile
import time
import zipfile

import pytest

from adapters.opencode.workspace import OpenCodeWorkspace
from bindings.sessions import Session
from gateway.contracts.errors import Unavailable
from gateway.contracts.settings import Settings
from gateway.projects.transfer.sharing import Sharing
from gateway.toolkit.file_links import HOW_TO_SEND
from gateway.toolkit.masking import Masker
from tests.gateway.projects.conftest import Direct
from tests.gateway.projects.test_scripts import NAME, make
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.pictures import PNG, WRITE_PNG
from tests.support.workspace import commit, git, write

SECRET = "correct-horse-battery"


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def tarred(name):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo(name))
    return packed.getvalue()


@pytest.fixture
async def folder(ops, site):
    await make(ops, "web")
    return site.builders / NAME


@pytest.fixture
def fetch(site, folder):
    sharing = Sharing(Settings(limits={"attachment_mb": 1, "attachments": 3}), Masker([SECRET]), Direct(site))
    session = Session(key="s", agent="", folder=str(folder))

    async def fetch(*paths):
        """By real path, the file or else why not."""
        found = await sharing.read(session, await sharing.look(session, paths))
        return {each.asked: each.file or each.obstacle for each in found}

    return fetch


async def test_nothing_leaves_that_is_outside_hidden_or_secret(fetch, folder, site, tmp_path):
    write(tmp_path, {"private": "1", "deep/private": "1"})
    write(site.repos / "web", {".worktreeinclude": "local.*\n", "build/local.json": "1", "local.ini": "1"})
    write(folder / "web", {"local.ini": "1"})  # git does not ignore this one
    secrets = (
        "id_rsa",
        "tls/server.KEY",
        "prod.env",
        "credentials.json",
        "a-service-account.json",
        "secrets/db",
        ".env",
    )
    write(folder / "web", dict.fromkeys([*secrets, ".notes", ".cache/a.png", "plain", "build/local.json"], "1"))
    links = {"out": tmp_path / "private", "door": tmp_path / "deep", "in": "id_rsa", "dot": ".notes", ".alias": "plain"}
    for name, target in links.items():
        (folder / "web" / name).symlink_to(target)
    (folder / "web/hard").hardlink_to(tmp_path / "deep/private")
    os.mkfifo(folder / "web/pipe")
    write(folder.with_name(f"{NAME}-2"), {"neighbour": "1"})
    expected = {
        "outside": ["web/out", "door/private", f"../{NAME}-2/neighbour", "web/door/../private", f"{tmp_path}/private"],
        "may hold secrets": [*secrets, "in"],
        "dot file": [".notes", ".cache/a.png", "dot", ".alias", f"{folder}/web/.alias", "web/.git"],
        ".worktreeinclude": ["build/local.json", "local.ini"],
        "hard link": ["hard"],
        "not an ordinary file": ["pipe"],
        "is a folder": ["web", "."],
    }
    got = await fetch(*(path for paths in expected.values() for path in paths))
    assert {why: [path for path in paths if why in str(got[path])] for why, paths in expected.items()} == expected


async def test_a_file_arrives_as_it_is_under_any_name(fetch, folder):
    files = {"-n $(x) 'é'\t*.png": PNG, "build/secrets.py": b"\xe9\r\n", "a.ts": b"text"}
    put(folder / "web", files)
    (folder / "latest").symlink_to("web/build")
    got = await fetch("-n $(x) 'é'\t*.png", "latest/secrets.py", f"{folder}/web/a.ts", "missing")
    assert [file.content for file in got.values()] == list(files.values())
    assert [file.mime for file in got.values()] == ["image/png", "text/plain", "text/plain"]


async def test_text_is_masked_and_other_files_with_a_secret_stay(fetch, folder):
    texts = {encoding: f"café {SECRET}".encode(encoding) for encoding in ("utf-8", "latin-1")}
    binaries = {
        "a.sqlite": b"\0\xff" + SECRET.encode(),
        "a.pdf": b"%PDF-1.4 ghp_" + b"a" * 30,
        "wide": SECRET.encode("utf-16"),
        "across.bin": b"\0" + b"\xff" * (2**17 - 9) + SECRET.encode(),
        "a.docx": zipped({"word/document.xml": SECRET * 9}),
        "a.zip": zipped({"app/.env": "A=1"}),
        "a.gz": gzip.compress(SECRET.encode() * 9),
        "a.tgz": tarred("home/id_ed25519"),
    }
    put(folder, texts | binaries | {"site.zip": (clean := zipped({".gitignore": "a", ".env.example": "A="}))})
    assert {file.content.decode(name) for name, file in (await fetch(*texts)).items()} == {"café [secret]"}
    for name in binaries:
        assert "holds a secret" in (await fetch(name))[name]
    assert (await fetch("site.zip"))["site.zip"].content == clean


async def test_the_limits_are_named(fetch, folder):
    put(folder, {"over": b"x" * (2**20 + 1), "most": b"x" * (2**20 - 2), "two": b"xxx", "empty": b""})
    put(folder, dict.fromkeys("abc", b"x"))
    got = await fetch("over", "empty", "most", "two", "a", "b", "c")
    assert {name: why for name, why in got.items() if isinstance(why, str)} == {
        "over": "is over the 1 MB limit",
        "empty": "is empty",
        "two": "is past the limit of 1 MB a message",
        "c": "is past the limit of 3 files a message",
    }


async def answer_to(terminal, command, answer, to="!to 13 "):
    answers = len(terminal.cards("answer"))
    await terminal.send(to + script({"tools": [bash(command)]}, {"text": answer}))
    return (await eventually(lambda: terminal.cards("answer")[answers:], timeout=60))[0]


def names(card):
    return [file.name for file in card.files]


@pytest.fixture
async def web(terminal, site):
    commit(site.repos / "web", {"src/app.py": "1\n", "data.csv": "1\n", "totals.csv": "1\n"})
    git(site.repos / "web", "push")
    await terminal.ask("!builder start 13 --idle")
    return site.builders / "0013-market-maker/web"


async def test_an_answer_brings_images_and_what_the_agent_made(terminal, web, gateway, model):
    put(web, {"logo.png": PNG, ".shots/a.png": PNG, "mine.txt": b"1", "build/old.txt": b"1"})
    os.utime(web / "build/old.txt", (time.time() - 600,) * 2)
    work = "cd web; echo 2 | tee -a src/app.py totals.csv 'new one.py' build/out.txt .env; git add n*; git commit -m a"
    links = f"![logo](logo.png) [app.py]({web}/src/app.py#L2) [a](file://{web}/new%20one.py:1) [b](./web/build/out.txt)"
    more = "[c](totals.csv) [d](data.csv) [e](mine.txt) [f](build/old.txt) [g](.env) ![h](gone.png) ![](web/logo.png)"
    more += " ![i](.shots/a.png)"
    answer = await answer_to(terminal, work, f"{links} {more}")
    assert sorted(names(answer)) == ["logo.png", "new one.py", "out.txt", "totals.csv"]
    text, note = answer.text.split("\n\n")[-2:]
    assert text.startswith("logo (`web/logo.png`) `web/src/app.py:2` a (`web/new one.py:1`) b (`web/build/out.txt`)")
    assert "](" not in text
    assert "`web/data.csv` is not the agent's work: get it with `!file 0013-market-maker web/data.csv`." in note
    assert "`web/.env` may hold secrets." in note
    assert "`gone.png` was not found." in note
    assert note.endswith("Have the agent save its pictures in the session's folder, outside dot folders.")
    assert HOW_TO_SEND in str(model.requests[-1])

    prose = "Use on[name](event.csv) or [1, 2](both included), and [b][1].\n\n[1]: build/out.txt"
    later = await answer_to(terminal, "true", f"[a](<new one.py#L1>) [app](src/app.py)\n\n{prose}")
    assert (names(later), later.text.endswith(prose)) == (["out.txt"], True)

    session = next(event.session for event in terminal.messages.values() if event.card == answer)
    rows = (await gateway.call("GET", f"/api/v1/sessions/{session}")).json()["turns"][0]["card"]["rows"]
    assert rows[0]["document"]["name"] == "web/logo.png"
    assert (await terminal.ask(f"!{rows[0]['document']['read']}")).files[0].content == PNG
    assert "no such file" in await terminal.say(f"!linked {session} nothing 0")


async def test_an_answer_waits_for_no_file_for_long_and_without_links_for_none(terminal, monkeypatch):
    run, troubles = OpenCodeWorkspace.run, [lambda: asyncio.sleep(600), lambda: 1 / 0]

    def away():
        raise Unavailable("It is away.")

    async def troubled(self, folder, script):
        return await (troubles.pop()() if "is_copied()" in script.source else run(self, folder, script))

    troubles.append(away)
    monkeypatch.setattr(OpenCodeWorkspace, "run", troubled)
    monkeypatch.setattr("gateway.projects.transfer.linked_files.TURN_TIME", 0.5)
    await answer_to(terminal, "true", "See [this](https://example.com) and `![a](a.png)`.", to="")
    for _ in range(3):
        answer = await answer_to(terminal, "true", "![chart](a.png)", to="")
        assert answer.text == "chart (`a.png`)\n\n⚠️ The linked files could not be read. Get one with `!file PATH`."
    assert troubles == []


async def test_in_slack_the_picture_follows_the_answer(gateway, thread):
    await thread.say(script({"tools": [bash(f"{WRITE_PNG} >shot.png")]}, {"text": "Here: ![the page](shot.png)"}))
    await thread.slack.until(lambda: any(post.file for post in thread.posts), timeout=60)
    _, answer, picture = thread.posts
    assert (answer.text.partition("\n")[0], picture.file) == ("Here: the page (`shot.png`)", ("shot.png", PNG))

    assert "Only a member" in await thread.ask("!file shot.png", "UVIC")
    assert "Only an owner" in await Chat(thread.slack, "DMIA").ask("!file 13 shot.png", "UMIA")
    await thread.say("!file SHOT.png", user="UMIA")
    await thread.slack.until(lambda: sum(bool(post.file) for post in thread.posts) == 2)
    thread.slack.fault("files.getUploadURLExternal", "error", error="missing_scope")
    assert "The file could not be sent" in await thread.ask("!file shot.png")


@pytest.mark.usefixtures("plain_shell")
async def test_a_file_is_found_by_its_name(terminal, web):
    put(web, {"build/run 1/Shot.png": PNG, "a/notes.txt": b"a", "b/notes.txt": b"b", "node_modules/x/app.py": b"1"})
    for typed in ("shot.png", "“run 1/Shot.png”", "`./web/build/run 1/Shot.png`", f"{web}/build/run 1/Shot.png"):
        assert (await terminal.ask(f"!file market {typed}")).files[0].content == PNG
    for odd in ("Sam’s – plan.txt", "log 12:30"):
        put(web, {odd: b"1"})
        assert names(await terminal.ask(f"!file 13 “{odd}”")) == [odd]
    assert (await terminal.ask("!file 13 app.py:12")).text == "`web/src/app.py`"
    await terminal.send("!file 13 notes.txt")
    assert "web/b/notes.txt" in str(await terminal.open_request())
    await terminal.send("web/b/notes.txt")
    assert (await eventually(lambda: [c for c in terminal.cards() if names(c) == ["notes.txt"]]))[0].files[
        0
    ].content == b"b"
    for typed, said in {
        "13": "Add the file's name",
        "13 *.png": "There is no `*.png`",
        "13 ../../.ai/projectlist.md": "is outside the session's folder",
        "13 ../none": "There is no `../none`",
        "13 src": "is a folder. Name a file in it",
        "13 " + "x" * 1001: "1,000 characters",
        "shot.png": "Add the builder's name",
        "shot.png 13": "Add the builder's name",
    }.items():
        assert said in await terminal.say(f"!file {typed}")


@pytest.mark.usefixtures("plain_shell")
async def test_a_short_diff_shows_and_what_tools_wrote_is_folded(terminal, web, site, tmp_path):
    generated = {
        "package-lock.json": "1\n" * 500,
        "api/client.ts": "1\n" * 99,
        "bundle.js": "x" * 9000,
        "wire.go": "// Code generated by protoc. DO NOT EDIT.\n" + "1\n" * 99,
    }
    by_hand = {"app/[id]/rou té.ts": "ghp_" + "a" * 30 + "\n```\n", "hand.lock": "mine\n", "prod.env": "A=hunter\n"}
    attributes = "api/* linguist-generated\nhand.lock -linguist-generated\n"
    write(web, generated | {"hand.lock": "mine\n", ".gitattributes": attributes})
    git(tmp_path, "clone", site.remotes / "web.git", "clone")
    (tmp_path / "patch").write_bytes((await terminal.ask("!diff 13")).files[0].content)
    git(tmp_path / "clone", "apply", "../patch")
    assert {name: (tmp_path / "clone" / name).read_text() for name in generated} == generated

    write(web, by_hand)
    card = await terminal.ask("!diff 13")
    assert "=== web/app/[id]/rou té.ts\n@@ -0,0 +1,2 @@\n+[secret]\n+```\n=== web/hand.lock" in card.text
    assert "hunter" not in card.text
    assert len(card.rows) == 5
    assert card.rows[-1].text == "4 files +700 −0 · generated: `client.ts`, `bundle.js`, `package-lock.json` and 1 more"
    for typed in ("rou té.ts:1", "ROU Té.ts.", "[id]/rou té.ts", "[id]"):
        assert [row.text for row in (await terminal.ask(f"!diff 13 {typed}")).rows] == [
            "`web/app/[id]/rou té.ts` +2 −0"
        ]
    assert "No changed file is called `té.ts`" in await terminal.say("!diff 13 té.ts")
    assert "`!diff BUILDER PATH`" in await terminal.say("!diff té.ts")
    assert "`!diff BUILDER`" in await terminal.say("!diff")
    asked_for = await terminal.ask("!diff 13 client.ts")
    assert ("```" in asked_for.text, asked_for.rows[0].text) == (False, "`web/api/client.ts` +99 −0")

    write(web, {"src/app.py": "a long line of it\n" * 250_000})
    assert (await terminal.ask("!diff 13 app.py")).footer.startswith("The patch of `web/src/app.py` is over the 4 MB")


@pytest.mark.usefixtures("plain_shell")
async def test_a_diff_names_a_secret_file_and_has_none_of_its_content(terminal, web, site):
    write(site.repos / "web", {".worktreeinclude": "local*.json\n", 'conf/local"é.json': "hunter"})
    secrets = [".env", ".env-test", ".npmrc", 'conf/local"é.json', "tls/my\tsite.key"]
    ordinary = [".env.local.example", ".github/ci.yml", "localised.json"]
    write(web, dict.fromkeys(secrets, "hunter\n") | dict.fromkeys(ordinary, "plain\n"))
    put(web, {"a.zip": zipped({".env": "hunter"})})
    card = await terminal.ask("!diff 13")
    assert "hunter" not in str(card)
    assert card.text.count("+plain") == card.files[0].content.count(b"+plain") == len(ordinary)
    assert "Left out, for the secrets that may be there: `web/.env`, `web/.env-test`, `web/.npmrc` and 2" in card.footer
    assert (card.rows[0].text, card.rows[0].document) == ("`web/.env` +1 −0 · not shown", None)
    by_name = await terminal.ask('!diff 13 local"é.json')
    assert (by_name.files, "hunter" in by_name.text, "Left out" in by_name.footer) == ((), False, True)
    for path in (".env", "./.env/.", 'conf/local"é.json'):
        assert "may hold secrets" in await terminal.say(f"!side 13 new web/{path}")
    assert "may hold secrets" in await terminal.say("!side 13 patch web/.env")
    assert "holds a secret" in await terminal.say("!side 13 new web/a.zip")


@pytest.mark.usefixtures("plain_shell")
async def test_a_diff_of_an_image_shows_it(terminal, web):
    put(web, {"art/logo.png": PNG, "build/shot.png": PNG, ".hidden/a.png": PNG})
    card = await terminal.ask("!diff 13 logo.png")
    assert ([(file.mime, file.content) for file in card.files], card.footer) == ([("image/png", PNG)], "")
    assert names(await terminal.ask("!diff 13 shot.png")) == ["shot.png"]
    hidden = await terminal.ask("!diff 13 a.png")
    assert (hidden.files, "in a dot folder" in hidden.text) == ((), True)
    whole = await terminal.ask("!diff 13")
    assert (whole.files, "See an image with `!diff 0013-market-maker" in whole.footer) == ((), True)


async def test_edits_in_a_submodule_are_in_the_diff(diffs, site, folder):
    git(folder / "web", "-c", "protocol.file.allow=always", "submodule", "add", site.remotes / "ai-dev.git", "lib/dev")
    git(folder / "web", "commit", "--message", "Add it")
    git(folder / "web", "push", "origin", "HEAD:main")
    assert (await diffs.changes(str(folder))).files == []
    commit(folder / "web/lib/dev", {"committed": "1\n"})
    write(folder / "web/lib/dev", {"src/loose.c": "2\n"})

    async def listed(*path, **how):
        return [file.path.removeprefix("web/lib/") for file in (await diffs.changes(str(folder), *path, **how)).files]

    assert await listed() == await listed("lib") == ["dev", "dev/committed", "dev/src/loose.c"]
    assert await listed("loose.c", by_name=True) == ["dev/src/loose.c"]
    assert await listed("README.md") == []
    assert await diffs.side(str(folder), "web/lib/dev/src/loose.c", "new") == b"2\n"
