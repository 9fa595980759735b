"""A sign-in ends with whatever it was got through."""

import asyncio
import inspect
import re
import webbrowser

from gateway.cli.dashboard import dashboard
from gateway.contracts.api import TOKEN_FILE
from gateway.contracts.cli import Config
from gateway.contracts.settings import Settings
from gateway.sessions.access import Access
from gateway.state.tokens import Tokens
from tests.formats.sample import dump
from tests.gateway.people.test_people import code_in, join, tell
from tests.support.gateway import eventually


def link_in(text):
    return re.search(r"[0-9a-f]{40}", text)[0]


async def signed_in(browser, memory, text):
    made = await browser(memory)
    assert await made.sign_in(link_in(text)) == 200
    return made


async def link_through(made):
    """Asks for one with whatever headers that browser sends."""
    path = f"{made.url}/api/v1/conversations/chat"
    await made.http.post(f"{path}/messages", headers=made.headers, json={"id": "1", "text": "!dashboard"})

    async def link():
        async with made.http.get(f"{path}/transcript", headers=made.headers) as response:
            return re.search(r"#\S*?([0-9a-f]{40})", await response.text())

    return (await eventually(link))[1]


async def test_revoking_a_token_ends_the_sign_ins_links_and_codes_that_came_of_it(memory, browser, connect, store):
    editor, other = await connect(memory), await connect(memory)
    first = await signed_in(browser, memory, (await editor.ask("one", "!dashboard")).text)
    second = await signed_in(browser, memory, await link_through(first))
    unused, code = [(await editor.ask("one", command)).text for command in ("!dashboard", "!pair")]
    kept = [await browser(memory, "sam"), await signed_in(browser, memory, (await other.ask("two", "!dashboard")).text)]
    stored = str(await dump(store.redis))
    assert link_in(unused) not in stored and code_in(code) not in stored

    await memory.parts[Tokens].revoke(editor.grant.id)
    assert [await each.status() for each in (first, second, *kept)] == [401, 401, 200, 200]
    assert await first.sign_in(link_in(unused)) == 400
    assert "wrong" in await tell(memory, "U1", f"!pair {code_in(code)}")


async def test_replacing_the_terminals_token_does_too(start, browser, tmp_path):
    memory = await start()
    terminal = await browser(memory)
    terminal.headers = {"Authorization": f"Bearer {(tmp_path / TOKEN_FILE).read_text().strip()}"}
    await signed_in(browser, memory, await link_through(terminal))
    await browser(memory, "sam")
    replica = await start(state_dir=tmp_path / "fresh")
    await eventually(lambda: replica.parts[Access].people_list.entries["sam"].stored)
    await replica.stop()
    assert len(await memory.parts[Tokens].all()) == 2
    await memory.stop()

    (tmp_path / TOKEN_FILE).unlink()
    tokens = (await start()).parts[Tokens]

    async def one_is_left():
        return [grant.via for grant in await tokens.all()] == [()]

    await eventually(one_is_left)


async def test_unpairing_a_lost_phone_ends_its_sign_ins(memory, browser):
    await join(memory)
    phone, desk = await signed_in(browser, memory, await tell(memory, "U1", "!dashboard")), await browser(memory, "zoe")
    assert "Signed out 1 browser" in await tell(memory, "sam", "!people remove zoe memory")
    assert (await phone.status(), await desk.status()) == (401, 200)


async def test_the_browser_is_not_given_the_link_as_an_argument(memory, browser, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setenv("BROWSER", "any")
    monkeypatch.setattr(webbrowser, "open", opened.append)
    await asyncio.to_thread(
        inspect.unwrap(dashboard.callback), None, False, False, Config(tmp_path, memory.parts[Settings], {})
    )

    page = tmp_path / "sign-in.html"
    assert (opened, page.stat().st_mode & 0o077) == ([page.as_uri()], 0)
    await signed_in(browser, memory, page.read_text())
