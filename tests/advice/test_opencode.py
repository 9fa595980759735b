"""Advice that comes from a real OpenCode's failures."""

import pytest

from adapters.opencode.offer import adapter
from adapters.opencode.workspace import OpenCodeWorkspace
from bindings.sessions import SessionStore
from bindings.store import Store, Transaction
from tests.advice.office import Office
from tests.support.model import script


@pytest.fixture
async def office(start, opencode, site, monkeypatch):
    monkeypatch.setattr(OpenCodeWorkspace, "run", staticmethod(site.run))
    section = adapter.settings(url=opencode.url, password=opencode.password)
    return await start({"opencode": (adapter, section)}, Office(), timing={"status_every": 0.01})


async def test_a_folder_that_is_not_there(sam):
    assert "New session" in (await sam.gets_on("!new nowhere", "has no folder", FOLDER=".")).text


async def test_a_providers_failure(mia):
    await mia.say(script({"fail": 400}))
    await mia.follow(await mia.sees("Send it again"))
    await mia.do("hello")

    await mia.sees("Echo: hello")


async def test_a_builders_failure_is_mended_in_the_builder(office, sam):
    await sam.do("!builder start 12 --idle")
    await sam.say("!to 12 #unauthorized")
    failed = await sam.sees("has expired or was refused")
    assert "as a reply" in failed.text

    await sam.follow(await sam.follow(failed, reply_to=failed.posts[0].ref), NAME="test", reply_to=failed.posts[0].ref)

    assert "scripted/test" in (await sam.do("!status 12")).text


async def test_a_session_that_the_agent_has_lost(office, mia, sam, opencode, opencode_api, site):
    await sam.do("!builder start 12 --idle")
    await mia.do("hello")
    await sam.do("!to 12 hello")
    await office.idle()
    for session in await office.parts[SessionStore].recent(10):
        if session.remote_id and session.kind != "orchestrator":
            await opencode_api.delete(f"/session/{session.remote_id}", params={"directory": session.folder})

    for reader, prompt, cure in ((mia, "again", "!new"), (sam, "!to 12 again", "!reconcile")):
        await reader.say(prompt)
        await reader.follow(await reader.sees("no longer has this session"), cure)
        await reader.do(prompt)
        await reader.sees("Echo: again")


async def change_the_session(office, **changes):
    await office.idle()
    [session] = await office.parts[SessionStore].recent(1)
    office.parts[SessionStore].update(tx := Transaction(), session, **changes)
    await office.parts[Store].commit(tx)


async def test_a_model_that_is_gone_and_a_call_that_is_refused(office, mia):
    await mia.do("!new")
    await change_the_session(office, model="scripted/retired")
    await mia.say("one")
    await mia.follow(await mia.follow(await mia.sees("See the models")), NAME="scripted/test")
    await mia.do("two")
    await mia.sees("Echo: two")

    await change_the_session(office, remote_id="malformed")
    await mia.say("three")
    await mia.follow(await mia.sees("OpenCode refused that"))
    await mia.do("four")
    await mia.sees("Echo: four")
